"""What a worker does for an export. It imports nothing of the store, so it starts quickly."""

from collections.abc import Mapping
from pathlib import Path

from narravid.digests import file_digest
from narravid.errors import Cause, InputError, Problem
from narravid.media import Encoding, cut_clips
from narravid.records import Media
from narravid.spans import Span
from narravid.workers import advance, thread_count


def cut_video(
    path: Path, media: Media, targets: Mapping[Path, Span], encoding: Encoding
) -> tuple[list[Problem], set[Path]]:
    """The video's problems, and the targets that its damage leaves unwritten."""
    try:
        is_the_same = path.is_file() and file_digest(path) == media.digest
    except OSError as error:
        raise InputError(Cause.UNREADABLE, error.strerror or str(error)) from error
    if not is_the_same:
        # Another video's pictures would not fit the text.
        raise InputError(Cause.UNREADABLE, "the file is gone or has changed since the last build")
    problems: list[Problem] = []
    threads = thread_count()
    spoilt = cut_clips(path, targets, encoding, problems.append, threads=threads, advance=advance)
    return problems, spoilt
