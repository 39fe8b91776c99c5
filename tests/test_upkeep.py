"""Indexes and sums that grow piece by piece say what a scan would, and leave old pieces alone."""

import json

import pytest
from made_up import store

import narravid
from narravid import Corpus, ledger
from narravid.corpus import CorpusWriter
from narravid.corpus.lookups import matching_clips
from narravid.records import Clip, Source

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
    assert len(text_segments(Corpus(tmp_path / "corpus").tables)) > 1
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


def test_small_additions_leave_large_files_and_segments_alone(tmp_path):
    load(tmp_path, captions(range(42), "stir"))
    with CorpusWriter.open(tmp_path / "corpus") as writer:
        files = set(writer.tables[ledger.CLIPS].fragment_ids())
        segments = set(text_segments(writer.tables))
        for id in map(str, range(12)):
            writer.put_source(Source(id))
            store(writer, id, ledger.CLIPS, [Clip(id, 0, 1, "fold", "en")])
            writer.commit()
            writer.tidy()
        assert 0 < len(set(writer.tables[ledger.CLIPS].fragment_ids()) - files) <= 8
        assert files < set(writer.tables[ledger.CLIPS].fragment_ids())
        assert segments < set(now := text_segments(writer.tables))
        assert len(now) <= len(segments) + 3
    assert len(saying(tmp_path, "fold")) == 12


def test_a_pickle_that_would_not_fit_in_memory_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("narravid.formats.importers.pickles._GROWTH_IN_MEMORY", 1e15)
    (tmp_path / "caption.pickle").write_bytes(b"never read")
    with pytest.raises(narravid.NarravidError, match="a pickle is loaded whole"):
        narravid.import_(tmp_path / "corpus", "howto100m", tmp_path / "caption.pickle")
