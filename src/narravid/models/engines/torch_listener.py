"""Whisper on PyTorch."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
import torch
import transformers
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput

from narravid.models.batches import Backoff, padded
from narravid.models.engines import MAX_HEARD_TOKENS, MEDIAN_WIDTH, Heard
from narravid.models.engines.warping import first_columns
from narravid.models.parts import load_weights
from narravid.models.runtime import PreparedModel
from narravid.models.tensors import inference, placed
from narravid.vectors import Vectors

_MULTILINGUAL_TOKENS = 51_865


class TorchListener:
    def __init__(self, model: PreparedModel) -> None:
        network = load_weights(
            transformers.WhisperForConditionalGeneration, model.checkpoint.folder()
        )
        config = network.config
        self.mel_bins: int = config.num_mel_bins
        self.is_multilingual: bool = config.vocab_size >= _MULTILINGUAL_TOKENS
        upper_layers = range(config.decoder_layers // 2, config.decoder_layers)
        self._timing_heads = getattr(network.generation_config, "alignment_heads", None) or list(
            product(upper_layers, range(config.decoder_attention_heads))
        )
        network.generation_config = transformers.GenerationConfig(max_new_tokens=MAX_HEARD_TOKENS)
        self._network = placed(network, model.hardware)
        self._decoder = network.model.decoder
        self._in_parts = Backoff()

    @inference()
    def encode(self, spectrograms: Vectors) -> Tensor:
        def encode(part: Vectors) -> Any:
            sound = self._tensor(part).to(self._network.dtype)
            return self._network.model.encoder(sound).last_hidden_state

        return torch.cat(self._in_parts(encode, spectrograms))

    @inference()
    def guess_languages(self, encoded: Tensor, ids: range) -> Vectors:
        def guess(part: Tensor) -> Any:
            # The token that starts a transcript is the one before those of the languages.
            states = self._states(part, [[ids.start - 1]] * len(part))[:, 0]
            return self._network.proj_out(states)[:, ids.start : ids.stop].float().softmax(-1)

        return torch.cat(self._in_parts(guess, encoded)).cpu().numpy()

    @inference()
    def read(
        self, encoded: Tensor, tokenizer: Tokenizer, banned: Sequence[int], beams: int
    ) -> list[Heard]:
        read = partial(self._read, tokenizer, list(banned), beams)
        return list(chain.from_iterable(self._in_parts(read, encoded)))

    @inference()
    def align(
        self, encoded: Tensor, tokenizer: Tokenizer, texts: list[list[int]], frames: list[int]
    ) -> list[NDArray[np.int64]]:
        parts = self._in_parts(partial(self._attention, tokenizer), encoded, texts, frames)
        return [first_columns(-attention) for attention in chain.from_iterable(parts)]

    def _read(
        self, tokenizer: Tokenizer, banned: list[int], beams: int, encoded: Tensor
    ) -> list[Heard]:
        prompt = [*tokenizer.sot_sequence, tokenizer.no_timestamps]
        # Whisper's own `generate` would choose the prompt and cut the sound anew.
        written = transformers.GenerationMixin.generate(
            self._network,
            encoder_outputs=BaseModelOutput(encoded),
            decoder_input_ids=self._tensor([prompt] * len(encoded)),
            decoder_start_token_id=tokenizer.sot,
            eos_token_id=tokenizer.eot,
            pad_token_id=tokenizer.eot,
            suppress_tokens=banned,
            begin_suppress_tokens=[*tokenizer.encode(" "), tokenizer.eot],
            num_beams=beams,
            early_stopping=beams > 1,
        ).tolist()
        heard = []
        for row, states in zip(written, self._states(encoded, written), strict=True):
            tokens = [token for token in row[len(prompt) :] if token != tokenizer.eot]
            logits = self._network.proj_out(states[: len(prompt) + len(tokens)]).float()
            no_speech = logits[0].softmax(-1)[tokenizer.no_speech].item()
            logits[:, banned] = -torch.inf
            wanted = self._tensor([*tokens, tokenizer.eot])
            surprise = functional.cross_entropy(logits[len(prompt) - 1 :], wanted, reduction="sum")
            heard.append(Heard(tokens, -surprise.item() / len(tokens), no_speech))
        return heard

    def _attention(
        self, tokenizer: Tokenizer, encoded: Tensor, texts: list[list[int]], frames: list[int]
    ) -> list[Vectors]:
        """(tokens + 1, states) for each window: where Whisper listens as it writes each token."""
        opening = len(tokenizer.sot_sequence)
        rows = [
            [*tokenizer.sot_sequence, tokenizer.no_timestamps, *t, tokenizer.eot] for t in texts
        ]
        queries, keys = self._queries_and_keys(encoded, rows)
        maps = []
        for row, count, query, key in zip(rows, frames, queries, keys, strict=True):
            products = query[:, : len(row)].float() @ key[:, : max(1, count // 2)].float().mT
            weights = (products / query.shape[-1] ** 0.5).softmax(-1)
            spread, mean = torch.std_mean(weights, dim=1, keepdim=True, correction=0)
            weights = (weights - mean) / spread.clamp(min=1e-12)
            if weights.shape[-1] > (margin := MEDIAN_WIDTH // 2):
                wide = functional.pad(weights, (margin, margin), mode="reflect")
                weights = wide.unfold(-1, MEDIAN_WIDTH, 1).sort().values[..., margin]
            maps.append(weights.mean(0)[opening:-1].cpu().numpy())
        return maps

    def _queries_and_keys(self, encoded: Tensor, rows: list[list[int]]) -> tuple[Tensor, Tensor]:
        """Of the heads that follow the sound, both (windows, heads, length, head width).

        Fused attention does not give its weights, so they are worked out again from these.
        """
        seen: dict[Any, Tensor] = {}
        heads = [(self._decoder.layers[n].encoder_attn, head) for n, head in self._timing_heads]
        with ExitStack() as hooks:
            for layer in {own for one, _ in heads for own in (one.q_proj, one.k_proj)}:
                note = layer.register_forward_hook(lambda own, _, out: seen.update({own: out}))
                hooks.enter_context(note)
            self._states(encoded, rows)
        queries = [seen[one.q_proj].chunk(one.num_heads, -1)[head] for one, head in heads]
        keys = [seen[one.k_proj].chunk(one.num_heads, -1)[head] for one, head in heads]
        return torch.stack(queries, 1), torch.stack(keys, 1)

    def _states(self, encoded: Tensor, rows: list[list[int]]) -> Any:
        # No token attends to a later one, so padding needs no mask.
        ids = self._tensor(padded(rows, 0))
        return self._decoder(ids, encoder_hidden_states=encoded, use_cache=False).last_hidden_state

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self._network.device)
