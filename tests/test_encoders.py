"""Feature rows equal what transformers gives for the same frames."""

import av
import numpy as np
import pytest
from synthetic import write_video

import narravid
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import TextEncoder
from narravid.models.hardware import Hardware
from narravid.vectors import unit


def features(video, corpus, **settings):
    narravid.build(video, corpus, skip="speech,qa", **settings)
    with narravid.Corpus.open(corpus) as opened:
        return opened.features(video.stem).astype(np.float32)


@pytest.mark.parametrize(
    ("kind", "precision"), [("siglip", "int8"), ("clip", "int8"), ("clip", "bf16")]
)
def test_both_towers_match_transformers(tmp_path, tiny_model, kind, precision):
    import transformers

    folder = tiny_model(kind)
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
