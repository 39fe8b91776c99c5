"""A CLIP-like model's two towers, which put frames and text into one space."""

from collections.abc import Callable, Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor

from narravid.batching import batched
from narravid.digests import digest
from narravid.models.batches import padded
from narravid.models.cache import cached_folder
from narravid.models.checkpoints import Checkpoint
from narravid.models.geometry import Frame, centre_crop, scaled_size
from narravid.models.hardware import Hardware
from narravid.models.runtime import SENTENCEPIECE, PreparedModel, loading
from narravid.models.vector_store import VectorStore
from narravid.vectors import Vectors, unit
from narravid.workers import loaded_once, thread_count


class ImageEncoder:
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        with loading(checkpoint, "encoder", hardware) as model:
            facts = model.facts()
            self._network = model.network("image", side_by_side=True)
        self._side: int = facts["side"]
        self._short_side: int | None = facts["short_side"]
        self.batch_size = 4 * thread_count() if hardware.device == "cpu" else 128

    def frame_size(self, width: int, height: int) -> tuple[int, int]:
        """The (width, height) to scale a video's frames to, as the model was trained."""
        if self._short_side is None:
            return self._side, self._side
        return scaled_size(width, height, self._short_side)

    def encode(self, frames: Sequence[Frame]) -> Vectors:
        """Unit vectors for RGB frames of `frame_size`."""
        return unit(self._network(np.stack([centre_crop(frame, self._side) for frame in frames])))


class TextEncoder:
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        with loading(checkpoint, "encoder", hardware) as model:
            facts = model.facts()
            self._length: int = facts["text_length"]
            self._pad_id: int = facts["pad_id"]
            self._tokenize = _tokenizer(model, self._length)
            self._network = model.network("text")
        self._batch_size = 16 if hardware.device == "cpu" else 256
        self._cache_key = model.folder.name, hardware.precision

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors. These models were trained on lower case."""
        distinct = list(dict.fromkeys(text.lower() for text in texts))
        vectors: dict[str, Vectors] = {}
        for batch in batched(distinct, self._batch_size):
            ids = padded(list(map(self._tokenize, batch)), self._pad_id, self._length)
            vectors.update(zip(batch, unit(self._network(ids)), strict=True))
        return np.stack([vectors[text.lower()] for text in texts])

    def encode_once(self, texts: Sequence[str]) -> Vectors:
        """The same, with each text's vector kept in the user's cache."""
        store = VectorStore(cached_folder("texts", digest(self._cache_key), lambda _: None))
        vectors = store.get(texts)
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            vectors.update(zip(new, self.encode(new), strict=True))
            store.add((text, vectors[text]) for text in new)
        return np.stack([vectors[text] for text in texts])


def _tokenizer(model: PreparedModel, length: int) -> Callable[[str], list[int]]:
    if model.facts()["sentencepiece_agrees"]:
        # SigLIP 2's tokenizer loads in a twentieth of the time from this file.
        pieces = SentencePieceProcessor(str(model.folder / SENTENCEPIECE))
        return lambda text: [*pieces.encode(text)[: length - 1], pieces.eos_id()]
    if (model.folder / "tokenizer.json").exists():
        fast = model.tokenizer()
        fast.enable_truncation(length)
        return lambda text: list(fast.encode(text).ids)
    # The first SigLIP has only a tokenizer written in Python.
    from transformers import AutoTokenizer

    from narravid.models.modules import load

    slow = load(AutoTokenizer, model.folder)
    return lambda text: list(slow(text, truncation=True, max_length=length).input_ids)


image_encoder = loaded_once(ImageEncoder)
text_encoder = loaded_once(TextEncoder)
