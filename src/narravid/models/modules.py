"""Loading a transformers checkpoint, and what a network must say of itself to be traced."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

# What conversion notes about a checkpoint.
Facts = dict[str, Any]


def load(auto_class: Any, folder: Path, **options: Any) -> Any:
    return auto_class.from_pretrained(folder, trust_remote_code=False, **options)


def load_weights(auto_class: Any, folder: Path, **options: Any) -> Any:
    """Load a model, and refuse one whose missing layers transformers would fill at random."""
    model, report = load(
        auto_class, folder, dtype=torch.float32, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    return model.eval()


class Part(nn.Module):
    def example(self) -> tuple[Tensor, ...]:
        """Inputs to trace with. The padded row keeps the attention mask in the trace."""
        return torch.full((2, 8), 3), torch.tensor([[1] * 8, [1] * 5 + [0] * 3])

    def shapes(self) -> list[tuple[int, ...]]:
        """Each input's shape, with -1 where it varies."""
        return [(-1, -1), (-1, -1)]

    def quantise(self, facts: Facts) -> bool:
        """Round what it can itself, and say whether its layers now multiply in int8."""
        return False


class FixedSizePart(Part):
    def shapes(self) -> list[tuple[int, ...]]:
        return [(-1, *tensor.shape[1:]) for tensor in self.example()]
