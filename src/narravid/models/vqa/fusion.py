"""The video-question transformer and its three heads, under the authors' names."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from narravid.models.pieces import sent
from narravid.models.vqa.design import Design
from narravid.models.vqa.dropout import Dropout
from narravid.models.vqa.transformer import Packing, Transformer, layer_norm


class Positions(nn.Module):
    def __init__(self, slots: int, width: int) -> None:
        super().__init__()
        angles = torch.arange(slots)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
        table = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        self.position_embeddings = nn.Embedding.from_pretrained(table)
        self.modality_embedding = nn.Embedding(2, width)
        self.LayerNorm = layer_norm(width)

    def forward(self, tokens: Tensor, slots: Tensor, is_video: Tensor) -> Tensor:
        marks = self.position_embeddings(slots) + self.modality_embedding(is_video.long())
        return self.LayerNorm.forward(tokens + marks)


class Fusion(nn.Module):
    def __init__(self, design: Design, video_width: int) -> None:
        super().__init__()
        width = design.fusion.width
        self._dropout = design.dropout
        self._question_slots = design.question_slots
        self.linear_video = nn.Linear(video_width, width)
        self.norm_video = layer_norm(width)
        self.linear_question = nn.Linear(design.text.sizes.width, width)
        self.norm_question = layer_norm(width)
        self.position = Positions(design.question_slots + design.video_slots, width)
        self.mmt = Transformer(design.fusion)
        # The authors' first layer is dropout, which `project` applies.
        self.vqproj = nn.Sequential(nn.Identity(), nn.Linear(width, width))
        self.vocab_transform = nn.Linear(width, width)
        self.vocab_norm = layer_norm(width)
        self.vocab_projector = nn.Linear(width, design.text.words)
        self.crossmodal_matching = nn.Linear(width, 1)
        nn.init.normal_(self.position.modality_embedding.weight, std=0.02)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)

    def forward(
        self,
        words: Tensor,
        word_counts: Sequence[int],
        rows: Tensor,
        row_counts: Sequence[int],
        wanted: Tensor,
        seeds: Sequence[int] = (),
    ) -> Tensor:
        """The states of the `wanted` words. Both inputs are packed, and a video may be empty.

        Training needs each question's seed for dropout.
        """
        question, video = Packing.of(word_counts), Packing.of(row_counts)
        tokens = torch.cat(
            [
                self.norm_question(gelu(self.linear_question(words))),
                self.norm_video(gelu(self.linear_video(rows))),
            ]
        )
        # Rows have their positions after all the question's slots, but lie right after its words.
        slots = sent(np.append(question.places, video.places + self._question_slots), words.device)
        packing = Packing(
            np.append(question.sequences, video.sequences),
            np.append(question.places, video.places + np.array(word_counts)[video.sequences]),
        )
        dropout = Dropout(self._dropout * self.training, seeds, *packing, words.device)
        tokens = dropout(self.position(tokens, slots, slots >= self._question_slots))
        return self.mmt.forward(tokens, packing, dropout, wanted)

    def project(self, states: Tensor, seeds: Sequence[int]) -> Tensor:
        packing = Packing.of([1] * len(states))
        dropout = Dropout(self._dropout * self.training, seeds, *packing, states.device)
        vectors: Tensor = self.vqproj(dropout(states))
        return vectors.float()

    def guess_words(self, states: Tensor) -> Tensor:
        return self.vocab_projector.forward(self.vocab_norm(gelu(self.vocab_transform(states))))

    def match(self, states: Tensor) -> Tensor:
        """The logit that a text and its video belong together."""
        return self.crossmodal_matching.forward(states).squeeze(-1).float()
