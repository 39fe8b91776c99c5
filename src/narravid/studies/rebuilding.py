"""A copy of a study's corpus, with triplets that were written under other settings."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from narravid import ledger
from narravid.corpus import Corpus, CorpusWriter
from narravid.corpus.entries import ledger_of
from narravid.corpus.manifest import write_manifest
from narravid.digests import digest
from narravid.errors import CorpusError
from narravid.pipeline.build import build
from narravid.settings import Settings
from narravid.studies.grid import Request


def rebuilt(request: Request, changes: Mapping[str, Any]) -> Path:
    """The corpus itself, if it has these settings already. It is never changed."""
    with Corpus.open(request.corpus) as corpus:
        entries = (own.get(ledger.TRIPLETS) for own in ledger_of(corpus.tables).values())
        if any(entry and entry.recipe == ledger.IMPORTED for entry in entries):
            raise CorpusError(f"{corpus.folder} has imported triplets, which cannot be rewritten")
        held = asdict(Settings()) | corpus.manifest.settings
        if ledger.TRIPLETS in corpus.tables and changes.items() <= held.items():
            return request.corpus
        copy = request.output / "corpora" / digest(corpus.state, dict(changes))
        if not copy.exists():
            shutil.rmtree(draft := copy.with_suffix(".draft"), ignore_errors=True)
            _copy_records(corpus, draft)
            draft.rename(copy)
        stream = corpus.manifest.seeing_stream
        was_looked_at = stream is not None and ledger.visibility_of(stream) in corpus.tables
    skip = ["speech"] if was_looked_at else ["speech", "features"]
    build([], copy, skip=skip, progress=request.progress, **changes)
    return copy


def _copy_records(corpus: Corpus, copy: Path) -> None:
    """The tables alone: downloaded videos may lie beside them, and so may the study's output."""
    tables = corpus.tables.folder
    shutil.copytree(tables, copy / tables.name, copy_function=_link_or_copy)
    write_manifest(copy, corpus.manifest)
    with CorpusWriter.open(copy) as writer:
        # Or building the copy would download what the corpus lacks, and learn from more videos.
        for source in [s for s in writer.sources.values() if s.address and not s.file]:
            writer.put_source(replace(source, address=None))
        writer.commit()


def _link_or_copy(source: str, target: str) -> None:
    """The store never rewrites a file of rows, so the copy may share those."""
    with suppress(OSError):
        if source.endswith(".lance"):
            return os.link(source, target)
    shutil.copyfile(source, target)
    return None
