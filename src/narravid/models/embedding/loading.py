"""Making a joint embedding: new, from a model's folder, or from the authors' checkpoint."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from narravid.errors import ModelError
from narravid.models.embedding.heads import Heads
from narravid.models.embedding.networks import JointEmbedding
from narravid.models.embedding.pooled_words import PooledWords
from narravid.models.saved import Card, Features, design_of, load_weights, read_card
from narravid.models.tensors import Encode
from narravid.models.weights import load_state
from narravid.models.word_vectors import GOOGLE_NEWS, WordVectors
from narravid.models.words import TextRules

PAPER_FEATURES = ("resnet152", "resnext101")

_AUTHORS_LAYERS = {
    "words": "text_pooling.fc",
    "text.linear": "GU_text.fc",
    "text.gate": "GU_text.cg.fc",
    "video.linear": "GU_video.fc",
    "video.gate": "GU_video.cg.fc",
}


@dataclass(frozen=True)
class WordsDesign:
    vectors: WordVectors
    rules: TextRules
    text_width: int
    width: int


@dataclass(frozen=True)
class Design:
    """Without `words`, the network is a pair of heads over the features' own encoder."""

    words: WordsDesign | None = None


@dataclass(frozen=True)
class Blueprint:
    """A network that can be made once a corpus has named the encoder of its features."""

    card: Card
    folder: Path | None = None
    fill: Callable[[JointEmbedding], object] | None = None

    def network(self, encode: Encode) -> JointEmbedding:
        if self.fill is None:
            return self._new(encode)
        with torch.device("meta"):
            network = self._new(encode)
        self.fill(network)
        return network.eval()

    def _new(self, encode: Encode) -> JointEmbedding:
        widths = [features.width for features in self.card.features]
        if (words := design_of(self.card, Design).words) is None:
            return Heads(sum(widths), encode)
        sizes = widths, words.vectors.width, words.text_width, words.width
        return PooledWords(*sizes, vectors=words.vectors.store(self.folder), rules=words.rules)


def new_blueprint(features: Sequence[Features], design: Design) -> Blueprint:
    return Blueprint(Card("embedding", tuple(features), asdict(design)))


def read_blueprint(path: Path) -> Blueprint:
    if path.is_file():
        return _authors_blueprint(path)
    return Blueprint(read_card(path, "embedding"), path, lambda new: load_weights(path, new))


def _authors_blueprint(path: Path) -> Blueprint:
    """Their file has weights alone. Its batch norms were never applied, and are passed over."""
    theirs = load_state(path)
    try:
        state = {
            f"{ours}.{part}": theirs[f"{layer}.{part}"].float().clone()
            for ours, layer in _AUTHORS_LAYERS.items()
            for part in ("weight", "bias")
        }
        width, video_width = state["video.linear.weight"].shape
        text_width, word_width = state["words.weight"].shape
    except (KeyError, ValueError) as error:
        raise ModelError(f"{path} is not a HowTo100M checkpoint: it lacks {error}") from error
    beside = [path.with_name(GOOGLE_NEWS + packing) for packing in ("", ".gz")]
    if not (found := next(filter(Path.is_file, beside), None)):
        raise ModelError(f"{path} needs its word vectors: put or link {GOOGLE_NEWS} beside it")
    if (vectors := WordVectors.in_file(found)).width != word_width:
        raise ModelError(f"{path} reads words {word_width} wide, but {found} has {vectors.width}")

    def fill(network: JointEmbedding) -> None:
        try:
            network.load_state_dict(state, assign=True)
        except RuntimeError as error:
            raise ModelError(f"{path} has layers that do not fit each other") from error

    widths = video_width // 2, video_width - video_width // 2
    features = [Features(name, "", n) for name, n in zip(PAPER_FEATURES, widths, strict=True)]
    design = Design(WordsDesign(vectors, TextRules(pools_padding=True), text_width, width))
    return Blueprint(new_blueprint(features, design).card, fill=fill)
