"""The video-question transformer and its three heads, under the authors' names."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from narravid.models.vqa.design import Design
from narravid.models.vqa.transformer import Packing, Transformer, layer_norm


class Positions(nn.Module):
    def __init__(self, slots: int, width: int, dropout: float) -> None:
        super().__init__()
        angles = torch.arange(slots)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
        table = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        self.position_embeddings = nn.Embedding.from_pretrained(table)
        self.modality_embedding = nn.Embedding(2, width)
        self.LayerNorm = layer_norm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor, slots: Tensor, is_video: Tensor) -> Tensor:
        marks = self.position_embeddings(slots) + self.modality_embedding(is_video.long())
        return self.dropout.forward(self.LayerNorm(tokens + marks))


class Fusion(nn.Module):
    def __init__(self, design: Design, video_width: int) -> None:
        super().__init__()
        width, dropout = design.fusion.width, design.dropout
        self._question_slots = design.question_slots
        self.linear_video = nn.Linear(video_width, width)
        self.norm_video = layer_norm(width)
        self.linear_question = nn.Linear(design.text.sizes.width, width)
        self.norm_question = layer_norm(width)
        self.position = Positions(design.question_slots + design.video_slots, width, dropout)
        self.mmt = Transformer(design.fusion, dropout)
        self.vqproj = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, width))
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
    ) -> Tensor:
        """The states of the `wanted` words. Both inputs are packed, and a video may be empty."""
        question, video = Packing.of(word_counts, words.device), Packing.of(row_counts, rows.device)
        tokens = torch.cat(
            [
                self.norm_question(gelu(self.linear_question(words))),
                self.norm_video(gelu(self.linear_video(rows))),
            ]
        )
        # Rows have their positions after all the question's slots, but lie right after its words.
        slots = torch.cat([question.places, video.places + self._question_slots])
        offsets = torch.tensor(word_counts, device=words.device)[video.sequences]
        packing = Packing(
            torch.cat([question.sequences, video.sequences]),
            torch.cat([question.places, video.places + offsets]),
        )
        tokens = self.position(tokens, slots, slots >= self._question_slots)
        return self.mmt.forward(tokens, packing, wanted)

    def guess_words(self, states: Tensor) -> Tensor:
        return self.vocab_projector.forward(self.vocab_norm(gelu(self.vocab_transform(states))))

    def match(self, states: Tensor) -> Tensor:
        """The logit that a text and its video belong together."""
        return self.crossmodal_matching.forward(states).squeeze(-1).float()
