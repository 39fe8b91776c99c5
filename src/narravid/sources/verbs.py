"""HowTo100M's filter of tasks: the main verb must be a physical action."""

import re
from collections.abc import Container
from pathlib import Path

from narravid.textfiles import read_text

BUILT_IN_VERBS = Path(__file__).with_name("physical_verbs.txt")

_HOW_TO = re.compile(r"^how[\s-]+to[\s-]+", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# What stands before the verb in "Deep Fry Fish" and "Hand Wash a Sweater".
_MANNERS = ("air", "blow", "deep", "double", "french", "hand", "hard", "pan", "slow", "soft")


def read_verbs(path: Path) -> set[str]:
    return set(_WORD.findall(re.sub("#.*", "", read_text(path)).lower()))


def without_how_to(task: str) -> str:
    return _HOW_TO.sub("", task)


def is_physical(task: str, verbs: Container[str]) -> bool:
    """A task is an imperative, so its verb is the first word that is no adverb."""
    for word in _WORD.findall(without_how_to(task).lower()):
        if word in verbs or word.rpartition("-")[2] in verbs:
            return True
        if not word.endswith("ly") and word not in _MANNERS:
            break
    return False
