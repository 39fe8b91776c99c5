"""Feature rows equal what transformers gives for the same frames."""

import shutil

import av
import numpy as np
import pytest
from synthetic import write_video

import narravid
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import TextEncoder
from narravid.models.hardware import Hardware, has_exact_int8
from narravid.models.runtime import loading
from narravid.vectors import unit


def features(video, corpus, **settings):
    narravid.build(video, corpus, skip="speech,qa", **settings)
    with narravid.Corpus.open(corpus) as opened:
        return opened.features(video.stem).astype(np.float32)


def deepened(tiny, folder):
    """A copy with three layers, whose norms and biases are not the neutral ones of a new model."""
    import torch
    import transformers

    config = transformers.AutoConfig.from_pretrained(shutil.copytree(tiny, folder))
    config.text_config.num_hidden_layers = config.vision_config.num_hidden_layers = 3
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).requires_grad_(False)
    for name, weight in model.named_parameters():
        if ".layers." in name and weight.ndim == 1:
            weight += 0.3 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("kind", "precision"), [("siglip", "int8"), ("clip", "int8"), ("clip", "bf16")]
)
def test_both_towers_match_transformers(tmp_path, tiny_model, kind, precision):
    import transformers

    folder = deepened(tiny_model(kind), tmp_path / "model")
    video = write_video(tmp_path / "wide.mp4", 4, size=(192, 64))
    with av.open(video) as container:
        frames = [frame.to_image() for frame in container.decode(video=0)][5::10]
    model = transformers.AutoModel.from_pretrained(folder).requires_grad_(False)
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(frames, return_tensors="pt")
    expected = unit(model.get_image_features(**pixels).pooler_output.numpy())
    rows = features(video, tmp_path / "corpus", encoder=folder, precision=precision, device="cpu")
    assert (rows * expected).sum(axis=1).min() > 0.995

    texts = ["a b", "stop c d e"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(texts, padding="max_length", max_length=16, return_tensors="pt").input_ids
    expected = unit(model.get_text_features(ids).pooler_output.numpy())
    vectors = TextEncoder(find_checkpoint(str(folder)), Hardware("cpu", precision)).encode(texts)
    assert (vectors * expected).sum(axis=1).min() > 0.995

    if precision == "int8" and has_exact_int8():
        # A wrong rewrite would be dropped for a slower network, and so pass the checks above.
        with loading(find_checkpoint(str(folder)), "encoder", Hardware()) as prepared:
            networks = [path.read_text() for path in prepared.folder.glob("*.xml")]
        assert ["FakeQuantize" in network for network in networks] == [True, True]


def test_a_still_picture_shares_a_row_but_slow_and_small_changes_do_not(tmp_path, quick):
    def paint(seconds, width, height):
        picture = np.full((height, width, 3), 60 + 4 * int(min(max(seconds - 5, 0), 20)), np.uint8)
        picture[:8, :8] = 255 * (seconds > 28)
        return picture

    video = write_video(tmp_path / "fade.mp4", 30, paint=paint)
    rows = features(video, tmp_path / "corpus", encoder=quick["encoder"])
    assert len(np.unique(rows[:5], axis=0)) == 1
    assert len(np.unique(rows[5:25], axis=0)) >= 6
    assert not np.array_equal(rows[27], rows[29])
