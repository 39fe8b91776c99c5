"""What a launcher, such as `torchrun` or `accelerate launch`, has told this process."""

import os


def is_launched() -> bool:
    return {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys()


def has_teammates() -> bool:
    """Some schedulers set the variables for a job of one process too."""
    return is_launched() and os.environ["WORLD_SIZE"] != "1"


def is_follower() -> bool:
    """Whether another process writes the files and the output."""
    return is_launched() and os.environ["RANK"] != "0"
