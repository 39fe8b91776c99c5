"""What a VQA-T is made of, as its folder records it."""

from dataclasses import dataclass

from pydantic import PositiveInt

from narravid.models.checkpoints import Checkpoint

ANSWER_TOKENS = 10


@dataclass(frozen=True)
class Sizes:
    width: PositiveInt
    hidden: PositiveInt
    layers: PositiveInt
    heads: PositiveInt


@dataclass(frozen=True)
class TextDesign:
    """A DistilBERT. Its checkpoint has the tokenizer, and the weights if those stay frozen."""

    checkpoint: Checkpoint
    sizes: Sizes
    words: PositiveInt
    positions: PositiveInt
    is_frozen: bool = False


@dataclass(frozen=True)
class Design:
    text: TextDesign
    fusion: Sizes
    question_slots: PositiveInt = 20
    video_slots: PositiveInt = 20
    dropout: float = 0.1
    # Whether answers are also looked for by the image-text encoder that made the features.
    uses_joint_space: bool = False
    # QA-T does not.
    sees_video: bool = True
    # A model that learned from narration alone has only its matching head to answer with.
    answers_by_matching: bool = False
