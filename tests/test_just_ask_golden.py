"""Our parts of Just Ask against what its authors' code gives, and the faults that we avoid."""

import json
from collections import Counter
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx

from narravid.errors import ModelError
from narravid.evaluation import answers
from narravid.models.checkpoints import Checkpoint
from narravid.models.pieces import NO_ROWS
from narravid.models.vqa import loading, losses
from narravid.models.vqa.design import Design, Sizes, TextDesign
from narravid.models.vqa.fusion import Fusion
from narravid.models.vqa.network import Prompt, VqaT
from narravid.models.vqa.text import describe_text_model, pretrained_encoder
from narravid.models.vqa.tokens import speller, with_answer
from narravid.query.answering.rows import spread
from narravid.query.answering.vocabulary import vocabulary_of
from narravid.records import Triplet
from narravid.training.vqa_batches import (
    batch_loss,
    benchmark_columns,
    contrastive_columns,
    with_swaps,
)

GOLDEN = json.loads((Path(__file__).parent / "golden" / "just_ask.json").read_text())


@pytest.fixture(scope="module")
def text(tiny_model):
    return describe_text_model(str(tiny_model("distilbert")), is_frozen=False)


def asked(*given, video="v", question="what?", choices=()):
    return Triplet(
        video, 0, 0, question, given[0], answers=given[len(given) == 1 :], choices=choices
    )


def loss_over(columns, scores):
    return batch_loss(columns, [scores, NO_ROWS, torch.eye(scores.shape[1])])


class TestFusion:
    CASE = GOLDEN["vqa_t_fusion"]

    @pytest.fixture(scope="class")
    @staticmethod
    def fusion():
        text = TextDesign(Checkpoint("", ""), Sizes(6, 1, 1, 1), words=7, positions=0)
        fusion = Fusion(Design(text, Sizes(8, 12, 2, 2), question_slots=5, video_slots=4), 5)
        state = {key: torch.tensor(v) for key, v in TestFusion.CASE["state_dict"].items()}
        table = "position.position_embeddings.weight"
        assert torch.allclose(fusion.state_dict()[table], state[table], atol=1e-5)
        fusion.load_state_dict(state)
        return fusion.eval().requires_grad_(False)

    def states(self, fusion, wanted=(0, 4), *, texts=(0, 1), videos=(0, 1), rows=1):
        inputs = []
        for values, mask, order, scale in [
            ("question_states", "question_mask", texts, 1),
            ("video", "video_mask", videos, rows),
        ]:
            kept = scale * torch.tensor(self.CASE[mask])[list(order)]
            inputs += [torch.tensor(self.CASE[values])[list(order)][kept > 0], kept.sum(1).tolist()]
        return fusion(*inputs, torch.tensor(wanted))

    @pytest.mark.parametrize(("name", "rows"), [("f", 1), ("f_qa_t", 0)])
    def test_embedding_with_and_without_the_video(self, fusion, name, rows):
        found = fusion.vqproj(self.states(fusion, rows=rows))
        assert found.numpy() == approx(np.array(self.CASE[name]), abs=1e-4)

    def test_masked_words(self, fusion):
        labels = torch.tensor(self.CASE["mlm_labels"])[torch.tensor(self.CASE["question_mask"]) > 0]
        places = torch.nonzero(labels >= 0).flatten()
        logits = fusion.guess_words(self.states(fusion, places.tolist()))
        found = losses.masked_word_losses(logits, labels[places]).mean()
        assert found == approx(self.CASE["mlm_loss"], 1e-5)

    def test_matching(self, fusion):
        states = [
            self.states(fusion),
            self.states(fusion, videos=(1, 0)),
            self.states(fusion, (0, 2), texts=(1, 0)),
        ]
        loss = losses.matching_loss(fusion.match(torch.stack(states)))
        assert loss == approx(self.CASE["matching_loss"], abs=1e-4)


@pytest.mark.parametrize(("merges", "name"), [(True, "loss"), (False, "loss_without_dedup")])
def test_contrastive_loss(text, merges, name):
    case = GOLDEN["contrastive_loss"]
    # Their "Salt" has a vector of its own, so here it is another word.
    letters = dict(zip(dict.fromkeys(case["answers"]), "abcd", strict=True))
    given = [letters[answer] for answer in case["answers"]]
    columns = contrastive_columns(given, speller(text.checkpoint), merges=merges)
    vectors = torch.tensor([case["answer_embedding"][given.index(a)] for a in columns.answers])
    scores = torch.tensor(case["video_question_embedding"]) @ vectors.T
    assert loss_over(columns, scores) == approx(case[name], 1e-5)


def test_answers_that_read_alike_are_one_column_and_rare_ones_are_marked_up(text):
    counts = Counter({"a": 990, "b": 10})
    columns = contrastive_columns(
        ["A", "b", "a"], speller(text.checkpoint), merges=True, counts=counts
    )
    assert columns.targets.tolist() == [0, 1, 0]
    assert columns.offsets.tolist() == approx(-np.log(1 - np.exp([-2.97, -0.03])), abs=1e-4)


def test_ivqa_accuracy_and_loss():
    case = GOLDEN["ivqa"]
    questions, vocabulary = [asked(*own) for own in case["answers"]], case["vocabulary"]
    guesses = [[vocabulary[n] for n in np.argsort(own)[::-1]] for own in case["scores"]]
    assert (answers.accuracy(questions, guesses, 1).values / 100).tolist() == case[
        "top1_per_question"
    ]
    assert answers.accuracy(questions, guesses, 3).mean() == approx(100 * case["top3"])
    columns = benchmark_columns(list(map(answers.credits, questions)), [()] * 6, vocabulary)
    loss = loss_over(columns, torch.tensor(case["scores"]))
    assert loss == approx(case["loss"], abs=1e-4)


def test_a_multiple_choice_question_is_trained_on_its_own_choices_alone():
    columns = benchmark_columns([{"b": 1}, {"c": 1}], [["a", "b"], ["c", "d"]], [])
    loss = loss_over(columns, torch.tensor([[0.0, 0, 9, 9], [9, 9, 0, 0]]))
    assert loss == approx(np.log(2))


@pytest.mark.parametrize("case", GOLDEN["videoqa_row_sampling"]["cases"])
def test_row_sampling(case):
    assert spread(case["rows"], 20).tolist() == case["chosen"]


def test_quartiles_and_an_empty_one():
    case = GOLDEN["answer_quartiles"]
    assert answers.quartiles(case["answers"]) == case["groups"]
    assert answers.quartiles(list("aaaaabbbc")) == [["a"], ["b"], ["c"], []]


def test_an_ivqa_quartile_counts_each_agreed_answer_and_only_that_very_guess():
    questions = [asked(*"aabbc"), asked(*"vwxyz")]
    parts = answers.by_quartile(questions, [["b", "a"], ["v"]])
    assert [part.values.tolist() for part in parts] == [[0], [100], [], []]


@pytest.mark.parametrize("k", [1, 2, 10])
def test_chance_is_the_mean_over_every_order(k):
    question, orders = asked(*"aabcz"), list(permutations("abcde"))
    expected = answers.accuracy([question] * len(orders), orders, k).mean()
    assert answers.chance([question], "abcde", k).mean() == approx(expected)


def test_the_commonest_answer_never_comes_from_the_video_that_is_asked_about():
    questions = [
        *[asked("cat", video="one")] * 3,
        asked("dog", video="two"),
        asked("man", video="two", question="Who?"),
        asked("dog", video="three", question="why?", choices=("dog", "cat")),
    ]
    first = [own[0] for own in answers.commonest(questions, questions)]
    assert first == ["dog", "dog", "dog", "cat", "cat", "cat"]


def test_each_benchmark_has_its_rule_for_the_vocabulary():
    questions = [asked(answer) for answer in ("c", "B", "a", "b", "a")]
    assert vocabulary_of(questions, ["msvd-qa"]) == ["b", "a", "c"]
    assert vocabulary_of(questions, ["ivqa"]) == ["b", "a"]
    assert len(vocabulary_of(asked(str(number)) for number in range(5000))) == 4000


@pytest.mark.parametrize("probability", [0.15, 0.5])
def test_masking_follows_the_probability_and_spares_the_ends(text, probability):
    own, random = speller(text.checkpoint), np.random.default_rng(0)
    (tokens,) = own.spell(["a " * 20_000], 30_000)
    masked = own.masked(tokens, probability, random)
    assert len(masked.places) / 20_000 == approx(probability, abs=0.01)
    assert set(masked.hidden) == {tokens[1]}
    shares = Counter(masked.tokens[place] for place in masked.places).most_common(2)
    assert [count / len(masked.places) for _, count in shares] == approx([0.8, 0.1], abs=0.025)
    assert own.masked(tokens[:2] + tokens[-1:], 1, random).places == [1]


def test_a_long_question_gives_way_to_the_answer(text):
    question, answer, both = speller(text.checkpoint).spell(["a b c d e", "x y", "a b x y"], 20)
    assert with_answer(question, answer, 6) == both


def test_a_false_pair_never_keeps_its_own_partner():
    pairs = [Prompt((number,), number) for number in range(3)]
    for seed in range(10):
        swapped = with_swaps(pairs, np.random.default_rng(seed))
        assert [own.tokens[0] == own.rows for own in swapped] == [True] * 3 + [False] * 6


def test_packed_texts_get_the_states_that_transformers_gives_padded_ones(text):
    from transformers import DistilBertModel

    texts = speller(text.checkpoint).spell(["what is shown ?", "a", "who is b"], 20)
    ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, texts)), batch_first=True)
    expected = DistilBertModel.from_pretrained(text.checkpoint.name)(ids, ids > 0).last_hidden_state
    encoder = pretrained_encoder(text, 0.1).eval()
    assert torch.allclose(encoder(texts), expected[ids > 0], atol=1e-4)
    assert torch.allclose(encoder(texts, first_only=True), expected[:, 0], atol=1e-4)


def authors_state(network):
    parts = {
        "": network.fusion,
        "bert.bert.": network.question_encoder,
        "amodel.bert.bert.": network.answer_encoder,
        "amodel.linear_text.": network.linear_text,
    }
    return {f"module.{p}{k}": v for p, own in parts.items() for k, v in own.state_dict().items()}


def test_the_papers_network_is_as_large_as_the_authors_checkpoint(text):
    real = replace(text, sizes=Sizes(768, 3072, 6, 12), words=30522, positions=512)
    with torch.device("meta"):
        state = authors_state(VqaT(Design(real, Sizes(512, 2048, 2, 8)), 1024, None))
    assert (len(state), sum(map(torch.numel, state.values()))) == (256, 156_551_995)


def test_a_checkpoint_in_the_authors_layout_loads_strictly(text, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "DISTILBERT", text.checkpoint.name)
    design = Design(text, Sizes(16, 24, 2, 8))
    made = loading.Blueprint([loading.Features("s3d", "", 12)], design).network(None)
    torch.nn.init.normal_(made.answer_encoder.embeddings.word_embeddings.weight)
    torch.save(state := authors_state(made), path := tmp_path / "ckpt.pth")
    blueprint = loading.read_blueprint(path)
    assert (blueprint.design, blueprint.features[0].width) == (design, 12)
    loaded = blueprint.network(None).state_dict()
    assert all(torch.equal(loaded[key], value) for key, value in made.state_dict().items())

    del state["module.vocab_norm.bias"]
    torch.save(state, short := tmp_path / "short.pth")
    with pytest.raises(ModelError, match="do not fit"):
        loading.read_blueprint(short).network(None)
    torch.save({"weight": torch.ones(1)}, other := tmp_path / "other.pth")
    with pytest.raises(ModelError, match="not one of Just Ask's"):
        loading.read_blueprint(other)
