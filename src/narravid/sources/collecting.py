"""`collect`: HowTo100M's recipe, from the names of tasks to a list of videos."""

import io
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote_plus

from narravid.configuration import checked, given_values
from narravid.delimited import write_rows
from narravid.download_settings import RECIPE_PRESETS, Recipe, SiteOptions
from narravid.errors import Cause, InputError, NarravidError, Problem, UsageError
from narravid.files import PathLike
from narravid.languages import normalise_language
from narravid.sources.asking import Asker
from narravid.sources.journal import Journal
from narravid.sources.searching import Found, Measures, measure, search
from narravid.sources.sites import address_of, check_site_options
from narravid.sources.tasks import Task, read_tasks, task_table, task_tables_beside
from narravid.sources.verbs import BUILT_IN_VERBS, is_physical, read_verbs, without_how_to

log = logging.getLogger(__name__)

T = TypeVar("T")

_HEADER = ("video_id", "category_1", "category_2", "rank", "task_id")


@dataclass(frozen=True)
class Collection:
    """Each video `found` is `listed`, `filtered`, `unavailable` or `pending`, counted by cause."""

    path: Path
    tasks: int
    tasks_not_physical: int
    tasks_pending: int
    found: int
    listed: int
    filtered: dict[str, int]
    unavailable: dict[str, int]
    pending: dict[str, int]


def collect(
    tasks: PathLike,
    output: PathLike,
    *,
    config: PathLike | None = None,
    preset: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Collection:
    """Search for the tasks in a table, and list the videos that pass, each under its best rank.

    `settings` are the fields of `Recipe` and `SiteOptions`. The same call again goes on where one
    stopped, and asks for nothing twice, even with other thresholds or more tasks.
    """
    values = given_values([Recipe, SiteOptions], RECIPE_PRESETS, preset, config, settings)
    recipe, site = _checked_recipe(values), checked(SiteOptions, values)
    check_site_options(site)
    every_task = _read(read_tasks, Path(tasks))
    verbs = _read(read_verbs, Path(recipe.verbs or BUILT_IN_VERBS))
    physical = [task for task in every_task if recipe.any_verb or is_physical(task.name, verbs)]
    if not physical:
        raise NarravidError(f"no task in {tasks} begins with a physical verb: see --verbs")

    if (path := Path(output).resolve()).is_dir():
        raise UsageError(f"{output} is a folder: name the list to write, such as list.csv")
    with Journal.open(path.with_name(f".{path.name}.narravid"), output=path) as journal:
        journal.check(path)
        own_table, shared_table = task_tables_beside(path)
        is_free = journal.may_write(shared_table) and not own_table.exists()
        journal.check(table := shared_table if is_free else own_table)
        asker = Asker(journal, recipe, site, progress)
        best, tasks_pending = _best_ranks(asker, physical, recipe)
        verdicts = _verdicts(asker, [found for found, _ in best.values()], recipe, site)
        rows = [
            (id, task.category_1, task.category_2, found.rank, task.id)
            for id, (found, task) in best.items()
            if verdicts[id] is None
        ]
        journal.write(table, _table(task_table(physical), "\t"))
        journal.write(path, _table([_HEADER, *rows], ","))
    causes = Counter(verdict for verdict in verdicts.values() if verdict)
    return Collection(
        path=path,
        tasks=len(every_task),
        tasks_not_physical=len(every_task) - len(physical),
        tasks_pending=tasks_pending,
        found=len(best),
        listed=len(rows),
        filtered={c: n for c, n in causes.items() if not isinstance(c, Cause)},
        unavailable={c: n for c, n in causes.items() if isinstance(c, Cause) and not c.is_pending},
        pending={c: n for c, n in causes.items() if isinstance(c, Cause) and c.is_pending},
    )


def _best_ranks(
    asker: Asker, tasks: list[Task], recipe: Recipe
) -> tuple[dict[str, tuple[Found, Task]], int]:
    """Each video under the task that ranks it best, and the number of tasks not yet searched."""
    queries = {task: _query(task, recipe) for task in tasks}
    results = asker.answers(search, queries.values(), "searches", recipe.top)
    best: dict[str, tuple[Found, Task]] = {}
    failures = {}
    for task, query in queries.items():
        if isinstance(answer := results[query], Problem):
            failures[task.name] = answer.cause
            continue
        for found in map(Found._make, answer):
            if found.id not in best or found.rank < best[found.id][0].rank:
                best.pop(found.id, None)
                best[found.id] = found, task
    if failures:
        log.warning(
            "%d searches gave nothing, such as %r (%s)", len(failures), *min(failures.items())
        )
    return best, sum(cause.is_pending for cause in failures.values())


def _verdicts(
    asker: Asker, videos: list[Found], recipe: Recipe, site: SiteOptions
) -> dict[str, str | None]:
    """Why each video is left out: a filter's name, or a `Cause`. Captions are looked at last."""
    verdicts = {video.id: _filter(video.views, video.seconds, recipe) for video in videos}
    addresses = {
        video.id: address_of(video.id, site)
        for video in videos
        if recipe.min_words and not verdicts[video.id]
    }
    variant = recipe.language, recipe.translated_captions
    answers = asker.answers(measure, addresses.values(), "captions", variant)
    for id, address in addresses.items():
        if isinstance(answer := answers[address], Problem):
            verdicts[id] = "no_captions" if answer.cause is Cause.NO_CUES else answer.cause
        else:
            views, seconds, words = Measures._make(answer)
            few_words = "few_words" if words < recipe.min_words else None
            verdicts[id] = _filter(views, seconds, recipe) or few_words
    return verdicts


def _filter(views: int | None, seconds: float | None, recipe: Recipe) -> str | None:
    """The boundary values stay, and so does what the site does not state."""
    if views is not None and views < recipe.min_views:
        return "few_views"
    return "too_long" if 0 < recipe.max_video_seconds < (seconds or 0) else None


def _query(task: Task, recipe: Recipe) -> str:
    words = recipe.query_template.replace("{task}", without_how_to(task.name))
    template = recipe.search_template.replace("{top}", str(recipe.top))
    return template.replace("{query}", quote_plus(words) if "://" in template else words)


def _checked_recipe(values: Mapping[str, Any]) -> Recipe:
    recipe = checked(Recipe, values)
    if "{task}" not in recipe.query_template or "{query}" not in recipe.search_template:
        raise UsageError("query_template must have {task} in it, and search_template {query}")
    if not (language := normalise_language(recipe.language)):
        raise UsageError(f"unknown language {recipe.language!r}: give a code such as en")
    return replace(recipe, language=language)


def _read(reader: Callable[[Path], T], path: Path) -> T:
    try:
        return reader(path)
    except InputError as error:
        raise UsageError(f"cannot read {path}: {error.problem.message}") from error


def _table(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    text = io.StringIO()
    write_rows(text, rows, delimiter, "\n")
    return text.getvalue()
