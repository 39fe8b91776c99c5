"""What earlier versions stored opens whole, and can be added to."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import narravid

QUESTIONS = [
    "What does a man knead on a board?",
    "What does a baker slice?",
    "What does a woman lift the wheel off?",
    "What does a woman lift off a bike?",
]


@pytest.fixture
def corpus(tmp_path):
    """Written by version 0.1.0, before triplets had `answers`, `choices` and a `type`."""
    return shutil.copytree(Path(__file__).parent / "format1", tmp_path / "corpus")


def test_a_corpus_of_format_1_opens_whole(corpus):
    with narravid.Corpus.open(corpus) as opened:
        videos = [(v.id, v.status, v.split, v.duration) for v in opened.videos()]
        assert videos == [("bread", "ok", "train", 10), ("tyre", "ok", "test", 10)]
        assert [triplet.question for triplet in opened.triplets()] == QUESTIONS
        assert np.array_equal(opened.features("tyre"), np.eye(4)[[1] * 10])
    assert [hit.text for hit in narravid.search(corpus, "loaf")] == ["a baker slices a loaf"]


def test_its_tables_gain_columns_and_keep_their_rows(corpus, tmp_path):
    added = {"zip": {"question": ["What is sewn?"], "answer": ["a zip"], "start": [0], "end": [2]}}
    (tmp_path / "howtovqa.pkl").write_bytes(pickle.dumps(added))
    narravid.import_(corpus, "howtovqa", tmp_path / "howtovqa.pkl")
    with narravid.Corpus.open(corpus) as opened:
        assert [(t.question, t.answers, t.type) for t in opened.triplets()] == [
            (question, (), None) for question in [*QUESTIONS, "What is sewn?"]
        ]
        assert [video.category for video in opened.videos()] == ["1", "1", None]
