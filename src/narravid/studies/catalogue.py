"""The studies. The command line lists them, so their functions are named, and not imported."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from narravid.corpus import Corpus
    from narravid.evaluation.intervals import Outcomes
    from narravid.models.saved import Kind
    from narravid.studies.grid import Request, Variant


class Study(NamedTuple):
    """Each `kind` of model has a module of that name here, with `function` and `measure`."""

    kind: "Kind"
    function: str
    takes_sources: bool = False

    def variants(self, request: "Request") -> Sequence["Variant"]:
        return list(self._named(self.function)(request))

    def measure(self, corpus: "Corpus", model: Path, split: str) -> dict[str, "Outcomes"]:
        """A model's outcomes on a split of a corpus, by the name of the measure."""
        return dict(self._named("measure")(corpus, model, split))

    def _named(self, function: str) -> Any:
        return resolve_name(f"narravid.studies.{self.kind}:{function}")


STUDIES = {
    "negatives": Study("embedding", "negatives"),
    "scale": Study("embedding", "scale"),
    "fine-tuning": Study("embedding", "shares"),
    "sources": Study("embedding", "sources", takes_sources=True),
    "vqa-scale": Study("vqa", "shares"),
    "vqa-losses": Study("vqa", "losses"),
    "vqa-generators": Study("vqa", "generators"),
    "vqa-filters": Study("vqa", "filters"),
    "vqa-sources": Study("vqa", "sources", takes_sources=True),
}
