"""A text-to-text model on PyTorch."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import torch
import transformers
from torch import Tensor

from narravid.batching import batched
from narravid.models.batches import Backoff, padded
from narravid.models.modules import load_weights
from narravid.models.runtime import PreparedModel
from narravid.models.tensors import inference, placed
from narravid.models.writers import MAX_WRITTEN_TOKENS
from narravid.vectors import Vectors

_PROMPTS_AT_ONCE = 256


class TorchWriter:
    def __init__(self, model: PreparedModel) -> None:
        hardware = model.hardware
        if hardware.precision == "fp16":  # T5's activations overflow it
            hardware = replace(hardware, precision="fp32")
        network = load_weights(transformers.AutoModelForSeq2SeqLM, model.checkpoint.folder())
        self._pad_id: int = model.facts()["pad_id"]
        self._start_id: int = network.generation_config.decoder_start_token_id
        # A checkpoint's own ways of decoding, such as a least length, are not those of int8.
        network.generation_config = transformers.GenerationConfig(
            decoder_start_token_id=self._start_id,
            eos_token_id=network.generation_config.eos_token_id,
            pad_token_id=self._pad_id,
            min_new_tokens=1,
            max_new_tokens=MAX_WRITTEN_TOKENS,
        )
        self._network = placed(network, hardware)
        self._tokenizer = model.tokenizer()
        self._in_parts = Backoff(_PROMPTS_AT_ONCE)

    def search(
        self, inputs: list[list[str]], beams: int, banned: list[list[str]]
    ) -> list[list[list[str]]]:
        search = partial(self._search, beams=beams, banned=list(map(self._ids, banned)))
        return list(batched(chain.from_iterable(self._in_parts(search, inputs)), beams))

    def openings(self, inputs: list[list[str]]) -> Vectors:
        return np.concatenate(self._in_parts(self._openings, inputs))

    @inference()
    def _search(
        self, inputs: list[list[str]], beams: int, banned: list[list[int]]
    ) -> list[list[str]]:
        outputs = self._network.generate(
            **self._tensors(inputs),
            num_beams=beams,
            num_return_sequences=beams,
            early_stopping=beams > 1,
            bad_words_ids=banned or None,
        )
        # What closes and pads an output is left in. Like any marker, it is no part of the text.
        return [[self._tokenizer.id_to_token(n) or "" for n in ids[1:]] for ids in outputs.tolist()]

    @inference()
    def _openings(self, inputs: list[list[str]]) -> Vectors:
        starts = torch.full((len(inputs), 1), self._start_id, device=self._network.device)
        logits: Tensor = self._network(**self._tensors(inputs), decoder_input_ids=starts).logits
        return logits[:, 0].float().cpu().numpy()

    def _tensors(self, inputs: list[list[str]]) -> dict[str, Tensor]:
        arrays = {
            "input_ids": padded(list(map(self._ids, inputs)), self._pad_id),
            "attention_mask": padded([[1] * len(tokens) for tokens in inputs], 0),
        }
        return {name: torch.tensor(a, device=self._network.device) for name, a in arrays.items()}

    def _ids(self, tokens: list[str]) -> list[int]:
        return [self._tokenizer.token_to_id(token) or 0 for token in tokens]
