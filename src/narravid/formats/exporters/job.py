"""What an exporter is given."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from narravid import ledger
from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import NarravidError, Problem
from narravid.filtering import SPLITS
from narravid.formats.exporters.options import NO_FEATURES, Cutting, Selection
from narravid.formats.outputs import OutputFolder
from narravid.records import Clip, Stream, Video

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Export:
    """`videos` are those chosen, in order of id. `split` is None unless only one was asked for."""

    corpus: Corpus
    videos: list[Video]
    split: str | None
    selection: Selection
    cutting: Cutting
    out: OutputFolder
    shows_progress: bool
    # The videos that could not be written, by id.
    failures: dict[str, Problem] = field(default_factory=dict)

    @property
    def stream(self) -> Stream | None:
        if self.selection.features == NO_FEATURES:
            return None
        if self.selection.features:
            return self.stream_named(self.selection.features)
        return self.corpus.stream if self.corpus.has_features else None

    @property
    def splits(self) -> tuple[str, ...]:
        return (self.split,) if self.split else SPLITS

    def stream_named(self, name: str) -> Stream:
        streams = {stream.name: stream for stream in self.corpus.manifest.streams}
        refuse_unknown("features", [name], streams)
        return streams[name]

    def keeps(self, visibility: Any) -> Any:
        """Whether a clip with this score, or 0 for none, is written. An array answers for many."""
        return visibility >= self.selection.min_visibility

    def clips(self, video_ids: Collection[str]) -> Iterator[Clip]:
        return (clip for clip in self.corpus.clips(video_ids) if self.keeps(clip.visibility or 0))

    def videos_in(self, table: str) -> list[Video]:
        rows = self.corpus.tables.value_counts(table, "video_id")
        return [video for video in self.videos if rows[video.id]]

    def with_features(self, videos: list[Video], stream: Stream) -> list[Video]:
        rows = self.corpus.tables.value_counts(ledger.features_of(stream), "video_id")
        return leave_out(videos, {v.id for v in videos if not rows[v.id]}, "have no features")

    def refuse_leaks(
        self, pattern: re.Pattern[str], videos_in: Callable[[Path], Iterable[str]]
    ) -> None:
        """Other splits' files stay, so none may hold a video that has since moved to this one.

        `pattern` matches the files that list videos, and its group 1 is the split.
        """
        matches = map(pattern.fullmatch, sorted(self.out.earlier) if self.split else ())
        if not (others := [match[0] for match in matches if match and match[1] != self.split]):
            return
        # Not only the chosen videos: a copy of one that is left out may be written.
        own = {video.id for video in self.corpus.videos() if video.split == self.split}
        for path in map(self.out.folder.joinpath, others):
            if moved := own.intersection(videos_in(path)):
                raise NarravidError(
                    f"{path} holds {min(moved)}, which is now in the split {self.split}: "
                    "export all splits, or to another folder"
                )

    def publish(self, *patterns: re.Pattern[str]) -> None:
        """Show the staged files, in place of earlier ones with such names. Group 1 is the split."""

        def is_superseded(name: str) -> bool:
            matches = (pattern.fullmatch(name) for pattern in patterns)
            return any(match and self.split in (None, match[1]) for match in matches)

        self.out.publish(supersedes=is_superseded)


def leave_out(videos: list[Video], ids: Collection[str], reason: str) -> list[Video]:
    if ids:
        log.warning("%d of %d videos %s, and are left out", len(ids), len(videos), reason)
    return [video for video in videos if video.id not in ids]
