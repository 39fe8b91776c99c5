"""The papers' networks: their layouts, their values, and builds that use them."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import backbone_layouts as layouts
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support import NARRATION, videos_of, work_done, write_srt
from synthetic import draw, write_video
from tiny_models import S3D_WORDS
from torch.nn import functional

import narravid
from narravid import media
from narravid.models.backbones import network_in
from narravid.models.backbones.encoder import BackboneEncoder
from narravid.models.backbones.loading import load_network
from narravid.models.backbones.s3d_text import S3DSpace
from narravid.models.hardware import Hardware
from narravid.models.weights import load_state
from narravid.vectors import unit

pytestmark = pytest.mark.xdist_group("backbones")

GOLDEN = json.loads((Path(__file__).parent / "golden" / "s3d_forward.json").read_text())
EXACT = Hardware("cpu", "fp32")
SKIP = "speech,qa"


@pytest.fixture(scope="module")
def weights(tiny_model):
    return tiny_model("backbones")


def saved(state, path):
    torch.save(state, path)
    return path


def noise(count, width, height):
    return np.random.default_rng(0).integers(0, 256, (count, height, width, 3), dtype=np.uint8)


def rows_of(path, frames, hardware=EXACT):
    return np.stack(list(BackboneEncoder(path, hardware).rows(frames))).astype(np.float32)


def as_clips(pixels):
    """(frames, height, width, 3) as (clips, 3, 16, height, width)."""
    return torch.tensor(pixels, dtype=torch.float32).unflatten(0, (-1, 16)).movedim(4, 1)


def assert_close(rows, expected):
    np.testing.assert_allclose(rows, expected, rtol=1e-3, atol=1e-4 * np.abs(rows).max())


def test_the_layouts_have_the_published_sizes():
    assert len(layouts.s3d()) == GOLDEN["state_dict_entries"]
    assert layouts.parameter_count(layouts.s3d()) == GOLDEN["parameters"]
    assert layouts.parameter_count(layouts.resnet()) == 60_192_808


def test_s3d_at_full_width_gives_the_original_code_s_values(tmp_path):
    path = saved(layouts.filled(layouts.s3d(words=1)), tmp_path / "s3d_howto100m.pth")
    np.save(tmp_path / "s3d_dict.npy", ["word"])
    network, space = load_network(path), S3DSpace(path)
    for case in GOLDEN["cases"]:
        index = torch.arange(np.prod(case["input_shape"]))
        pixels = ((7 * index * index + 13 * index) % 251 / 250).reshape(case["input_shape"])
        row = network(pixels)[0].numpy()
        found = {
            "mixed_5c_first16": row[:16],
            "mixed_5c_every64": row[::64],
            "mixed_5c_mean": row.mean(),
            "video_embedding_first8": space.project(row)[:8],
        }
        for name, values in found.items():
            np.testing.assert_allclose(values, case[name], rtol=1e-3, atol=1e-5, err_msg=name)


def plain_residual_network(state, maps, stem_stride):
    """The published description, step by step and with its batch norms in place."""
    convolve, pool = {
        4: (functional.conv2d, functional.max_pool2d),
        5: (functional.conv3d, functional.max_pool3d),
    }[maps.ndim]

    def step(maps, conv, norm, stride=1, padding=0):
        kernel = state[f"{conv}.weight"]
        maps = convolve(maps, kernel, None, stride, padding, 1, maps.shape[1] // kernel.shape[1])
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(maps, *(state[f"{norm}.{part}"] for part in parts))

    maps = pool(step(maps, "conv1", "bn1", stem_stride, 3).relu(), 3, 2, 1)
    for block in (key.removesuffix("conv3.weight") for key in state if "conv3" in key):
        stride = 2 if block in ("layer2.0.", "layer3.0.", "layer4.0.") else 1
        inner = step(maps, f"{block}conv1", f"{block}bn1").relu()
        inner = step(inner, f"{block}conv2", f"{block}bn2", stride, 1).relu()
        if block.endswith(".0."):
            maps = step(maps, f"{block}downsample.0", f"{block}downsample.1", stride)
        maps = (maps + step(inner, f"{block}conv3", f"{block}bn3")).relu()
    return unit(maps.flatten(2).mean(dim=2).numpy())


def test_resnet_sees_whole_frames_with_imagenet_s_scaling(weights):
    path, frames = weights / "resnet152.pth", noise(5, 398, 224)
    encoder = BackboneEncoder(path, EXACT)
    assert [encoder.frame_size(640, 360), encoder.frame_size(480, 640)] == [(398, 224), (224, 298)]
    pixels = (frames / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    maps = torch.tensor(pixels, dtype=torch.float32).movedim(3, 1)
    assert_close(rows_of(path, frames), plain_residual_network(load_state(path), maps, 2))


def test_resnext_sees_cropped_chunks_of_which_the_last_ends_in_black(weights):
    path, frames = weights / "resnext101.pth", noise(20, 199, 112)
    assert BackboneEncoder(path, EXACT).frame_size(640, 360) == (199, 112)
    padded = np.concatenate([frames[:, :, 43:155], np.zeros((12, 112, 112, 3))])
    clips = as_clips(padded - (110.6, 103.2, 96.3))
    assert_close(rows_of(path, frames), plain_residual_network(load_state(path), clips, (1, 2, 2)))


def test_s3d_drops_the_remainder_unless_that_is_the_whole_video(weights):
    path, frames = weights / "s3d.pth", noise(31, 224, 230)
    network, crops = load_network(path), frames[:, 3:227] / 255
    assert_close(rows_of(path, frames), network(as_clips(crops[:16])))
    assert_close(rows_of(path, frames[:2]), network(as_clips(crops[[0] + 15 * [1]])))


def test_the_trainer_s_s3d_differs_only_in_its_first_layer(weights, tmp_path):
    """A stem that reads each cell's first pixel can be written in both layouts."""
    released = {key: value.clone() for key, value in load_state(weights / "s3d.pth").items()}
    colours = released["conv1.conv1.weight"][:, :3, 0, 1, 1].clone()
    released["conv1.conv1.weight"].zero_()[:, :3, 0, 1, 1] = colours
    trainer = layouts.filled(layouts.s3d(shrink=8, words=1, trainer=True))
    trainer["conv1.conv1.weight"].zero_()[:, :, 1, 3, 3] = colours
    record = {"epoch": 3, "state_dict": {f"module.{key}": v for key, v in trainer.items()}}
    clips = as_clips(noise(16, 64, 48) / 255)
    assert_close(
        load_network(saved(record, tmp_path / "epoch0003.pth.tar"))(clips).numpy(),
        load_network(saved(released, tmp_path / "released.pth"))(clips),
    )


def test_frames_are_read_at_most_a_batch_ahead_of_the_rows(weights):
    frames = iter(noise(80, 112, 112))
    next(BackboneEncoder(weights / "resnext101.pth", EXACT).rows(frames))
    assert len(list(frames)) >= 80 - 2 * 16


def test_bf16_is_used_only_for_weights_that_bear_it(weights, tmp_path):
    frames, bf16 = noise(2, 64, 64), Hardware("cpu", "bf16")
    exact, rounded = (rows_of(weights / "resnet152.pth", frames, h) for h in (EXACT, bf16))
    assert not np.array_equal(exact, rounded)
    assert (exact * rounded).sum(axis=1).min() > 0.99

    # The first layer's signal rides on an offset so large that bf16 rounds it away.
    state = layouts.filled(layouts.resnet(shrink=16, depths=(1, 1, 1, 1)))
    state["bn1.bias"] += 3000
    for conv, norm in [("conv1", "bn1"), ("downsample.0", "downsample.1")]:
        offset = 3000 * state[f"layer1.0.{conv}.weight"].sum(dim=(1, 2, 3))
        state[f"layer1.0.{norm}.running_mean"] += offset
    path = saved(state, tmp_path / "delicate.pth")
    np.testing.assert_array_equal(rows_of(path, frames, bf16), rows_of(path, frames))


def test_a_network_is_known_by_its_content_and_named_for_its_depth(weights, tmp_path):
    for name in ("resnet152", "resnext101", "s3d"):
        save_file(load_state(weights / f"{name}.pth"), tmp_path / "weights")
        assert network_in(tmp_path / "weights") == name
    old = layouts.filled(layouts.resnet(shrink=16, depths=(3, 4, 6, 3)))
    old = {key: value for key, value in old.items() if "num_batches" not in key}
    torch.save(old, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    assert network_in(tmp_path / "old.pth") == "resnet50"
    others = [weights / "s3d_dict.npy", weights, tmp_path / "missing.pth"]
    assert list(map(network_in, others)) == [None] * 3


def small_resnet(changes=None, **options):
    state = layouts.filled(layouts.resnet(shrink=16, depths=(1, 1, 1, 1), **options))
    return {key: value for key, value in (state | (changes or {})).items() if value is not None}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ({"GU_text.fc.weight": torch.ones(2, 2)}, "those of another network"),
        (small_resnet(groups=2), "those of another network"),
        (small_resnet({"layer3.0.bn2.bias": None}), "lacks layer3.0.bn2.bias"),
        (small_resnet({"layer1.0.se.fc1.weight": torch.ones(2)}), "se.fc1.weight has no place"),
        (small_resnet({"conv1.weight": torch.ones(4, 1, 7, 7)}), "to have 1 channels"),
        (small_resnet({"bn1.bias": torch.full([4], torch.nan)}), "not finite"),
        (torch.nn.Linear(2, 2), "other things than plain tensors"),
        ([1, 2], "does not hold a network's weights"),
    ],
)
def test_other_files_are_refused_before_a_corpus_is_made(tmp_path, content, reason):
    path = saved(content, tmp_path / "other.pth")
    with pytest.raises(narravid.ModelError, match=f"other.pth .*{reason}"):
        narravid.build(tmp_path, tmp_path / "corpus", encoder=path)
    assert not (tmp_path / "corpus").exists()


def test_files_that_cannot_be_read_say_why(weights, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cut.pth").write_bytes((weights / "s3d.pth").read_bytes()[:9999])
    with tarfile.open("old.pth", "w") as archive:
        archive.add("cut.pth")
    reasons = {"cut.pth": "damaged", "old.pth": "tar archive", "my/s3d.pth": "no model at"}
    for name, reason in reasons.items():
        with pytest.raises(narravid.ModelError, match=reason):
            narravid.build(tmp_path, "corpus", encoder=name)


def test_s3d_s_text_side_keeps_sixteen_slots_with_their_padding(weights):
    state = load_state(weights / "s3d.pth")

    def expected(words):
        ids = [S3D_WORDS.index(word) + 1 for word in words] + [0] * (16 - len(words))
        hidden = linear("fc1", state["text_module.word_embd.weight"][ids]).relu()
        return linear("fc2", hidden.amax(dim=0)).numpy()

    def linear(name, inputs):
        return inputs @ state[f"text_module.{name}.weight"].T + state[f"text_module.{name}.bias"]

    texts = {
        "Don't KNEAD the sticky dough!": ["don't", "knead", "the", "dough"],
        "unheard of": [],
        "so " + "a " * 16 + "wheel": ["a"] * 16,
    }
    space = S3DSpace(weights / "s3d.pth")
    assert_close(space.encode_texts([*texts] * 50), [*map(expected, texts.values())] * 50)
    assert space.encode_texts([]).shape == (0, 64)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (None, "dictionary beside its weights"),
        (np.array(S3D_WORDS, dtype=object), "not a plain, unpickled array"),
        (np.arange(3), "it holds int64"),
        (2 * S3D_WORDS, "has 64 words, but the weights know 32"),
    ],
)
def test_a_missing_or_unfit_dictionary_is_refused(weights, tmp_path, words, reason):
    if words is not None:
        np.save(tmp_path / "s3d_dict.npy", words)
    with pytest.raises(narravid.ModelError, match=reason):
        S3DSpace(Path(shutil.copy(weights / "s3d.pth", tmp_path)))


def test_builds_with_two_networks_whose_weights_then_move(weights, tmp_path, capsys):
    videos, corpus = tmp_path / "videos", tmp_path / "corpus"
    video = write_video(videos / "bread.mp4", 2.5)
    write_srt(videos / "bread.srt", [(0.2, 1.8, NARRATION["bread"])])
    write_video(videos / "blink.mp4", 0.1)
    write_video(videos / "remuxed.mkv", 2.5)
    write_video(videos / "similar.mp4", 2.5, paint=lambda *place: draw(*place)[:, ::-1].copy())
    path = Path(shutil.copy(weights / "s3d.pth", tmp_path))
    settings = {"skip": SKIP, "workers": 1, "precision": "fp32"}

    status = narravid.build(videos, corpus, encoder=path, **settings)
    assert (status.by_status["ok"], status.encoder) == (4, str(path))
    assert work_done(capsys).keys() >= {"Features", "Index", "Duplicates"}
    assert [[Path(p).stem for p in group] for group in narravid.duplicates(corpus)] == [
        ["bread", "remuxed"]
    ]
    exported = {f.stem: np.load(f) for f in narravid.export(corpus, "npy", tmp_path / "out")}
    assert (exported["bread"].shape, exported["blink"].shape) == ((2, 128), (1, 128))
    frames = media.sample_frames(video, 2.5, rate=16, width=298, height=224, report=print)
    assert_close(exported["bread"], rows_of(path, frames))

    moved = path.rename(tmp_path / "moved.pth")
    with pytest.raises(narravid.ModelError, match=r"s3d\.pth, which made .* has moved"):
        narravid.build([], corpus, **settings)
    narravid.build([], corpus, encoder=moved, **settings)
    assert work_done(capsys) == {}
    rebuild = f"import narravid; narravid.build([], {str(corpus)!r}, skip={SKIP!r}, device='cpu')"
    check = "; import sys; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", rebuild + check], check=True)

    narravid.build([], corpus, encoder=weights / "resnext101.pth", **settings)
    with narravid.Corpus.open(corpus) as opened:
        streams = opened.manifest.streams
        assert [(s.network, s.rows_per_second) for s in streams] == [
            ("s3d", 1),
            ("resnext101", 1.5),
        ]
        assert [len(opened.features("bread", stream)) for stream in streams] == [2, 4]
        assert [clip.visibility for clip in opened.clips()] == [None]


def test_a_paper_s_features_find_no_lookalikes_and_part_no_known_copies(tiny_model, tmp_path):
    """Rows out of a ReLU all point much the same way, which would pass for a match in SigLIP's."""
    random = np.random.default_rng(0)
    footage = random.normal(size=(2, 20, 32))
    streams = {
        tiny_model("siglip"): [footage[0], footage[0] + 0.01, footage[1]],
        "s3d": 20 + random.normal(size=(3, 20, 32)),
    }
    for encoder, rows in streams.items():
        for name, own in zip(("a", "altered", "other"), rows, strict=True):
            np.save(tmp_path / f"{name}.npy", own)
        narravid.import_(tmp_path / "corpus", "features", tmp_path, encoder=encoder, rate=1)
        assert narravid.duplicates(tmp_path / "corpus") == [["a", "altered"]]
        assert videos_of(tmp_path / "corpus")["altered"].duplicate_of == "a"
