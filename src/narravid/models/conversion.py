"""One-off conversion of a transformers checkpoint into what inference needs."""

import json
import logging
import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers
from sentencepiece import SentencePieceProcessor

from narravid.models.modules import Facts, load
from narravid.models.parts import PARTS
from narravid.models.runtime import SENTENCEPIECE

_TRIAL_TEXTS = ["salt", "a red bicycle", "now fold  it over, and press ½ of the 面团 down."]


def _encoder_facts(source: Path, config: Any, tokenizer: Any) -> Facts:
    if not hasattr(getattr(config, "vision_config", None), "image_size"):
        raise ValueError("it is not a CLIP-like image-text model with a fixed image size")
    processor = load(transformers.AutoImageProcessor, source)
    length = config.text_config.max_position_embeddings
    trial_ids = tokenizer(_TRIAL_TEXTS, truncation=True, max_length=length).input_ids
    return {
        "side": config.vision_config.image_size,
        # CLIP scales the short side to this and crops; SigLIP squashes the whole frame.
        "short_side": dict(processor.size).get("shortest_edge"),
        "text_length": length,
        "trial_ids": trial_ids,
        "sentencepiece_agrees": trial_ids == _sentencepiece_ids(source / SENTENCEPIECE),
    }


def _sentencepiece_ids(path: Path) -> Any:
    return path.exists() and SentencePieceProcessor(str(path)).encode(_TRIAL_TEXTS, add_eos=True)


def _speech_facts(source: Path, config: Any, tokenizer: Any) -> Facts:
    if config.model_type != "whisper":
        raise ValueError("it is not a Whisper model")
    return {"mel_bins": config.num_mel_bins, "tokens": config.vocab_size}


def _generator_facts(source: Path, config: Any, tokenizer: Any) -> Facts:
    if not config.is_encoder_decoder or config.model_type == "whisper":
        raise ValueError("it is not a text-to-text model such as T5")
    return {}


def _classifier_facts(source: Path, config: Any, tokenizer: Any) -> Facts:
    return {"labels": [config.id2label[index] for index in range(config.num_labels)]}


@dataclass(frozen=True)
class Role:
    """What a model is used for: the networks to convert, and the facts to note about it."""

    networks: tuple[str, ...] = ()
    facts: Callable[[Path, Any, Any], Facts] = lambda *_: {}
    uses_ctranslate2: bool = False


ROLES = {
    "encoder": Role(("text", "image"), _encoder_facts),
    "recogniser": Role(("speech", "speech-decoder"), _speech_facts),
    "generator": Role((), _generator_facts, uses_ctranslate2=True),
    "reader": Role(("reader",)),
    "classifier": Role(("classifier",), _classifier_facts),
    "punctuator": Role(("punctuator",)),
}


def convert(role_name: str, source: Path, target: Path, *, int8: bool) -> tuple[str, ...]:
    """Write all but the OpenVINO networks, and return the parts that `to_openvino` is to do."""
    role = ROLES[role_name]
    config = load(transformers.AutoConfig, source)
    tokenizer = load(transformers.AutoTokenizer, source)
    facts = role.facts(source, config, tokenizer) | {"pad_id": tokenizer.pad_token_id or 0}
    (target / "facts.json").write_text(json.dumps(facts), encoding="utf-8")
    tokenizer.save_pretrained(target)
    if facts.get("sentencepiece_agrees"):
        shutil.copyfile(source / SENTENCEPIECE, target / SENTENCEPIECE)
    if role.uses_ctranslate2 and int8:
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(str(source)).convert(str(target / "ctranslate2"), quantization="int8")
    return role.networks if int8 else ()


def to_openvino(part: str, source: Path, facts: Facts, path: Path) -> None:
    # NNCF imports that module, which warns on a machine that has PyTorch's CUDA but no GPU.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    import nncf
    import openvino

    warnings.simplefilter("ignore")  # tracing warns of every Python branch in a model
    nncf.set_log_level(logging.ERROR)
    module = PARTS[part](source).eval()
    is_quantised = module.quantise(facts)
    model = openvino.convert_model(module, example_input=module.example(), input=module.shapes())
    if not is_quantised:
        # Weights alone are rounded here, and activations in small groups as the model runs.
        model = nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_ASYM)
    openvino.save_model(model, path, compress_to_fp16=False)
