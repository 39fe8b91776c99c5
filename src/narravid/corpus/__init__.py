"""The store: Lance tables, a ledger, and a manifest that says which versions of them are true.

Only this package imports Lance.
"""

import os

# Lance reads this as it is imported. It warns of its own routine work, such as growing an index.
os.environ.setdefault("LANCE_LOG", "error")
# It would keep two cores for reading and writing, and compute in one thread on a small machine.
os.environ.setdefault("LANCE_IO_CORE_RESERVATION", "0")

from narravid.corpus.manifest import is_corpus
from narravid.corpus.reader import Corpus
from narravid.corpus.writer import CorpusWriter

__all__ = ["Corpus", "CorpusWriter", "is_corpus"]
