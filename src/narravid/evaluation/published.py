"""What the papers report, to show beside our figures on the same benchmark."""

from collections.abc import Iterable

Figures = dict[str, dict[str, float]]


def _retrieval(pool: int, rows: dict[str, tuple[float, float, float, float]]) -> Figures:
    names = ("r1", "r5", "r10", "median_rank", "pool")
    return {who: dict(zip(names, (*row, pool), strict=True)) for who, row in rows.items()}


RETRIEVAL = {
    "youcook2": _retrieval(
        3350,
        {
            "HowTo100M, zero-shot": (6.1, 17.3, 24.8, 46),
            "HowTo100M, fine-tuned": (8.2, 24.5, 35.3, 24),
            "MIL-NCE, zero-shot": (15.1, 38.0, 51.2, 10),
        },
    ),
    "msrvtt": _retrieval(
        1000,
        {
            "HowTo100M, zero-shot": (7.5, 21.2, 29.6, 38),
            "HowTo100M, fine-tuned": (14.9, 40.2, 52.8, 9),
            "MIL-NCE, zero-shot": (9.9, 24.0, 32.4, 29.5),
        },
    ),
    "lsmdc": _retrieval(
        1000,
        {
            "HowTo100M, zero-shot": (4.0, 9.8, 14.0, 137),
            "HowTo100M, fine-tuned": (7.1, 19.6, 27.9, 40),
        },
    ),
}

STEPS = {
    "crosstask": {
        "Zhukov et al., weakly supervised": {"recall": 22.4},
        "Zhukov et al., supervised": {"recall": 31.6},
        "HowTo100M": {"recall": 33.6},
    }
}


def _vqa(zero_shot: tuple[float, ...], fine_tuned: float) -> Figures:
    return {
        "Just Ask, zero-shot": dict(zip(("top1", "top10"), zero_shot, strict=False)),
        "Just Ask, fine-tuned": {"top1": fine_tuned},
    }


VQA = {
    "ivqa": _vqa((12.2, 43.3), 35.4),
    "msrvtt-qa": _vqa((2.9, 8.8), 41.5),
    "msvd-qa": _vqa((7.5, 22.4), 46.3),
    "activitynet-qa": _vqa((12.2, 46.5), 38.9),
    "how2qa": _vqa((51.1,), 84.4),
}


def published(table: dict[str, Figures], benchmarks: Iterable[str], split: str) -> Figures:
    """The figures of the corpus's benchmark, which are for its test. A mixture has none."""
    known = {name for name in benchmarks if name in table}
    return table[known.pop()] if len(known) == 1 and split == "test" else {}
