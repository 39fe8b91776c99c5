"""V-JEPA's sampling and crop, and the Dataset that serves them."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import AWKWARD
from synthetic import clock, numbering, write_video
from torch.nn.functional import interpolate
from torch.utils.data import DataLoader

import narravid
from narravid.media import Encoding, read_frames, transcode
from narravid.subsets.crops import random_box, upsampled_share
from narravid.subsets.dataset import augment, clip_indices

pytestmark = pytest.mark.xdist_group("dataset")

GOLDEN = json.loads((Path(__file__).parent / "golden" / "vjepa.json").read_text())
MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1, 1)


def greys(seconds, width, height):
    """Any crop of a frame tells its number."""
    return np.full((height, width, 3), 4 * round(seconds * 30), np.uint8)


def numbers_in(clip):
    return ((clip * STD + MEAN).mean((0, 2, 3)) * 255 / 4).round().int().tolist()


@pytest.fixture
def subset(tmp_path):
    write_video(
        tmp_path / "my videos" / "a.mp4", 2, fps=30, paint=greys, codec_options={"crf": "1"}
    )
    (tmp_path / "index.csv").write_text(f'"{tmp_path}/my videos/a.mp4" 0\n"my videos/a.mp4" 0\n')
    return tmp_path


@pytest.mark.parametrize(
    ("short_side", "percent"), [(224, 98.3), (256, 64.5), (288, 33.5), (320, 8.4), (360, 0.0)]
)
def test_upsampled_crops_match_howto1ks_table(short_side, percent):
    width = 2 * round(short_side * 16 / 9 / 2)
    assert 100 * upsampled_share(width, short_side, 224) == pytest.approx(percent, abs=0.3)


@pytest.mark.parametrize("case", GOLDEN["crop_upsampling"])
def test_the_share_and_the_drawn_boxes_match_vjepas_sampler(case):
    width, height, crop = case["width"], case["height"], case["target"]
    assert upsampled_share(width, height, crop) == pytest.approx(case["either_side"], abs=0.01)
    random, frame = np.random.default_rng(0), np.empty((height, width))
    sides = np.array([min(frame[random_box(width, height, random)].shape) for _ in range(1000)])
    assert (sides < crop).mean() == pytest.approx(case["either_side"], abs=0.05)


def test_a_frame_in_which_no_attempt_fits_gets_a_centred_box():
    assert random_box(2000, 100, np.random.default_rng(0)) == (slice(0, 100), slice(932, 1067))
    assert (upsampled_share(2000, 100, 100), upsampled_share(2000, 100, 101)) == (0, 1)


@pytest.mark.parametrize("case", GOLDEN["vjepa_clip_indices"])
def test_frames_are_chosen_as_vjepa_chooses_them(case):
    chosen = clip_indices(case["video_frames"], case["frames_per_clip"], case["frame_step"])
    assert chosen == case["indices"]


def test_a_window_may_start_anywhere_that_vjepa_allows():
    random = np.random.default_rng(0)
    assert {clip_indices(100, 16, 6, random)[0] for _ in range(50)} == {0, 1, 2, 3}


def test_the_crop_is_vjepas_to_a_level():
    pictures = np.random.default_rng(0).integers(0, 256, (2, 90, 160, 3), np.uint8)
    flips = set()
    for seed in range(4):
        random = np.random.default_rng(seed)
        flips.add(is_flipped := random.random() < 0.5)
        rows, columns = random_box(160, 90, random)
        part = torch.from_numpy(pictures[:, rows, columns]).permute(3, 0, 1, 2) / 255
        expected = interpolate(part, (32, 32), mode="bilinear", align_corners=False)
        served = augment(pictures, 2, 32, np.random.default_rng(seed)) * STD + MEAN
        assert (served - (expected.flip(3) if is_flipped else expected)).abs().max() < 1.1 / 255
    assert flips == {True, False}


@pytest.mark.parametrize("random_access", [True, False])
def test_frames_are_read_by_number_as_decord_reads_them(tmp_path, random_access):
    decord = pytest.importorskip("decord")
    source, path = (
        write_video(tmp_path / "a.mp4", 8, fps=30, paint=numbering(30)),
        tmp_path / "b.mp4",
    )
    transcode(source, path, Encoding(random_access=random_access), print)
    reader = decord.VideoReader(str(path), num_threads=1)
    for numbers in ([0, 1, 1], [28, 29, 30, 31], [59, 65, 130], [60], [233, 239]):
        pictures = list(read_frames(path, lambda count, numbers=numbers: numbers))
        assert list(map(clock, pictures)) == numbers
        np.testing.assert_allclose(pictures, reader.get_batch(numbers).asnumpy(), atol=3)


@pytest.mark.parametrize("x264", ["open-gop=1:bframes=3:b-adapt=0:scenecut=0", "intra-refresh=1"])
def test_every_frame_can_be_read_where_a_key_frame_is_no_clean_start(tmp_path, x264):
    options = {"x264-params": f"keyint=12:{x264}"}
    path = write_video(tmp_path / "a.mp4", 1.5, fps=30, paint=numbering(30), codec_options=options)
    for first in range(42):
        pictures = read_frames(path, lambda count, first=first: [first, first + 3])
        assert list(map(clock, pictures)) == [first, first + 3]


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_workers_serve_other_clips_each_epoch_and_a_seed_repeats_them(subset):
    dataset = narravid.ClipDataset(subset, clip_frames=4, stride=3, crop=16)
    loader = DataLoader(dataset, num_workers=2)
    torch.manual_seed(0)
    clips = [clip for _ in range(2) for (clip,) in loader]
    assert {(clip.shape, clip.dtype) for clip in clips} == {((3, 4, 16, 16), torch.float32)}
    shown = list(map(numbers_in, clips))
    assert all(np.subtract(numbers, numbers[0]).tolist() == [0, 4, 8, 11] for numbers in shown)
    assert len({numbers[0] for numbers in shown}) > 2
    torch.manual_seed(0)
    assert torch.equal(next(iter(loader))[0], clips[0])


@pytest.mark.parametrize(
    "name", ["gone.mp4", "html_page.mp4", "truncated_with_moov.mp4", "damaged_middle.mp4"]
)
def test_an_unreadable_file_is_named(tmp_path, name):
    (tmp_path / "list.csv").write_text(f'"{AWKWARD / "broken" / name}" 0\n')
    with pytest.raises(narravid.NarravidError, match=f"cannot read .*{name}"):
        narravid.ClipDataset(tmp_path / "list.csv", stride=20)[0]


def test_a_folder_without_an_index_is_refused(tmp_path):
    with pytest.raises(narravid.NarravidError, match=r"index\.csv"):
        narravid.ClipDataset(tmp_path)
