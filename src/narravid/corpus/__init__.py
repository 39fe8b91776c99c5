"""The store: Lance tables, a ledger, and a manifest that says which versions of them are true.

Only this package imports Lance.
"""

from narravid.corpus.manifest import is_corpus
from narravid.corpus.reader import Corpus
from narravid.corpus.writer import CorpusWriter

__all__ = ["Corpus", "CorpusWriter", "is_corpus"]
