"""The settings that make the manual's commands small and keep them on this machine.

A command is one call of the Python API, so wrapping the calls serves shell and Python blocks alike.
"""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from generator_models import mock_server
from requesting import fetch

import narravid
from narravid.web.server import serving

_FEW_STEPS = {"steps": 2}


@contextmanager
def stand_ins(tiny_model, site):
    """Gives each address that a page may name, with that of the server that plays its part."""
    real = {name: getattr(narravid, name) for name in narravid.__all__}
    # The tiny encoder's scores mean nothing, so no threshold applies to them.
    no_thresholds = {"min_visibility": 0, "min_answer_visibility": 0}
    small_models = {
        "embedding": _FEW_STEPS | {"width": 16},
        "vqa": _FEW_STEPS | {"width": 16, "text_model": tiny_model("distilbert")},
    }

    def build(sources, corpus, **given):
        models = {"generator": "rules"}
        if "features" not in str(given.get("skip")):
            models["encoder"] = tiny_model("siglip")
        return real["build"](sources, corpus, **models | given | no_thresholds | site.options)

    def collect(tasks, output, **given):
        search = {"search_template": f"{site.url}/search?q={{query}}"}
        return real["collect"](tasks, output, **given | site.options | search)

    def export(corpus, format, out, **given):
        any_score = {"min_visibility": 1e-12} if "min_visibility" in given else {}
        return real["export"](corpus, format, out, **given | any_score)

    def subset(sources, output, **given):
        goal = {name: few for name, few in {"hours": 0.002, "count": 2}.items() if name in given}
        small = goal | {"min_short_side": 2, "workers": 1}
        return real["subset"](sources, output, **given | small | site.options)

    def train(kind, corpus, output, **given):
        return real["train"](kind, corpus, output, **given | small_models[kind])

    def study(name, corpus, output, **given):
        small = small_models["vqa" if name.startswith("vqa") else "embedding"]
        return real["study"](name, corpus, output, **given | small | {"seeds": 1})

    def serve(corpus, **given):
        """It goes on in the background until the page ends, as if in another terminal."""
        address = stack.enter_context(serving(corpus, **given | {"host": "127.0.0.1", "port": 0}))
        assert fetch(address, "/api/overview").status == 200
        addresses["http://127.0.0.1:8642/"] = address

    with ExitStack() as stack:
        addresses = {"http://localhost:8080/v1": stack.enter_context(mock_server()).url}
        for call in (build, collect, export, subset, train, study, serve):
            stack.enter_context(patch.object(narravid, call.__name__, call))
        yield addresses
