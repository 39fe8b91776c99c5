"""The videos that a model is trained or scored on."""

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import CorpusError
from narravid.evaluation.seen import unseen
from narravid.files import PathLike
from narravid.filtering import SPLITS
from narravid.records import Video

ALL = "all"


def videos_in(corpus: Corpus, split: str, *models: PathLike | None) -> list[Video]:
    """A test or val split comes without the videos that any of the `models` was trained on."""
    chosen = in_split(corpus, corpus.videos(), split)
    return unseen(corpus, chosen, models) if split in ("test", "val") else chosen


def in_split(corpus: Corpus, videos: list[Video], split: str, kind: str = "videos") -> list[Video]:
    refuse_unknown("split", [split], [*SPLITS, ALL])
    if not (chosen := [video for video in videos if split in (video.split, ALL)]):
        others = ", ".join([*sorted({video.split for video in videos}), ALL])
        raise CorpusError(
            f"{corpus.folder} has no {kind} in the {split} split: choose from {others}"
        )
    return chosen
