"""Languages, named by short codes such as "en". The libraries load on first use: they are slow."""

import re
from functools import cache, lru_cache

# Thousands of three-letter codes are valid, "old", "new" and "raw" among them. These are the
# ones without a two-letter form that captions are written in.
_THREE_LETTER_CODES = frozenset(
    {"ast", "ceb", "chr", "ckb", "fil", "gsw", "haw", "hmn", "kok", "mai", "nan", "nso", "yue"}
)

# The log-likelihood by which a guess must beat English. Loan words in a short English line reach
# about 20; one German sentence reaches 35.
_MARGIN_OVER_ENGLISH = 30.0
_SAMPLE_CHARACTERS = 5_000


@lru_cache(maxsize=1024)
def normalise_language(tag: str | None) -> str | None:
    """Return the code for a tag or an English name ("en-US", "eng", "English"), or None."""
    import langcodes

    name = re.split(r"[-_ (]", (tag or "").strip().lower())[0]
    if not re.fullmatch("[a-z]{2,}", name):
        return None
    code = name if len(name) <= 3 else _codes_by_name().get(name, "und")
    language = langcodes.Language.get(code).prefer_macrolanguage()
    code = language.language or "und"
    if code == "nb":  # YouTube and Whisper file Bokmål under Norwegian
        return "no"
    return code if _is_captioned(code) and language.is_valid() else None


def guess_language(text: str) -> str:
    """Return the language of a text; English unless there is clear evidence of another."""
    import py3langid

    scores = dict(py3langid.rank(text[:_SAMPLE_CHARACTERS].lower()))  # best first
    for label, score in scores.items():
        if score - scores["en"] < _MARGIN_OVER_ENGLISH:
            break
        if language := normalise_language(label):
            return language
    return "en"


def _is_captioned(code: str) -> bool:
    return len(code) == 2 or code in _THREE_LETTER_CODES


@cache
def _codes_by_name() -> dict[str, str]:
    from langcodes.registry_parser import parse_registry

    names = {"greek": "el", "mandarin": "zh", "cantonese": "yue", "farsi": "fa"}
    for entry in parse_registry():
        if entry.get("Type") == "language" and _is_captioned(entry["Subtag"]):
            for description in entry["Description"]:
                names.setdefault(description.split(" (")[0].lower(), entry["Subtag"])
    return names
