"""Which stages a build runs, and which settings each depends on."""

from collections.abc import Iterator
from functools import partial

from narravid.digests import digest
from narravid.ledger import (
    CLIPS,
    MEDIA,
    SENTENCES,
    SPEECH,
    SUBTITLES,
    TRIPLETS,
    answers_of,
    features_of,
    moments_of,
    visibility_of,
)
from narravid.models.checkpoints import identity
from narravid.models.hardware import Hardware, choose_hardware
from narravid.pipeline.clips import bare_lines, line_clips, needs_cutting, sentence_clips
from narravid.pipeline.features import encode_frames
from narravid.pipeline.moments import index_moments
from narravid.pipeline.probe import read_media
from narravid.pipeline.sightings import sight_answers, sight_clips
from narravid.pipeline.speech import recognise_speech
from narravid.pipeline.subtitles import read_best_subtitles
from narravid.pipeline.triplets import generator_recipe, write_triplets
from narravid.records import Clip, FeatureBlock, Media, Sighting, Stream, Transcript, Triplet
from narravid.runner.stage import Job, Stage
from narravid.settings import AUTO, BUILT_IN, RunOptions, Settings

_NARRATION = {MEDIA: Media, SUBTITLES: Transcript, SPEECH: Transcript}


def plan(
    settings: Settings, options: RunOptions, stream: Stream | None, hardware: Hardware
) -> Iterator[Stage]:
    """The stages in order. Without a `stream` there are no features."""
    yield from _opening(settings)
    if "speech" not in options.skip:
        yield _speech(settings, hardware)
    yield _clips(settings, hardware)
    can_look = stream is not None and stream.is_image_text
    if stream:
        yield _features(stream, settings, hardware)
        yield _moments(stream)
    if stream and can_look:
        yield _visibility(stream, settings, hardware)
    if "qa" in options.skip:
        return
    # Questions come from whole sentences, even where the clips are subtitle lines.
    sentences = CLIPS if settings.clips == settings.questions_from == "sentences" else SENTENCES
    if settings.questions_from == "lines":
        yield Stage(SENTENCES, "Bare lines", bare_lines, digest("bare lines"), _NARRATION)
    elif sentences != CLIPS:
        yield _sentences(SENTENCES, settings, hardware)
    yield _triplets(sentences, settings, options, hardware)
    if stream and can_look:
        yield _answers(stream, settings, hardware)


def plan_after_import(settings: Settings, stream: Stream | None) -> list[Stage]:
    """The stages that make imported records searchable."""
    stages = [*_opening(settings), _clips(settings, choose_hardware("cpu", settings.precision))]
    return [*stages, _moments(stream)] if stream else stages


def _language(settings: Settings) -> str | None:
    return None if settings.language == AUTO else settings.language


def _has_records(table: str, job: Job) -> bool:
    return bool(job.inputs[table])


def _always(job: Job) -> bool:
    return True


def _opening(settings: Settings) -> Iterator[Stage]:
    yield Stage(MEDIA, "Opening", read_media, digest())
    run = partial(read_best_subtitles, language=_language(settings))
    yield Stage(SUBTITLES, "Subtitles", run, digest(_language(settings)), {MEDIA: Media})


def _speech(settings: Settings, hardware: Hardware) -> Stage:
    model, language = settings.speech_model, _language(settings)
    run = partial(recognise_speech, model=model, language=language)
    recipe = digest(identity(model), language, settings.precision)
    return Stage(SPEECH, "Speech", run, recipe, {MEDIA: Media}, unless=SUBTITLES, hardware=hardware)


def _clips(settings: Settings, hardware: Hardware) -> Stage:
    if settings.clips == "lines":
        return Stage(CLIPS, "Lines", line_clips, digest("lines"), _NARRATION)
    return _sentences(CLIPS, settings, hardware)


def _sentences(name: str, settings: Settings, hardware: Hardware) -> Stage:
    model = None if settings.punctuator == BUILT_IN else settings.punctuator
    pause, length = settings.max_pause_seconds, settings.max_clip_seconds
    run = partial(sentence_clips, model=model, max_pause_seconds=pause, max_seconds=length)
    recipe = digest(model and identity(model), pause, length, settings.precision)
    return Stage(
        name, "Sentences", run, recipe, _NARRATION, runs_model=needs_cutting, hardware=hardware
    )


def _features(stream: Stream, settings: Settings, hardware: Hardware) -> Stage:
    run, recipe = partial(encode_frames, stream=stream), digest(settings.precision)
    return Stage(features_of(stream), "Features", run, recipe, {MEDIA: Media}, hardware=hardware)


def _clips_and_rows(stream: Stream) -> dict[str, type]:
    return {MEDIA: Media, CLIPS: Clip, features_of(stream): FeatureBlock}


def _moments(stream: Stream) -> Stage:
    run = partial(index_moments, stream=stream)
    needs = _clips_and_rows(stream)
    return Stage(moments_of(stream), "Index", run, digest(), needs, only_with=features_of(stream))


def _visibility(stream: Stream, settings: Settings, hardware: Hardware) -> Stage:
    return Stage(
        visibility_of(stream),
        "Visibility",
        partial(sight_clips, stream=stream),
        digest(settings.precision),
        _clips_and_rows(stream),
        only_with=features_of(stream),
        runs_model=_always,
        hardware=hardware,
    )


def _triplets(sentences: str, settings: Settings, options: RunOptions, hardware: Hardware) -> Stage:
    run = partial(write_triplets, sentences=sentences, settings=settings, options=options)
    recipe = digest(
        sentences, generator_recipe(settings), identity(settings.reader_model), settings.precision
    )
    # One worker keeps the requests to a server within their bound.
    workers = 1 if settings.generator == "server" else None
    return Stage(
        TRIPLETS,
        "Questions",
        run,
        recipe,
        {sentences: Clip},
        max_workers=workers,
        runs_model=partial(_has_records, sentences),
        hardware=hardware,
    )


def _answers(stream: Stream, settings: Settings, hardware: Hardware) -> Stage:
    run = partial(sight_answers, stream=stream)
    needs = _clips_and_rows(stream) | {TRIPLETS: Triplet, visibility_of(stream): Sighting}
    recipe, looks = digest(settings.precision), partial(_has_records, features_of(stream))
    return Stage(
        answers_of(stream), "Answers", run, recipe, needs, runs_model=looks, hardware=hardware
    )
