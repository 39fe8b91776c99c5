"""Whisper's layers, arranged so that nothing is worked out twice.

What attention looks into is kept as pairs: keys, (windows, heads, head width, length), and values,
(windows, heads, length, head width). Both lie as their products read them.
"""

from itertools import product
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from narravid.models.modules import FixedSizePart, Part, load_weights


class SpeechEncoder(FixedSizePart):
    """(windows, mel bins, 3000) to the keys and values of the sound for each decoder layer."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        model = load_weights(transformers.WhisperModel, folder)
        self.encoder = model.encoder
        self.readers = torch.nn.ModuleList(layer.encoder_attn for layer in model.decoder.layers)

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.encoder.config.num_mel_bins, 3000),)

    def forward(self, spectrograms: Tensor) -> tuple[Tensor, ...]:
        states = self.encoder(spectrograms.to(self.encoder.dtype)).last_hidden_state
        return tuple(own for reader in self.readers for own in _keys_and_values(reader, states))


class SpeechDecoder(Part):
    """One step: each window's latest token to the log probabilities of its next."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        model = load_weights(transformers.WhisperForConditionalGeneration, folder)
        self.decoder, self.projection, config = model.model.decoder, model.proj_out, model.config
        upper_layers = range(config.decoder_layers // 2, config.decoder_layers)
        self.timing_heads = getattr(model.generation_config, "alignment_heads", None) or []
        # Some distilled models still have their teacher's list.
        if not self.timing_heads or max(self.timing_heads)[0] >= config.decoder_layers:
            self.timing_heads = list(product(upper_layers, range(config.decoder_attention_heads)))

    def example(self) -> tuple[Tensor, ...]:
        attention, layers = self.decoder.layers[0].self_attn, len(self.decoder.layers)
        sound, text = (
            _keys_and_values(attention, torch.zeros(2, length, attention.embed_dim))
            for length in (1500, 3)
        )
        held = [own.detach().clone() for own in (*sound * layers, *text * layers)]
        return torch.tensor([3, 3]), torch.tensor([3]), torch.zeros(self._tokens), *held

    def shapes(self) -> list[tuple[int, ...]]:
        attention, layers = self.decoder.layers[0].self_attn, len(self.decoder.layers)
        heads, width = attention.num_heads, attention.head_dim
        sound, text = ([(-1, heads, width, n), (-1, heads, n, width)] * layers for n in (1500, -1))
        return [(-1,), (1,), (self._tokens,), *sound, *text]

    def forward(
        self, ids: Tensor, place: Tensor, bans: Tensor, *held: Tensor
    ) -> tuple[Tensor, ...]:
        """`bans` are added to the logits. `held` are the sound's pairs, and then the text's.

        After the log probabilities come the attention of the heads that follow the sound,
        (windows, heads, 1500), and the text's pairs with this token's added.
        """
        decoder = self.decoder
        state = (decoder.embed_tokens(ids) + decoder.embed_positions.weight[place]).unsqueeze(1)
        sound, text = held[: len(held) // 2], held[len(held) // 2 :]
        grown, listening = [], []
        for number, layer in enumerate(decoder.layers):
            pair = slice(2 * number, 2 * number + 2)
            normed = layer.self_attn_layer_norm(state)
            old, new = text[pair], _keys_and_values(layer.self_attn, normed)
            grown += [torch.cat([old[0], new[0]], dim=3), torch.cat([old[1], new[1]], dim=2)]
            state = state + _attend(layer.self_attn, normed, *grown[pair])[0]
            normed = layer.encoder_attn_layer_norm(state)
            heard, weights = _attend(layer.encoder_attn, normed, *sound[pair])
            listening.append(weights)
            state = state + heard
            state = state + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(state))))
        logits = self.projection(decoder.layer_norm(state[:, 0])).float() + bans
        timing = torch.cat([listening[n][:, head] for n, head in self.timing_heads], dim=1)
        return logits.log_softmax(-1), timing.float(), *grown

    @property
    def _tokens(self) -> int:
        return int(self.projection.out_features)


def _by_head(attention: Any, states: Tensor) -> Tensor:
    return states.reshape(states.shape[0], -1, attention.num_heads, attention.head_dim).transpose(
        1, 2
    )


def _keys_and_values(attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
    keys, values = (
        _by_head(attention, own(states)) for own in (attention.k_proj, attention.v_proj)
    )
    return keys.transpose(2, 3).contiguous(), values.contiguous()


def _attend(attention: Any, state: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The result for one token, and its weights, (windows, heads, 1, length)."""
    query = _by_head(attention, attention.q_proj(state) * attention.scaling)
    weights = (query @ keys).softmax(-1)
    return attention.out_proj((weights @ values).reshape(-1, 1, attention.embed_dim)), weights
