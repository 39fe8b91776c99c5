"""The papers' video networks, read from a file of weights: ResNet, 3D ResNeXt and S3D."""

from contextlib import suppress
from pathlib import Path

from narravid.errors import ModelError
from narravid.models.cache import cached_fact


def identify(path: Path) -> str:
    """The name of a file's network, such as "resnet152", or a `ModelError` that says what is amiss.

    Only the first look at a file imports PyTorch.
    """

    def read_name() -> str:
        from narravid.models.backbones.loading import load_network

        return load_network(path).name

    return cached_fact("networks", [path], read_name)


def network_in(path: Path) -> str | None:
    """The same name, or None for any other kind of file."""
    with suppress(ModelError):
        return identify(path) if path.is_file() else None
    return None
