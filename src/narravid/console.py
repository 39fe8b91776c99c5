"""Where text goes: results to standard output, progress and messages to standard error."""

import re

from rich.console import Console

# File names and narration are text, whatever brackets or colons they hold.
results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(value: object) -> str:
    """Text that cannot steer a terminal, or fail to encode."""
    return _UNPRINTABLE.sub("\ufffd", str(value))
