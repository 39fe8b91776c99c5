"""`collect`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import Config, Exit, Json, Preset, app
from narravid.cli.flags import with_flags
from narravid.download_settings import Recipe, SiteOptions


@app.command(sort_key=60)
@with_flags({"Recipe": Recipe, "Requests": SiteOptions})
def collect(
    tasks: Annotated[Path, Parameter(help="A file of task names, or a table of tasks.")],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], help="The list to write.")],
    config: Config = None,
    preset: Preset = None,
    json: Json = False,
    **settings: Any,
) -> Exit:
    """Search YouTube for how-to videos, and list them as HowTo100M does."""
    result = narravid.collect(tasks, output, config=config, preset=preset, **settings)
    if json:
        show.print_json(result)
    else:
        left_out = {"not physical": result.tasks_not_physical, "pending": result.tasks_pending}
        show.table(
            {
                "Tasks": f"{result.tasks:,}",
                "  left out": show.listing(left_out),
                "Found": f"{result.found:,}",
                "Listed": f"{result.listed:,}, in {result.path}",
                "Filtered": show.listing(result.filtered),
                "Unavailable": show.listing(result.unavailable),
                "Pending": show.listing(result.pending),
            }
        )
    if result.tasks_pending or result.pending:
        return Exit.SOME_FAILED
    return Exit.DONE if result.listed else Exit.NOTHING_DONE
