"""On a GPU, each kind of model gives what it gives on the CPU in fp32."""

import numpy as np
import pytest
import torch
from generator_models import write_t5

from narravid.errors import ModelError
from narravid.models.backbones.encoder import BackboneEncoder
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import ImageEncoder, TextEncoder
from narravid.models.hardware import Hardware, choose_hardware
from narravid.models.punctuator import Punctuator
from narravid.models.seq2seq import TextToText
from narravid.models.whisper import Whisper
from narravid.vectors import unit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

EXACT = Hardware("cpu", "fp32")


@pytest.fixture(params=["bf16", "fp16"])
def gpu(request):
    return Hardware("cuda", request.param)


@pytest.fixture
def cap_memory():
    """Returns a function that leaves this process only so many more bytes of the GPU."""

    def cap(size):
        torch.cuda.empty_cache()
        share = (torch.cuda.memory_reserved() + size) / torch.cuda.mem_get_info()[1]
        torch.cuda.set_per_process_memory_fraction(share)

    yield cap
    torch.cuda.set_per_process_memory_fraction(1.0)


def pictures(count, side):
    return list(np.random.default_rng(0).integers(256, size=(count, side, side, 3), dtype=np.uint8))


def least_cosine(rows, others):
    return (unit(np.float32(rows)) * unit(np.float32(others))).sum(axis=-1).min()


def test_the_gpu_is_chosen_in_16_bits():
    assert choose_hardware() in (Hardware("cuda", "bf16"), Hardware("cuda", "fp16"))


@pytest.mark.parametrize("kind", ["siglip", "clip"])
def test_towers(tiny_model, gpu, kind):
    checkpoint = find_checkpoint(str(tiny_model(kind)))
    for tower, items in ((ImageEncoder, pictures(4, 32)), (TextEncoder, ["a b", "stop c d e"])):
        assert least_cosine(*(tower(checkpoint, h).encode(items) for h in (gpu, EXACT))) > 0.999


@pytest.mark.parametrize("name", ["resnet152", "resnext101", "s3d"])
def test_the_papers_networks(tiny_model, gpu, name):
    path, frames = tiny_model("backbones") / f"{name}.pth", pictures(32, 112)
    assert least_cosine(*(list(BackboneEncoder(path, h).rows(frames)) for h in (gpu, EXACT))) > 0.99


def test_punctuator(tiny_model, gpu):
    marks = Punctuator(str(tiny_model("punctuator")), gpu).predict(["a", "stop", "b"])
    assert marks.argmax(axis=1).tolist() == [0, 2, 0]


def test_generator(tmp_path):
    lessons = {"pour the water": "What is poured?", "take the red mug away": "Which mug?"}
    folder, prompts = str(write_t5(tmp_path / "t5", lessons)), list(lessons)
    t5, exact = (TextToText(folder, hardware) for hardware in (choose_hardware(), EXACT))
    assert [beams[0] for beams in t5.generate(prompts, beams=4)] == list(lessons.values())
    assert least_cosine(t5.openings(prompts), exact.openings(prompts)) > 0.999


def test_whisper(tiny_model, gpu):
    sounds = [np.random.default_rng(n).normal(0, 0.1, n * 16_000).astype("f4") for n in (5, 30)]
    ours, exact = (Whisper(str(tiny_model("whisper")), hardware) for hardware in (gpu, EXACT))
    readings, truths = (one.read(one.encode(sounds), "en", beams=2) for one in (ours, exact))
    for sound, reading, truth in zip(sounds, readings, truths, strict=True):
        # Random weights are unsure of every token, so the texts may part ways after the prompt.
        assert least_cosine(reading.attention[:2], truth.attention[:2]) > 0.98
        assert reading.mean_log_probability == pytest.approx(truth.mean_log_probability, abs=0.3)
        words = ours.pieces(reading, sound, "en")
        assert 0 <= words[0].start <= words[-1].end <= len(sound) / 16_000


def test_batches_shrink_to_the_memory_that_is_left(tiny_model, cap_memory):
    encoder = ImageEncoder(find_checkpoint(str(tiny_model("siglip"))), choose_hardware())
    frames = pictures(20_000, 32)  # 61 MB
    expected = encoder.encode(frames)
    cap_memory(48 * 2**20)
    failures = torch.cuda.memory_stats()["num_ooms"]
    assert least_cosine(encoder.encode(frames), expected) > 0.999
    assert torch.cuda.memory_stats()["num_ooms"] > failures


def test_no_memory_for_one_item_is_explained(tiny_model, cap_memory):
    encoder = BackboneEncoder(tiny_model("backbones") / "resnet152.pth", choose_hardware())
    cap_memory(0)
    with pytest.raises(ModelError, match="too little free memory"):
        list(encoder.rows(pictures(1, 4000)))
