"""The stage that opens a video: its shape, and a digest of its content."""

from collections.abc import Iterator

from narravid import media
from narravid.digests import file_digest
from narravid.errors import Cause, InputError
from narravid.records import Media, Shape
from narravid.runner.stage import Job


def read_media(job: Job) -> Iterator[Media]:
    if job.source.file is None:
        duration = job.source.stated_duration or job.source.features_duration or 0.0
        yield Media("", Shape(duration, 0, 0, False, None))
        return
    shape = media.probe(job.path, job.report)
    try:
        yield Media(file_digest(job.path), shape)
    except OSError as error:
        raise InputError(Cause.UNREADABLE, str(error)) from error
