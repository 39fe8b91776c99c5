"""Just Ask's route from sentences to triplets: extract answers, then write a question for each."""

from collections.abc import Iterator, Sequence

from narravid.models.reader import Reader
from narravid.models.seq2seq import TextToText
from narravid.questions.answers import Answer, choose_answers
from narravid.questions.checks import fault_of
from narravid.records import Clip, Triplet
from narravid.workers import advance

_CLIPS_AT_ONCE = 128


def prompt_for(answer: Answer) -> str:
    return f"Context: {answer.sentence} Answer: {answer.text} Write a question for this answer."


def make_triplets(
    clips: Sequence[Clip], reader: Reader, writer: TextToText, *, per_sentence: int, beams: int
) -> Iterator[Triplet]:
    for first in range(0, len(clips), _CLIPS_AT_ONCE):
        batch = clips[first : first + _CLIPS_AT_ONCE]
        chosen = choose_answers([clip.text for clip in batch], reader, limit=per_sentence)
        pairs = [
            (c, answer) for c, answers in zip(batch, chosen, strict=True) for answer in answers
        ]
        questions = writer.generate([prompt_for(answer) for _, answer in pairs], beams=beams)
        for (clip, answer), question in zip(pairs, questions, strict=True):
            yield Triplet(
                clip.video_id,
                clip.start,
                clip.end,
                question,
                answer.text,
                sentence=clip.text,
                scores={"answer": round(answer.score, 4)},
                rejection=fault_of(question, answer.text),
            )
        advance(batch[-1].end)
