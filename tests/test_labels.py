import csv
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from made_up import STREAM, add_video, store, write_corpus

import narravid
from narravid import Corpus, ledger
from narravid.corpus import CorpusWriter
from narravid.corpus.labels import LABELS, Label, LabelStore, Subject
from narravid.evaluation import annotating, audits
from narravid.evaluation.annotating import Reply
from narravid.evaluation.audit_samples import draw_audit

SPLITS = {"a": "train", "b": "test", "c": "val", "d": "test"}


@pytest.fixture
def corpus(tmp_path):
    return Corpus(write_corpus(tmp_path / "corpus", SPLITS))


def ask(corpus, answers, question="What is in the bowl?"):
    """One question, answered by as many people as there are answers."""
    first, *others = (
        Reply(*reply) if isinstance(reply, tuple) else Reply(reply, "sure") for reply in answers
    )
    clip = annotating.next_clip(corpus, corpus.videos(), "author")
    annotating.add_question(corpus, clip, question, "author", first)
    for number, reply in enumerate(others):
        annotating.add_answer(corpus, replace(clip, text=question), f"rater {number}", reply)
    return clip


def test_statistics_counted_in_columns_agree_with_the_records(corpus):
    with CorpusWriter.open(corpus.folder) as writer:
        store(writer, "a", ledger.answers_of(STREAM), [])
        writer.commit()
    triplets = list(Corpus(corpus.folder).triplets(with_rejected=True))
    counted = narravid.status(corpus.folder).triplet_statistics
    assert len(counted.rejected) == 4
    assert counted.rejected == Counter(t.rejection for t in triplets if t.rejection)
    assert counted.commonest_answers == Counter(
        t.answer.lower() for t in triplets if not t.rejection
    )
    assert counted.mean_question_words == 3


def test_a_sample_follows_from_its_seed_and_a_larger_one_begins_with_it(corpus, tmp_path):
    twin = Corpus(write_corpus(tmp_path / "twin", dict(reversed(SPLITS.items()))))
    audit = draw_audit(corpus, "visibility", size=10, seed=1)
    assert list(draw_audit(twin, "visibility", size=30, seed=1).scores)[:10] == list(audit.scores)
    assert draw_audit(corpus, "visibility", size=10, seed=1).id == audit.id
    assert draw_audit(corpus, "visibility", size=10, seed=2).scores != audit.scores
    assert all(score == subject.start / 60 for subject, score in audit.scores.items())


def test_a_sample_of_triplets_holds_what_only_the_threshold_rejects(corpus):
    scores = draw_audit(corpus, "triplets", size=1000).scores.values()
    assert Counter(scores) == dict.fromkeys([0, 0.2, 0.4, 0.6, 0.8], 4)
    assert set(draw_audit(corpus, "triplets", size=1000, kept_only=True).scores.values()) == {
        0.6,
        0.8,
    }


def test_a_video_that_cannot_be_watched_takes_no_place_in_a_sample(corpus):
    with CorpusWriter.open(corpus.folder) as writer:
        for id in "abc":
            store(writer, id, ledger.MEDIA, [])
        writer.commit()
    audit = draw_audit(Corpus(corpus.folder), "visibility", size=10)
    assert [subject.video_id for subject in audit.scores] == ["d"] * 10


def test_findings_come_from_the_majority_of_each_persons_last_verdict(corpus):
    audit, labels = draw_audit(corpus, "visibility", size=80), corpus.labels
    for position, score in enumerate(audit.scores.values()):
        truth = "visible" if score >= 0.7 else "not_visible"
        audits.judge(labels, audit, position, "Ann", "visible")
        audits.judge(labels, audit, position, " ann ", truth)
        audits.judge(labels, audit, position, "Bo", "visible")
        if score > 0:
            audits.judge(labels, audit, position, "Cy", truth)
    found = audits.findings(labels, audit, precision=100)
    assert found.raters == {"ann": 80, "bo": 80, "cy": 76}
    assert {verdict: share.percent for verdict, share in found.shares.items()} == {
        "visible": 30,
        "not_visible": 65,
        "tied": 5,
    }
    assert (found.cut.threshold, found.cut.kept, found.kept_share.percent) == (0.7, 24, 100)
    with pytest.raises(narravid.UsageError, match="unknown verdict"):
        audits.judge(labels, audit, 0, "Ann", "malformed")


def test_labels_are_stored_during_a_build_and_outlive_their_videos(corpus, tmp_path):
    audit = draw_audit(corpus, "triplets", size=5)
    with CorpusWriter.open(corpus.folder):
        audits.judge(corpus.labels, audit, 0, "Ann", "right")
    narravid.remove(corpus.folder, SPLITS)
    moved = LabelStore(shutil.move(corpus.folder, tmp_path / "moved"))
    assert moved.audit(audit.id) == audit
    (label,) = moved.labels("triplets")
    assert (label.subject.text, label.value) == ("What is it?", "right")


def test_many_people_can_give_a_corpus_its_first_labels_at_once(tmp_path):
    labels = [Label("skip", Subject("a", "a", 0, 7), f"rater {n}") for n in range(20)]
    with ThreadPoolExecutor(20) as people:
        list(people.map(LabelStore(tmp_path).put, labels))
    assert set(LabelStore(tmp_path).labels("skip")) == set(labels)


def test_a_full_disk_is_named_and_costs_no_earlier_label(tmp_path, monkeypatch):
    labels, connect = LabelStore(tmp_path), sqlite3.connect
    labels.put(first := Label("skip", Subject("a", "a", 0, 7), "ann"))

    def without_room(*arguments, **options):
        (database := connect(*arguments, **options)).execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", without_room)
    with pytest.raises(narravid.CorpusError, match="disk is full"):
        labels.put(Label("skip", Subject("b", "b", 0, 7), "bo", "long " * 2000))
    assert labels.labels("skip") == [first]


def test_reading_makes_no_label_file_and_a_damaged_one_is_named(corpus):
    assert list(corpus.questions()) == []
    assert not (corpus.folder / LABELS).exists()
    (corpus.folder / LABELS).write_text("not a database, " * 20)
    with pytest.raises(narravid.CorpusError, match=LABELS):
        list(corpus.questions())


def test_clips_are_offered_from_the_test_split_first_and_never_twice(corpus):
    videos, offered = corpus.videos(), []
    while clip := annotating.next_clip(corpus, videos, "Ann"):
        annotating.skip(corpus, clip, "Ann")
        offered.append(clip)
    splits = [SPLITS[clip.video_id] for clip in offered]
    assert splits == sorted(splits, key=["test", "val", "train"].index)
    assert {clip.video_id for clip in offered[:2]} == {"b", "d"}
    assert all(7 <= clip.end - clip.start <= 30 for clip in offered)
    assert len(set(offered)) == len(offered) > 8


def test_a_question_goes_to_five_different_people(corpus):
    ask(corpus, ["egg"])
    assert annotating.next_question(corpus, "Author", {}) is None
    for name in "wxyz":
        assert list(corpus.questions()) == []
        question = annotating.next_question(corpus, name, {})
        annotating.add_answer(corpus, question, name, Reply("rice", "sure"))
        annotating.add_answer(corpus, question, name, Reply("egg", "sure"))
        assert annotating.next_question(corpus, name, {}) is None
    assert annotating.next_question(corpus, "sixth", {}) is None
    assert [question.answers for question in corpus.questions()] == [("egg",) * 5]


def test_people_who_answer_at_once_waste_no_answer_and_wait_for_nobody(corpus):
    for given in (1, 3, 2):
        ask(corpus, ["egg"] * given)
    in_hand = {}
    offers = {name: annotating.next_question(corpus, name, in_hand) for name in "abcdefghi"}
    assert annotating.next_question(corpus, "A", in_hand) == offers["a"]
    assert annotating.next_question(corpus, "tenth", in_hand) is not None
    for name, question in offers.items():
        annotating.add_answer(corpus, question, name, Reply("egg", "sure"))
    assert len(list(corpus.questions())) == 3


def test_finished_questions_are_a_benchmark_without_those_that_ivqa_drops(corpus, tmp_path):
    clip = ask(corpus, ["Rice", "An egg.", ("egg", "unsure"), ("EGG", "maybe"), "rice", "late"])
    ask(corpus, ["egg", "egg", "egg", ("egg", "unsure"), ("egg", "unsure")])
    ask(corpus, ["egg", "egg", "egg", "egg", ("egg", "sure", True)])
    ask(corpus, ["egg"] * 4)
    (question,) = corpus.questions()
    assert (question.video_id, question.start, question.end) == (
        clip.video_id,
        clip.start,
        clip.end,
    )
    assert (question.answer, question.answers) == ("egg", ("rice", "egg", "egg", "egg", "rice"))
    assert list(corpus.questions(["a"])) == []

    narravid.export(corpus.folder, "ivqa", tmp_path / "out")
    (row,) = csv.DictReader((tmp_path / "out" / "test.csv").read_text("utf-8-sig").splitlines())
    assert (row["question"], row["answer2"]) == ("What is in the bowl?", "egg")


def test_a_question_waits_for_its_own_footage_and_not_for_its_id(corpus):
    id = ask(corpus, ["egg"] * 5).video_id
    for footage, questions in (("other footage", 0), (id, 1)):
        narravid.remove(corpus.folder, id)
        with CorpusWriter.open(corpus.folder) as writer:
            add_video(writer, id, footage=footage)
            writer.commit()
        assert len(list(Corpus(corpus.folder).questions())) == questions


@pytest.mark.parametrize(
    ("span", "question", "answer", "message"),
    [
        ((0, 6), "What?", "egg", "from 7 to 30 s"),
        ((0, 31), "What?", "egg", "from 7 to 30 s"),
        ((55, 65), "What?", "egg", "from 7 to 30 s"),
        ((0, 10), " ", "egg", "question is empty"),
        ((0, 10), "What?", "a very large brown egg", "1 to 4 words"),
        ((0, 10), "What?", "?", "1 to 4 words"),
    ],
)
def test_what_breaks_the_protocol_is_refused(corpus, span, question, answer, message):
    with pytest.raises(narravid.UsageError, match=message):
        annotating.add_question(
            corpus, Subject("a", "a", *span), question, "Ann", Reply(answer, "sure")
        )
    assert corpus.annotations() == []
