"""The torch modules behind each network: plain tensors in and out, so that they trace."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn

from narravid.models.batches import Backoff, padded
from narravid.models.hardware import Hardware
from narravid.models.modules import Facts, FixedSizePart, Part, load, load_weights
from narravid.models.punctuator import HEAD_WEIGHTS, MARKS
from narravid.models.quantised import try_int8_layers, use_int8_word_tables
from narravid.models.runtime import Network, Step, on_host
from narravid.models.speech.networks import SpeechDecoder, SpeechEncoder
from narravid.models.tensors import inference, placed, trial_pictures


class ImageTower(FixedSizePart):
    """(batch, height, width, 3) RGB bytes to (batch, width) embeddings."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_weights(transformers.AutoModel, folder)
        self.model.text_model = None  # which would take up the GPU's memory
        processor = load(transformers.AutoImageProcessor, folder)
        self.mean = nn.Buffer(255 * torch.tensor(processor.image_mean))
        self.std = nn.Buffer(255 * torch.tensor(processor.image_std))

    def example(self) -> tuple[Tensor, ...]:
        side = self.model.config.vision_config.image_size
        return (torch.zeros(2, side, side, 3, dtype=torch.uint8),)

    def quantise(self, facts: Facts) -> bool:
        return try_int8_layers(
            self.model.vision_model, partial(self, trial_pictures(facts["side"]))
        )

    def forward(self, frames: Tensor) -> Any:
        pixels = ((frames.to(self.mean.dtype) - self.mean) / self.std).permute(0, 3, 1, 2)
        return self.model.get_image_features(pixel_values=pixels).pooler_output


class TextTower(FixedSizePart):
    """Token ids, padded to the model's full length, to (batch, width) embeddings.

    No mask is needed: SigLIP was trained without one, and CLIP's attention never looks ahead.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_weights(transformers.AutoModel, folder)
        self.model.vision_model = None

    def example(self) -> tuple[Tensor, ...]:
        return (torch.full((2, self.model.config.text_config.max_position_embeddings), 3),)

    def quantise(self, facts: Facts) -> bool:
        use_int8_word_tables(self)
        ids = torch.as_tensor(padded(facts["trial_ids"], facts["pad_id"], facts["text_length"]))
        return try_int8_layers(self.model.text_model, partial(self, ids))

    def forward(self, ids: Tensor) -> Any:
        return self.model.get_text_features(input_ids=ids).pooler_output


class SpanReader(Part):
    """Ids and mask to (batch, tokens, 2) logits for an answer's first and last token."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_weights(transformers.AutoModelForQuestionAnswering, folder)

    def example(self) -> tuple[Tensor, ...]:
        ids, mask = super().example()
        return ids, mask, torch.zeros_like(ids)

    def shapes(self) -> list[tuple[int, ...]]:
        return [(-1, -1)] * 3

    def forward(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        has_segments = getattr(self.model.config, "type_vocab_size", 0) > 1
        extra = {"token_type_ids": segments} if has_segments else {}
        output = self.model(input_ids=ids, attention_mask=mask, **extra)
        return torch.stack([output.start_logits, output.end_logits], dim=-1)


class TokenClassifier(Part):
    """Ids and mask to (batch, tokens, labels) logits."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_weights(transformers.AutoModelForTokenClassification, folder)

    def forward(self, ids: Tensor, mask: Tensor) -> Any:
        return self.model(input_ids=ids, attention_mask=mask).logits


class PunctuationHead(nn.Module):
    """Two convolutions from (batch, tokens, 768) states to logits for the mark after each token."""

    def __init__(self, hidden: int = 192, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout(dropout),
            nn.Conv1d(768, hidden, kernel_size=3, padding=1),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Conv1d(hidden, hidden, kernel_size=5, padding=2),
            nn.GELU(),
            nn.Conv1d(hidden, len(MARKS), kernel_size=1),
        )

    def forward(self, states: Tensor) -> Any:
        return self.layers(states.transpose(1, 2)).transpose(1, 2)


def punctuation_backbone(folder: Path) -> Any:
    """RoBERTa's lower eight layers: the upper ones specialise in guessing masked words."""
    return load_weights(
        transformers.RobertaModel, folder, num_hidden_layers=8, add_pooling_layer=False
    )


class OwnPunctuator(Part):
    """Our head on a frozen RoBERTa, with a token classifier's inputs and output."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.backbone = punctuation_backbone(folder)
        self.head = PunctuationHead()
        self.head.load_state_dict(load_file(HEAD_WEIGHTS))

    def forward(self, ids: Tensor, mask: Tensor) -> Any:
        states = self.backbone(input_ids=ids, attention_mask=mask).last_hidden_state
        return self.head(states * mask.unsqueeze(-1))


PARTS: dict[str, Callable[[Path], Part]] = {
    "image": ImageTower,
    "text": TextTower,
    "speech": SpeechEncoder,
    "speech-decoder": SpeechDecoder,
    "reader": SpanReader,
    "classifier": TokenClassifier,
    "punctuator": OwnPunctuator,
}


def torch_step(part: str, folder: Path, hardware: Hardware) -> Step:
    module = placed(PARTS[part](folder), hardware)

    @inference()
    def run(*inputs: Any) -> Any:
        outputs = module(*(torch.as_tensor(own, device=hardware.device) for own in inputs))
        return outputs if isinstance(outputs, tuple) else (outputs,)

    return run


def torch_network(part: str, folder: Path, hardware: Hardware) -> Network:
    step, in_parts = torch_step(part, folder, hardware), Backoff()
    return lambda *inputs: np.concatenate(in_parts(lambda *own: on_host(step(*own)[0]), *inputs))
