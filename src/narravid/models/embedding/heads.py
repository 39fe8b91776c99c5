"""Our architecture: heads over a pretrained image-text encoder."""

from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from narravid.models.embedding.networks import JointEmbedding, Pack
from narravid.models.pieces import in_pieces
from narravid.models.tensors import Encode, encoded
from narravid.records import Excerpt
from narravid.vectors import POOLING_TEMPERATURE

# A longer clip is thinned out evenly while training.
_MAX_TRAINING_ROWS = 32


class Heads(JointEmbedding):
    """A gated unit over each side of a pretrained encoder. They start as the identity."""

    def __init__(self, width: int, encode: Encode) -> None:
        super().__init__(width, width, width)
        self.text.become_identity()
        self.video.become_identity()
        self._encode = encode
        # Or each thread that reads batches would load the encoder for itself.
        self._encoding = Lock()

    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> Sequence[Tensor]:
        (frames,) = self.on_device((np.concatenate([rows for (rows,) in excerpts]),))
        return torch.split(self.video.forward(frames.float()), [len(rows) for (rows,) in excerpts])

    def condense_texts(self, texts: Sequence[str]) -> NDArray[Any]:
        """Not yet encoded: that is slow, and most texts of a large corpus are never drawn."""
        return np.fromiter(texts, object)

    def condense_excerpts(self, excerpts: Sequence[Excerpt]) -> NDArray[Any]:
        return np.fromiter((rows for (rows,) in excerpts), object)

    def pack_texts(self, texts: NDArray[Any]) -> Pack:
        with self._encoding:
            return (encoded(self._encode, texts.tolist(), self.device),)

    def pack_excerpts(self, excerpts: NDArray[Any]) -> Pack:
        """All the rows, and the numbers of each excerpt's, from 1 on and padded with 0."""
        thinned = [rows[:: -(-len(rows) // _MAX_TRAINING_ROWS)] for rows in excerpts]
        counts = np.array(list(map(len, thinned)))
        is_row = np.arange(counts.max()) < counts[:, None]
        return np.concatenate(thinned), is_row.cumsum().reshape(is_row.shape) * is_row

    def text_side(self, pack: Sequence[Tensor], pieces: int = 1) -> Tensor:
        return in_pieces(self.text, pieces, pack[0])

    def video_side(self, pack: Sequence[Tensor], pieces: int = 1) -> Tensor:
        """(excerpts, rows, width), padded with zeros."""
        frames, numbers = pack
        rows = pad(in_pieces(lambda own: self.video(own.float()), pieces, frames), (0, 0, 1, 0))
        return torch.unflatten(rows.index_select(0, numbers.flatten()), 0, numbers.shape)

    def forward(self, texts: Tensor, excerpts: Tensor, pieces: int = 1) -> Tensor:
        return in_pieces(partial(_pooled_cosines, texts), pieces, excerpts).T


def _pooled_cosines(queries: Tensor, rows: Tensor) -> Tensor:
    """As search scores: rows are pooled by how well they fit the text, and normalised."""
    # Cosines that differ in the third decimal decide the ranking, which bf16 would blur.
    with torch.autocast(rows.device.type, enabled=False):
        fits = queries @ rows.mT  # (excerpts, texts, rows)
        is_padding = ~rows.any(dim=-1).unsqueeze(1)
        weights = (fits / POOLING_TEMPERATURE).masked_fill(is_padding, -1e4).softmax(dim=-1)
        squared_lengths = (weights @ (rows @ rows.mT) * weights).sum(dim=-1)
        return (weights * fits).sum(dim=-1) * squared_lengths.clamp(min=1e-12).rsqrt()
