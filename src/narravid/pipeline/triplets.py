"""The stage that writes questions and answers about a video's sentences."""

from collections.abc import Iterator
from typing import Any

from narravid.errors import Cause, Problem, UsageError
from narravid.models.chat import ChatServer, chat_server
from narravid.models.checkpoints import identity
from narravid.models.hardware import Hardware
from narravid.models.reader import reader
from narravid.models.seq2seq import text_to_text
from narravid.questions.generators import Generator, rules
from narravid.questions.generators.local import LocalGenerator
from narravid.questions.generators.paper import PaperGenerator
from narravid.questions.generators.server import ServerGenerator
from narravid.questions.triplets import make_triplets
from narravid.records import Triplet
from narravid.runner.stage import Job
from narravid.settings import PRESETS, RunOptions, Settings


def write_triplets(
    job: Job, *, sentences: str, settings: Settings, options: RunOptions, hardware: Hardware
) -> Iterator[Triplet]:
    if not (clips := job.inputs[sentences]):
        return
    if (language := clips[0].language) != "en":
        message = f"no triplets: the question generator knows English, and this is in {language}"
        job.report(Problem(Cause.UNSUPPORTED_LANGUAGE, message))
        return
    generator = _generator(settings, options, hardware)
    yield from make_triplets(clips, generator, reader(settings.reader_model, hardware))


def generator_recipe(settings: Settings) -> list[object]:
    """What the chosen generator's output depends on, besides the reader that all of them use."""
    writer, limit = settings.question_model, settings.answers_per_sentence
    match settings.generator:
        case "local":
            return ["local", identity(writer), limit, settings.question_beams]
        case "paper":
            extractor = settings.answer_model
            return ["paper", identity(extractor), identity(writer), settings.question_beams]
        case "rules":
            return ["rules", rules.EDITION, limit]
        case "server":
            # The name is the server's own, even if it looks like a folder here.
            return ["server", writer, limit]


def implied_model(
    given: dict[str, Any], remembered: dict[str, Any], preset: str | None
) -> dict[str, Any]:
    """A generator brings its own question model, unless the user has named one, now or before."""
    name = "question_model"
    papers, ours = PRESETS["paper"][name], Settings.question_model
    is_named = name in given and not (preset and given[name] == PRESETS[preset][name])
    in_force = (remembered | given).get(name, ours)
    if "generator" not in given or is_named or in_force not in (papers, ours):
        return {}
    return {name: papers if given["generator"] == "paper" else ours}


def _generator(settings: Settings, options: RunOptions, hardware: Hardware) -> Generator:
    chooser, limit = reader(settings.reader_model, hardware), settings.answers_per_sentence
    match settings.generator:
        case "local":
            writer = text_to_text(settings.question_model, hardware)
            return LocalGenerator(chooser, writer, limit, settings.question_beams)
        case "paper":
            extractor = text_to_text(settings.answer_model, hardware)
            writer = text_to_text(settings.question_model, hardware)
            return PaperGenerator(extractor, writer, settings.question_beams)
        case "rules":
            return rules.RuleGenerator(chooser, limit)
        case "server":
            return ServerGenerator(chooser, _server(settings, options), limit)


def _server(settings: Settings, options: RunOptions) -> ChatServer:
    if settings.question_model == Settings().question_model:
        raise UsageError(
            "the server generator needs question_model: the model's name on the server"
        )
    return chat_server(options.server_url, settings.question_model, options.server_requests)
