"""Tiny models with random weights, in the layouts of the real ones."""

import string

import backbone_layouts
import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

_TOWER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
_VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "stop", *string.ascii_lowercase, "[SEP]"]
S3D_WORDS = ["knead", "the", "dough", "paint", "wheel", "don't", *string.ascii_lowercase]


def _save_tokenizer(folder):
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(_VOCABULARY)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", len(_VOCABULARY) - 1)]
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]"
    ).save_pretrained(folder)


def _configs(config_class, **extra):
    text = _TOWER | {"vocab_size": len(_VOCABULARY), "max_position_embeddings": 16}
    ids = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": len(_VOCABULARY) - 1}
    vision = _TOWER | {"image_size": 32, "patch_size": 8}
    return config_class(text_config=text | ids, vision_config=vision, **extra)


def write_siglip(folder, seed=0):
    torch.manual_seed(seed)
    transformers.SiglipModel(_configs(transformers.SiglipConfig)).save_pretrained(folder)
    transformers.SiglipImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(folder)
    _save_tokenizer(folder)
    return folder


def write_clip(folder):
    torch.manual_seed(0)
    config = _configs(transformers.CLIPConfig, projection_dim=24)
    transformers.CLIPModel(config).save_pretrained(folder)
    transformers.CLIPImageProcessorPil(
        size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32}
    ).save_pretrained(folder)
    _save_tokenizer(folder)
    return folder


def write_punctuator(folder):
    """A token classifier that is wired to end a sentence after the word "stop"."""
    labels = {0: "0", 1: ".", 2: ","}
    config = transformers.BertConfig(**_TOWER, vocab_size=len(_VOCABULARY), id2label=labels)
    model = transformers.BertForTokenClassification(config)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_("LayerNorm.weight" in name)
        model.bert.embeddings.word_embeddings.weight[_VOCABULARY.index("stop"), 0] = 1
        model.classifier.weight[1, 0] = 3
        model.classifier.bias[0] = 5
    model.save_pretrained(folder)
    _save_tokenizer(folder)
    return folder


def write_whisper(folder):
    """An English Whisper that spells its text in bytes."""
    marks = ["endoftext", "startoftranscript", "en", "translate", "transcribe", "startoflm"]
    marks = [f"<|{mark}|>" for mark in [*marks, "startofprev", "nospeech", "notimestamps"]]
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(marks)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.WhisperConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=32,
        init_std=0.2,
        begin_suppress_tokens=None,
        **{f"{side}_{size}": n for side in ("encoder", "decoder") for size, n in sizes.items()},
        **{f"{use}_token_id": len(letters) for use in ("pad", "bos", "eos", "decoder_start")},
    )
    transformers.WhisperForConditionalGeneration(config).save_pretrained(folder)
    return folder


def write_backbones(folder):
    """`resnet152.pth`, `resnext101.pth` and `s3d.pth` with its dictionary: as deep, but thin."""
    folder.mkdir()
    layouts = {
        "resnet152": backbone_layouts.resnet(shrink=16),
        "resnext101": backbone_layouts.resnext(shrink=16),
        "s3d": backbone_layouts.s3d(shrink=8, words=len(S3D_WORDS)),
    }
    for name, layout in layouts.items():
        torch.save(backbone_layouts.filled(layout), folder / f"{name}.pth")
    np.save(folder / "s3d_dict.npy", S3D_WORDS)
    return folder


def write_distilbert(folder):
    """It knows single letters, and the words of a few questions."""
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words = [*specials, "what", "who", "is", "shown", "first", "?", *string.ascii_lowercase]
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(specials)
    torch.manual_seed(0)
    sizes = {"dim": 32, "hidden_dim": 64, "n_layers": 2, "n_heads": 2, "initializer_range": 0.3}
    config = transformers.DistilBertConfig(vocab_size=len(words), **sizes)
    transformers.DistilBertForMaskedLM(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
