"""A reader for each format that `import` takes. Each yields what a path says of its videos."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from narravid.formats.importers.activitynet_qa import read_activitynet_qa
from narravid.formats.importers.crosstask import read_crosstask
from narravid.formats.importers.generated import read_howtovqa, read_webvid
from narravid.formats.importers.how2qa import read_how2qa
from narravid.formats.importers.howto100m import read_howto100m
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.ivqa import read_ivqa
from narravid.formats.importers.lsmdc import read_lsmdc
from narravid.formats.importers.msrvtt import read_msrvtt
from narravid.formats.importers.msrvtt_qa import read_msrvtt_qa, read_msvd_qa
from narravid.formats.importers.youcook2 import read_youcook2


class Importer(NamedTuple):
    read: Callable[[Path], Iterator[ImportedVideo]]
    is_benchmark: bool = True
    # Its narration is subtitle lines, which a corpus that it begins keeps as they are.
    has_lines: bool = False


IMPORTERS = {
    "howto100m": Importer(read_howto100m, is_benchmark=False, has_lines=True),
    "howtovqa": Importer(read_howtovqa, is_benchmark=False),
    "webvid": Importer(read_webvid, is_benchmark=False),
    "youcook2": Importer(read_youcook2),
    "msrvtt": Importer(read_msrvtt),
    "lsmdc": Importer(read_lsmdc),
    "crosstask": Importer(read_crosstask, has_lines=True),
    "ivqa": Importer(read_ivqa),
    "msrvtt-qa": Importer(read_msrvtt_qa),
    "msvd-qa": Importer(read_msvd_qa),
    "activitynet-qa": Importer(read_activitynet_qa),
    "how2qa": Importer(read_how2qa),
}
