"""Reading a corpus again and again, as a server does, while builds go on."""

from collections.abc import Iterator
from contextlib import contextmanager

from narravid.corpus import locks
from narravid.corpus.reader import Corpus
from narravid.corpus.tables import corpus_folder
from narravid.files import PathLike


class Follower:
    """Opens the latest commit. Until the next, that is one `Corpus`, whose indexes stay loaded.

    Between two blocks it holds no lock, so a build can delete old table versions.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = corpus_folder(folder)
        self._last = Corpus(self.folder)

    @contextmanager
    def open(self) -> Iterator[Corpus]:
        with locks.as_reader(self.folder):
            latest, last = Corpus(self.folder), self._last
            self._last = current = last if last.state == latest.state else latest
            yield current
