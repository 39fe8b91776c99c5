"""Which videos a stage has yet to do, and how many of them to hold at a time."""

from collections.abc import Iterable, Iterator

from narravid.corpus import CorpusWriter
from narravid.ledger import Entry
from narravid.runner.stage import Stage

# Records are read and held for about this much video at a time.
VIDEO_SECONDS_IN_MEMORY = 2 * 3600
_VIDEOS_PER_READ = 256
# A longer video's rows and records go to and from its worker in files.
LONG_VIDEO_SECONDS = 45 * 60


def pending_videos(corpus: CorpusWriter, stage: Stage, video_ids: Iterable[str]) -> list[str]:
    recipes = corpus.manifest.recipes
    awaited = [name for name in corpus.manifest.needs[stage.name] if name in recipes]
    pending = []
    for video_id in video_ids:
        entries = corpus.ledger[video_id]
        own = entries.get(stage.name)
        if own and own.follows(stage.recipe) and not own.is_worth_retrying:
            continue
        if not all(_is_done(entries.get(name), recipes[name]) for name in awaited):
            continue
        is_needless = stage.unless and entries[stage.unless].result
        if is_needless or (stage.only_with and not _has_records(entries.get(stage.only_with))):
            corpus.store(video_id, Entry(stage.name, stage.recipe, result=""), [])
        else:
            pending.append(video_id)
    return pending


def in_groups(lengths: dict[str, float]) -> Iterator[list[str]]:
    group: list[str] = []
    seconds = 0.0
    for video_id, length in lengths.items():
        group.append(video_id)
        seconds += length
        if seconds >= VIDEO_SECONDS_IN_MEMORY or len(group) == _VIDEOS_PER_READ:
            yield group
            group, seconds = [], 0.0
    if group:
        yield group


def _has_records(entry: Entry | None) -> bool:
    return bool(entry and entry.result)


def _is_done(entry: Entry | None, recipe: str) -> bool:
    return entry is not None and entry.follows(recipe) and not entry.failed
