"""The stage that writes questions and answers about a video's sentences."""

from collections.abc import Iterator

from narravid.errors import Cause, Problem
from narravid.models.hardware import Hardware
from narravid.models.reader import reader
from narravid.models.seq2seq import text_to_text
from narravid.questions.triplets import make_triplets
from narravid.records import Triplet
from narravid.runner.stage import Job


def write_triplets(
    job: Job,
    *,
    sentences: str,
    question_model: str,
    reader_model: str,
    per_sentence: int,
    beams: int,
    hardware: Hardware,
) -> Iterator[Triplet]:
    if not (clips := job.inputs[sentences]):
        return
    if (language := clips[0].language) != "en":
        message = f"no triplets: the question generator knows English, and this is in {language}"
        job.report(Problem(Cause.UNSUPPORTED_LANGUAGE, message))
        return
    yield from make_triplets(
        clips,
        reader(reader_model, hardware),
        text_to_text(question_model, hardware),
        per_sentence=per_sentence,
        beams=beams,
    )
