"""The one downloader. A video is fetched in a scratch folder, and leaves it only when whole."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from narravid.digests import digest
from narravid.download_settings import SiteOptions
from narravid.errors import Cause, InputError, Problem
from narravid.files import writing
from narravid.sources.names import VIDEO_EXTENSIONS
from narravid.sources.refusals import Refusal
from narravid.sources.tracks import (
    Info,
    choose_captions,
    choose_streams,
    has_storyboard,
    spoken_language,
)
from narravid.sources.visits import Visits
from narravid.sources.ytdlp import Client, client
from narravid.textfiles import parse_json, read_text

log = logging.getLogger(__name__)

# Sites round their lengths, and some count a last second that no stream has.
_LENGTH_SLACK_SECONDS = 3


@dataclass(frozen=True)
class Wishes:
    """What is wanted of each video. Narration is the sound, the captions and the title."""

    short_side: int
    sound: bool = False
    narration: bool = False
    language: str | None = None
    translated: bool = False


@dataclass(frozen=True)
class Download:
    """Files that last until the next download. Their names are ours, never the site's."""

    video: Path
    sidecars: tuple[Path, ...] = ()

    def move_to(self, folder: Path, stem: str) -> Path:
        """The video comes last, so that it never lacks its captions. No file is replaced."""
        for file in (*self.sidecars, self.video):
            target = folder / f"{stem}.{file.name.partition('.')[2]}"
            if not target.exists():
                file.replace(target)
        return target


@contextmanager
def downloader(wishes: Wishes, options: SiteOptions, scratch: Path) -> Iterator[Visits[Download]]:
    """`scratch` is this run's alone, and on the disk to which the downloads will move."""
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with Visits(partial(_download, wishes, options, scratch), options) as visits:
            yield visits
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _download(wishes: Wishes, options: SiteOptions, scratch: Path, address: str) -> Download:
    site = client(options)
    info = site.look_up(address, with_captions=wishes.narration)
    streams = choose_streams(info, wishes.short_side, with_sound=wishes.sound)
    if not streams and has_storyboard(info):
        raise Refusal(Cause.DOWNLOAD_FAILED, "the site withholds its streams: upgrade yt-dlp")
    if not streams:
        raise Refusal(Cause.NO_VIDEO_STREAM, "the site offers no picture")
    with writing(scratch.parent):
        scratch.mkdir(parents=True, exist_ok=True)
        parts = [scratch / digest(address, stream.get("format_id")) for stream in streams]
        # Only another try at the same streams may go on from what the last one left.
        for left in scratch.iterdir():
            if not any(left.name.startswith(part.name) for part in parts):
                left.unlink()
        sidecars = tuple(_narration(site, info, wishes, scratch)) if wishes.narration else ()
        for stream, part in zip(streams, parts, strict=True):
            site.save(info, stream, part)
        return Download(_assemble(parts, streams[0].get("ext"), info), sidecars)


def _narration(site: Client, info: Info, wishes: Wishes, scratch: Path) -> Iterator[Path]:
    # yt-dlp's own info file would hold cookies and signed addresses.
    facts = {key: info.get(key) for key in ("title", "view_count", "duration")}
    path = scratch / "video.info.json"
    path.write_text(json.dumps(facts | {"language": spoken_language(info)}))
    yield path
    if captions := choose_captions(info, wishes.language, translated=wishes.translated):
        tags = [captions.language, "auto" if captions.is_automatic else None, captions.track["ext"]]
        path = scratch / ".".join(["video", *filter(None, tags)])
        try:
            site.save(info, captions.track, path, is_captions=True)
            if path.suffix == ".json3":  # which, unlike the text formats, shows a cut
                parse_json(read_text(path), if_invalid=Cause.DOWNLOAD_FAILED)
            yield path
        except Refusal as refusal:
            if refusal.status not in (404, 410):
                raise
            log.warning("The captions of %s are gone", info.get("title"))


def _assemble(parts: list[Path], extension: str | None, info: Info) -> Path:
    """One file, checked: a cut connection goes unnoticed where a site states no size."""
    from narravid.media import probe
    from narravid.media.joining import join

    problems: list[Problem] = []
    extension = "mkv" if len(parts) > 1 else extension if extension in VIDEO_EXTENSIONS else "mp4"
    video = parts[0].with_name(f"video.{extension}")
    try:
        if len(parts) > 1:
            join(parts[0], parts[1], video)
        else:
            parts[0].replace(video)
        seconds = probe(video, problems.append).duration
        is_cut = any(problem.cause is Cause.TRUNCATED for problem in problems)
        is_cut |= seconds < 0.98 * (info.get("duration") or 0) - _LENGTH_SLACK_SECONDS
    except InputError as error:
        is_cut = error.problem.cause in (Cause.TRUNCATED, Cause.EMPTY_FILE)
        if not is_cut:
            raise Refusal(error.problem.cause, error.problem.message) from error
    finally:
        for part in parts:
            part.unlink(missing_ok=True)
    if is_cut:
        raise Refusal(Cause.DOWNLOAD_FAILED, "the download was cut short")
    return video
