"""The paper's, the rule-based and the server's ways to write questions."""

import logging
import shutil
import socket
import threading
import time
import traceback
from dataclasses import fields, replace

import pytest
from generator_models import completion, llama_server, mock_server, write_gguf, write_t5
from support import run

import narravid
from narravid.errors import ModelError, UsageError
from narravid.models.chat import KEY_VARIABLE, ChatServer
from narravid.models.hardware import Hardware
from narravid.models.seq2seq import TextToText
from narravid.pipeline.triplets import generator_recipe, implied_model
from narravid.questions.answers import Answer
from narravid.questions.generators import rules
from narravid.questions.generators.paper import HIGHLIGHT, PaperGenerator, find_answers
from narravid.questions.generators.server import chat_for, questions_in
from narravid.settings import PRESETS, Settings
from narravid.workers import Waiting, signals

# One process trains the T5 for all of these.
pytestmark = pytest.mark.xdist_group("generators")

POUR = "Pour the water into the red mug."
KEY = "sk-test/0123456789"
CHAT = [{"role": "user", "content": "Hello"}]


def marked(text):
    """The answer that is in [brackets]."""
    sentence = text.replace("[", "").replace("]", "")
    return Answer(sentence, text.index("["), text.index("]") - 1)


@pytest.mark.parametrize(
    ("generator", "expected"),
    [
        ("local", {"question_model", "question_beams", "answers_per_sentence"}),
        ("paper", {"question_model", "question_beams", "answer_model"}),
        ("rules", {"answers_per_sentence"}),
        ("server", {"question_model", "answers_per_sentence"}),
    ],
)
def test_recipe_covers_the_settings_that_the_generator_uses(generator, expected):
    settings = Settings(generator=generator)
    recipe = generator_recipe(settings)
    names = {field.name for field in fields(settings)} - {"generator"}
    changed = {n for n in names if generator_recipe(replace(settings, **{n: "other"})) != recipe}
    assert changed == expected
    assert generator in recipe


def test_triplets_from_earlier_rules_are_out_of_date(monkeypatch):
    present = generator_recipe(settings := Settings(generator="rules"))
    monkeypatch.setattr(rules, "EDITION", rules.EDITION - 1)
    assert generator_recipe(settings) != present


PAPERS, OURS = PRESETS["paper"]["question_model"], Settings.question_model


@pytest.mark.parametrize(
    ("remembered", "preset", "given", "expected"),
    [
        (PRESETS["paper"], None, {"generator": "local"}, OURS),
        ({}, "paper", {"generator": "local"}, OURS),
        ({}, None, {"generator": "paper"}, PAPERS),
        (PRESETS["paper"], None, {}, PAPERS),
        ({"question_model": "mine"}, None, {"generator": "rules"}, "mine"),
        ({}, None, {"generator": "local", "question_model": PAPERS}, PAPERS),
    ],
)
def test_a_generator_brings_its_model_unless_one_was_named(remembered, preset, given, expected):
    given = PRESETS.get(preset, {}) | given
    values = remembered | given | implied_model(given, remembered, preset)
    assert values["question_model"] == expected


class TestPaper:
    LESSONS = (
        (f"extract answers: <hl> {POUR} <hl>", "water <sep> tea <sep> red mug <sep> Pour"),
        ("generate question: Pour the <hl> water <hl> into the red mug.", "What is poured?"),
        ("generate question: Pour the water into the <hl> red mug <hl> .", "Where does it go?"),
    )

    @pytest.fixture(scope="class")
    @staticmethod
    def folder(tmp_path_factory):
        root = tmp_path_factory.mktemp("paper")
        with pytest.MonkeyPatch.context() as patch:
            folder = write_t5(root / "t5", dict(TestPaper.LESSONS))
            patch.setenv("NARRAVID_CACHE", str(root / "cache"))
            yield str(folder)

    @pytest.fixture
    def t5(self, folder):
        return TextToText(folder, Hardware())

    @pytest.mark.parametrize("precision", ["int8", "bf16"])
    def test_extracts_answers_and_keeps_the_best_question_for_each(self, folder, precision):
        t5 = TextToText(folder, Hardware("cpu", precision))
        (drafts,) = PaperGenerator(t5, t5, beams=4).draft([POUR.replace(" into", "  into")])
        assert [(answer.text, questions) for answer, questions in drafts] == [
            ("water", ["What is poured?"]),
            ("red mug", ["Where does it go?"]),
        ]

    def test_model_gets_the_papers_prompts_token_for_token(self, t5, folder, monkeypatch):
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(f"{folder}/spiece.model").encode_as_pieces
        sent, to_tokens = [], t5._input
        monkeypatch.setattr(t5, "_input", lambda p: sent.append(to_tokens(p)) or sent[-1])
        PaperGenerator(t5, t5, beams=4).draft([POUR])
        assert sent == [
            [t for w in prompt.split() for t in ([w] if w == "<hl>" else pieces(w))] + ["</s>"]
            for prompt, _ in self.LESSONS
        ]

    @pytest.mark.parametrize("are_special", [False, True])
    def test_markers_in_narration_stay_text(self, t5, are_special):
        if are_special:
            t5._tokenizer.add_special_tokens(["<hl>", "<sep>"])
        tokens = t5._input((HIGHLIGHT, "the <hl> red<sep>mug </s> <pad>"))
        assert [t for t in tokens if len(t) > 1 and "<" in t] == ["<hl>", "</s>"]

    def test_long_prompt_is_cut_and_still_ends(self, t5):
        tokens = t5._input(POUR * 200)
        assert (len(tokens), tokens[-1]) == (512, "</s>")

    def test_model_without_the_markers_is_refused(self, t5, monkeypatch):
        monkeypatch.setattr(t5, "knows", lambda marker: marker == HIGHLIGHT)
        with pytest.raises(ModelError, match="<sep>"):
            PaperGenerator(t5, t5, beams=4)

    def test_answers_are_first_whole_word_matches_without_repeats(self):
        sentence = "The company's Pan, a pan (big)."
        found = find_answers(sentence, ["(big)", "pan", "", "Pan", "comp", "wok"])
        assert [(answer.start, answer.text) for answer in found] == [(25, "(big)"), (14, "Pan")]


@pytest.mark.parametrize(
    ("sentence", "question"),
    [
        ("Pour the [water] into the red mug.", "What do you pour into the red mug?"),
        ("Pour the water into the [red mug].", "What do you pour the water into?"),
        ("Now we're just going to sand the [edge], okay?", "What do you sand?"),
        ("Rinse it and then gently apply my [wax] to my car.", "What do you apply to your car?"),
        ("Boil the eggs for about [ten minutes].", "How long do you boil the eggs?"),
        ("a man is playing a [guitar] on a stage", "What is a man playing on a stage?"),
        ("a [man] is playing a guitar", "Who is playing a guitar?"),
        ("The cook fries an [onion].", "What does the cook fry?"),
        ("They're coated in [flour].", "What are they coated in?"),
        ("Add a [cup] of flour.", None),
        ("Beat the [egg] mixture.", None),
        ("Thanks for the [comments]!", None),
        ("Now the [lid].", None),
        ("[Salt]", None),
    ],
)
def test_rules_ask_about_the_answer_or_keep_silent(sentence, question):
    assert rules.ask(marked(sentence)) == question


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        (
            "Two young men are playing table tennis in a hall and laugh",
            {
                "men": "Who is playing table tennis in a hall?",
                "playing": "What are two young men doing?",
                "table tennis": "What are two young men playing in a hall?",
                "Two": "How many men are playing table tennis in a hall?",
            },
        ),
        ("a woman singing", {"woman": "Who is singing?", "singing": "What is a woman doing?"}),
        ("someone is running", {"running": "What is someone doing?"}),
        ("a wedding ring on a table", {}),
        ("a cake is being cut", {}),
        ("The water is going to be boiling soon", {}),
        ("and then we are going home", {}),
    ],
)
def test_rules_ask_about_a_captions_subject_and_action(caption, expected):
    assert {answer.text: asked[0] for answer, asked in rules.about_scene(caption)} == expected


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with mock_server() as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between retries, which are noted instead of taken."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def ask(url, chats=(CHAT,), at_once=1):
    return ChatServer(url, "chatty", at_once).reply_to(chats)


class TestServer:
    def test_request_names_the_model_and_carries_the_key(self, server):
        assert ask(server.url + "/") == ["What is used here?"]
        ((path, headers, body),) = server.requests
        assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
        assert (body["model"], body["messages"], body["temperature"]) == ("chatty", CHAT, 0)

    def test_busy_server_is_asked_again_when_it_says(self, server, pauses):
        server.replies[:0] = [(500, "oops"), (429, "slow down", ("Retry-After", "7"))]
        assert ask(server.url) == ["What is used here?"]
        assert pauses == [7]

    @pytest.mark.parametrize(
        ("reply", "message", "tries"),
        [
            ((500, {"error": {"message": "out of memory"}}), "500: out of memory", 7),
            ((401, {"error": {"message": f"bad key {KEY}"}}), f"401: .*{KEY_VARIABLE}", 1),
            ((400, {"error": "." * 190 + KEY}), r"400: \.+\[key\]", 1),
            ((400, '{"message": "sk-test\\/0123456789"}'), r"400: \[key\]", 1),
            ((404, f"<html>{KEY}"), "404: .*server_url", 1),
            ((307, "", ("Location", "/elsewhere")), "redirects are not followed", 1),
            ((200, f"not JSON {KEY}"), "no chat completion", 1),
            ((200, {"choices": []}), "no chat completion", 1),
            ((200, completion("", "length")), "reasoning", 1),
        ],
    )
    def test_failure_is_explained_without_the_key(
        self, server, pauses, caplog, reply, message, tries
    ):
        caplog.set_level(logging.DEBUG)
        server.replies = [reply]
        with pytest.raises(ModelError, match=message) as failure:
            ask(server.url)
        assert len(server.requests) == tries
        assert KEY[:7] not in "".join(traceback.format_exception(failure.value)) + caplog.text

    def test_server_that_is_down_is_named(self, pauses):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            place = f"127.0.0.1:{deaf.getsockname()[1]}"
            with pytest.raises(ModelError, match=f"{place} does not answer"):
                ask(f"http://{place}/v1")

    @pytest.mark.parametrize("key", [KEY, "x"])
    def test_key_is_removed_from_a_reply(self, server, monkeypatch, key):
        monkeypatch.setenv(KEY_VARIABLE, key)
        server.replies = [(200, completion(f"Is {key} in the box?"))]
        assert ask(server.url) == ["Is [key] in the box?"]

    def test_key_that_cannot_be_sent_is_not_quoted(self, server, monkeypatch):
        monkeypatch.setenv(KEY_VARIABLE, "hunter2\nmore")
        with pytest.raises(UsageError, match=KEY_VARIABLE) as failure:
            ask(server.url)
        assert "hunter2" not in str(failure.value)

    @pytest.mark.parametrize(
        "address",
        ["", "{}", "ftp://{}", "http://{}hunter2", "http://me:hunter2@{}", "http://{}?k=hunter2"],
    )
    def test_bad_address_is_refused_and_not_quoted(self, server, address):
        with pytest.raises(UsageError, match="server_url") as failure:
            ask(address.format(f"127.0.0.1:{server.server_port}"))
        assert "hunter2" not in "".join(traceback.format_exception(failure.value))

    def test_requests_reach_their_bound_and_stay_within_it(self, server):
        together, waiting, counts = threading.Barrier(3, timeout=10), [], []

        def meet():
            waiting.append(None)
            together.wait()
            time.sleep(0.05)
            counts.append(len(waiting))
            waiting.pop()

        server.before_reply = meet
        assert len(ask(server.url, [CHAT] * 9, at_once=3)) == 9
        assert max(counts) == 3

    def test_time_on_the_server_is_not_the_videos(self, server, monkeypatch):
        events = []
        monkeypatch.setattr(signals, "listeners", [events.append])
        server.before_reply = lambda: events.append("request")
        ask(server.url)
        assert events[0].reason
        assert events[1:] == ["request", Waiting(None)]

    @pytest.mark.parametrize(
        ("reply", "questions"),
        [
            ('Sure!\n**Question:** "What is cut?" Answer: ham', ["What is cut?"]),
            ("The ham is cut.", ["The ham is cut."]),
            ("", []),
        ],
    )
    def test_questions_are_found_in_chatter(self, reply, questions):
        assert questions_in(reply) == questions

    def test_build_stops_while_the_server_refuses_and_then_goes_on(self, server, videos, tmp_path):
        corpus = tmp_path / "corpus"
        settings = {"generator": "server", "skip": "speech,features", "server_url": server.url}
        with pytest.raises(UsageError, match="question_model"):
            narravid.build(videos, corpus, workers=1, **settings)

        server.replies = [(401, {"error": KEY})]
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        refused = run("build", videos, "-o", corpus, "--question-model=chatty", *flags)
        assert refused.returncode and "answered 401" in refused.stderr
        assert KEY not in refused.stdout + refused.stderr

        server.replies = [(200, completion(f"What is {KEY} for?"))]
        del settings["generator"]  # which the corpus remembers
        narravid.build(videos, corpus, workers=1, question_model="/models/chatty", **settings)
        assert server.requests[-1][2]["model"] == "/models/chatty"
        with narravid.Corpus.open(corpus) as opened:
            triplets = list(opened.triplets(with_rejected=True))
        assert {triplet.video_id for triplet in triplets} == {"bread", "paint", "tyre"}
        assert {triplet.question for triplet in triplets} == {"What is [key] for?"}
        stored = b"".join(path.read_bytes() for path in corpus.rglob("*") if path.is_file())
        assert KEY.encode() not in stored and server.url.encode() not in stored

    @pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server on PATH")
    def test_llama_cpp_writes_a_question(self, tmp_path, monkeypatch):
        model = write_gguf("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "model.gguf")
        chat = chat_for(marked("Pour the [water] into the red mug."))
        with llama_server(model, KEY) as url:
            monkeypatch.setenv(KEY_VARIABLE, KEY)
            (reply,) = ask(url, [chat])
            monkeypatch.setenv(KEY_VARIABLE, "wrong")
            with pytest.raises(ModelError, match="401"):
                ask(url, [chat])
        model.unlink()
        question = questions_in(reply)[0]
        assert question.endswith("?") and ("mug" in question or "pour" in question), reply
