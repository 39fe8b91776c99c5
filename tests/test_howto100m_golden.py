"""Our parts of HowTo100M, MIL-NCE and CrossTask against what their authors' code gives."""

import json
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from word_files import GOOGLE_NEWS, write_word2vec

from narravid.evaluation.intervals import Outcomes
from narravid.evaluation.pools import Pool
from narravid.evaluation.ranks import caption_ranks, recall_at, span_ranks, within_video
from narravid.models.embedding import losses
from narravid.models.embedding.loading import read_blueprint
from narravid.models.embedding.pooled_words import maxima, unit_streams
from narravid.models.words import STOP_WORDS, TextRules, content_words, split_words
from narravid.query.ordering import best_seconds, best_spans
from narravid.records import Clip
from narravid.spans import rows_touched
from narravid.training.lines import Line, grown, nearby

GOLDEN = json.loads((Path(__file__).parent / "golden" / "howto100m.json").read_text())
CAPTIONS = GOLDEN["clip_extension"]["captions"]
LINES = list(map(Line, CAPTIONS["start"], CAPTIONS["end"], CAPTIONS["text"]))


def close(expected):
    return approx(np.array(expected), abs=1e-4)


def test_the_authors_checkpoint_gives_their_embeddings(tmp_path):
    case = GOLDEN["gated_embedding"]
    state = {key: torch.tensor(value) for key, value in case["state_dict"].items()}
    torch.save(state, tmp_path / "model.pth")
    rows = [own[:length] for own, length in zip(case["text"], case["text_lengths"], strict=True)]
    vectors = {f"w{i}x{j}": row for i, own in enumerate(rows) for j, row in enumerate(own)}
    texts = [" ".join(f"w{i}x{j}" for j in range(len(own))) for i, own in enumerate(rows)]
    write_word2vec(tmp_path / GOOGLE_NEWS, vectors)
    blueprint = read_blueprint(tmp_path / "model.pth")
    network = blueprint.network(encode=None)
    slots = len(case["text"][0])
    with torch.no_grad():
        video = network.video(torch.tensor(case["video"]))
        network.rules = TextRules(max_words=slots, pools_padding=True)
        text = network.embed_texts(texts)
        network.rules = TextRules()
        unpadded = network.embed_texts(texts)
    assert video.numpy() == close(case["video_embedding"])
    assert text.numpy() == close(case["text_embedding"])
    assert (text @ video.T).numpy() == close(case["similarity"])
    assert unpadded.numpy() == close(case["text_embedding_padding_removed"])


@pytest.mark.parametrize("case", GOLDEN["max_margin_loss"]["cases"])
def test_max_margin_is_theirs_without_the_diagonal(case):
    scores = torch.tensor(case["similarity"], requires_grad=True)
    videos = torch.arange(case["videos"]).repeat_interleave(case["pairs_per_video"])
    share = case["intra_rate"] if case["weighting"] else None
    weights = losses.negative_weights(videos, same_video_share=share)
    loss = losses.max_margin(scores, weights, margin=case["margin"])
    loss.backward()
    diagonal = 2 * case["margin"] * case.get("weight_same_video", 1) / len(videos)
    assert loss.item() + diagonal == close(case["loss"])
    assert scores.grad.numpy() == close(case["grad"])


def test_weights_suit_one_video_and_no_same_video_negatives():
    alone = losses.negative_weights(torch.tensor([0, 0]), same_video_share=0.5)
    assert alone.tolist() == [[0, 1], [1, 0]]
    off = losses.negative_weights(torch.tensor([0, 0, 1]), same_video_share=0)
    assert off.tolist() == [[0, 0, 2.25], [0, 0, 2.25], [2.25, 2.25, 0]]


@pytest.mark.parametrize("case", GOLDEN["mil_nce_loss"]["cases"])
def test_mil_nce(case):
    scores = torch.tensor(case["text"]) @ torch.tensor(case["video"]).T
    weights = losses.negative_weights(torch.arange(scores.shape[1]), same_video_share=None)
    assert losses.mil_nce(scores, weights, temperature=1).item() == close(case["loss"])


def test_info_nce_ignores_a_negative_of_no_weight():
    scores = torch.tensor([[1.0, 5.0], [5.0, 1.0]])
    assert losses.info_nce(scores, torch.zeros(2, 2), temperature=1).item() == 0
    everything = losses.info_nce(scores, 1 - torch.eye(2), temperature=2)
    assert everything.item() == approx(np.log(1 + np.exp(2)))


@pytest.mark.parametrize("case", GOLDEN["mil_nce_candidates"]["cases"])
def test_mil_nce_candidates(case):
    count = case["candidates"]
    found = [nearby(LINES, drawn, count) for drawn in range(len(LINES))]
    assert found == [list(range(first, first + count)) for first in case["first_line"]]
    assert nearby(LINES[:2], 1, count) == [0, *[1] * (count - 1)]


@pytest.mark.parametrize(
    "case", [*GOLDEN["clip_extension"]["cases"], GOLDEN["clip_extension"]["just_ask_variant"]]
)
def test_clips_grow_as_theirs_but_keep_their_words_in_order(case):
    limits = {"min_seconds": case["min_time"], "min_words": case["min_words"]}
    found = [grown(LINES, drawn, **limits) for drawn in range(len(LINES))]
    assert [[line.start, line.end] for line in found] == case["spans"]
    for line, theirs in zip(found, case.get("text") or case["words_original_order"], strict=True):
        assert sorted(line.text.split()) == sorted(theirs.split())
        assert line.text in " ".join(CAPTIONS["text"])


def test_feature_pooling():
    case = GOLDEN["feature_pooling"]
    streams = {1: np.float16(case["features_2d"]), 1.5: np.float16(case["features_3d"])}
    # Their last span lies past the end, and gives zeros. Training leaves such a pair out.
    excerpts = [
        tuple(rows[rows_touched(*span, rate=r, row_count=len(rows))] for r, rows in streams.items())
        for span in case["spans"][:-1]
    ]
    widths = [rows.shape[1] for rows in streams.values()]
    pooled = unit_streams(torch.from_numpy(maxima(excerpts)), widths)
    assert pooled.numpy() == close(case["pooled"][:-1])


def test_the_maximum_of_rows_may_be_negative():
    rows = np.random.default_rng(0).normal(size=(2, 3, 50)).astype(np.float16)
    assert (maxima([(own,) for own in rows]) == rows.max(axis=1)).all()


def test_words():
    for case in GOLDEN["word_tokens"]["cases"]:
        assert split_words(case["text"]) == case["tokens"]
    assert len(STOP_WORDS) == 370
    assert content_words("Don’t Whisk the EGGS") == ["whisk", "eggs"]


def pool_of(*captions):
    """Each caption is a video, the number of a span, and a text."""
    videos = list({span: video for video, span, _ in captions}.values())
    clips = [Clip(video, span, span + 1, text, "en") for video, span, text in captions]
    return Pool(clips, np.array([span for _, span, _ in captions]), videos, [], 0)


@pytest.mark.parametrize("case", GOLDEN["retrieval_metrics"]["cases"])
def test_retrieval_metrics(case):
    scores = np.array(case["similarity"])
    ranks = span_ranks(scores, pool_of(*((str(n), n, "") for n in range(len(scores)))))
    recalls = [recall_at(k, ranks).mean() / 100 for k in (1, 5, 10)]
    assert recalls == close([case["R1"], case["R5"], case["R10"]])
    assert np.median(ranks.values) == case["MR"]


def test_a_tie_counts_against_the_right_answer():
    pool = pool_of(("a", 0, ""), ("a", 0, ""), ("b", 1, ""), ("c", 2, ""))
    assert span_ranks(np.zeros((4, 3)), pool).values.tolist() == [3, 3, 3, 3]
    assert caption_ranks(np.zeros((4, 3)), pool).values.tolist() == [3, 4, 4]


def test_intervals_resample_whole_videos_unless_there_is_only_one():
    hits = np.array([100.0, 0.0] * 50)
    assert Outcomes(["a", "b"] * 50, hits).interval() == (0, 100)
    assert Outcomes(["a"] * 100, hits).interval() == approx((40, 60), abs=2)


def test_equivalent_captions_are_scored_apart_within_a_video():
    pool = pool_of(
        ("a", 0, "Whisk the eggs"), ("a", 1, "whisk eggs"), ("a", 2, "fry"), ("b", 3, "x")
    )
    scores = np.array([[2, 3, 1, 9], [1, 2, 1, 9], [3, 1, 2, 9], [0, 0, 0, 1]])
    distinct, equivalent = within_video(scores, pool)
    assert distinct.values.tolist() == [100, 100, 0, 100]
    assert equivalent.values.tolist() == [0, 100]


@pytest.mark.parametrize("case", GOLDEN["crosstask_dp"]["cases"])
def test_crosstask_assignment(case):
    assert best_seconds(np.array(case["scores"])) == case["step_times"]


@given(st.integers(1, 3), st.integers(0, 3), st.integers(0, 2**32 - 1))
def test_steps_get_the_best_placing_that_there_is(steps, spare, seed):
    length = steps + spare
    scores = np.random.default_rng(seed).normal(size=(length, steps))

    def total(spans):
        return sum(scores[span, step].sum() for step, span in enumerate(spans))

    def is_ordered(spans):
        return all(one.stop <= other.start for one, other in pairwise(spans))

    assert tuple(best_seconds(scores)) == max(combinations(range(length), steps), key=total)
    runs = [range(*ends) for ends in combinations(range(length + 1), 2)]
    assert tuple(best_spans(scores)) == max(
        filter(is_ordered, combinations(runs, steps)), key=total
    )
