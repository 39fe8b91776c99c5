"""What can go wrong, in words that a user can act on."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    """Why a file was not used, or not used whole."""

    BLOCKED = "blocked"
    CRASHED = "crashed"
    DAMAGED = "damaged"
    DEAD = "dead"
    DOWNLOAD_FAILED = "download_failed"
    EMPTY_FILE = "empty_file"
    NO_CUES = "no_cues"
    NO_FEATURES = "no_features"
    NO_VIDEO = "no_video"
    NO_VIDEO_STREAM = "no_video_stream"
    NOT_MEDIA = "not_media"
    NOT_SUBTITLES = "not_subtitles"
    OVER_LIMIT = "over_limit"
    QUEUED = "queued"
    RESTRICTED = "restricted"
    TIMED_OUT = "timed_out"
    TOO_SHORT = "too_short"
    TOO_SMALL = "too_small"
    TRUNCATED = "truncated"
    UNCLEAR_SPEECH = "unclear_speech"
    UNFINISHED_DOWNLOAD = "unfinished_download"
    UNREADABLE = "unreadable"
    UNSUPPORTED_CODEC = "unsupported_codec"
    UNSUPPORTED_LANGUAGE = "unsupported_language"

    @property
    def is_transient(self) -> bool:
        """Whether the same file may well succeed next time."""
        return self in (Cause.CRASHED, Cause.TIMED_OUT, Cause.UNREADABLE)

    @property
    def is_pending(self) -> bool:
        """Whether a download is put off, which says nothing of the video itself."""
        return self in (Cause.BLOCKED, Cause.DOWNLOAD_FAILED, Cause.QUEUED)


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that the user should know about one file."""

    cause: Cause
    message: str

    def __str__(self) -> str:
        return f"{self.cause}: {self.message}"


class NarravidError(Exception):
    """Any failure that a user can cause or mend. Its message is shown as it is."""


class UsageError(NarravidError):
    """An argument or setting is wrong."""


class CorpusError(NarravidError):
    """The corpus cannot be opened or written, or lacks what was asked for."""


class ModelError(NarravidError):
    """A model cannot be found, fetched or used for the job."""


class InputError(NarravidError):
    """One video or subtitle file cannot be used. A build records it and goes on."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(cause, message)
        self.problem = Problem(cause, message)

    def __str__(self) -> str:
        return str(self.problem)
