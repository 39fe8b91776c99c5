"""`ask`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import CorpusFolder, Json, VideoName, app
from narravid.console import messages, printable, results

VqaModel = Annotated[
    Path | None, Parameter(help="A model from train vqa, or Just Ask's checkpoint.")
]


@app.command(sort_key=22)
def ask(
    corpus: CorpusFolder,
    video: VideoName,
    question: Annotated[str, Parameter(help="In English.")],
    /,
    *,
    span: Annotated[str | None, Parameter(help="Only these seconds, such as 10-25.")] = None,
    model: VqaModel = None,
    answer: Annotated[
        list[str] | None, Parameter(help="An answer to consider. Repeat it for each.")
    ] = None,
    k: Annotated[int, Parameter(name="-k", help="How many answers to show.")] = 5,
    json: Json = False,
) -> None:
    """Answer a question about a video, from its picture and its narration."""
    found = narravid.ask(corpus, video, question, span=span, model=model, answers=answer, k=k)
    if json:
        return show.print_json(found)
    if not found:
        messages.print("The narration has no answer.")
    for own in found:
        moment = f"{show.clock(own.start)}-{show.clock(own.end)}"
        results.print(printable(f"{own.score:.2f}  {moment}  {own.source:<7}  {own.answer}"))
    return None
