"""A Markdown page's blocks, inline code, links and anchors."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

_NOT_RUN = re.compile(r"<!-- not run: (\w.*) -->")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    not_run_because: str | None

    def commands(self):
        """The words of each command of a shell block."""
        lines = self.text.replace("\\\n", " ").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]

    def compiled(self):
        """A Python block, whose tracebacks point into the page."""
        return compile("\n" * self.line + self.text, self.page, "exec")


@dataclass(frozen=True)
class Page:
    path: Path

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def _inline(self, *kinds):
        return [c for token in self._tokens for c in token.children or () if c.type in kinds]

    @property
    def blocks(self):
        return [
            Block(self.path, token.map[0] + 1, token.info.strip(), token.content, mark and mark[1])
            for before, token in zip([None, *self._tokens], self._tokens, strict=False)
            if token.type in ("fence", "code_block")
            for mark in [before and _NOT_RUN.fullmatch(before.content.strip())]
        ]

    @property
    def code(self):
        return [token.content for token in self._inline("code_inline")]

    @property
    def links(self):
        targets = (
            t.attrs.get("href") or t.attrs["src"] for t in self._inline("link_open", "image")
        )
        return [target for target in targets if "://" not in target]

    @property
    def anchors(self):
        """As GitHub makes them of the headings."""
        return {
            re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-")
            for opening, heading in zip(self._tokens, self._tokens[1:], strict=False)
            if opening.type == "heading_open"
        }
