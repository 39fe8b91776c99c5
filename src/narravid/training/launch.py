"""What a launcher, such as `torchrun` or `accelerate launch`, has told this process."""

import os


def is_launched() -> bool:
    return {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys()


def is_follower() -> bool:
    """Whether another process writes the files and the output."""
    return is_launched() and os.environ["RANK"] != "0"
