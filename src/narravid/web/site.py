"""What all requests share."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Self

from fastapi import Depends, Request

from narravid.corpus.following import Follower
from narravid.corpus.labels import Subject
from narravid.corpus.lookups import load_vector_index
from narravid.errors import NarravidError
from narravid.files import PathLike
from narravid.query.answering.answerer import open_answerer
from narravid.query.search import search_in
from narravid.runner.pool import Pool
from narravid.web.playback import Playback
from narravid.web.survey import Surveyor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Site:
    corpus: Follower
    surveyor: Surveyor
    playback: Playback
    model: PathLike | None
    vqa_model: PathLike | None
    # Two first questions would load the models twice.
    answering: threading.Lock = field(default_factory=threading.Lock)
    # The question that each annotator was last offered.
    in_hand: dict[str, Subject] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def open(
        cls, folder: PathLike, model: PathLike | None, vqa_model: PathLike | None
    ) -> Iterator[Self]:
        corpus = Follower(folder)
        if vqa_model is not None:
            with corpus.open() as opened:
                open_answerer(opened, vqa_model)  # a wrong one is refused now, not at a question
        with ExitStack() as stack:
            surveyor = stack.enter_context(closing(Surveyor(corpus)))
            # Apart, so that thumbnails do not queue behind a conversion.
            playback = Playback(stack.enter_context(Pool(2)), stack.enter_context(Pool(1)))
            _warm_up(corpus, model)
            yield cls(corpus, surveyor, playback, model, vqa_model)


def _warm_up(follower: Follower, model: PathLike | None) -> None:
    """Load the model and the indexes before the first visitor waits for them."""
    try:
        with follower.open() as corpus:
            search_in(corpus, "hands", by="both", k=1, model=model, progress=True)
            if model is None and corpus.has_features:
                load_vector_index(corpus, corpus.stream)
    except NarravidError as error:
        if model is not None:
            raise
        log.warning("Searching by picture will fail: %s", error)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
