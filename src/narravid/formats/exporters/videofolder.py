"""`videofolder`: a folder of MP4 clips for each split, as Hugging Face's `datasets` loads it."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from narravid.formats.exporters.cutting import Batch, cut_batches
from narravid.formats.exporters.job import Export
from narravid.formats.exporters.samples import CLIP_FILE, FACTS, Sample

# Parquet states its types. From JSON lines the loader guesses them, split by split.
_METADATA = "metadata.parquet"
_METADATA_FILE = re.compile(r"([\w-]+)/metadata\.parquet")


def write_videofolder(job: Export) -> None:
    def to_cut(batch: Batch) -> Iterator[Sample]:
        job.out.refuse_foreign([f"{batch.split}/{_METADATA}", *(s.file for s in batch.samples)])
        return (sample for sample in batch.samples if not job.out.latest(sample.file))

    job.refuse_leaks(_METADATA_FILE, _videos_in)
    features = {"features": pa.list_(pa.list_(pa.float32()))} if job.stream else {}
    schema = pa.schema({"file_name": pa.string(), **FACTS, **features})
    for split, batches in groupby(cut_batches(job, to_cut), lambda batch: batch.split):
        name = f"{split}/{_METADATA}"
        with job.out.staged(name).open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            for batch in batches:
                job.out.plan([name, *(sample.file for sample in batch.samples)])
                writer.write_table(pa.Table.from_pylist(list(map(_row, batch.samples)), schema))
    job.publish(CLIP_FILE, _METADATA_FILE)


def _videos_in(path: Path) -> list[str]:
    return list(pq.read_table(path, columns=["video_id"])["video_id"].unique().to_pylist())


def _row(sample: Sample) -> dict[str, object]:
    rows = None if sample.rows is None else list(sample.rows.astype(np.float32))
    return {"file_name": sample.file.partition("/")[2], **sample.facts, "features": rows}
