"""The settings that all training shares, and those of the joint embedding."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from narravid.settings import AUTO, Device, setting


@dataclass(frozen=True)
class TrainingOptions:
    """How one run goes. These may change when it is resumed."""

    device: Device = setting(AUTO, "Where the network trains.")
    precision: Literal["auto", "bf16", "fp16", "fp32"] = setting(
        AUTO, "auto is bf16 where that is fast, and fp16 on a CUDA device without it."
    )
    cache_gb: float = setting(
        0.25, "Each process keeps the examples in memory if all fit into this.", ge=0, le=1e6
    )
    checkpoint_seconds: float = setting(60.0, "How much work a kill may lose.", ge=0, le=1e6)


@dataclass(frozen=True)
class Training:
    """What shapes any model. Each kind may choose other defaults."""

    split: str = setting("train", "The videos to learn from: train, val, test or all.")
    features: tuple[str, ...] = setting((), "The streams to read, by name. Several are joined.")
    max_rank: int = setting(0, "Only videos up to this search rank. 0 is all.", ge=0)
    data_share: float = setting(
        1.0, "The share of each category's videos. A smaller one lies within a larger.", gt=0, le=1
    )
    epochs: int = setting(30, "Passes over the videos.", ge=0, le=10**6)
    steps: int = setting(0, "Updates in all, instead of epochs.", ge=0, le=10**9)
    videos_per_batch: int = setting(
        128, "Distinct videos in a batch, over all processes.", ge=1, le=2**16
    )
    pairs_per_video: int = setting(4, "The most examples from each.", ge=1, le=2**12)
    learning_rate: float = setting(1e-4, "Adam's rate.", gt=0, le=1)
    decay: Literal["cosine", "epoch", "none"] = setting(
        "cosine", "The rate falls to 0 along a cosine, by a tenth each epoch, or not at all."
    )
    warmup_steps: int = setting(0, "Updates over which the rate rises from 0.", ge=0)
    max_gradient_norm: float = setting(0.0, "Larger gradients are scaled down. 0 is off.", ge=0)
    seed: int = setting(0, "Seeds the first weights and every draw.", ge=0, le=2**32 - 1)

    def total_steps(self, per_epoch: int) -> int:
        return self.steps or self.epochs * per_epoch


def with_default(name: str, default: Any) -> Any:
    """One of `Training`'s settings, for a kind that has another default."""
    shared = next(own for own in fields(Training) if own.name == name)
    return field(default=default, metadata=shared.metadata)


@dataclass(frozen=True)
class EmbeddingSettings(Training):
    """A model to start from brings its own architecture, features and text rules."""

    architecture: Literal["heads", "words"] = setting(
        "heads", "Gated heads over the pretrained encoder, or the paper's network over words."
    )
    word_vectors: str = setting("", "A word2vec .bin file, which the words architecture needs.")
    width: int = setting(4096, "The words architecture's width.", ge=1, le=2**14)
    loss: Literal["info-nce", "max-margin", "mil-nce"] = setting("info-nce", "What to minimise.")
    temperature: float = setting(0.02, "Divides the cosines in the NCE losses.", gt=0, le=100)
    margin: float = setting(0.1, "The max-margin loss's margin.", ge=0, le=2)
    candidates: int = setting(4, "MIL-NCE's number of nearby lines for a clip.", ge=1, le=64)
    same_video_negatives: Literal["plain", "weighted", "off"] = setting(
        "plain", "A video's other clips count like any negative, as a set share, or not at all."
    )
    same_video_share: float = setting(0.5, "That share, when weighted.", ge=0, le=1)
    false_negatives: Literal["masked", "kept"] = setting(
        "masked", "Whether a clip that overlaps a pair's own, or has its text, counts against it."
    )
    min_clip_seconds: float = setting(0.0, "A shorter clip grows by its neighbours.", ge=0, le=3600)
    min_clip_words: int = setting(0, "So does one with fewer words.", ge=0, le=1000)
    pairs: Literal["visible", "all"] = setting("visible", "Which narrated clips to learn from.")
    spans: Literal["shown", "spoken"] = setting("shown", "Realigned spans, or those of the speech.")


_PAPER: dict[str, Any] = {
    "architecture": "words",
    "loss": "max-margin",
    "same_video_negatives": "weighted",
    "pairs": "all",
    "spans": "spoken",
}

EMBEDDING_PRESETS = {
    "default": {},
    "paper": _PAPER
    | {
        "videos_per_batch": 32,
        "pairs_per_video": 64,
        "epochs": 15,
        "decay": "epoch",
        "min_clip_seconds": 5,
    },
    "paper-fine-tuning": _PAPER
    | {"videos_per_batch": 256, "pairs_per_video": 1, "epochs": 50, "decay": "none"},
}
