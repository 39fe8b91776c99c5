"""Running a stage in the driver, on imported videos that have no file.

With nothing to decode and no model to run, a worker would cost far more than the work.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from narravid.columnar import Columns
from narravid.corpus import CorpusWriter
from narravid.errors import InputError
from narravid.ledger import Entry
from narravid.runner.backlog import LONG_VIDEO_SECONDS, in_groups
from narravid.runner.stage import Job, Stage, perform

_RECORDS_PER_COMMIT = 64_000
# This many rows of columns take the memory of one record.
_ROWS_PER_RECORD = 8


def run_here(corpus: CorpusWriter, stage: Stage, video_ids: Iterable[str]) -> list[str]:
    """Finish a stage for those of the videos that need no worker, and return the others."""
    left = dict.fromkeys(video_ids)
    sources = [corpus.sources[id] for id in left]
    lengths = {s.id: s.features_duration or 0.0 for s in sources if s.file is None}
    uncommitted = 0
    for group in in_groups({id: s for id, s in lengths.items() if s <= LONG_VIDEO_SECONDS}):
        inputs = {name: corpus.records(name, kind, group) for name, kind in stage.needs.items()}
        for id in group:
            job = Job(corpus.sources[id], {name: inputs[name][id] for name in inputs})
            if stage.runs_model and stage.runs_model(job):
                continue
            with suppress(InputError):  # a worker meets it again, and then it is recorded
                outcome = perform(stage, job)
                entry = Entry(stage.name, stage.recipe, outcome.result, problems=outcome.problems)
                corpus.store(id, entry, outcome.records)
                uncommitted += 1 + _weight(outcome.records)
                del left[id]
        if uncommitted > _RECORDS_PER_COMMIT:
            corpus.commit()
            uncommitted = 0
    return list(left)


def _weight(records: Iterable[Any]) -> int:
    return len(records) // _ROWS_PER_RECORD if isinstance(records, Columns) else len(list(records))
