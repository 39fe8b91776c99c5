"""Making a VQA-T: new, from a model's folder, or from the authors' checkpoint."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import torch
from torch import Tensor

from narravid.errors import ModelError
from narravid.models.checkpoints import find_checkpoint, is_folder
from narravid.models.saved import Card, Features, design_of, load_weights, read_card
from narravid.models.tensors import Encode
from narravid.models.vqa.design import Design, Sizes
from narravid.models.vqa.network import VqaT
from narravid.models.vqa.text import describe_text_model, pretrained_encoder
from narravid.models.weights import load_state
from narravid.settings import DISTILBERT

# The first that fits applies.
_AUTHORS_PREFIXES = {
    "bert.bert.": "question_encoder.",
    "amodel.bert.bert.": "answer_encoder.",
    "amodel.": "",
    "": "fusion.",
}
# Their file does not record these.
_AUTHORS_HEADS = 8
_AUTHORS_QUESTION_SLOTS = 20


@dataclass(frozen=True)
class Blueprint:
    """A network that can be made once a corpus has named the encoder of its features."""

    features: Sequence[Features]
    design: Design
    fill: Callable[[VqaT], object] | None = None

    @property
    def card(self) -> Card:
        return Card("vqa", tuple(self.features), asdict(self.design))

    def network(self, encode: Encode) -> VqaT:
        width = sum(features.width for features in self.features)
        network = VqaT(self.design, width, encode)
        (self.fill or _add_pretrained_text)(network)
        return network.eval()


def read_blueprint(path: Path) -> Blueprint:
    if path.is_file():
        return _authors_blueprint(path)
    card = read_card(path, "vqa")
    design = design_of(card, Design)
    name, revision = astuple(design.text.checkpoint)
    # A frozen DistilBERT is only named. The Hub keeps each revision, but a folder may change.
    if design.text.is_frozen and is_folder(name) and find_checkpoint(name).revision != revision:
        raise ModelError(f"{name} has changed since {path} was trained over it")
    return Blueprint(card.features, design, lambda new: load_weights(path, new))


def _add_pretrained_text(network: VqaT) -> None:
    if not (design := network.design).text.is_frozen:
        network.question_encoder = pretrained_encoder(design.text, design.dropout)
        copy_question_encoder(network)


def copy_question_encoder(network: VqaT) -> None:
    if not network.design.text.is_frozen:
        network.answer_encoder = deepcopy(network.question_encoder)


def _authors_blueprint(path: Path) -> Blueprint:
    state = {_our_name(key): tensor for key, tensor in load_state(path).items()}
    layers = len({key.split(".")[3] for key in state if key.startswith("fusion.mmt.layer.")})
    try:
        width, video_width = state["fusion.linear_video.weight"].shape
        hidden = len(state["fusion.mmt.layer.0.ffn.lin1.weight"])
        sizes = Sizes(width, hidden, layers, _AUTHORS_HEADS)
        slots = len(state["fusion.position.position_embeddings.weight"])
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is not one of Just Ask's VQA-T checkpoints") from error
    design = Design(
        describe_text_model(DISTILBERT, is_frozen=False),
        sizes,
        _AUTHORS_QUESTION_SLOTS,
        slots - _AUTHORS_QUESTION_SLOTS,
    )

    def fill(network: VqaT) -> None:
        try:
            network.load_state_dict({key: _own(t) for key, t in state.items()}, assign=True)
        except RuntimeError as error:
            raise ModelError(f"{path} has layers that do not fit each other") from error

    return Blueprint([Features("s3d", "", video_width)], design, fill)


def _our_name(key: str) -> str:
    theirs = next(filter(key.startswith, _AUTHORS_PREFIXES))
    return _AUTHORS_PREFIXES[theirs] + key.removeprefix(theirs)


def _own(tensor: Tensor) -> Tensor:
    """A copy that is not mapped from the file, and so may be trained."""
    return tensor.to(torch.float32, copy=True)
