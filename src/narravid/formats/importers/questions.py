"""What the question-answering benchmarks share: a file for each split, in two forms."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from narravid.formats.importers.feature_files import read_tensors
from narravid.formats.importers.folders import choose, files_in, split_named
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.values import reading, youtube_id
from narravid.records import Source, Triplet

JUST_ASK = "test.csv val.csv train.csv"
FEATURES = "s3d.pth"


def question_files(path: Path, published: str) -> list[Path]:
    """Just Ask writes its files beside the published ones. Its features go with its own."""
    forms = (JUST_ASK, published) if files_in(path, FEATURES) else (published, JUST_ASK)
    return choose(path, *forms)


def on_youtube(id: str, split: str) -> Source:
    return Source(id, site_id=youtube_id(id), split=split)


def read_benchmark(
    path: Path,
    files: list[Path],
    read: Callable[[Path], Iterable[Triplet]],
    describe: Callable[[str, str], Source] = on_youtube,
) -> Iterator[ImportedVideo]:
    """`describe` gives a video's source from its id and the split in its file's name."""
    videos = []
    for file in files:
        split, by_video = split_named(file), defaultdict(list)
        with reading(file):
            for question in read(file):
                by_video[question.video_id].append(question)
        videos += [
            ImportedVideo(describe(id, split), questions=tuple(own)) for id, own in by_video.items()
        ]
    yield from videos
    for file in files_in(path, FEATURES):
        yield from read_tensors(file)
