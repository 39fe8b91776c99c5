"""`webdataset`: tar shards in which each clip has its video, text, facts and features."""

import io
import json
import re
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from narravid.files import replacing
from narravid.formats.exporters.cutting import Batch, cut_batches
from narravid.formats.exporters.job import Export
from narravid.formats.exporters.per_video import npy_bytes
from narravid.formats.exporters.samples import CLIP_FILE, Sample
from narravid.formats.outputs import OutputFolder

_FILES = re.compile(r"([\w-]+)-\d{6,}\.tar")
_NO_SCORE = -1.0


def write_webdataset(job: Export) -> None:
    job.refuse_leaks(_FILES, _videos_in)
    for batch in cut_batches(job, partial(_to_cut, job.out)):
        name = _shard_name(batch)
        job.out.plan([name])
        if not _is_up_to_date(job.out.latest(name), batch):
            _write_shard(job.out, name, batch.samples)
        for sample in batch.samples:
            job.out.staged(sample.file).unlink(missing_ok=True)
    job.publish(_FILES)


def _shard_name(batch: Batch) -> str:
    return f"{batch.split}-{batch.number:06}.tar"


def _notes(sample: Sample) -> Iterator[tuple[str, bytes]]:
    """A sample's members, other than its video."""
    # Hugging Face's loader takes each field's type from five samples. A null or an empty list
    # among those would fail it later on.
    key, facts = sample.clip.id, sample.facts | {"cut": sample.file}
    if facts["visibility"] is None:
        facts["visibility"] = _NO_SCORE
    triplets = "".join(f"{json.dumps(triplet)}\n" for triplet in facts.pop("triplets"))
    yield f"{key}.txt", sample.clip.text.encode()
    yield f"{key}.json", json.dumps(facts).encode()
    yield f"{key}.triplets.jsonl", triplets.encode()
    if sample.rows is not None:
        yield f"{key}.npy", npy_bytes(sample.rows)


def _write_shard(out: OutputFolder, name: str, samples: list[Sample]) -> None:
    with replacing(out.staged(name)) as file, tarfile.open(fileobj=file, mode="w") as shard:
        for sample in samples:
            video = f"{sample.clip.id}.mp4", out.staged(sample.file).read_bytes()
            for member, content in [video, *_notes(sample)]:
                header = tarfile.TarInfo(member)
                header.size = len(content)
                shard.addfile(header, io.BytesIO(content))


def _is_up_to_date(path: Path | None, batch: Batch) -> bool:
    wanted = (note for sample in batch.samples for note in _notes(sample))
    return path is not None and dict(_members(path, with_videos=False)) == dict(wanted)


def _to_cut(out: OutputFolder, batch: Batch) -> list[Sample]:
    name = _shard_name(batch)
    out.refuse_foreign([name])
    if _is_up_to_date(earlier := out.latest(name), batch):
        return []
    if earlier is not None:
        _unpack(earlier, out)
    return [sample for sample in batch.samples if not out.staged(sample.file).exists()]


def _unpack(path: Path, out: OutputFolder) -> None:
    """Stage the clips of an outdated shard, as most of them will serve again."""
    video = b""
    for name, content in _members(path, with_videos=True):
        if name.endswith(".mp4"):
            video = content
        elif name.endswith(".json") and CLIP_FILE.fullmatch(cut := json.loads(content)["cut"]):
            with replacing(out.staged(cut)) as file:
                file.write(video)


def _videos_in(path: Path) -> Iterator[str]:
    members = _members(path, with_videos=False)
    return (json.loads(content)["video_id"] for name, content in members if name.endswith(".json"))


def _members(path: Path, *, with_videos: bool) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as shard:
        for member in shard:
            is_wanted = with_videos or not member.name.endswith(".mp4")
            if is_wanted and (file := shard.extractfile(member)):
                yield member.name, file.read()
