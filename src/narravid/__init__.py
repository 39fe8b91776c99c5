"""Learn from narrated video.

Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from narravid.errors import CorpusError, ModelError, NarravidError, UsageError
from narravid.settings import Filters, RunOptions, Settings

if TYPE_CHECKING:
    from narravid.corpus import Corpus
    from narravid.formats.export import export
    from narravid.pipeline.build import build
    from narravid.pipeline.duplicates import duplicates
    from narravid.pipeline.housekeeping import relocate, remove
    from narravid.pipeline.importing import import_
    from narravid.query.search import Hit, search
    from narravid.query.status import Status, status
    from narravid.records import Clip, Triplet, Video

_HOMES = {
    "Clip": "records",
    "Corpus": "corpus",
    "Hit": "query.search",
    "Status": "query.status",
    "Triplet": "records",
    "Video": "records",
    "build": "pipeline.build",
    "duplicates": "pipeline.duplicates",
    "import_": "pipeline.importing",
    "export": "formats.export",
    "relocate": "pipeline.housekeeping",
    "remove": "pipeline.housekeeping",
    "search": "query.search",
    "status": "query.status",
}

__all__ = [
    "Clip",
    "Corpus",
    "CorpusError",
    "Filters",
    "Hit",
    "ModelError",
    "NarravidError",
    "RunOptions",
    "Settings",
    "Status",
    "Triplet",
    "UsageError",
    "Video",
    "build",
    "duplicates",
    "export",
    "import_",
    "relocate",
    "remove",
    "search",
    "status",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'narravid' has no attribute {name!r}")
    return getattr(import_module(f"narravid.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
