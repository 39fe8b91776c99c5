"""DistilBERT, to be trained or frozen."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from threading import Lock

import torch
from torch import Tensor, nn

from narravid.batching import batched
from narravid.errors import ModelError
from narravid.models.checkpoints import canonical_name, find_checkpoint
from narravid.models.pieces import sent
from narravid.models.tensors import inference, prefers_bf16
from narravid.models.vqa.design import Sizes, TextDesign
from narravid.models.vqa.dropout import Dropout
from narravid.models.vqa.tokens import Tokens
from narravid.models.vqa.transformer import Packing, Transformer, layer_norm
from narravid.models.weights import load_state

_CACHE_BYTES = 2**30
_TEXTS_AT_ONCE = 128


class TextEncoder(nn.Module):
    def __init__(self, design: TextDesign, dropout: float) -> None:
        super().__init__()
        width = design.sizes.width
        self.embeddings = nn.ModuleDict(
            {
                "word_embeddings": nn.Embedding(design.words, width),
                "position_embeddings": nn.Embedding(design.positions, width),
                "LayerNorm": layer_norm(width),
            }
        )
        self.transformer = Transformer(design.sizes)
        self._dropout = dropout

    def forward(
        self, texts: Sequence[Tokens], seed: int = 0, *, first_only: bool = False
    ) -> Tensor:
        """(tokens, width) for all the texts' tokens in a row, or for the first of each."""
        words, positions, norm = self.embeddings.values()
        device = next(self.parameters()).device
        packing = Packing.of(list(map(len, texts)))
        seeds = [hash((seed, text)) for text in texts]
        dropout = Dropout(self._dropout * self.training, seeds, *packing, device)
        ids = sent(list(chain.from_iterable(texts)), device)
        tokens = dropout(norm(words(ids) + positions(sent(packing.places, device))))
        wanted = sent(starts_of(texts), device) if first_only else None
        return self.transformer.forward(tokens, packing, dropout, wanted)


class FrozenEncoder:
    """The same for weights that never change, so that a text is read once. It is not saved."""

    def __init__(self, design: TextDesign, device: torch.device) -> None:
        dtype = torch.bfloat16 if prefers_bf16(device) else torch.float32
        self._device = device
        self._encoder = pretrained_encoder(design, 0.0).to(device, dtype).eval()
        self._held: OrderedDict[Tokens, Tensor] = OrderedDict()
        self._bytes = 0
        self._lock = Lock()

    def __call__(
        self, texts: Sequence[Tokens], seed: int = 0, *, first_only: bool = False
    ) -> Tensor:
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if text not in self._held]
            for batch in batched(new, _TEXTS_AT_ONCE):
                self._read(batch)
            for text in texts:
                self._held.move_to_end(text)
            states = torch.cat([self._held[text][: 1 if first_only else None] for text in texts])
            while self._bytes > _CACHE_BYTES:
                self._bytes -= self._held.popitem(last=False)[1].nbytes
        return states.float()

    def _read(self, texts: Sequence[Tokens]) -> None:
        with inference(), torch.autocast(self._device.type, enabled=False):
            states = self._encoder(texts)
        for text, own in zip(texts, states.split(list(map(len, texts))), strict=True):
            self._held[text] = own.clone()
        self._bytes += states.nbytes


frozen_encoder = lru_cache(maxsize=1)(FrozenEncoder)


def starts_of(texts: Sequence[Tokens]) -> list[int]:
    """Where each text begins among the tokens of all."""
    return [0, *accumulate(map(len, texts[:-1]))]


def describe_text_model(name: str, *, is_frozen: bool) -> TextDesign:
    checkpoint = find_checkpoint(canonical_name(name))
    try:
        config = json.loads((checkpoint.folder() / "config.json").read_bytes())
        sizes = Sizes(*(config[key] for key in ("dim", "hidden_dim", "n_layers", "n_heads")))
        counts = config["vocab_size"], config["max_position_embeddings"]
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise ModelError(f"{name} is not a DistilBERT") from error
    return TextDesign(checkpoint, sizes, *counts, is_frozen)


def pretrained_encoder(design: TextDesign, dropout: float) -> TextEncoder:
    folder = design.checkpoint.folder()
    files = sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    held = {
        key.removeprefix("distilbert."): tensor
        for file in files
        for key, tensor in load_state(file).items()
    }
    with torch.device("meta"):
        encoder = TextEncoder(design, dropout)
    try:
        state = {key: held[key].to(torch.float32, copy=True) for key in encoder.state_dict()}
        encoder.load_state_dict(state, assign=True)
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"{design.checkpoint.name} lacks DistilBERT's weights") from error
    return encoder
