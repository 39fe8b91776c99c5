"""Reading text that is not in Unicode."""

import re

import chardet
import py3langid

from narravid.errors import Cause, InputError

# chardet is believed once it has seen this many different words that are not ASCII.
_TELLING_WORDS = 20
_LATIN_ENCODINGS = ("cp1252", "cp1250", "cp1254", "cp1257", "mac-roman")
_WESTERN_LANGUAGES = {"ca", "da", "de", "en", "es", "fi", "fr", "it", "nl", "no", "pt", "sv"}
_SAMPLE_CHARACTERS = 20_000


def decode_legacy(content: bytes, *, western: str) -> str:
    """With too little to go on, only the `western` reading is taken, and only if it looks right."""
    sample = b"\n".join(line for line in content.splitlines() if not line.isascii())
    if len({word for word in sample.split() if not word.isascii()}) >= _TELLING_WORDS:
        if text := _decode(content, chardet.detect(sample)["encoding"]):
            return text
    # Cyrillic or Chinese reads as runs of accented letters, which no Western language has.
    elif not re.search("[^\x00-\x7f…]{5}", western):
        guess = chardet.detect(sample, include_encodings=_LATIN_ENCODINGS)["encoding"]
        # One word such as "jalapeño" can lead chardet anywhere, but the language still tells.
        if _decode(content, guess) == western or _language(western) in _WESTERN_LANGUAGES:
            return western
    raise InputError(Cause.NOT_SUBTITLES, "its encoding cannot be told: save it as UTF-8")


def _decode(content: bytes, encoding: str | None) -> str | None:
    try:
        return content.decode(encoding or "ascii")
    except UnicodeError:
        return None


def _language(text: str) -> str:
    words = re.findall(r"[^\W\d]+", text[:_SAMPLE_CHARACTERS])
    return str(py3langid.classify(" ".join(words))[0])
