"""Just Ask's losses."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy


def answer_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """`targets` has the number of each question's answer, or like `scores` a row for each.

    Those are iVQA's soft targets, which are scaled down where they add up to more than 1.
    """
    if targets.ndim > 1:
        targets = targets / targets.sum(dim=1, keepdim=True).clamp(min=1)
    return cross_entropy(scores, targets)


def masked_word_losses(logits: Tensor, hidden: Tensor) -> Tensor:
    return cross_entropy(logits.float(), hidden, reduction="none")


def matching_loss(logits: Tensor) -> Tensor:
    """(3, pairs): true pairs, those with another's video, and those with another's text."""
    truth = torch.zeros_like(logits)
    truth[0] = 1
    return binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(dim=1).sum()
