"""Records that travel as columns are stored and digested just as objects are."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from made_up import store

from narravid import Corpus, ledger
from narravid.columnar import Columns
from narravid.corpus import CorpusWriter
from narravid.digests import digest, seeded_digests
from narravid.errors import Cause, Problem
from narravid.records import Clip, Cue, FileState, Interval, Source, Transcript, Word
from narravid.runner.stage import result_of

LINES = {"start": [0.0, 1e-5, 2.25], "end": [1.0, 2.0, 3.0], "text": ["100% it's", 'é "x"', "{}"]}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_columns_have_the_digest_of_their_records(count):
    lines = {name: values[:count] for name, values in LINES.items()}
    clips, cues = Columns(Clip, lines, video_id="%s{é}", language="en"), Columns(Cue, lines)
    assert list(cues) == list(map(Cue, *lines.values()))
    assert result_of(clips) == result_of(list(clips))
    transcripts = [Transcript("en", "file", form) for form in (cues, tuple(cues))]
    assert result_of(transcripts[:1]) == result_of(transcripts[1:])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(), max_size=3))
@example([9.9e-5, 1e-4, 1e15])
@example([1e16])
def test_any_time_is_spelled_as_python_spells_it(times):
    intervals = Columns(Interval, {"start": times}, end=1)
    assert repr(intervals) == repr(tuple(intervals))


def test_a_digest_is_the_one_that_ledgers_of_format_1_hold():
    assert result_of([Transcript("en", "file", Columns(Cue, LINES))]) == "129288ce110acc23"


def test_many_digests_are_those_of_one_at_a_time():
    ids = ["plain", 'a "é" \\ \U0001f600']
    assert list(seeded_digests(-3, ids)) == [digest(-3, id) for id in ids]


def test_columns_and_objects_share_a_commit(tmp_path):
    file = FileState("/a.mp4", 1, 2)
    sources = [Source("a", 1), Source("b", 2, file, (file, file), views=0), Source("c", 3)]
    cues = {
        "a": Columns(Cue, LINES),
        "b": (Cue(0.0, 1.0, "so", (Word(0.0, 1.0, "so"),)), Cue(1.0, 2.0, "on")),
        "c": Columns(Cue, LINES).take([2]),
    }
    clips = {
        "a": Columns(Clip, LINES, video_id="a", language="en"),
        "b": [Clip("b", n, n + 1, "so", "de") for n in range(70)],
        "c": Columns(Clip, LINES, video_id="c", language="fr"),
    }
    with CorpusWriter.open(tmp_path, create=True) as writer:
        for source in sources:
            writer.put_source(source)
            store(writer, source.id, ledger.SUBTITLES, [Transcript("en", "file", cues[source.id])])
            store(writer, source.id, ledger.CLIPS, clips[source.id])
        writer.commit()
    with CorpusWriter.open(tmp_path) as writer:
        assert list(writer.sources.values()) == sources
    corpus = Corpus(tmp_path)
    assert list(corpus.clips()) == [clip for own in clips.values() for clip in own]
    assert [corpus.transcript(id).cues for id in cues] == list(map(tuple, cues.values()))


def test_entries_that_are_added_replaced_and_removed_read_back(tmp_path):
    def failure(stage, message):
        return ledger.Entry(stage, "r", "", True, (Problem(Cause.DAMAGED, message),))

    with CorpusWriter.open(tmp_path, create=True) as writer:
        writer.manifest.recipes = {"one": "r", "two": "r"}
        for id in "abcde":
            writer.put_source(Source(id))
        for stage in ("one", "two"):
            for id in "abcd":
                writer.note(id, ledger.Entry(stage, "r", ""))
            writer.commit()
        writer.note("a", ledger.Entry("three", "r", ""))
        writer.note("a", failure("one", "torn"))
        writer.note("b", failure("one", "bent"))
        writer.remove("c")
        writer.put_source(Source("c"))
        writer.note("c", ledger.Entry("one", "r", ""))
        writer.commit()
    with CorpusWriter.open(tmp_path) as reopened:
        assert reopened.ledger == writer.ledger
        assert reopened.tables.count("ledger") == 8
    assert [(video.status, video.cause) for video in Corpus(tmp_path).videos()] == [
        ("failed", "damaged: torn"),
        ("failed", "damaged: bent"),
        ("pending", None),
        ("ok", None),
        ("pending", None),
    ]
