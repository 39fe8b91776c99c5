"""Every setting, with its default and its help. Flags and settings files derive from these."""

from dataclasses import dataclass, field
from typing import Any, Literal

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "int8", "bf16", "fp16", "fp32"]
Skippable = Literal["speech", "features", "qa"]
SearchBy = Literal["both", "picture", "speech"]

AUTO = "auto"
BUILT_IN = "built-in"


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
        "google/siglip2-base-patch16-224", "A CLIP-like model, by Hub name or folder."
    )
    question_model: str = setting(
        "google/flan-t5-base", "A text-to-text model that writes the questions."
    )
    question_beams: int = setting(4, "Beams in the search for a question.", ge=1, le=16)
    reader_model: str = setting(
        "distilbert/distilbert-base-cased-distilled-squad",
        "An extractive question-answering model that picks and checks the answers.",
    )
    answers_per_sentence: int = setting(2, "The most answers to ask about.", ge=1, le=16)
    precision: Precision = setting(AUTO, "auto is int8 on a CPU, and bf16 or fp16 on a GPU.")


MODEL_SETTINGS = ("speech_model", "punctuator", "encoder", "question_model", "reader_model")


@dataclass(frozen=True)
class RunOptions:
    """How one run goes. These are not remembered."""

    skip: tuple[Skippable, ...] = setting(
        (), "Work to leave out: speech, features, qa. Without speech, subtitles are still read."
    )
    workers: int = setting(0, "Worker processes. 0 chooses from the machine.", ge=0, le=1024)
    device: Device = setting(AUTO, "Where models run.")
    retry_failed: bool = setting(False, "Try again the videos that failed for good.")
    deadline_seconds: float = setting(
        60.0,
        "A stage may take this long on a video, and as long again per 6 s of it.",
        gt=0,
        le=1e4,
    )


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"clips": "lines"},
}
