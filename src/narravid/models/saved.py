"""A trained model's folder: `model.safetensors`, and `model.json`, which says how to use it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from narravid.digests import digest, file_digest
from narravid.errors import ModelError
from narravid.files import replacing
from narravid.models.cache import cached_fact
from narravid.versioned import read_versioned

if TYPE_CHECKING:
    from torch import nn

T = TypeVar("T")

FORMAT = 1
CARD = "model.json"
WEIGHTS = "model.safetensors"

Kind = Literal["embedding", "vqa"]


@dataclass(frozen=True)
class Features:
    """A stream that a model reads. A blank revision fits any stream of that name."""

    name: str
    revision: str
    width: int


@dataclass(frozen=True)
class Card:
    kind: Kind
    features: tuple[Features, ...]
    # The network's sizes and text rules, which each kind defines.
    design: dict[str, Any]
    # How it was trained. Nothing depends on this.
    training: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT


def is_trained_model(folder: Path) -> bool:
    return (folder / CARD).is_file()


def content_digest(files: Sequence[Path]) -> str:
    return cached_fact("contents", files, lambda: digest(*map(file_digest, files)))


def model_digest(model: Path) -> str:
    """Of a trained model's folder, or of the authors' checkpoint."""
    return content_digest([model] if model.is_file() else [model / CARD, model / WEIGHTS])


def save_model(folder: Path, card: Card, network: "nn.Module") -> None:
    """The card comes last, so a folder that has one is whole."""
    from safetensors.torch import save

    with replacing(folder / WEIGHTS) as file:
        file.write(save({key: t.detach().cpu().clone() for key, t in network.state_dict().items()}))
    with replacing(folder / CARD) as file:
        file.write(TypeAdapter(Card).dump_json(card, indent=2))


def read_card(folder: Path, kind: Kind) -> Card:
    card = read_versioned(
        folder / CARD, TypeAdapter(Card), newest=FORMAT, noun="trained model", error=ModelError
    )
    if card.kind != kind:
        raise ModelError(f"{folder} comes from `train {card.kind}`, not from `train {kind}`")
    return card


def design_of(card: Card, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_python(card.design)
    except ValidationError as error:
        raise ModelError(f"the model's {CARD} is damaged: {error.errors()[0]['msg']}") from error


def load_weights(folder: Path, network: "nn.Module") -> None:
    """Fill a network, which may have been made on the meta device."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        network.load_state_dict(load_file(folder / WEIGHTS), assign=True)
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{folder / WEIGHTS} is missing, damaged or another model's") from error
