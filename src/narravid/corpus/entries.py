"""Reading the ledger. It has about ten entries a video, and most are equal to many others."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narravid.corpus.columns import from_table
from narravid.corpus.tables import LEDGER, Tables
from narravid.errors import Problem
from narravid.ledger import Entry, judge
from narravid.records import VideoStatus

# Without their results, nearly all entries are equal to others.
_JUDGED = ["video_id", "stage", "recipe", "failed", "problems"]


class Judgement(NamedTuple):
    """The fields of a `Video` that the ledger settles."""

    status: VideoStatus
    problems: tuple[Problem, ...]
    cause: str | None


def ledger_of(
    tables: Tables, video_ids: Collection[str] | None = None
) -> dict[str, dict[str, Entry]]:
    """Each video's entries by stage."""
    ledger: dict[str, dict[str, Entry]] = defaultdict(dict)
    for batch in tables.batches(LEDGER, video_ids):
        entries, numbers = _distinct(batch)
        for id, number in zip(batch["video_id"].to_pylist(), numbers.tolist(), strict=True):
            entry = entries[number]
            ledger[id][entry.stage] = entry
    return ledger


def stage_results(tables: Tables, stages: Sequence[str]) -> dict[str, list[str]]:
    """For every video, the digests of the records that it has of these stages, in their order."""
    found: dict[str, list[str]] = {}
    wanted: list[pa.RecordBatch] = []
    for batch in tables.batches(LEDGER, columns=["video_id", "stage", "result"]):
        found.update((id, []) for id in batch["video_id"].unique().tolist())
        wanted.append(batch.filter(pc.is_in(batch["stage"], pa.array(stages, pa.string()))))
    for stage, batch in product(stages, wanted):
        own = batch.filter(pc.equal(batch["stage"], stage))
        for id, result in zip(own["video_id"].tolist(), own["result"].tolist(), strict=True):
            found[id].append(result)
    return found


def judgements(
    tables: Tables, recipes: Mapping[str, str], video_ids: Collection[str] | None
) -> dict[str, Judgement]:
    """Videos that fared alike are judged once."""
    known: dict[Entry, int] = {}
    parts = list(_numbered(tables, video_ids, known))
    found: dict[str, Judgement] = defaultdict(lambda: _judgement([], recipes))
    if not parts:
        return found
    by_video = pa.concat_tables(parts).group_by("id", use_threads=False).aggregate([("n", "list")])
    histories = pc.binary_join(by_video["n_list"], " ").to_pylist()
    entries = {str(number): entry for entry, number in known.items()}
    judged = {
        history: _judgement([entries[number] for number in history.split()], recipes)
        for history in set(histories)
    }
    found.update(zip(by_video["id"].to_pylist(), map(judged.__getitem__, histories), strict=True))
    return found


def _judgement(entries: list[Entry], recipes: Mapping[str, str]) -> Judgement:
    status, problems = judge({entry.stage: entry for entry in entries}, recipes)
    return Judgement(status, problems, "; ".join(map(str, problems)) or None)


def _numbered(
    tables: Tables, video_ids: Collection[str] | None, known: dict[Entry, int]
) -> Iterator[pa.Table]:
    """Each row's video, and as text the number that its entry gets in `known`."""
    for batch in tables.batches(LEDGER, video_ids, _JUDGED):
        entries, numbers = _distinct(batch)
        own = pa.array([str(known.setdefault(entry, len(known))) for entry in entries], pa.string())
        yield pa.table({"id": batch["video_id"], "n": own.take(numbers)})


def _distinct(batch: pa.RecordBatch) -> tuple[list[Entry], np.ndarray]:
    """The entries that differ, and which of them each row is."""
    problems = batch["problems"]
    worded = pc.binary_join_element_wise(*problems.values.flatten(), "\0")
    parts = [batch[name] for name in ("stage", "recipe", "result") if name in batch.schema.names]
    parts += [
        batch["failed"].cast(pa.string()),
        pc.binary_join(pa.ListArray.from_arrays(problems.offsets, worded), "\0"),
    ]
    keys = pc.binary_join_element_wise(*parts, "\0").dictionary_encode()
    numbers = keys.indices.to_numpy()
    examples = np.empty(len(keys.dictionary), np.int64)
    examples[numbers] = np.arange(len(batch))
    return [entry for _, entry in from_table(batch.take(examples), Entry)], numbers
