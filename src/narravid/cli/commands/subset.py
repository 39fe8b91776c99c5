"""`subset` and `rebase`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import Config, Exit, Json, NameOrPath, app
from narravid.cli.flags import with_flags
from narravid.download_settings import SiteOptions
from narravid.subsets.settings import PRESETS, Goal, SubsetOptions, Target
from narravid.subsets.wording import facts

SubsetFolder = Annotated[Path, Parameter(help="The subset's folder.")]


@app.command(sort_key=61)
@with_flags(
    {"How much": Goal, "The trainer": Target, "This run": SubsetOptions, "Downloads": SiteOptions}
)
def subset(
    *sources: Annotated[
        NameOrPath, Parameter(help="Folders, files, addresses, or lists of videos.", required=True)
    ],
    output: Annotated[SubsetFolder, Parameter(name=["--output", "-o"])],
    config: Config = None,
    preset: Annotated[str | None, Parameter(help=f"One of {', '.join(PRESETS)}.")] = None,
    json: Json = False,
    **settings: Any,
) -> Exit:
    """Draw whole videos uniformly, and transcode them for V-JEPA."""
    card = narravid.subset(sources, output, config=config, preset=preset, **settings)
    troubles = [loss for loss in card.losses if loss.kind in ("failed", "pending")]
    if json:
        show.print_json(card)
    else:
        show.table(facts(card))
        show.troubles("Failed or pending", {t.id: f"{t.cause}: {t.message}" for t in troubles})
    if not card.videos and all(loss.kind != "pending" for loss in troubles):
        return Exit.NOTHING_DONE
    return Exit.DONE if card.is_complete and not troubles else Exit.SOME_FAILED


@app.command(sort_key=62)
def rebase(folder: SubsetFolder, /, *, json: Json = False) -> None:
    """Point a moved subset's index at its new place."""
    show.count(narravid.rebase(folder), "Rebased", "video", as_json=json)
