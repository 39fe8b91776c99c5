"""Losses over a batch's scores, (texts, clips), in which text `i` belongs to clip `i`.

`weights`, (pairs, pairs), says how much each wrong pairing counts. Its diagonal is 0.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, relu


def negative_weights(videos: Tensor, *, same_video_share: float | None) -> Tensor:
    """Weights that give pairings within a video their share of the whole, or with None all 1."""
    is_same = videos[:, None] == videos[None, :]
    if same_video_share is None:
        return torch.ones_like(is_same, dtype=torch.float32).fill_diagonal_(0)
    cells, same_cells = is_same.numel(), is_same.sum()
    within = same_video_share * cells / same_cells
    across = (1 - same_video_share) * cells / (cells - same_cells)
    # Decided on the device: an `if` would wait for it.
    has_both = (len(videos) < same_cells) & (same_cells < cells)
    return torch.where(is_same, within, across).where(has_both, 1).fill_diagonal_(0)


def max_margin(scores: Tensor, weights: Tensor, *, margin: float) -> Tensor:
    """HowTo100M's, without the constant that its diagonal adds."""
    enough = scores.diagonal() - margin
    return (weights * (relu(scores - enough[:, None]) + relu(scores - enough[None, :]))).mean()


def info_nce(scores: Tensor, weights: Tensor, *, temperature: float) -> Tensor:
    logits = scores / temperature + _log_weights(weights)
    pairs = torch.arange(len(logits), device=logits.device)
    return (cross_entropy(logits, pairs) + cross_entropy(logits.T, pairs)) / 2


def mil_nce(scores: Tensor, weights: Tensor, *, temperature: float) -> Tensor:
    """Each clip has a run of texts, any of which may be right.

    As in the original, the right ones stand twice in the denominator, so the floor is ln 2.
    """
    clips = scores.shape[1]
    logits = (scores / temperature).view(clips, -1, clips).logsumexp(dim=1) + _log_weights(weights)
    return (torch.cat([logits, logits.T], dim=1).logsumexp(dim=1) - logits.diagonal()).mean()


def _log_weights(weights: Tensor) -> Tensor:
    return weights.log().fill_diagonal_(0)
