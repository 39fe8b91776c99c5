"""What every reader yields."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from narravid import ledger
from narravid.errors import NarravidError
from narravid.records import Cue, Halves, Source, Step, Stream, Transcript, Triplet
from narravid.vectors import unit

RESNET = Stream("resnet152", "", 1.0)
RESNEXT = Stream("resnext101", "", 1.5)
S3D = Stream("s3d", "", 1.0)

# A caption spans this, the length of the longest clips, until its video's own length is known.
_LONGEST_SECONDS = 30.0


@dataclass(frozen=True, slots=True)
class Rows:
    """One video's features, which are read only if they are wanted. `origin` is for messages."""

    origin: str
    count: int
    width: int
    load: Callable[[], NDArray[Any]]

    @classmethod
    def checked(cls, origin: str, values: NDArray[Any], load: Callable[[], NDArray[Any]]) -> Self:
        if values.ndim != 2 or not values.shape[1] or values.dtype.kind != "f":
            raise NarravidError(
                f"{origin} holds {values.dtype} {values.shape}, not (rows, width) floats"
            )
        return cls(origin, len(values), values.shape[1], load)

    @classmethod
    def of(cls, origin: str, values: object) -> Self:
        """From an array in memory. A vector that was pooled over a clip is its one row."""
        if not isinstance(values, np.ndarray):
            raise NarravidError(f"{origin} holds {type(values).__name__}, not an array")
        rows = np.asarray(values)[None] if values.ndim == 1 else np.asarray(values)
        return cls.checked(origin, rows, lambda: rows)

    def read(self, *, normalise: bool) -> Halves:
        values = self.load()
        with np.errstate(all="ignore"):
            rows = (unit(values) if normalise else values).astype(np.float16)
        if not np.isfinite(rows).all():
            raise NarravidError(f"{self.origin} has values that are not finite in float16")
        return np.asarray(rows)


@dataclass(frozen=True, slots=True)
class ImportedVideo:
    """What a file says of one video. What it leaves empty stays as the corpus has it."""

    source: Source
    transcript: Transcript | None = None
    questions: tuple[Triplet, ...] = ()
    triplets: tuple[Triplet, ...] = ()
    steps: tuple[Step, ...] = ()
    features: Mapping[Stream, Rows] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, list[Any]]:
        """Its records other than features, by the table that they go to."""
        tables: dict[str, list[Any]] = {
            ledger.SUBTITLES: [self.transcript] if self.transcript else [],
            ledger.QUESTIONS: list(self.questions),
            ledger.TRIPLETS: list(self.triplets),
            ledger.STEPS: list(self.steps),
        }
        return {name: records for name, records in tables.items() if records}

    @property
    def has_only_features(self) -> bool:
        return bool(self.features) and not self.tables

    def renamed(self, id: str) -> Self:
        if id == self.source.id:
            return self
        return replace(
            self,
            source=replace(self.source, id=id),
            questions=tuple(replace(record, video_id=id) for record in self.questions),
            triplets=tuple(replace(record, video_id=id) for record in self.triplets),
            steps=tuple(replace(record, video_id=id) for record in self.steps),
        )


def captions(texts: Iterable[str]) -> Transcript | None:
    """Sentences that each describe the whole video."""
    cues = tuple(Cue(0.0, _LONGEST_SECONDS, text) for text in texts if text)
    return Transcript("en", "captions", cues) if cues else None
