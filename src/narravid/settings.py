"""Every setting, with its default and its help. Flags and settings files derive from these."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "int8", "bf16", "fp16", "fp32"]
Skippable = Literal["speech", "features", "qa"]
SearchBy = Literal["both", "picture", "speech"]
# Which generated triplets count: those that pass every filter, those on the text alone, or all.
Passing = Literal["kept", "before-picture", "all"]

AUTO = "auto"
BUILT_IN = "built-in"
DISTILBERT = "distilbert/distilbert-base-uncased"
RAY_HELP = "Work on this Ray cluster: HOST:PORT, or auto. workers then limits the cores taken."


def setting(default: Any, help: str, **bounds: float) -> Any:
    """A field with its help text, and bounds by pydantic's names (`gt`, `ge`, `le`)."""
    return field(default=default, metadata={"help": help, **bounds})


@dataclass(frozen=True)
class Settings:
    """What shapes a corpus's records. The corpus remembers these."""

    language: str = setting(AUTO, "The narration's language, such as en. auto finds it per video.")
    speech_model: str = setting("openai/whisper-base", "A Whisper model, by Hub name or folder.")
    clips: Literal["sentences", "lines"] = setting(
        "sentences", "What a clip is. Subtitle lines are HowTo100M's pairing."
    )
    punctuator: str = setting(
        BUILT_IN, "A token classifier that punctuates, by Hub name or folder."
    )
    max_pause_seconds: float = setting(2.0, "A longer pause ends a sentence.", gt=0, le=3600)
    max_clip_seconds: float = setting(20.0, "A longer sentence is cut.", ge=1, le=3600)
    encoder: str = setting(
        "google/siglip2-base-patch16-224",
        "A CLIP-like model, by Hub name or folder, or a file of weights for ResNet-152, "
        "3D ResNeXt-101 or S3D.",
    )
    generator: Literal["local", "paper", "rules", "server"] = setting(
        "local", "What writes questions: a local model, Just Ask's pair, rules, or a server."
    )
    questions_from: Literal["sentences", "lines"] = setting(
        "sentences", "What the generator reads. Unpunctuated lines are Just Ask's ablation."
    )
    question_model: str = setting(
        "google/flan-t5-base", "The model that writes the questions, here or on the server."
    )
    answer_model: str = setting(
        "valhalla/t5-small-qa-qg-hl", "The model that extracts answers for the paper generator."
    )
    question_beams: int = setting(4, "Beams in the search for a question.", ge=1, le=16)
    reader_model: str = setting(
        "distilbert/distilbert-base-cased-distilled-squad",
        "An extractive question-answering model that picks and checks the answers.",
    )
    answers_per_sentence: int = setting(2, "The most answers to ask about.", ge=1, le=16)
    precision: Precision = setting(AUTO, "auto is int8 on a CPU, and bf16 or fp16 on a GPU.")


@dataclass(frozen=True)
class Filters:
    """What is kept, and how it is split. Remembered; changing one recomputes nothing."""

    min_visibility: float = setting(0.5, "A clip with less is not visible.", ge=0, le=1)
    min_round_trip: float = setting(
        0.75, "How well a reader must get a triplet's answer back.", ge=0, le=1
    )
    min_answer_visibility: float = setting(
        0.5, "How visible a triplet's answer must be.", ge=0, le=1
    )
    min_views: int = setting(0, "Exclude videos with fewer views. HowTo100M: 100.", ge=0)
    min_words: int = setting(0, "Exclude videos with fewer words. HowTo100M: 100.", ge=0)
    max_video_seconds: float = setting(
        0.0, "Exclude longer videos; 0 is no limit. HowTo100M: 2000.", ge=0, le=1e9
    )
    val_share: float = setting(0.1, "The share of videos in the val split.", ge=0, le=0.5)
    test_share: float = setting(0.1, "The share of videos in the test split.", ge=0, le=0.5)
    split_seed: int = setting(0, "Another seed draws other splits.")


@dataclass(frozen=True)
class Tracks:
    """What `build` downloads of a video, and where to. The corpus remembers these."""

    downloads: str = setting(
        "", "The folder for downloaded videos. Blank, it is downloads in the corpus."
    )
    download_short_side: int = setting(
        360, "Download the smallest stream with at least this short side.", ge=1, le=8192
    )
    translated_captions: bool = setting(
        False, "Take machine-translated captions where there are no others in the language."
    )


REMEMBERED: tuple[type[Any], ...] = (Settings, Filters, Tracks)

MODEL_SETTINGS = (
    "speech_model",
    "punctuator",
    "encoder",
    "question_model",
    "answer_model",
    "reader_model",
)


@dataclass(frozen=True)
class RunOptions:
    """How one run goes. These are not remembered."""

    skip: tuple[Skippable, ...] = setting(
        (), "Work to leave out: speech, features, qa. Without speech, subtitles are still read."
    )
    workers: int = setting(0, "Worker processes. 0 chooses from the machine.", ge=0, le=1024)
    ray: str = setting("", RAY_HELP)
    device: Device = setting(AUTO, "Where models run.")
    retry_failed: bool = setting(False, "Try again the videos that failed for good.")
    server_url: str = setting(
        "", "The server generator's address, ending in /v1. NARRAVID_API_KEY holds any key."
    )
    server_requests: int = setting(4, "The most requests to the server at once.", ge=1, le=256)
    deadline_seconds: float = setting(
        60.0,
        "A stage may take this long on a video, and as long again per 6 s of it.",
        gt=0,
        le=1e4,
    )


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "clips": "lines",
        "generator": "paper",
        "question_model": "valhalla/t5-base-qg-hl",
        "question_beams": 4,
        "min_visibility": 0,
        "min_round_trip": 0,
        "min_answer_visibility": 0,
        "test_share": 0,
        "translated_captions": True,
    },
}
# Naming the default preset undoes any other.
PRESETS["default"] = {
    name: value
    for kind in REMEMBERED
    for name, value in asdict(kind()).items()
    if name in PRESETS["paper"]
}
