"""The settings of `train vqa`."""

from dataclasses import dataclass
from typing import Any, Literal

from narravid.settings import AUTO, DISTILBERT, Passing, setting
from narravid.training.settings import Training, with_default


@dataclass(frozen=True)
class VqaSettings(Training):
    """A model to start from brings its own sizes, features and joint space.

    If it has no text encoders of its own, it gets none.
    """

    epochs: int = with_default("epochs", 8)
    videos_per_batch: int = with_default("videos_per_batch", 32)
    pairs_per_video: int = with_default("pairs_per_video", 8)
    learning_rate: float = with_default("learning_rate", 5e-4)
    warmup_steps: int = with_default("warmup_steps", 20)
    max_gradient_norm: float = with_default("max_gradient_norm", 12.0)

    min_steps: int = setting(150, "A small corpus gets more epochs, up to so many updates.", ge=0)
    examples: Literal["auto", "triplets", "questions", "narration"] = setting(
        AUTO,
        "Pre-train on generated triplets, fine-tune on a benchmark's questions, or train the "
        "matching baseline on narration. auto is the first of these that the corpus has.",
    )
    triplets: Passing = setting(
        "kept", "Those that pass all filters, those that pass the filters on text, or all."
    )
    question_only: bool = setting(False, "Hide the video: the baseline QA-T.")
    probe: bool = setting(False, "Train only the last layer of each branch.")
    mask_probability: float = setting(
        0.0, "The share of a question's words that are masked and guessed.", ge=0, le=1
    )
    repeated_answers: Literal["merged", "kept"] = setting(
        "merged", "Whether an answer that a batch has several times is one negative or several."
    )
    common_answers: Literal["favoured", "plain"] = setting(
        "favoured", "Whether the loss makes up for common answers being negatives more often."
    )
    video_dropout: float = setting(
        0.1, "The share of questions that are learned without their video.", ge=0, le=1
    )
    rows: Literal["spread", "first"] = setting(
        "spread", "Which rows stand for a clip that has more than the model's slots."
    )
    text_model: str = setting(DISTILBERT, "A DistilBERT, by Hub name or folder.")
    text_encoder: Literal["frozen", "trained"] = setting(
        "frozen", "Whether DistilBERT learns too, in one copy for questions and one for answers."
    )
    joint_space: Literal["auto", "off"] = setting(
        AUTO, "auto also looks for answers with the features' own encoder, if that reads text."
    )
    width: int = setting(
        128, "The video-question transformer's width.", ge=8, le=2**12, multiple_of=8
    )
    layers: int = setting(2, "Its depth.", ge=1, le=48)
    video_slots: int = setting(8, "The most rows that it sees.", ge=1, le=512)

    def total_steps(self, per_epoch: int) -> int:
        return self.steps or max(self.min_steps, super().total_steps(per_epoch))


_PAPER: dict[str, Any] = {
    "examples": "triplets",
    "mask_probability": 0.15,
    "common_answers": "plain",
    "video_dropout": 0.0,
    "rows": "first",
    "text_encoder": "trained",
    "joint_space": "off",
    "width": 512,
    "video_slots": 20,
    "epochs": 10,
    "min_steps": 0,
    "videos_per_batch": 128,
    "pairs_per_video": 32,
    "learning_rate": 5e-5,
    "warmup_steps": 0,
}
PAPER_FINE_TUNING: dict[str, Any] = {
    "examples": "questions",
    "rows": "spread",
    "epochs": 20,
    "videos_per_batch": 256,
    "pairs_per_video": 1,
    "learning_rate": 1e-5,
}

VQA_PRESETS = {
    "default": {},
    "paper": _PAPER,
    "paper-webvid": _PAPER | {"rows": "spread", "videos_per_batch": 4096, "pairs_per_video": 1},
    "paper-narration": _PAPER | {"examples": "narration", "decay": "epoch", "max_gradient_norm": 0},
    "paper-fine-tuning": _PAPER | PAPER_FINE_TUNING,
}
