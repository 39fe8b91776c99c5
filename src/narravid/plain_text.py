"""Text without what cannot be read in it."""

import re
import unicodedata

# A terminal's colour codes, control characters, marks of layout, and the half of an emoji that
# JSON can hold but the store cannot.
INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]"
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    r"\ud800-\udfff\ufeff]"
)


def one_line(text: str) -> str:
    """The words with single spaces between them, and their accents stored in one way."""
    visible = text if text.isprintable() else INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", " ".join(visible.split()))
