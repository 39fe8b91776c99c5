"""Just Ask's losses."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy


def answer_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Both are (questions, answers). iVQA's soft targets are scaled down where they add up to more
    than 1; with one right answer each, this is the cross-entropy."""
    shares = targets / targets.sum(dim=1, keepdim=True).clamp(min=1)
    return cross_entropy(scores, shares)


def masked_word_loss(logits: Tensor, hidden: Tensor) -> Tensor:
    """0 if no word was masked."""
    return cross_entropy(logits.float(), hidden, reduction="sum") / max(1, len(hidden))


def matching_loss(logits: Tensor) -> Tensor:
    """(3, pairs): true pairs, those with another's video, and those with another's text."""
    truth = torch.zeros_like(logits)
    truth[0] = 1
    return binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(dim=1).sum()
