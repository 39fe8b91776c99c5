"""Which stages a build runs, and which settings each depends on."""

from collections.abc import Collection, Iterator
from functools import partial

from narravid.digests import digest
from narravid.ledger import (
    CLIPS,
    MEDIA,
    SENTENCES,
    SPEECH,
    SUBTITLES,
    TRIPLETS,
    features_of,
    moments_of,
)
from narravid.models.checkpoints import identity
from narravid.models.hardware import Hardware
from narravid.pipeline.clips import line_clips, sentence_clips
from narravid.pipeline.features import encode_frames
from narravid.pipeline.moments import index_moments
from narravid.pipeline.probe import read_media
from narravid.pipeline.speech import recognise_speech
from narravid.pipeline.subtitles import read_best_subtitles
from narravid.pipeline.triplets import write_triplets
from narravid.records import Clip, FeatureBlock, Media, Stream, Transcript
from narravid.runner.stage import Stage
from narravid.settings import AUTO, BUILT_IN, Settings, Skippable


def plan(
    settings: Settings, stream: Stream | None, hardware: Hardware, skip: Collection[Skippable]
) -> Iterator[Stage]:
    """The stages in order. Without a `stream` there are no features."""
    language = None if settings.language == AUTO else settings.language
    yield Stage(MEDIA, "Opening", read_media, digest())
    yield Stage(
        SUBTITLES,
        "Subtitles",
        partial(read_best_subtitles, language=language),
        digest(language),
        needs={MEDIA: Media},
    )
    if "speech" not in skip:
        model = settings.speech_model
        yield Stage(
            SPEECH,
            "Speech",
            partial(recognise_speech, model=model, language=language, hardware=hardware),
            digest(identity(model), language, settings.precision),
            needs={MEDIA: Media},
            unless=SUBTITLES,
        )

    # Questions come from whole sentences, even where the clips are subtitle lines.
    sentences = CLIPS if settings.clips == "sentences" else SENTENCES
    if sentences != CLIPS:
        yield Stage(CLIPS, "Lines", line_clips, digest("lines"), needs=_NARRATION)
    if sentences == CLIPS or "qa" not in skip:
        yield _sentences(sentences, settings, hardware)

    if stream:
        yield Stage(
            features_of(stream),
            "Features",
            partial(encode_frames, stream=stream, hardware=hardware),
            digest(settings.precision),
            needs={MEDIA: Media},
        )
        yield Stage(
            moments_of(stream),
            "Index",
            partial(index_moments, stream=stream),
            digest(),
            needs={MEDIA: Media, CLIPS: Clip, features_of(stream): FeatureBlock},
        )
    if "qa" not in skip:
        yield _triplets(sentences, settings, hardware)


_NARRATION = {MEDIA: Media, SUBTITLES: Transcript, SPEECH: Transcript}


def _sentences(name: str, settings: Settings, hardware: Hardware) -> Stage:
    model = None if settings.punctuator == BUILT_IN else settings.punctuator
    pause, length = settings.max_pause_seconds, settings.max_clip_seconds
    run = partial(
        sentence_clips, model=model, max_pause_seconds=pause, max_seconds=length, hardware=hardware
    )
    recipe = digest(model and identity(model), pause, length, settings.precision)
    return Stage(name, "Sentences", run, recipe, needs=_NARRATION)


def _triplets(sentences: str, settings: Settings, hardware: Hardware) -> Stage:
    run = partial(
        write_triplets,
        sentences=sentences,
        question_model=settings.question_model,
        reader_model=settings.reader_model,
        per_sentence=settings.answers_per_sentence,
        beams=settings.question_beams,
        hardware=hardware,
    )
    recipe = digest(
        sentences,
        identity(settings.question_model),
        identity(settings.reader_model),
        settings.answers_per_sentence,
        settings.question_beams,
        settings.precision,
    )
    return Stage(TRIPLETS, "Questions", run, recipe, needs={sentences: Clip})
