"""S3D's joint space, in which the dot product of a text and a stretch of video is their fit."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from narravid.errors import ModelError
from narravid.models.backbones import identify
from narravid.models.batches import padded
from narravid.models.cache import cached_folder
from narravid.models.checkpoints import find_checkpoint
from narravid.models.words import split_words
from narravid.records import Halves
from narravid.vectors import Vectors

DICTIONARY = "s3d_dict.npy"

_WORD_TABLE = "text_module.word_embd.weight"
_WORD_LAYER, _TEXT_LAYER, _VIDEO_LAYER = "text_module.fc1", "text_module.fc2", "fc"
_KEYS = [_WORD_TABLE] + [
    f"{layer}.{part}"
    for layer in (_WORD_LAYER, _TEXT_LAYER, _VIDEO_LAYER)
    for part in ("weight", "bias")
]
_WORD_SLOTS = 16
_PADDING_ID = 0
_TEXTS_AT_ONCE = 128


class S3DSpace:
    """From a file of S3D's weights and the dictionary beside it."""

    def __init__(self, path: Path) -> None:
        path = path.absolute()
        if (network := identify(path)) != "s3d":
            raise ModelError(f"{path} holds {network}, which has no text side")
        self._path = path
        # As plain arrays in the cache, they spare every later search the import of PyTorch.
        revision = find_checkpoint(str(path)).revision
        folder = cached_folder("models", f"s3d-text-{revision}", partial(_extract, path))
        self._arrays = {key: np.load(folder / f"{key}.npy", mmap_mode="r") for key in _KEYS}
        words = _read_dictionary(path.with_name(DICTIONARY), len(self._arrays[_WORD_TABLE]) - 1)
        self._ids = {word: id for id, word in enumerate(words, _PADDING_ID + 1)}

    def word_ids(self, text: str) -> list[int]:
        """The words that count: the first sixteen that the dictionary has."""
        known = [self._ids[word] for word in split_words(text.lower()) if word in self._ids]
        return known[:_WORD_SLOTS]

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        """(texts, 512), not normalised."""
        vectors = np.empty((len(texts), len(self._arrays[f"{_TEXT_LAYER}.bias"])), np.float32)
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = slice(first, first + _TEXTS_AT_ONCE)
            ids = padded(list(map(self.word_ids, texts[batch])), _PADDING_ID, _WORD_SLOTS)
            distinct, places = np.unique(ids, return_inverse=True)
            words = self._linear(_WORD_LAYER, self._arrays[_WORD_TABLE][distinct]).clip(min=0)
            # The padding takes part in the maximum, because it did when the weights were trained.
            vectors[batch] = self._linear(_TEXT_LAYER, words[places].max(axis=1))
        return vectors

    def project(self, rows: Halves) -> Vectors:
        """Stored rows, (rows, 1024), as (rows, 512). The map commutes with a mean over rows."""
        if rows.shape[-1] != (width := self._arrays[f"{_VIDEO_LAYER}.weight"].shape[1]):
            raise ModelError(f"{self._path} takes rows {width} wide, not {rows.shape[-1]}")
        return self._linear(_VIDEO_LAYER, rows.astype(np.float32))

    def _linear(self, layer: str, inputs: Vectors) -> Vectors:
        weight, bias = self._arrays[f"{layer}.weight"], self._arrays[f"{layer}.bias"]
        return np.asarray(inputs @ weight.T + bias)


def _extract(path: Path, folder: Path) -> None:
    from narravid.models.weights import load_state

    state = load_state(path)
    for key in _KEYS:
        if key not in state:
            raise ModelError(f"{path} has no joint space for text and video: it lacks {key}")
        np.save(folder / f"{key}.npy", state[key].detach().float().numpy())


def _read_dictionary(path: Path, most_words: int) -> list[str]:
    try:
        words = np.lib.format.open_memmap(path, mode="r")  # which refuses pickled objects
        if words.ndim != 1 or words.dtype.kind not in "SU":
            raise ValueError(f"it holds {words.dtype} {words.shape}")
        listed: list[str] = (
            np.strings.decode(words) if words.dtype.kind == "S" else words
        ).tolist()
    except OSError as error:
        raise ModelError(
            f"cannot read {path}: {error.strerror}. S3D needs its dictionary beside its weights"
        ) from error
    except (ValueError, EOFError) as error:
        raise ModelError(f"{path} is not a plain, unpickled array of words: {error}") from error
    if len(listed) > most_words:
        raise ModelError(f"{path} has {len(listed):,} words, but the weights know {most_words:,}")
    return listed
