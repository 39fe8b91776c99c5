"""Just Ask's route from sentences to triplets: extract answers, then write a question for each."""

from collections.abc import Iterator, Sequence

from narravid.models.reader import Reader
from narravid.models.seq2seq import TextToText
from narravid.questions.answers import Answer, choose_answers
from narravid.questions.checks import EXAM_WORDS, best_questions
from narravid.records import Clip, Triplet
from narravid.workers import advance

_CLIPS_AT_ONCE = 128


def prompt_for(answer: Answer) -> str:
    return (
        "Given the context and the answer, work out what question was asked. "
        f"Context: {answer.sentence} Answer: {answer.text} Question:"
    )


def make_triplets(
    clips: Sequence[Clip], reader: Reader, writer: TextToText, *, per_sentence: int, beams: int
) -> Iterator[Triplet]:
    for first in range(0, len(clips), _CLIPS_AT_ONCE):
        batch = clips[first : first + _CLIPS_AT_ONCE]
        chosen = choose_answers([clip.text for clip in batch], reader, limit=per_sentence)
        owners = [clip for clip, answers in zip(batch, chosen, strict=True) for _ in answers]
        answers = [answer for answers in chosen for answer in answers]
        drafts = writer.generate(list(map(prompt_for, answers)), beams=beams, banned=EXAM_WORDS)
        verdicts = best_questions(answers, drafts, reader)
        for clip, answer, verdict in zip(owners, answers, verdicts, strict=True):
            yield Triplet(
                clip.video_id,
                clip.start,
                clip.end,
                verdict.question,
                answer.text,
                sentence=clip.text,
                scores={"answer": round(answer.score, 4), "round_trip": verdict.round_trip},
                rejection=verdict.fault or (None if verdict.is_good else "answer_not_recovered"),
            )
        advance(batch[-1].end)
