"""Sums over all clips. The manifest keeps each file's, so that only new files are read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lance import LanceFragment

from narravid.corpus.manifest import ClipTotals, Manifest
from narravid.corpus.tables import Tables, store_errors
from narravid.ledger import CLIPS


def clip_totals(tables: Tables, manifest: Manifest) -> dict[str, ClipTotals]:
    if CLIPS not in tables:
        return {}
    with store_errors("read", tables.corpus):
        fragments = {_name(fragment): fragment for fragment in tables[CLIPS].get_fragments()}
        return {
            name: manifest.clip_totals.get(name) or _add_up(fragment)
            for name, fragment in fragments.items()
        }


def count_words(texts: pa.Array) -> int:
    """Of texts that have one space between two words."""
    if not len(texts):
        return 0
    _, offsets, characters = texts.buffers()
    first, stop = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return len(texts) + int(np.count_nonzero(np.frombuffer(characters, np.uint8)[first:stop] == 32))


def _name(fragment: LanceFragment) -> str:
    """A file never changes, but it can lose rows."""
    metadata = fragment.metadata
    return f"{metadata.files[0].path}-{metadata.num_deletions}"


def _add_up(fragment: LanceFragment) -> ClipTotals:
    count = words = 0
    seconds = 0.0
    for batch in fragment.to_batches(columns=["start", "end", "text"], batch_size=2**16):
        count += len(batch)
        seconds += pc.sum(pc.subtract(batch["end"], batch["start"]), min_count=0).as_py()
        words += count_words(batch["text"])
    return ClipTotals(count, seconds, words)
