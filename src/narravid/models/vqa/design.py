"""What a VQA-T is made of, as its folder records it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from narravid.models.checkpoints import Checkpoint

ANSWER_TOKENS = 10

# A network is laid out before its weights are read, so a file may not ask for one of any size.
Few = Annotated[int, Field(ge=1, le=64)]
Many = Annotated[int, Field(ge=1, le=2**14)]


@dataclass(frozen=True)
class Sizes:
    width: Many
    hidden: Many
    layers: Few
    heads: Few

    def __post_init__(self) -> None:
        if self.width % 2 or self.width % self.heads:
            raise ValueError(f"a width of {self.width} does not suit {self.heads} heads")


@dataclass(frozen=True)
class TextDesign:
    """A DistilBERT. Its checkpoint has the tokenizer, and the weights if those stay frozen."""

    checkpoint: Checkpoint
    sizes: Sizes
    words: Annotated[int, Field(ge=1, le=2**20)]
    positions: Many
    is_frozen: bool = False


@dataclass(frozen=True)
class Design:
    text: TextDesign
    fusion: Sizes
    question_slots: Annotated[int, Field(ge=3, le=512)] = 20
    video_slots: Many = 20
    dropout: Annotated[float, Field(ge=0, le=1)] = 0.1
    # Whether answers are also looked for by the image-text encoder that made the features.
    uses_joint_space: bool = False
    # QA-T does not.
    sees_video: bool = True
    # A model that learned from narration alone has only its matching head to answer with.
    answers_by_matching: bool = False
