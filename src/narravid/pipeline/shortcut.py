"""Finishing imported videos while their records are at hand.

Without a file to decode or a model to run, a worker would cost far more than the work.
"""

from collections.abc import Iterable, Sequence

from narravid.corpus import CorpusWriter
from narravid.ledger import CLIPS, SPEECH, SUBTITLES, Entry
from narravid.pipeline.clips import READY_CUT, line_clips
from narravid.runner.run import expect
from narravid.runner.stage import Job, Stage, perform

_VIDEOS_PER_READ = 128
_RECORDS_PER_COMMIT = 64_000


def finish_here(writer: CorpusWriter, stages: Sequence[Stage], video_ids: Iterable[str]) -> None:
    """Run and commit the stages that follow an import, for those videos that need no worker."""
    expect(writer, stages)
    ids = [id for id in video_ids if writer.sources[id].file is None]
    made = 0
    for first in range(0, len(ids), _VIDEOS_PER_READ):
        group = ids[first : first + _VIDEOS_PER_READ]
        for stage in stages:
            for job in _jobs(writer, stage, group):
                if _needs_punctuator(stage, job):
                    group.remove(job.source.id)
                    continue
                outcome = perform(stage.run, job)
                entry = Entry(stage.name, stage.recipe, outcome.result, problems=outcome.problems)
                writer.store(job.source.id, entry, outcome.records)
                made += 1 + len(outcome.records)
        if made > _RECORDS_PER_COMMIT:
            writer.commit()
            made = 0
    writer.commit()


def _jobs(writer: CorpusWriter, stage: Stage, video_ids: list[str]) -> list[Job]:
    pending = [
        id
        for id in video_ids
        if not ((entry := writer.ledger[id].get(stage.name)) and entry.follows(stage.recipe))
    ]
    inputs = {name: writer.records(name, kind, pending) for name, kind in stage.needs.items()}
    return [Job(writer.sources[id], {name: inputs[name][id] for name in inputs}) for id in pending]


def _needs_punctuator(stage: Stage, job: Job) -> bool:
    if stage.name != CLIPS or stage.run is line_clips:
        return False
    return any(each.origin not in READY_CUT for each in job.inputs[SUBTITLES] + job.inputs[SPEECH])
