"""HowTo100M's rules for turning a text into words."""

import re
from dataclasses import dataclass
from pathlib import Path

# The words that HowTo100M's released captions lack.
STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text("utf-8").split())

_WORD = re.compile(r"[\w']+")


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def lower_words(text: str) -> list[str]:
    return split_words(text.lower().replace("’", "'"))


def content_words(text: str) -> list[str]:
    """A text as HowTo100M's captions have it: in lower case, and without stop words."""
    return [word for word in lower_words(text) if word not in STOP_WORDS]


@dataclass(frozen=True)
class TextRules:
    """How a model reads a text. It keeps these, so that a query is read as its captions were."""

    content_words_only: bool = True
    max_words: int = 20
    # The authors' padding joins the pooling, and their weights have learned to rely on that.
    pools_padding: bool = False

    def words(self, text: str) -> list[str]:
        return content_words(text) if self.content_words_only else split_words(text)
