"""The stage that reads a video's best subtitles: a file beside it, else a track inside it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from narravid import media
from narravid.errors import Cause, InputError, Problem
from narravid.languages import normalise_language
from narravid.narration.subtitles import clean_ass_cues, language_of, read_subtitles
from narravid.records import Cue, Transcript
from narravid.runner.stage import Job
from narravid.sources import language_preference, rank_subtitles


class _Candidate(NamedTuple):
    name: str
    origin: Literal["file", "track"]
    language: str | None
    read: Callable[[], list[Cue]]


def read_best_subtitles(job: Job, *, language: str | None) -> Iterator[Transcript]:
    for candidate in _candidates(job, language):
        try:
            cues = [cue for cue in candidate.read() if cue.start < job.shape.duration]
            if not cues:
                raise InputError(Cause.NO_CUES, "nothing is said before the video ends")
        except InputError as error:
            problem = Problem(error.problem.cause, f"{candidate.name}: {error.problem.message}")
            if problem.cause.is_transient:
                raise InputError(problem.cause, problem.message) from error
            job.report(problem)
            continue
        yield Transcript(candidate.language or language_of(cues), candidate.origin, tuple(cues))
        return
    if language and not job.problems and next(_candidates(job, None), None):
        message = f"its subtitles are not in {language}, the corpus's language, and were not used"
        job.report(Problem(Cause.UNSUPPORTED_LANGUAGE, message))


def _candidates(job: Job, wanted: str | None) -> Iterator[_Candidate]:
    if job.source.file is None:
        return
    spoken = normalise_language(job.shape.audio_language) or job.source.stated_language
    files = [Path(file.path) for file in job.source.subtitle_files]
    video_id = job.source.site_id or job.path.stem
    for path, language in rank_subtitles(job.path, files, wanted=wanted, spoken=spoken):
        read = partial(read_subtitles, path, video_id=video_id, language=language or wanted)
        yield _Candidate(path.name, "file", language or wanted, read)
    tracks = sorted(
        (preference, not track.is_default, track.index, language)
        for track in media.subtitle_tracks(job.path)
        for language in [normalise_language(track.language)]
        for preference in [language_preference(language, wanted=wanted, spoken=spoken)]
        if preference is not None and not track.is_forced
    )
    for _, _, index, language in tracks:
        read = partial(_read_track, job.path, index)
        yield _Candidate(f"subtitle track {index}", "track", language or wanted, read)


def _read_track(path: Path, index: int) -> list[Cue]:
    return clean_ass_cues(media.read_subtitle_track(path, index))
