"""A subset's card in words, for the terminal and for its `README.md`."""

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narravid.subsets.card import Card, Spread

_SIZES_SHOWN = 5


def facts(card: "Card") -> dict[str, str]:
    settings = card.settings
    sizes = [f"{size} ({n:,})" for size, n in islice(card.frame_sizes.items(), _SIZES_SHOWN)]
    rows = {
        "Videos": f"{card.videos:,}, of {card.drawn:,} drawn from {card.named:,} "
        f"with seed {settings['seed']}",
        "Hours": f"{card.hours:,.2f}",
        "Size": f"{card.bytes / 1e6:,.1f} MB",
        "Seconds": _spread(card.seconds),
        "Short side": _spread(card.short_side),
        "Frames": ", ".join(sizes) + (", ..." if len(card.frame_sizes) > _SIZES_SHOWN else ""),
        "Encoding": f"H.264, CRF {settings['crf']:g}, {settings['fps']:g} fps; "
        f"{card.copied:,} copied as they were",
        "Limits": f"short side {settings['min_short_side']} to {settings['max_short_side']}, "
        f"at least {settings['min_frames']} frames",
        "Clips": f"{settings['clip_frames']} frames at stride {settings['stride']}: "
        f"{card.clip_seconds:.2f} s at {card.clip_fps:.2f} fps "
        f"({card.true_clip_fps:.2f} as V-JEPA spaces them)",
    }
    if card.upsampled_share is not None:
        rows["Upsampled"] = f"{card.upsampled_share:.1%} of random crops of {settings['crop']}"
    for kind in sorted({loss.kind for loss in card.losses}):
        causes = Counter(loss.cause for loss in card.losses if loss.kind == kind)
        rows[kind.title()] = ", ".join(f"{n:,} {cause}" for cause, n in causes.most_common())
    if card.link_rot is not None:
        rows["Link rot"] = f"{card.link_rot:.1%} of the videos that were either dead or retrieved"
    return {name: value for name, value in rows.items() if value}


def readme(card: "Card") -> str:
    table = "\n".join(f"| {name} | {value} |" for name, value in facts(card).items())
    state = (
        ""
        if card.is_complete
        else "**Incomplete:** it is short of its goal, or videos are pending.\n\n"
    )
    return f"""\
# A video subset for self-supervised pre-training

Whole videos, drawn uniformly by `narravid subset`: upright, never enlarged and never cropped.

{state}| | |
|---|---|
{table}

`sampled.txt` is the draw in order, losses included. `card.json` has these figures and each loss.

## Training

Give V-JEPA `index.csv` under `data.datasets`, and set its stride (`sampling_rate`) as above.
The index's paths are absolute: after moving this folder, run `narravid rebase` on it.

## Rights

{card.rights}
"""


def _spread(spread: "Spread | None") -> str:
    if spread is None:
        return ""
    numbers = (spread.least, spread.most, spread.median, spread.mean)
    return "{:,g} to {:,g}, median {:,g}, mean {:,g}".format(*(round(n, 1) for n in numbers))
