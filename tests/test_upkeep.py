"""Indexes and sums that grow piece by piece say what a scan would, and leave old pieces alone."""

import json

import numpy as np
import pytest
from made_up import STREAM, store

import narravid
from narravid import Corpus, ledger
from narravid.corpus import CorpusWriter
from narravid.corpus.lookups import matching_clips, nearest_moments
from narravid.records import Clip, Moment, Source
from narravid.vectors import unit

LINES = 20


@pytest.fixture(autouse=True)
def in_miniature(monkeypatch):
    monkeypatch.setattr("narravid.corpus.text_index.FULL_FILE_ROWS", 5 * LINES)
    monkeypatch.setattr("narravid.corpus.upkeep.FULL_FILE_ROWS", 5 * LINES)
    monkeypatch.setattr("narravid.corpus.upkeep._ROWS_WORTH_AN_INDEX", 1)
    monkeypatch.setattr("narravid.corpus.upkeep._MAX_UNINDEXED_ROWS", 0)
    monkeypatch.setattr("narravid.pipeline.intake._BYTES_PER_COMMIT", 60_000)


def captions(numbers, word):
    times = {"start": list(range(LINES)), "end": list(range(2, LINES + 2))}
    return [f'"v{n}": {json.dumps(times | {"text": [f"{word} w{n}"] * LINES})}' for n in numbers]


def load(folder, members, end="}"):
    (folder / "caption.json").write_text("{" + ", ".join(members) + end)
    return narravid.import_(folder / "corpus", "howto100m", folder / "caption.json")


def saying(folder, word):
    with Corpus.open(folder / "corpus") as corpus:
        return {place.video_id for place in matching_clips(corpus, word, 9999, every_word=True)}


def text_segments(tables):
    (index,) = (i for i in tables[ledger.CLIPS].describe_indices() if i.field_names == ["text"])
    assert index.num_rows_indexed == tables.count(ledger.CLIPS)
    return [segment.uuid for segment in index.segments]


def test_words_are_indexed_during_an_import_whatever_it_replaces_or_takes_back(tmp_path):
    # The first videos come twice, so their file goes while it may still be being indexed.
    status = load(tmp_path, captions(range(7), "stir") + captions(range(45), "slicing"))
    assert len(text_segments(Corpus(tmp_path / "corpus").tables)) > 2
    everyone = {f"v{n}" for n in range(45)}
    assert (saying(tmp_path, "stir"), saying(tmp_path, "sliced")) == (set(), everyone)
    with pytest.raises(narravid.NarravidError, match="cut short"):
        load(tmp_path, captions(range(30, 90), "whisk"), end="")
    assert (narravid.status(tmp_path / "corpus"), saying(tmp_path, "whisk")) == (status, set())
    status = load(tmp_path, captions([3, 99], "whisk it slowly"))
    assert saying(tmp_path, "whisk") == {"v3", "v99"}
    assert saying(tmp_path, "slice") == everyone - {"v3"}
    clips = status.clip_statistics
    assert (clips.count, clips.mean_seconds, clips.mean_words) == (46 * LINES, 2, 2.09)


def test_a_disk_that_fills_under_the_indexer_loses_nothing(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError("No space left on device")

    load(tmp_path, captions(range(7), "stir"))
    with monkeypatch.context() as patch:
        patch.setattr("lance.LanceDataset.create_index_uncommitted", full)
        with pytest.raises(narravid.CorpusError, match=r"cannot write .* No space left"):
            load(tmp_path, captions(range(7, 30), "whisk"))
    assert len(saying(tmp_path, "stir")) == 7
    assert narravid.status(tmp_path / "corpus").clips == LINES * (
        7 + len(saying(tmp_path, "whisk"))
    )
    load(tmp_path, captions(range(7, 30), "whisk"))
    assert text_segments(Corpus(tmp_path / "corpus").tables)
    assert len(saying(tmp_path, "whisk")) == 23


def test_small_additions_leave_large_files_and_segments_alone(tmp_path):
    load(tmp_path, captions(range(42), "stir"))
    with CorpusWriter.open(tmp_path / "corpus") as writer:
        files = set(writer.tables[ledger.CLIPS].fragment_ids())
        segments = set(text_segments(writer.tables))
        for id in map(str, range(10)):
            writer.put_source(Source(id))
            store(writer, id, ledger.CLIPS, [Clip(id, 0, 1, "fold", "en")])
            writer.commit()
            writer.tidy()
        assert 0 < len(set(writer.tables[ledger.CLIPS].fragment_ids()) - files) <= 8
        assert files < set(writer.tables[ledger.CLIPS].fragment_ids())
        assert segments < set(now := text_segments(writer.tables))
        assert len(now) <= len(segments) + 3
    assert len(saying(tmp_path, "fold")) == 10


def test_the_vector_index_grows_in_few_segments_and_finds_every_part(tmp_path):
    vectors = unit(np.random.default_rng(0).normal(size=(5, 300, 64))).astype(np.float16)
    segments = []
    with CorpusWriter.open(tmp_path, create=True) as writer:
        for id, count in enumerate([300, 20, 20, 100, 10]):
            moments = [Moment(str(id), t, t + 1, "", vectors[id, t]) for t in range(count)]
            writer.put_source(Source(str(id)))
            store(writer, str(id), ledger.moments_of(STREAM), moments)
            writer.commit()
            writer.tidy()
            indexes = writer.tables[ledger.moments_of(STREAM)].describe_indices()
            segments += (len(i.segments) for i in indexes if i.field_names == ["vector"])
    assert segments == [1, 2, 2, 1, 2]
    nearest = (nearest_moments(Corpus(tmp_path), STREAM, unit(own[0]), 1) for own in vectors)
    assert [place.video_id for found in nearest for place in found] == list("01234")


def test_an_english_word_is_no_stop_word_for_being_one_elsewhere(tmp_path):
    load(tmp_path, captions([0], "pour the pot"))
    with CorpusWriter.open(tmp_path / "corpus") as writer:  # as version 0.2.0 indexed it
        clips = writer.tables[ledger.CLIPS]
        clips.drop_index("words")
        clips.create_scalar_index("text", "INVERTED", base_tokenizer="icu/split")
        writer.tables[ledger.CLIPS] = clips
        writer.commit()
    assert not saying(tmp_path, "pour")
    for numbers, text in [([1], "dig"), ([2], "dig a pot"), (range(3, 12), "pour")]:
        load(tmp_path, captions(numbers, text))
    assert [len(saying(tmp_path, word)) for word in ("pour", "pot", "dig", "the")] == [10, 2, 2, 0]


def test_a_pickle_that_would_not_fit_in_memory_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("narravid.formats.importers.pickles._GROWTH_IN_MEMORY", 1e15)
    (tmp_path / "caption.pickle").write_bytes(b"never read")
    with pytest.raises(narravid.NarravidError, match="a pickle is loaded whole"):
        narravid.import_(tmp_path / "corpus", "howto100m", tmp_path / "caption.pickle")
