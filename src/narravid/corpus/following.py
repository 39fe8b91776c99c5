"""Reading a corpus again and again, as a server does, while builds go on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from narravid.corpus import locks
from narravid.corpus.reader import Corpus
from narravid.corpus.tables import corpus_folder
from narravid.files import PathLike


class Follower:
    """Opens the latest commit. The indexes that it has read stay loaded from one to the next.

    Between two blocks it holds no lock, so a build can delete old table versions.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = corpus_folder(folder)
        self._last = Corpus(self.folder), self._birth()

    @contextmanager
    def open(self) -> Iterator[Corpus]:
        with locks.as_reader(self.folder):
            corpus, birth = Corpus(self.folder), self._birth()
            last, last_birth = self._last
            if birth == last_birth:
                corpus.tables.session = last.tables.session
                corpus = last if corpus.state == last.state else corpus
            self._last = corpus, birth
            yield corpus

    def _birth(self) -> int | None:
        """Tells a new corpus in the same folder, whose version numbers mean other things."""
        with suppress(OSError):
            return (self.folder / locks.READERS_LOCK).stat().st_ctime_ns
        return None
