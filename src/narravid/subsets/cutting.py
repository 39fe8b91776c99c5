"""`subset`: whole videos, drawn uniformly and made ready for self-supervised pre-training."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from narravid.configuration import checked, given_values
from narravid.download_settings import SiteOptions
from narravid.errors import UsageError
from narravid.files import PathLike
from narravid.meter import Meter
from narravid.models.hardware import Hardware
from narravid.runner.choosing import open_pool
from narravid.runner.cluster.connection import connected
from narravid.sources.addresses import without_credentials
from narravid.sources.downloading import Wishes, downloader
from narravid.sources.named import sort_sources
from narravid.sources.sites import check_site_options
from narravid.subsets.card import Card, describe
from narravid.subsets.drawing import Candidate, Draw
from narravid.subsets.filling import Filler, Quota
from narravid.subsets.folder import VIDEOS, Outcome, SubsetFolder
from narravid.subsets.index import INDEX, index_text
from narravid.subsets.preparing import Prepared
from narravid.subsets.settings import PRESETS, Goal, SubsetOptions, Target
from narravid.subsets.wording import readme

log = logging.getLogger(__name__)

_DOCUMENTS = (INDEX, "sampled.txt", "card.json", "README.md")


def subset(
    sources: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    config: PathLike | None = None,
    preset: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Card:
    """Draw `hours`, a `count` or a `fraction` of the videos in `sources`, by `seed`, into a folder.

    `settings` are the fields of `Goal`, `Target`, `SubsetOptions` and `SiteOptions`. A video that
    is dead or unfit gives way to the next of the draw. The same call again resumes.
    """
    kinds = [Goal, Target, SubsetOptions, SiteOptions]
    values = given_values(kinds, PRESETS, preset, config, settings)
    goal, target = checked(Goal, values), checked(Target, values)
    options, site = checked(SubsetOptions, values), checked(SiteOptions, values)
    _check(goal, target)
    check_site_options(site)
    if not (named := sort_sources(sources, exclude=_is_derived)):
        raise UsageError("name a folder, a file, an address or a list to draw from")
    draw = Draw(named, goal.seed)
    count = max(1, round(goal.fraction * len(draw))) if goal.fraction else goal.count
    quota = Quota(count, goal.hours, target.fps)
    wishes = Wishes(target.largest_side, sound=target.sound)

    with connected(options.ray), SubsetFolder.open(Path(output).resolve(), create=True) as folder:
        for name in _DOCUMENTS:
            folder.journal.check(folder.path / name)
        filler = Filler(folder, quota, target, options, site)
        with (
            Meter("Subset", quota.total, "videos" if count else "s", is_shown=progress) as meter,
            open_pool(
                options.workers, Hardware(), folder.scratch, on_cluster=bool(options.ray)
            ) as pool,
            downloader(wishes, site, folder.scratch / "download") as downloads,
        ):
            pool.begin(max(1, min(count or len(draw), len(draw))), runs_model=False)
            downloads.trust_given_controls()
            filler.fill(draw, pool, downloads, meter)
        drawn, is_met = _up_to(quota, filler.outcomes)
        for id in filler.written - {candidate.id for candidate in drawn}:
            folder.video(id).unlink()
        card = describe(drawn, len(draw), goal, target, is_met=is_met)
        _write_documents(folder, drawn, card)
    if not is_met and card.drawn == card.named:
        log.warning("All %s videos were drawn, and fall short of the goal", f"{card.named:,}")
    return card


def _check(goal: Goal, target: Target) -> None:
    if [goal.hours, goal.count, goal.fraction].count(None) != 2:
        raise UsageError("give exactly one of hours, count and fraction")
    if target.smallest_side > target.largest_side:
        raise UsageError(f"min_short_side cannot be over max_short_side, {target.largest_side}")


def _is_derived(folder: Path) -> bool:
    from narravid.corpus import is_corpus  # Lance is slow to import, and flat folders are common
    from narravid.formats.outputs import is_export

    return is_corpus(folder) or is_export(folder)


def _up_to(
    quota: Quota, outcomes: Mapping[Candidate, Outcome]
) -> tuple[dict[Candidate, Outcome], bool]:
    """The shortest start of the draw that meets the quota, whichever videos finished first."""
    drawn, amount = {}, 0.0
    for candidate in sorted(outcomes, key=lambda candidate: candidate.position):
        drawn[candidate] = outcomes[candidate]
        amount += quota.worth(outcomes[candidate])
        if amount >= quota.total:
            break
    return drawn, amount >= quota.total


def _write_documents(folder: SubsetFolder, drawn: Mapping[Candidate, Outcome], card: Card) -> None:
    videos = [folder.video(c.id) for c, outcome in drawn.items() if isinstance(outcome, Prepared)]
    texts = (
        index_text((video, "0") for video in videos),
        "".join(f"{without_credentials(candidate.name)}\n" for candidate in drawn),
        json.dumps(asdict(card), indent=2) + "\n",
        readme(card),
    )
    for name, text in zip(_DOCUMENTS, texts, strict=True):
        folder.journal.write(folder.path / name, text)
    if others := len(set((folder.path / VIDEOS).glob("*.mp4")) - set(videos)):
        log.warning(
            "%d videos from an earlier run stay in the folder, but not in its index", others
        )
