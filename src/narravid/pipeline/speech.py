"""The stage that recognises the speech of a video without subtitles."""

from collections.abc import Iterator

from narravid import media
from narravid.models.hardware import Hardware
from narravid.records import Transcript
from narravid.runner.stage import Job


def recognise_speech(
    job: Job, *, model: str, language: str | None, hardware: Hardware
) -> Iterator[Transcript]:
    if job.source.file is None:
        return
    # These are slow to import, and the driver and most builds have no use for them.
    from narravid.models.whisper import whisper
    from narravid.narration.speech import recognise

    sound = media.read_audio(job.path, job.report) if job.shape.has_audio else ()
    if transcript := recognise(sound, lambda: whisper(model, hardware), language, job.report):
        yield transcript
