"""The stages that cut a transcript into clips."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import lt

from narravid.columnar import Columns
from narravid.ledger import SPEECH, SUBTITLES
from narravid.models.hardware import Hardware
from narravid.models.punctuator import punctuator
from narravid.models.words import lower_words
from narravid.narration.punctuation import punctuate
from narravid.narration.sentences import split_sentences
from narravid.narration.words import inside, timed_words
from narravid.records import Clip, Cue, Transcript, is_narration
from narravid.runner.stage import Job


def line_clips(job: Job) -> Sequence[Clip]:
    for transcript in _transcripts(job):
        lines = Columns.of(Cue, _lines(transcript, job.shape.duration))
        varying = {name: lines.column(name) for name in ("start", "end", "text")}
        return Columns(Clip, varying, video_id=job.source.id, language=transcript.language)
    return []


def bare_lines(job: Job) -> Iterator[Clip]:
    """Lines as automatic subtitles have them, with neither capitals nor punctuation."""
    for clip in line_clips(job):
        if words := lower_words(clip.text):
            yield replace(clip, text=" ".join(words))


def sentence_clips(
    job: Job, *, model: str | None, max_pause_seconds: float, max_seconds: float, hardware: Hardware
) -> Iterator[Clip]:
    """`model` is a punctuator's name, or None for our own, which knows English only."""
    duration = job.shape.duration or math.inf
    for transcript in _transcripts(job):
        if not is_narration(transcript.origin):
            yield from line_clips(job)
            return
        words = timed_words(transcript.cues, duration)
        if model or transcript.language == "en":
            words = punctuate(words, lambda texts: punctuator(model, hardware).predict(texts))
        for cue in split_sentences(
            words, duration, max_pause_seconds=max_pause_seconds, max_seconds=max_seconds
        ):
            yield Clip(job.source.id, cue.start, cue.end, cue.text, transcript.language)


def needs_cutting(job: Job) -> bool:
    return any(is_narration(transcript.origin) for transcript in _transcripts(job))


def _lines(transcript: Transcript, duration: float) -> Sequence[Cue]:
    if transcript.origin == "captions":
        return [Cue(0.0, duration or cue.end, cue.text) for cue in transcript.cues]
    cues, duration = Columns.of(Cue, transcript.cues), duration or math.inf
    starts, ends = cues.column("start"), cues.column("end")
    fit_already = all(map(lt, starts, ends)) and max(ends, default=0) <= duration
    return cues if fit_already else list(inside(transcript.cues, duration))


def _transcripts(job: Job) -> list[Transcript]:
    """The video's one transcript, or none."""
    return job.inputs[SUBTITLES] or job.inputs[SPEECH]
