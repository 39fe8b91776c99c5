"""Just Ask's route from sentences to triplets, with each question checked."""

from collections.abc import Iterator, Sequence

from narravid.batching import batched
from narravid.models.reader import Reader
from narravid.questions.checks import best_questions
from narravid.questions.generators import Generator
from narravid.records import Clip, Triplet
from narravid.workers import advance

_CLIPS_AT_ONCE = 128


def make_triplets(clips: Sequence[Clip], generator: Generator, reader: Reader) -> Iterator[Triplet]:
    for batch in batched(clips, _CLIPS_AT_ONCE):
        drafts = generator.draft([clip.text for clip in batch])
        owners = [clip for clip, own in zip(batch, drafts, strict=True) for _ in own]
        flat = [draft for own in drafts for draft in own]
        for clip, draft, verdict in zip(owners, flat, best_questions(flat, reader), strict=True):
            yield Triplet(
                clip.video_id,
                clip.start,
                clip.end,
                verdict.question,
                draft.answer.text,
                sentence=clip.text,
                scores={"answer": round(draft.answer.score, 4), "round_trip": verdict.round_trip},
                rejection=verdict.fault,
            )
        advance(batch[-1].end)
