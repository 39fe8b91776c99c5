"""Learn from narrated video.

Names load on first use, so importing the package costs nothing.
"""

from importlib import import_module

# Not `typing`'s: the command line cannot catch Ctrl-C until this module has loaded.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from narravid.corpus import Corpus
    from narravid.errors import CorpusError, ModelError, NarravidError, UsageError
    from narravid.evaluation.protocols import eval
    from narravid.formats.export import export
    from narravid.pipeline.build import build
    from narravid.pipeline.duplicates import duplicates
    from narravid.pipeline.housekeeping import relocate, remove
    from narravid.pipeline.importing import import_
    from narravid.query.ask import Answer, ask
    from narravid.query.hits import Hit
    from narravid.query.locate import locate
    from narravid.query.search import search
    from narravid.query.status import Status, status
    from narravid.records import Clip, Triplet, Video
    from narravid.settings import Filters, RunOptions, Settings
    from narravid.sources.collecting import collect
    from narravid.studies.running import study
    from narravid.subsets.cutting import subset
    from narravid.subsets.dataset import ClipDataset
    from narravid.subsets.index import rebase
    from narravid.training.kinds import train
    from narravid.web.server import serve

_HOMES = {
    "Answer": "query.ask",
    "Clip": "records",
    "ClipDataset": "subsets.dataset",
    "Corpus": "corpus",
    "CorpusError": "errors",
    "Filters": "settings",
    "Hit": "query.hits",
    "ModelError": "errors",
    "NarravidError": "errors",
    "RunOptions": "settings",
    "Settings": "settings",
    "Status": "query.status",
    "Triplet": "records",
    "UsageError": "errors",
    "Video": "records",
    "ask": "query.ask",
    "build": "pipeline.build",
    "collect": "sources.collecting",
    "duplicates": "pipeline.duplicates",
    "eval": "evaluation.protocols",
    "export": "formats.export",
    "import_": "pipeline.importing",
    "locate": "query.locate",
    "rebase": "subsets.index",
    "relocate": "pipeline.housekeeping",
    "remove": "pipeline.housekeeping",
    "search": "query.search",
    "serve": "web.server",
    "status": "query.status",
    "study": "studies.running",
    "subset": "subsets.cutting",
    "train": "training.kinds",
}

__all__ = [
    "Answer",
    "Clip",
    "ClipDataset",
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
    "ask",
    "build",
    "collect",
    "duplicates",
    "eval",
    "export",
    "import_",
    "locate",
    "rebase",
    "relocate",
    "remove",
    "search",
    "serve",
    "status",
    "study",
    "subset",
    "train",
]


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'narravid' has no attribute {name!r}")
        return getattr(import_module(f"narravid.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
