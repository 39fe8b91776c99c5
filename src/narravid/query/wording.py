"""Checking what a user typed: a query, a step or a question, and how many results."""

from narravid.errors import UsageError
from narravid.limits import MAX_HITS, MAX_QUERY_CHARACTERS


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"{what} is longer than {MAX_QUERY_CHARACTERS:,} characters")
    if not (text := " ".join(text.encode(errors="ignore").decode().split())):
        raise UsageError(f"{what} is empty")
    return text


def check_k(k: int) -> None:
    if not 1 <= k <= MAX_HITS:
        raise UsageError(f"k must be from 1 to {MAX_HITS:,}, not {k}")
