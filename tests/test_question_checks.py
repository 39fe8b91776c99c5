"""The checks on a question's wording, and on getting its answer back."""

import pytest

from narravid.models.hardware import Hardware
from narravid.models.reader import reader
from narravid.questions.answers import Answer, choose_answers
from narravid.questions.checks import best_questions, fault_of
from narravid.questions.generators import Draft
from narravid.settings import Settings

SENTENCE = "Pour it into the red mugs with a ladle."


def answer(text):
    return Answer(SENTENCE, (start := SENTENCE.index(text)), start + len(text))


@pytest.mark.parametrize(
    ("question", "text", "fault"),
    [
        ("What do you pour with?", "ladle", None),
        ("What do you pour with?", "lad", "partial_word"),
        ("What do you pour into the mugs?", "it", "pronoun"),
        ("Pour it with a", "ladle", "not_a_question"),
        ("What does you pour with?", "ladle", "ungrammatical"),
        ("Which Mug is red?", "mugs", "gives_answer_away"),
        ("What is reddened?", "red", None),
        ("Which red one do you fill?", "the red", "gives_answer_away"),
        ("What does the speaker pour with?", "ladle", "needs_transcript"),
        ("Which of the following is used?", "ladle", "needs_transcript"),
        ("What tool is in the passage?", "ladle", "needs_transcript"),
    ],
)
def test_wording(question, text, fault):
    assert fault_of(question, answer(text)) == fault


@pytest.mark.xdist_group("real models")
def test_the_question_that_gets_its_answer_back_is_chosen():
    asked = ["What is a ladle?", "What colour are the mugs?", "What tool do you pour with?"]
    drafts = [Draft(answer("ladle"), asked), Draft(answer("ladle"), asked[:2])]
    good, bad = best_questions(drafts, reader(Settings.reader_model, Hardware()))
    assert good.question == asked[2]
    assert good.round_trip > 0.75 > 0.2 > bad.round_trip


@pytest.mark.xdist_group("real models")
def test_answers_are_the_things_that_a_sentence_names():
    sentences = [SENTENCE, "Add walnuts and keep going.", "That's it, really."]
    chosen = choose_answers(sentences, reader(Settings.reader_model, Hardware()), limit=2)
    assert [{a.text for a in own} for own in chosen] == [{"red mugs", "ladle"}, {"walnuts"}, set()]
