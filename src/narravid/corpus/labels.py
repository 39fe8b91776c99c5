"""People's judgements, in a SQLite file of the corpus that no build locks or touches."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, Literal

from narravid.digests import digest
from narravid.errors import CorpusError, UsageError

LABELS = "labels.sqlite"

AuditKind = Literal["visibility", "triplets"]
Task = AuditKind | Literal["answer", "skip"]
Confidence = Literal["sure", "maybe", "unsure"]

_FORMAT = 1
_MAX_NAME_CHARACTERS = 60
_SUBJECT = "video_id, footage, start, end, text, answer"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS subjects (
    subject TEXT PRIMARY KEY, video_id TEXT, footage TEXT, start REAL, end REAL, text TEXT,
    answer TEXT
);
CREATE TABLE IF NOT EXISTS labels (
    number INTEGER PRIMARY KEY, task TEXT, subject TEXT REFERENCES subjects, rater TEXT,
    value TEXT, confidence TEXT, needs_no_video INTEGER, saved TEXT DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (task, subject, rater)
);
CREATE TABLE IF NOT EXISTS audits (
    audit INTEGER PRIMARY KEY, kind TEXT, seed INTEGER, kept_only INTEGER
);
CREATE TABLE IF NOT EXISTS samples (
    audit INTEGER REFERENCES audits, position INTEGER, subject TEXT REFERENCES subjects,
    score REAL, PRIMARY KEY (audit, position)
);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class Subject:
    """A copy of what was judged: a span with its narration, its question and answer, or no text.

    `footage` is the digest of the video's file, since an id can pass to another video.
    """

    video_id: str
    footage: str
    start: float
    end: float
    text: str = ""
    answer: str = ""

    @property
    def id(self) -> str:
        return digest(
            self.video_id, self.footage, f"{self.start:.3f}-{self.end:.3f}", self.text, self.answer
        )


@dataclass(frozen=True, slots=True)
class Label:
    """One person's verdict on a subject, their answer to its question, or their passing it over."""

    task: Task
    subject: Subject
    rater: str
    value: str = ""
    confidence: Confidence | None = None
    needs_no_video: bool = False


@dataclass(frozen=True)
class Audit:
    """A sample, with the scores that it had when it was drawn."""

    id: int
    kind: AuditKind
    seed: int
    kept_only: bool
    scores: dict[Subject, float | None] = field(repr=False)


def rater_named(name: str) -> str:
    """One spelling for each person, or "Ann" and "ann" would have two votes."""
    name = " ".join(name.encode(errors="ignore").decode().casefold().split())
    if not 1 <= len(name) <= _MAX_NAME_CHARACTERS:
        raise UsageError(f"a rater's name has from 1 to {_MAX_NAME_CHARACTERS} characters")
    return name


@dataclass(frozen=True)
class LabelStore:
    """Each change is on the disk when its call returns. Any number of processes may share it."""

    corpus: Path

    def put(self, label: Label) -> None:
        """A person's second label of a subject replaces their first."""
        with self._database(writes=True) as database:
            _put_subjects(database, [label.subject])
            database.execute(
                "INSERT INTO labels (task, subject, rater, value, confidence, needs_no_video) "
                "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (task, subject, rater) DO UPDATE "
                "SET value = ?4, confidence = ?5, needs_no_video = ?6, saved = CURRENT_TIMESTAMP",
                (label.task, label.subject.id, *astuple(label)[2:]),
            )

    def labels(self, *tasks: Task, video_ids: Collection[str] | None = None) -> list[Label]:
        """In the order in which they were first given."""
        rows = self._select(
            f"SELECT task, {_SUBJECT}, rater, value, confidence, needs_no_video FROM labels "
            "JOIN subjects USING (subject) WHERE task IN (SELECT value FROM json_each(?1)) "
            "AND (?2 IS NULL OR video_id IN (SELECT value FROM json_each(?2))) ORDER BY number",
            json.dumps(tasks),
            None if video_ids is None else json.dumps(list(video_ids)),
        )
        return [
            Label(task, Subject(*subject), rater, value, confidence, bool(needs_no_video))
            for task, *subject, rater, value, confidence, needs_no_video in rows
        ]

    def add_audit(
        self, kind: AuditKind, seed: int, kept_only: bool, scores: dict[Subject, float | None]
    ) -> Audit:
        with self._database(writes=True) as database:
            added = database.execute(
                "INSERT INTO audits VALUES (NULL, ?, ?, ?)", (kind, seed, kept_only)
            )
            audit = Audit(added.lastrowid or 0, kind, seed, kept_only, scores)
            _put_subjects(database, scores)
            database.executemany(
                "INSERT INTO samples VALUES (?, ?, ?, ?)",
                [(audit.id, n, subject.id, scores[subject]) for n, subject in enumerate(scores)],
            )
        return audit

    def audit_ids(self) -> list[int]:
        """The latest comes first."""
        return [id for (id,) in self._select("SELECT audit FROM audits ORDER BY audit DESC")]

    def audit(self, id: int) -> Audit:
        rows = self._select(
            f"SELECT kind, seed, kept_only, score, {_SUBJECT} FROM audits JOIN samples "
            "USING (audit) JOIN subjects USING (subject) WHERE audit = ? ORDER BY position",
            id,
        )
        if not rows:
            raise UsageError(f"the corpus has no audit {id}")
        kind, seed, kept_only = rows[0][:3]
        return Audit(id, kind, seed, bool(kept_only), {Subject(*row[4:]): row[3] for row in rows})

    def _select(self, query: str, *values: object) -> list[Any]:
        if not (self.corpus / LABELS).exists():
            return []
        with self._database(writes=False) as database:
            return database.execute(query, values).fetchall() if _format_of(database) else []

    @contextmanager
    def _database(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        path = self.corpus / LABELS
        try:
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                if (found := _format_of(database)) > _FORMAT:
                    raise CorpusError(f"{path} has the newer format {found}: upgrade narravid")
                if writes and not found:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise CorpusError(f"cannot {'write' if writes else 'read'} {path}: {error}") from error


def _format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _put_subjects(database: sqlite3.Connection, subjects: Iterable[Subject]) -> None:
    database.executemany(
        "INSERT OR IGNORE INTO subjects VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(subject.id, *astuple(subject)) for subject in subjects],
    )
