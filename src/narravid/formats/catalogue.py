"""The formats of `import` and `export`.

The command line lists them, so their functions are named, as "module:function", and not imported.
"""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from narravid.formats.exporters.job import Export
    from narravid.formats.importers.imported import ImportedVideo


class Importer(NamedTuple):
    function: str
    is_benchmark: bool = True
    # Its narration is subtitle lines, which a corpus that it begins keeps as they are.
    has_lines: bool = False
    # Its lists divide the same videos in several ways, so one list's test video may be trained on.
    has_rival_splits: bool = False
    # Its vocabulary has every answer that is given twice, and not a number of the commonest.
    keeps_repeated_answers: bool = False

    def read(self, path: Path) -> Iterator["ImportedVideo"]:
        yield from resolve_name(f"narravid.formats.importers.{self.function}")(path)


class Exporter(NamedTuple):
    function: str

    def write(self, job: "Export") -> None:
        resolve_name(f"narravid.formats.exporters.{self.function}")(job)


IMPORTERS = {
    "howto100m": Importer("howto100m:read_howto100m", is_benchmark=False, has_lines=True),
    "howtovqa": Importer("generated:read_howtovqa", is_benchmark=False),
    "webvid": Importer("generated:read_webvid", is_benchmark=False),
    "youcook2": Importer("youcook2:read_youcook2"),
    "msrvtt": Importer("msrvtt:read_msrvtt", has_rival_splits=True),
    "lsmdc": Importer("lsmdc:read_lsmdc"),
    "crosstask": Importer("crosstask:read_crosstask", has_lines=True),
    "ivqa": Importer("ivqa:read_ivqa", keeps_repeated_answers=True),
    "msrvtt-qa": Importer("msrvtt_qa:read_msrvtt_qa"),
    "msvd-qa": Importer("msrvtt_qa:read_msvd_qa"),
    "activitynet-qa": Importer("activitynet_qa:read_activitynet_qa", keeps_repeated_answers=True),
    "how2qa": Importer("how2qa:read_how2qa"),
}
# Feature files have no importer, since a path does not say enough of them.
FEATURES = "features"
IMPORT_FORMATS = (*IMPORTERS, FEATURES)

EXPORTERS = {
    "jsonl": Exporter("rows:write_jsonl"),
    "parquet": Exporter("rows:write_parquet"),
    "npy": Exporter("per_video:write_npy"),
    "subtitles": Exporter("per_video:write_subtitles"),
    "webdataset": Exporter("webdataset:write_webdataset"),
    "videofolder": Exporter("videofolder:write_videofolder"),
    "howto100m": Exporter("papers:write_howto100m"),
    "howtovqa": Exporter("papers:write_howtovqa"),
    "ivqa": Exporter("ivqa:write_ivqa"),
}
