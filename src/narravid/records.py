"""The records of a corpus.

Times are seconds from the start of a video's earliest stream. Spans are half-open.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from narravid.digests import digest
from narravid.errors import Problem

Halves = NDArray[np.float16]
# The rows of a video, or of a span of it, in each stream that a model reads.
Excerpt = tuple[Halves, ...]
BLOCK_ROWS = 32

VideoStatus = Literal["ok", "partial", "failed", "pending"]


@dataclass(frozen=True, slots=True)
class FileState:
    """A file as it was last seen."""

    path: str
    size: int
    modified_ns: int


@dataclass(frozen=True, slots=True)
class Source:
    """What is known of a video before it is opened: where it lies, and what a list says of it."""

    id: str
    # Counts up as videos are added, so that the first of several copies stays the original.
    number: int = 0
    file: FileState | None = None
    subtitle_files: tuple[FileState, ...] = ()
    info_file: FileState | None = None
    # Where it is downloaded from, without any credentials.
    address: str | None = None
    site_id: str | None = None
    title: str | None = None
    views: int | None = None
    stated_language: str | None = None
    stated_duration: float | None = None
    features_duration: float | None = None
    split: str | None = None
    task: str | None = None
    category: str | None = None
    rank: int | None = None
    # The benchmarks that hold this video too.
    overlaps: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Word:
    """A word, with any punctuation that touches it, and the span in which it is spoken."""

    start: float
    end: float
    text: str


@dataclass(frozen=True, slots=True)
class Cue:
    """A line of subtitles or recognised speech. `words` is empty without word times."""

    start: float
    end: float
    text: str
    words: tuple[Word, ...] = ()


@dataclass(frozen=True, slots=True)
class Shape:
    """A video as it is displayed, after rotation and pixel shape. Without a file, 0 is unknown."""

    duration: float
    width: int
    height: int
    has_audio: bool
    audio_language: str | None


@dataclass(frozen=True, slots=True)
class Media:
    """A video file's content. The digest tells a changed video from a moved or touched one."""

    digest: str
    shape: Shape


@dataclass(frozen=True, slots=True)
class Transcript:
    """All that is said in a video, and where it came from.

    A benchmark's captions describe the whole video, and its segments their own spans. Either
    become clips just as they are.
    """

    language: str
    origin: Literal["file", "track", "speech", "captions", "segments"]
    # A tuple, or `Columns` on the way from an importer to the store.
    cues: Sequence[Cue]


def is_narration(origin: str | None) -> bool:
    """Whether words of this origin are said in their video, unlike a benchmark's."""
    return origin not in ("captions", "segments")


@dataclass(frozen=True, slots=True)
class Clip:
    """A sentence, or a subtitle line, and the span in which it is spoken.

    The last four fields come from its `Sighting`, and are None where there are no features.
    """

    video_id: str
    start: float
    end: float
    text: str
    language: str
    visibility: float | None = None
    visible: bool | None = None
    shown_start: float | None = None
    shown_end: float | None = None

    @property
    def id(self) -> str:
        return digest(self.video_id, self.start, self.end, self.text)

    @property
    def shown_span(self) -> tuple[float, float]:
        """Where it is shown or, if that is not known, where it is spoken."""
        if self.shown_start is None or self.shown_end is None:
            return self.start, self.end
        return self.shown_start, self.shown_end


@dataclass(frozen=True, slots=True)
class Triplet:
    """A question about a span, and its answer. One with a `rejection` failed that check.

    A benchmark's question may have a type, `choices` that include the answer, or the `answers`
    of several people, of which `answer` is the commonest.
    """

    video_id: str
    start: float
    end: float
    question: str
    answer: str
    sentence: str | None = None
    scores: dict[str, float] = field(default_factory=dict)
    rejection: str | None = None
    answers: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    type: str | None = None

    @property
    def id(self) -> str:
        return digest(self.video_id, self.start, self.end, self.question, self.answer)


@dataclass(frozen=True, slots=True)
class Interval:
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Step:
    """One step of a video's task, and where people saw it happen. It may not happen at all."""

    video_id: str
    text: str
    intervals: tuple[Interval, ...]


@dataclass(frozen=True, slots=True)
class Sighting:
    """How likely it is, from 0 to 1, that a clip or an answer can be seen, and where best."""

    visibility: float | None
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Copy:
    """Another video with the same footage, for as long as its features have this digest."""

    other_id: str
    other_features: str


@dataclass(frozen=True, slots=True)
class Stream:
    """The feature rows of one exact encoder. A corpus can hold several.

    Rows that were imported under a plain label, not a model's name, have a blank revision.
    """

    encoder: str
    revision: str
    rows_per_second: float = 1.0
    # Which of the papers' networks made the rows, where `encoder` is a file of its weights.
    network: str = ""

    @property
    def name(self) -> str:
        """What a model asks for. A paper's features have one name, computed or imported."""
        return self.network or self.encoder

    @property
    def is_image_text(self) -> bool:
        """Whether a CLIP-like model made the rows, so that each can be compared with a text."""
        return bool(self.revision) and not self.network

    @property
    def key(self) -> str:
        return digest(self.revision or self.encoder, self.rows_per_second)


@dataclass(frozen=True, slots=True)
class FeatureBlock:
    """A run of a video's feature rows, (rows, width), short enough to fetch for one moment."""

    first_row: int
    rows: Halves


@dataclass(frozen=True, slots=True)
class Moment:
    """A span that search can return: a clip, or a stretch where nobody speaks and `text` is ""."""

    video_id: str
    start: float
    end: float
    text: str
    vector: Halves


@dataclass(frozen=True, slots=True)
class Video:
    """A video of a corpus, and how its build went. Fields that are not yet known are None."""

    id: str
    path: Path | None
    status: VideoStatus
    # Its problems in one line. A video can be ok and have some, such as unusable subtitles.
    cause: str | None
    problems: tuple[Problem, ...]
    duration: float | None
    width: int | None
    height: int | None
    language: str | None
    words_from: str | None
    title: str | None
    views: int | None
    split: str
    duplicate_of: str | None
    # Why export and training leave it out, if they do.
    excluded: str | None
    task: str | None
    category: str | None
    rank: int | None
