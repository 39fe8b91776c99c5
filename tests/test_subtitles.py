import json
import math
from contextlib import suppress

import pytest
from conftest import AWKWARD, AWKWARD_CASES
from hypothesis import given
from hypothesis import strategies as st

from narravid.errors import InputError
from narravid.languages import guess_language, normalise_language
from narravid.limits import MAX_CUE_CHARACTERS, MAX_NESTING, MAX_SIDECAR_BYTES
from narravid.narration.subtitles import captions, clean_ass_cues, read_subtitles
from narravid.records import Cue, Word


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("subtitles") / "video.txt"

    def read(content, **options):
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_bytes(text.encode())
        return read_subtitles(path, **options)

    return read


def clock(seconds):
    return f"00:{seconds // 60:02.0f}:{seconds % 60:06.3f}"


def srt(*cues):
    """Cues are (start, end, text), or texts that follow one another every two seconds."""
    cues = [(2 * i, 2 * i + 2, c) if isinstance(c, str) else c for i, c in enumerate(cues)]
    return "".join(
        f"{number}\n{clock(start)} --> {clock(end)}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def ass(*events):
    lines = [f"Dialogue: 0,{clock(a)},{clock(b)},Default,,0,0,0,,{text}" for a, b, text in events]
    return "\n".join(["[Script Info]", "[Events]", *lines])


def ttml(body, attributes=""):
    return f'<tt xmlns="http://www.w3.org/ns/ttml" {attributes}><body>{body}</body></tt>'


def texts(cues):
    return [cue.text for cue in cues]


def spoken(cues):
    return " ".join(texts(cues)).split()


def refusal(read, *arguments, **options):
    with pytest.raises(InputError) as raised:
        read(*arguments, **options)
    return raised.value.problem


def assert_well_formed(cues):
    assert [cue.start for cue in cues] == sorted(cue.start for cue in cues)
    for cue in cues:
        assert cue.text == " ".join(cue.text.split()) != ""
        assert not cue.words or texts(cue.words) == cue.text.split()
        assert [word.start for word in cue.words] == sorted(word.start for word in cue.words)
        assert all(0 <= span.start <= span.end < math.inf for span in (cue, *cue.words))


@pytest.mark.parametrize("name", [n for n, c in AWKWARD_CASES.items() if "subtitle_file" in c])
def test_awkward_files(name):
    case = AWKWARD_CASES[name]
    path = AWKWARD / case["subtitle_file"]
    if "subtitle_cause" in case:
        assert refusal(read_subtitles, path).cause == case["subtitle_cause"]
        return
    cues = [cue for cue in read_subtitles(path) if cue.start < case["duration"]]
    assert_well_formed(cues)
    for cue, expected in zip(cues, case["transcript"], strict=True):
        assert (cue.text, cue.start) == (expected["text"], pytest.approx(expected["start"]))
        if expected["end"] is not None:
            assert min(cue.end, case["duration"]) == pytest.approx(expected["end"], abs=0.01)
    words = [(word.text, word.start) for cue in cues for word in cue.words]
    assert words == [(word["text"], word["start"]) for word in case.get("words", [])]


REAL_FILES = {  # cues, words, whether words have times, opening
    "ass/sample.ass": (207, 1036, False, "Innocent girl"),
    "howto_asr/tvsum_transcripts.json": (137, 1089, False, "if you didn't"),
    "json3/transcript.en-orig.json3": (1162, 7828, True, "Dup."),
    "plain_vtt/blocks4all.vtt": (41, 346, False, "Boon, he's"),
    "plain_vtt/blocks4all_ko.vtt": (41, 196, False, "'분'은"),
    "sbv/captions.sbv": (321, 4596, False, "good morning"),
    "srt/InasFavoriteThings.srt": (70, 1293, False, "Hi everybody"),
    "srt/PeruvianChickenRecipe.srt": (132, 1183, False, "When the"),
    "ttml/apple.ttml": (38, 191, True, "When you"),
    "whisper_json/gloria.mp3.words.json": (10, 48, True, "Hello."),
    "youtube_auto_vtt/booklab1.vtt": (188, 1352, True, "the 80 20"),
    "youtube_auto_vtt/downlodr.vtt": (27, 147, True, "the layer"),
    "youtube_auto_vtt/sponsor.vtt": (399, 2902, True, "there's no"),
    "youtube_auto_vtt/videogrep_test.vtt": (58, 335, True, "hi i'm"),
}


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files(real_data, name):
    cue_count, word_count, is_timed, opening = REAL_FILES[name]
    cues = read_subtitles(real_data / "subtitles" / name, video_id="AwmHb44_ouw")
    assert_well_formed(cues)
    assert (len(cues), len(spoken(cues))) == (cue_count, word_count)
    assert {bool(cue.words) for cue in cues} == {is_timed}
    assert cues[0].text.startswith(opening)
    assert not set("[]<>{}\\") & set("".join(texts(cues)))
    assert guess_language(" ".join(texts(cues))) == ("ko" if "_ko" in name else "en")


@pytest.mark.parametrize(
    "text",
    [
        "Use a[0] and m[row][col], then f(x).",
        "Set x = [a, b] or [1, 2, 3] or [] or [i].",
        "Press [Enter] now.",
        "Add flour (about two cups) and butter (softened).",
        "(or use oil if you like)",
        "(optional)",
        "Remember: dry it.",
        "STEP 1: DRY IT.",
        "NOTE: dry it.",
        "At 10:30 open https://example.com/?a=1&copy=2",
        "-5 degrees",
        "--force or -v",
        "Shift x >> 2, then 2 * 3 * 4.",
        "If a <b and c> d, open C:\\New.",
        "It is *very* hot.",
    ],
)
def test_speech_is_kept_as_written(read, text):
    assert texts(read(srt(text, (9, 10, text)))) == [text, text]


@pytest.mark.parametrize(
    "text",
    [
        "[door\nslams] Stir it. Now.",
        "Stir [ __ ] it. [Music][Applause] Now.",
        "(door opens)\nStir it. (laughs) Now.",
        "Stir (clears his throat) it. *sighs* Now.",
        "♪ upbeat music ♪\n♪ Stir it. ♪ Now.",
        "- Stir it.\n-Now.",
        "- Stir it. - Now.",
        ">> Anna: Stir it. >> DR. LEE: Now.",
        "ANNA (V.O.): Stir it.\nSpeaker 2: Now.",
        "[SPEAKER_00]: Stir it. Now.",
        "- [Anna] Stir it.\n- (whispering) Now.",
        "<v.loud Anna>Stir it.<v Marco>Now.",
        "\x1b[38;5;71mStir\x1b[0m i\0t.\x9d Now.",
        "\u202bStir<br/>it.\u202c {\\i1}Now.",
    ],
)
def test_what_nobody_says_is_removed(read, text):
    assert texts(read(srt(text))) == ["Stir it. Now."]


def test_accents_are_stored_in_one_way(read):
    (cue,) = read(srt("Cre\u0300me <00:01.000>frai\u0302che"))
    assert texts(cue.words) == cue.text.split() == ["Cr\xe8me", "fra\xeeche"]


def test_a_name_is_a_label_if_it_recurs(read):
    cues = read(srt("Anna Lee: stir.", "Flour: two cups.", "Anna Lee: wait."))
    assert texts(cues) == ["stir.", "Flour: two cups.", "wait."]


TIDY = srt("Heat it to", "180", "3", "Then\nwait.")


@pytest.mark.parametrize(
    "content",
    [
        TIDY.replace("\n", "\r"),
        TIDY.replace("\n", "\r\r\n"),
        TIDY.replace("\n", " \n"),
        TIDY.replace("\n\n", "\n"),
        TIDY.replace("\n2\n", "\n"),
        TIDY.replace("\n3\n00", "\n00"),
        TIDY.replace("Then\n", "Then\n\n"),
        TIDY.replace(" --> ", "->"),
        TIDY.replace(".000", ":000"),
        TIDY.replace(".000", ""),
        TIDY.replace(".000\n", ".000 X1:10 X2:90\n"),
        TIDY + "5\n00:00:09,000 --> 00",
        "WEBVTT\n" + TIDY.replace("\n\n", "\n\nNOTE checked\n\n"),
    ],
)
def test_untidy_blocks_lose_nothing(read, content):
    assert read(content) == read(TIDY)
    assert texts(read(content)) == ["Heat it to", "180", "3", "Then wait."]


def test_unreadable_times_are_refused_by_line(read):
    assert "line 6" in refusal(read, TIDY.replace("00:00:04.000\n", "soon\n")).message


def test_times_are_never_negative_or_backwards(read):
    cues = read("-00:00:01,000 --> 00:00:01,000\nOne\n\n00:00:05,000 --> 00:00:04,000\nTwo")
    assert cues == [Cue(0, 1, "One"), Cue(5, 5, "Two")]


@pytest.mark.parametrize(
    "shown",
    [
        ["go go go", "go go go", "go go go"],
        ["No.", "No. Not that one.", "This one.", "Yes."],
        ["Ready?\nYes.", "Yes.\nGo.", "Stir it."],
    ],
)
def test_true_repeats_stay(read, shown):
    assert spoken(read(srt(*shown))) == " ".join(shown).split()


def test_a_moving_highlight_gives_its_line_once(read):
    cues = read(
        srt("<u>Stir</u> it now", "Stir it now", "Stir <u>it</u> now", "Stir it <u>now</u>")
    )
    assert cues == [Cue(0, 8, "Stir it now")]


def test_ass_layers_and_frames_give_their_line_once(read):
    layers = [(1, 3, r"{\bord4}Stir, then wait"), (1, 3, "Go"), (1, 3, "Stir, {why}then wait")]
    frames = [(5 + i / 25, 5 + (i + 1) / 25, rf"{{\pos({i},0)}}Go") for i in range(25)]
    cues = read(ass(*layers, *frames))
    assert cues == [Cue(1, 3, "Stir, then wait"), Cue(1, 3, "Go"), Cue(5, 6, "Go")]


def test_embedded_cues_are_cleaned_like_files():
    shown = [r"{\i1}HOST: Type {name}\Nhere", "[Music]", r"{\p1}m 0 0 l 1 1{\p0}Or \{{}this\}"]
    cues = clean_ass_cues(Cue(i, i + 1, f"0,0,Default,,0,0,0,,{t}") for i, t in enumerate(shown))
    assert cues == [Cue(0, 1, "Type {name} here"), Cue(2, 3, "Or {this}")]
    assert clean_ass_cues([]) == []


def test_events_that_are_named_as_signs_are_not_speech(read):
    named = ["Default,", "Signs,", "sign_12_Shop,", "Note - Blue,", "Main,SIGN", "Design,Signe"]
    events = [f"{names},0,0,0,,Line {number}" for number, names in enumerate(named)]
    file = "[Events]\n" + "\n".join(f"Dialogue: 0,0:01,0:02,{event}" for event in events)
    track = clean_ass_cues(Cue(1, 2, f"0,0,{event}") for event in events)
    assert texts(read(file)) == texts(track) == ["Line 0", "Line 5"]


def whisper(key, *words):
    words = [{key: text, "start": start, "end": end} for text, start, end in words]
    return {"segments": [{"start": 1, "end": 4, "text": " Stir before noon", "words": words}]}


def spans(*times):
    texts = ["Stir ", "be", "fore ", "noon"]
    return "".join(f"<span {time}>{text}</span>" for time, text in zip(times, texts, strict=True))


SEGMENTS = [("Stir", 0), (" [snorts]", 500), (" before", 1000), (" noon", 2000)]
JSON3 = [{"utf8": text, "tOffsetMs": offset} for text, offset in SEGMENTS]
ABSOLUTE = spans(*(f'begin="{a}" end="{b}"' for a, b in [(1, 2), (2, 2.5), (2.5, 3), (3, 4)]))
RELATIVE = spans(*(f'begin="{a}s" dur="{b}s"' for a, b in [(0, 1), (1, 0.5), (1.5, 0.5), (2, 1)]))


@pytest.mark.parametrize(
    "content",
    [
        srt((1, 4, "Stir <00:02.000>be<00:02.500>fore<00:03.000><c> noon</c>")),
        ass((1, 4, r"{\k100}Stir {\k50}be{\kf50}fore {\k100}noon")),
        ttml(f'<p begin="1" end="4">{ABSOLUTE}</p>'),
        ttml(f'<div begin="1s"><p begin="0s" dur="3000ms">{RELATIVE}</p></div>'),
        {"events": [{"tStartMs": 0}, {"tStartMs": 1000, "dDurationMs": 3000, "segs": JSON3}]},
        whisper("word", (" Stir", 1, 2), (" be", 2, 2.5), ("fore", 2.5, 3), (" noon", 3, 4)),
        whisper("text", ("Stir", 1, 2), ("before", 2, 3), ("noon", 3, 4)),
        whisper("word", ("Stir", 1, 2), ("before", None, None), ("noon", 3, 4)),
    ],
)
def test_word_times_read_the_same_in_every_format(read, content):
    (cue,) = read(content)
    assert (cue.start, cue.end, cue.text) == (1, 4, "Stir before noon")
    assert [(word.start, word.text) for word in cue.words] == [
        (1, "Stir"),
        (2, "before"),
        (3, "noon"),
    ]
    assert all(word.start + 0.4 < word.end <= word.start + 1 for word in cue.words)


def test_a_word_without_an_end_does_not_last_through_a_pause(read):
    (cue,) = read(srt((1, 9, "Stir <00:08.000>now")))
    assert cue.words == (Word(1, 1.49, "Stir"), Word(8, 8.43, "now"))


def test_ttml_counts_in_ticks_and_frames(read):
    body = '<div><p begin="15t" end="00:00:02:05">Stir<br/>it</p></div>'
    assert read(ttml(body, 'tickRate="10" frameRate="25"')) == [Cue(1.5, 2.2, "Stir it")]


def test_a_file_of_many_transcripts_needs_a_video_id(read):
    cues = [{"text": "it&#39;s <i>hot</i>", "start": 1, "duration": 2}]
    expected = [Cue(1, 3, "it's hot")]
    assert read(cues) == read({"a": cues}) == read({"a": [], "b": cues}, video_id="b") == expected
    assert "2 videos" in refusal(read, {"a": cues, "b": cues}).message
    assert "'c'" in refusal(read, {"a": cues, "b": cues}, video_id="c").message


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("empty_file", "\ufeff \n"),
        ("no_cues", srt("[Music]", "♪")),
        ("no_cues", {"segments": []}),
        ("no_cues", ttml("")),
        ("not_subtitles", "Just some notes."),
        ("not_subtitles", {"id": "abc", "title": "Stir"}),
        ("not_subtitles", '{"segments": ['),
        ("not_subtitles", [{"text": "Stir", "start": math.nan, "duration": 1}]),
        ("not_subtitles", ttml('<p begin="soon">Stir</p>')),
        ("not_subtitles", '<!DOCTYPE tt [<!ENTITY a "b">]>' + ttml("<p>&a;</p>")),
        ("over_limit", srt("a" * (MAX_CUE_CHARACTERS + 1))),
        ("over_limit", "[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1)),
        ("over_limit", "[" * 100_000),
        ("over_limit", ttml("<div>" * 5000 + "</div>" * 5000)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_their_cause(read, cause, content):
    assert refusal(read, content).cause == cause


def test_too_many_cues_are_refused(read, monkeypatch):
    monkeypatch.setattr(captions, "MAX_CUES", 3)
    assert len(read(srt("a", "b", "c"))) == 3
    segments = [{"text": "a", "start": 0, "duration": 1}] * 4
    for content in (srt(*"abcd"), ass(*[(0, 1, "a")] * 4), ttml("<p>a</p>" * 4), segments):
        assert refusal(read, content).cause == "over_limit"


def test_missing_and_huge_files_are_refused(tmp_path):
    path = tmp_path / "video.srt"
    assert refusal(read_subtitles, path).cause == "unreadable"
    assert refusal(read_subtitles, tmp_path).cause == "unreadable"
    with path.open("wb") as file:
        file.truncate(MAX_SIDECAR_BYTES + 1)
    assert refusal(read_subtitles, path).cause == "over_limit"


few_words = st.lists(st.sampled_from(["go", "stir", "it", "180", "crème"]), min_size=1, max_size=4)


@given(st.lists(few_words, min_size=1, max_size=8), st.booleans())
def test_youtube_captions_give_every_word_once_in_order(read, lines, has_word_times):
    cues, above = [], " "
    for index, words in enumerate(lines):
        start, line = 5 * index, " ".join(words)
        tags = "".join(f"<{clock(start + i)}><c> {w}</c>" for i, w in enumerate(words[1:], 1))
        cues.append(
            (start, start + 4.99, f"{above}\n{words[0] + tags if has_word_times else line}")
        )
        cues.append((start + 4.99, start + 5, f"{line}\n "))
        above = line
    cues = read("WEBVTT\n\n" * has_word_times + srt(*cues))
    assert_well_formed(cues)
    assert texts(cues) == [" ".join(words) for words in lines]


@given(
    st.integers(9, 40), st.integers(2, 4), st.integers(2, 3), st.booleans(), st.sampled_from(" \n")
)
def test_roll_up_captions_give_every_word_once_in_order(read, count, width, rows, grows, line_end):
    words = [f"word{index}" for index in range(count)]
    shown = []
    for said in range(1, count + 1):
        if grows or said % width == 0 or said == count:
            lines = [" ".join(words[:said][at : at + width]) for at in range(0, said, width)]
            shown.append(line_end.join(lines[-rows:]))
    assert spoken(read(srt(*shown))) == words


@given(st.lists(few_words, min_size=1, max_size=8), st.randoms(use_true_random=False))
def test_shuffled_decorated_cues_give_every_word_once_in_order(read, lines, random):
    styles = ["{}", "<i>{}</i>", "[Music] {}", ">> {} (laughs)", "HOST: {}", "{{\\an8}}{}"]
    cues = [
        (3 * index, 3 * index + 1, random.choice(styles).format(" ".join(words)))
        for index, words in enumerate(lines)
    ]
    random.shuffle(cues)
    assert texts(read(srt(*cues))) == [" ".join(words) for words in lines]


DAMAGE = [*'<>[](){}\\:,."-&\n 09e\0', "-->", "null", "1e999", "<00:00.100>", r"{\k9}", r"\ud800"]
SAMPLES = [
    TIDY,
    ass((1, 4, r"{\k100}Stir {\k50}it")),
    ttml(f'<p begin="1" end="4">{ABSOLUTE}</p>'),
    json.dumps({"events": [{"tStartMs": 1000, "segs": JSON3}]}),
    json.dumps(whisper("text", ("Stir", 1, 2), ("before", 2, 3), ("noon", 3, 4))),
]


@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=False))
def test_damaged_files_are_read_or_refused(read, content, random):
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(content))
        content = content[:at] + random.choice(DAMAGE) + content[at + random.randint(0, 3) :]
    with suppress(InputError):
        assert_well_formed(read(content))


@pytest.mark.parametrize(
    ("language", "tags"),
    [
        ("en", ["en", "EN", "en-US", "en_GB", "eng", "English", "en-orig", "en-nP7-2PuUl7o"]),
        ("de", ["ger", "deu", "German"]),
        ("he", ["iw", "heb"]),
        ("zh", ["zh-Hans", "chi", "cmn", "Chinese (Simplified)"]),
        (None, [None, "", "und", "unknown", "zxx", "mul", "xx", "old", "5", "live_chat", "日本"]),
    ],
)
def test_language_tags_are_normalised(language, tags):
    assert {normalise_language(tag) for tag in tags} == {language}


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Press the old towel."),
        ("en", "WRAP THE FLAT HANDLE."),
        ("en", "add salsa verde"),
        ("en", "Sauté the jalapeño."),
        ("en", "180"),
        ("en", ""),
        ("de", "Wärme die Soße auf. Nimm den großen Löffel."),
        ("es", "Corta la cebolla. Añade el aceite."),
        ("ko", "양파를 썰어 주세요."),
        ("ar", "اغسل الجرح بالماء"),
    ],
)
def test_language_is_english_unless_clearly_another(language, text):
    assert guess_language(text) == language


@pytest.mark.parametrize(
    "lines",
    [
        ["Press [Save] and then click [File]."],
        ["Fit the seal (ring) and turn it."],
        ["Multiply 2 * ring size * 3."],
        ["Flour: 200 grams.", "Flour: 20 more for the board."],
    ],
)
def test_words_that_look_like_descriptions_or_labels_stay(read, lines):
    assert [cue.text for cue in read(srt(*lines))] == lines


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("Нарежьте лук мелко.", "cp1251", None),
        ("Pokrój cebulę w kostkę i podsmaż ją na maśle, a potem dodaj mąkę.", "cp1250", None),
        ("Nakrájejte cibuli na kostičky a přidejte lžíci másla.", "iso8859-2", None),
        ("Soğanı küçük küçük doğrayın ve tereyağında biraz kavurun.", "cp1254", None),
        ("Dodaj mąkę.", "cp1250", "pl"),
    ],
)
def test_an_old_encoding_that_is_not_western_is_refused(tmp_path, text, encoding, language):
    (path := tmp_path / "a.srt").write_text(srt(text), "utf-8")
    assert texts(read_subtitles(path, language=language)) == [text]
    path.write_text(srt(text), encoding)
    assert "save it as UTF-8" in refusal(read_subtitles, path, language=language).message


@pytest.mark.parametrize(
    "text",
    ["Corta la piña y añade azúcar.", "Não, ação! CORAÇÃO…", "Mets l’œuf —————", "Søde æbler på"],
)
def test_the_western_encoding_is_read_but_not_broken_utf_8(tmp_path, text):
    (path := tmp_path / "a.srt").write_text(srt(text), "cp1252")
    assert texts(read_subtitles(path)) == [text]
    path.write_bytes(srt(text).encode() + b"\xc3")
    assert "save it as UTF-8" in refusal(read_subtitles, path).message
