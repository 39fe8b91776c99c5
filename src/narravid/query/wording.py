"""Checking what a user typed as a query, a step or a question."""

from narravid.errors import UsageError
from narravid.limits import MAX_QUERY_CHARACTERS


def checked_text(text: str, what: str) -> str:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"{what} is longer than {MAX_QUERY_CHARACTERS:,} characters")
    if not (text := " ".join(text.encode(errors="ignore").decode().split())):
        raise UsageError(f"{what} is empty")
    return text
