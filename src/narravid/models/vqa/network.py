"""VQA-T. An answer's score is the plain product of its vector with that of a video and question."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from narravid.models.pieces import sent
from narravid.models.tensors import Encode, encoded
from narravid.models.vqa.design import ANSWER_TOKENS, Design
from narravid.models.vqa.fusion import Fusion
from narravid.models.vqa.text import TextEncoder, frozen_encoder, starts_of
from narravid.models.vqa.tokens import Tokens, speller
from narravid.records import Halves

# A picture's cosine is a few hundredths higher for what it shows, which this turns into logits.
_PICTURE_SCALE = 60.0
# Lets the joint space's short vectors weigh as much as DistilBERT's states.
_JOINT_SCALE = 10.0


class Prompt(NamedTuple):
    """A text, at most a model's number of rows, and which of the text's states are wanted."""

    tokens: Tokens
    rows: Halves
    places: Sequence[int] = (0,)
    # Of the fusion's dropout.
    seed: int = 0


class VqaT(nn.Module):
    def __init__(self, design: Design, video_width: int, encode: Encode) -> None:
        """`encode` puts answers into the space of the rows, if the design uses that."""
        super().__init__()
        self.design = design
        self.speller = speller(design.text.checkpoint)
        self._encode = encode
        self.fusion = Fusion(design, video_width)
        self.linear_text = nn.Linear(design.text.sizes.width, design.fusion.width)
        if not design.text.is_frozen:
            with torch.device("meta"):  # their weights always come from a file
                self.question_encoder = TextEncoder(design.text, design.dropout)
                self.answer_encoder = TextEncoder(design.text, design.dropout)
        if design.uses_joint_space:
            self.linear_joint = nn.Linear(video_width, design.fusion.width, bias=False)
            self.picture_gate = nn.Linear(design.fusion.width, 1)

    @property
    def device(self) -> torch.device:
        return self.linear_text.weight.device

    def states(self, prompts: Sequence[Prompt], seed: int = 0) -> Tensor:
        """(places, width): the fused state at each wanted place of each prompt.

        A text's dropout follows from it and the `seed`, so each distinct one is encoded once.
        """
        texts = [prompt.tokens for prompt in prompts]
        distinct = list(dict.fromkeys(texts))
        words = self._encoder("question_encoder")(distinct, seed)
        if len(distinct) < len(texts):
            start_of = dict(zip(distinct, starts_of(distinct), strict=True))
            repeated = [start_of[text] + place for text in texts for place in range(len(text))]
            words = words.index_select(0, self._tensor(repeated))
        videos = [self._seen(prompt) for prompt in prompts]
        starts = zip(starts_of(texts), prompts, strict=True)
        wanted = self._tensor([start + place for start, p in starts for place in p.places])
        rows = self._tensor(np.concatenate(videos)).float()
        inputs = words, [*map(len, texts)], rows, [*map(len, videos)]
        return self.fusion.forward(*inputs, wanted, [prompt.seed for prompt in prompts])

    def embed_questions(self, states: Tensor, prompts: Sequence[Prompt]) -> Tensor:
        """The paper's f. In a joint space the mean row follows, as strong as the question asks."""
        vectors = self.fusion.project(states, [hash((prompt.seed,)) for prompt in prompts])
        if not self.design.uses_joint_space:
            return vectors
        sums = np.stack([self._seen(prompt).sum(axis=0, dtype=np.float32) for prompt in prompts])
        strengths = _PICTURE_SCALE * softplus(self.picture_gate(states).float())
        return torch.cat([vectors, strengths * normalize(self._tensor(sums))], dim=-1)

    def embed_answers(self, answers: Sequence[str], seed: int = 0) -> Tensor:
        """The paper's g. In a joint space the answer's own vector there follows."""
        texts = self.speller.spell(answers, ANSWER_TOKENS)
        states = self._encoder("answer_encoder")(texts, seed, first_only=True)
        vectors: Tensor = self.linear_text(states)
        if not self.design.uses_joint_space:
            return vectors.float()
        joint = self._tensor(encoded(self._encode, answers, self.device))
        return torch.cat([vectors.float() + self.linear_joint(_JOINT_SCALE * joint), joint], dim=-1)

    def probe_layers(self) -> list[nn.Module]:
        """The last layer of each branch."""
        joint = [self.linear_joint] if self.design.uses_joint_space else []
        return [self.fusion.vqproj, self.linear_text, *joint]

    def _encoder(self, name: str) -> Callable[..., Tensor]:
        text = self.design.text
        return frozen_encoder(text, self.device) if text.is_frozen else self.get_submodule(name)

    def _seen(self, prompt: Prompt) -> Halves:
        return prompt.rows if self.design.sees_video else prompt.rows[:0]

    def _tensor(self, values: ArrayLike) -> Tensor:
        return sent(values, self.device)


def answer_scores(questions: Tensor, answers: Tensor) -> Tensor:
    """(questions, answers), in full precision: the products are large, and differ by little."""
    with torch.autocast(questions.device.type, enabled=False):
        return questions @ answers.T
