"""TTML and DFXP: timed paragraphs in XML, sometimes with a timed span for each word."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from narravid.errors import Cause, InputError
from narravid.limits import MAX_NESTING
from narravid.narration.subtitles.captions import (
    Caption,
    Run,
    clock_seconds,
    make_caption,
    within_limit,
)
from narravid.textfiles import too_deep

_OFFSET_TIME = re.compile(r"([\d.]+)(h|m|s|ms|f|t)")
_PARAGRAPH = re.compile(r"<(?:\w+:)?p\b")
_WHITESPACE = re.compile(r"\s+")
_UNSPOKEN_ROLES = ("x-translation", "x-roman")

Span = tuple[float, float | None]


def parse_ttml(text: str) -> Iterator[Caption]:
    within_limit(_PARAGRAPH.finditer(text))
    root = _parse_xml(text)
    try:
        yield from _Document(root).captions(root, (0.0, None))
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(Cause.NOT_SUBTITLES, f"a TTML time is wrong: {error}"[:200]) from error


def _parse_xml(text: str) -> Element:
    """Return the root, with namespaces dropped: TTML has had several."""
    if not re.search(r"<(?:\w+:)?tt\b", text) or "<!ENTITY" in text:
        raise InputError(Cause.NOT_SUBTITLES, "a web page or other markup, not TTML subtitles")
    try:
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(Cause.NOT_SUBTITLES, f"not valid TTML: {error}") from error
    level = [root]
    for _ in range(MAX_NESTING):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        level = [child for element in level for child in element]
    if level:
        raise too_deep()
    return root


class _Document:
    """Reads elements by the document's units of time."""

    def __init__(self, root: Element) -> None:
        numerator, denominator = map(float, root.get("frameRateMultiplier", "1 1").split())
        frame = denominator / numerator / float(root.get("frameRate", 30))
        tick = 1 / float(root.get("tickRate", 1 / frame if root.get("frameRate") else 1))
        self.units = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001, "f": frame, "t": tick}
        self.is_absolute = self._has_absolute_times(root)

    def captions(self, parent: Element, parent_span: Span) -> Iterator[Caption]:
        for element in parent:
            if element.tag in ("body", "div"):
                yield from self.captions(element, self._span(element, parent_span))
            elif element.tag == "p":
                start, end = span = self._span(element, parent_span)
                runs = list(self._runs(element, span, is_timed=False))
                if timed := [run for run in runs if run.start is not None]:
                    start = start if element.get("begin") else timed[0].start or 0.0
                    end = end if element.get("end") or element.get("dur") else timed[-1].end
                yield make_caption(start, start if end is None else end, runs)

    def _runs(self, element: Element, span: Span, *, is_timed: bool) -> Iterator[Run]:
        text = _WHITESPACE.sub(" ", element.text or "")
        yield Run(text, *span) if is_timed else Run(text)
        for child in element:
            if child.tag == "br":
                yield Run("\n")
            elif child.tag == "span" and child.get("role") not in _UNSPOKEN_ROLES:
                has_times = "begin" in child.attrib or (is_timed and not text.strip())
                yield from self._runs(child, self._span(child, span), is_timed=has_times)
            yield Run(_WHITESPACE.sub(" ", child.tail or ""))

    def _span(self, element: Element, parent: Span) -> Span:
        begin, end, duration = (self._time(element, name) for name in ("begin", "end", "dur"))
        origin = 0.0 if self.is_absolute else parent[0]
        start = parent[0] if begin is None else origin + begin
        if end is not None:
            return start, origin + end
        return start, parent[1] if duration is None else start + duration

    def _has_absolute_times(self, root: Element) -> bool:
        """TTML counts from the parent's start, but Apple and others count from the video's."""
        fits = [
            begin <= child_begin <= end
            for parent in root.iter()
            if len(parent) and (begin := self._time(parent, "begin"))
            if (end := self._time(parent, "end")) is not None
            for child in parent
            if (child_begin := self._time(child, "begin")) is not None
        ]
        return sum(fits) > 0.9 * len(fits)

    def _time(self, element: Element, name: str) -> float | None:
        time = element.get(name, "").strip()
        if offset := _OFFSET_TIME.fullmatch(time):
            return float(offset[1]) * self.units[offset[2]]
        if time.count(":") == 3:
            clock, _, frames = time.rpartition(":")
            return clock_seconds(clock) + float(frames) * self.units["f"]
        return clock_seconds(time) if time else None
