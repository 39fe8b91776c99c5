"""The server through HTTP, and then the page in a real Chromium. Both share one built corpus."""

import io
import json
import os
import re
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from conftest import AWKWARD
from made_up import store, write_corpus
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from requesting import fetch
from support import write_srt
from synthetic import at, clock, colour_at, numbering, read_video, tone, write_video

import narravid
from narravid import ledger
from narravid.cli import main
from narravid.corpus import CorpusWriter
from narravid.corpus.labels import LabelStore, Subject
from narravid.media import SAMPLE_RATE, probe, read_audio
from narravid.media.viewing import browser_type, write_part
from narravid.records import Sighting, Triplet
from narravid.web import conversion
from narravid.web.guard import Access
from narravid.web.server import serving

pytestmark = pytest.mark.xdist_group("serve")

LESSON = [
    (1, 4, "Crack two eggs into the bowl."),
    (20, 24, "Chop the onions with a knife."),
    (50, 54, "Pour the soup into a jar."),
]
MARKUP = "<img src=x onerror=alert(1)> & <b>"
ODD_NAME = "Mum's “best” board, 100% & more #3"
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("serve")
    videos = folder / "in"
    write_video(videos / "lesson.mp4", 300, fps=2)
    write_srt(videos / "lesson.srt", LESSON)
    shutil.copy(videos / "lesson.mp4", videos / "upload.mp4")
    write_video(videos / "old.avi", 70, fps=2, codec="mpeg4", paint=numbering(1))
    info = {"id": "old", "title": MARKUP}
    (videos / "old.info.json").write_text(json.dumps(info))
    for pattern in ("looks_like_code*", "Mum*", "hevc_10bit.mp4", "mpegts.ts", "zero_bytes.mp4"):
        for path in AWKWARD.glob(f"*/{pattern}"):
            shutil.copy(path, videos)
    narravid.build(videos, folder / "corpus", **quick)
    kept = Triplet("lesson", 20, 24, "What is chopped?", "onions", scores={"round_trip": 1.0})
    triplets = [kept, replace(kept, question=MARKUP, answer="it", rejection="pronoun")]
    with CorpusWriter.open(folder / "corpus") as writer:
        store(writer, "lesson", ledger.TRIPLETS, triplets)
        answers = ledger.answers_of(writer.manifest.seeing_stream)
        store(writer, "lesson", answers, [Sighting(0.9, 20, 24)] * 2)
        writer.commit()
    return folder / "corpus"


@pytest.fixture(scope="module")
def address(corpus):
    with serving(corpus) as address:
        yield address


def spans(hits):
    return [(hit["video_id"], hit["start"]) for hit in hits]


def test_search_gives_the_librarys_hits_in_pages_without_repeats(corpus, address):
    pages = [
        fetch(address, f"/api/search?q=a+b&offset={n}&limit=40").body for n in range(0, 200, 40)
    ]
    found = [hit for page in pages for hit in spans(page["items"])]
    assert found[:10] == spans(map(asdict, narravid.search(corpus, "a b")))
    assert len(set(found)) == len(found) == len(narravid.search(corpus, "a b", k=400))
    assert (pages[0]["has_more"], pages[-1]["has_more"]) == (True, False)


def test_twenty_clients_at_once_get_what_each_would_alone(address):
    paths = [f"/api/search?q={letter}&by=picture" for letter in "abcde"]
    with ThreadPoolExecutor(20) as clients:
        together = list(clients.map(lambda path: fetch(address, path).body, paths * 4))
    assert together == [fetch(address, path).body for path in paths] * 4


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/api/search?q=+", None, 400, "the query is empty"),
        ("/api/search?q=a&by=smell", None, 400, "by: "),
        ("/api/similar?video=lesson&start=nan&end=1", None, 400, "start: "),
        ("/api/videos?limit=0", None, 400, "limit: "),
        ("/api/videos/lesson.mp4", None, 404, "no video"),
        ("/api/videos/lesson.srt/file", None, 404, "no video"),
        ("/api/videos/zero_bytes/file", None, 404, "could not be read"),
        ("/api/videos/old/parts/3", None, 404, "parts are 0 to 2"),
        ("/api/videos/lesson/playback?footage=other", None, 409, "another video"),
        ("/api/videos/lesson/locate", {"steps": [1]}, 400, "steps: "),
        ("/api/videos/lesson/locate", {"steps": []}, 400, "from 1 to 1,000 steps"),
        ("/api/audits", {"kind": "visibility", "seed": -1}, 400, "seed from 0"),
        (f"/api/audits/{10**30}", None, 404, "no audit"),
        ("/docs", None, 404, "Not Found"),
    ],
)
def test_a_bad_request_is_told_why(address, path, body, status, reason):
    response = fetch(address, path, body)
    assert response.status == status
    assert reason in response.body["detail"]


def test_a_full_disk_is_named(address, monkeypatch):
    monkeypatch.setattr(
        "narravid.web.routes.videos.locate", Mock(side_effect=OSError(28, "No space"))
    )
    response = fetch(address, "/api/videos/lesson/locate", {"steps": ["chop"]})
    assert response.status == 409
    assert "No space" in response.body["detail"]


def test_the_api_describes_itself_and_the_manual_lists_it(address):
    manual = (Path(__file__).parent.parent / "docs" / "serve.md").read_text(encoding="utf-8")
    paths = fetch(address, "/api/openapi.json").body["paths"]
    assert len(paths) > 20
    assert [path for path in paths if f" {path}`" not in manual] == []


def test_a_video_is_served_in_ranges(corpus, address):
    response = fetch(address, "/api/videos/lesson/file", Range="bytes=100-199")
    assert (response.status, response.headers["Content-Type"]) == (206, "video/mp4")
    assert response.body == (corpus.parent / "in" / "lesson.mp4").read_bytes()[100:200]


def test_a_file_that_is_gone_or_is_no_video_is_not_served(corpus, address):
    path = corpus.parent / "in" / "upload.mp4"
    kept = path.rename(corpus.parent / "kept.mp4")
    assert "relocate" in fetch(address, "/api/videos/upload/file").body["detail"]
    path.write_text("A private note, and no video.")
    assert fetch(address, "/api/videos/upload/file").status == 422
    kept.replace(path)


@pytest.mark.parametrize("id", ["lesson", "old"])
def test_a_thumbnail_shows_its_moment(address, id):
    for seconds in (0, 41.2, 63.7):
        jpeg = fetch(address, f"/api/videos/{id}/thumbnail?t={seconds}").body
        picture = np.asarray(Image.open(io.BytesIO(jpeg)))
        assert at(picture, 0.6, 0.4) == pytest.approx(colour_at(seconds), abs=20)


def test_a_converted_part_shows_its_own_seconds(address):
    times, pictures = read_video(io.BytesIO(fetch(address, "/api/videos/old/parts/2").body))
    assert [clock(picture) for picture in pictures[::30]] == list(range(60, 70))
    assert times[0] == 0


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [("a.avi", "libx264", "mp2"), ("a.ts", "mpeg2video", "aac"), ("a.mkv", "mpeg4", "flac")],
)
def test_a_late_part_keeps_picture_and_sound_in_step(tmp_path, name, codec, sound):
    beep = np.concatenate([0 * tone(7), tone(1), 0 * tone(2)])
    options = {"codec": codec, "codec_options": {"g": "12", "bf": "2"}, "audio_codec": sound}
    source = write_video(tmp_path / name, 10, paint=numbering(10), audio=beep, **options)
    write_part(source, probe(source, print), (6, 9), part := tmp_path / "part.mp4", 1)
    assert [clock(picture) for picture in read_video(part)[1][1::30]] == pytest.approx(
        [60, 70, 80], abs=1
    )
    loud = np.flatnonzero(np.abs(np.concatenate(list(read_audio(part, print)))) > 0.2) / SAMPLE_RATE
    assert (loud[0], loud[-1]) == pytest.approx((1, 2), abs=0.1)


def test_the_cache_of_parts_drops_what_was_used_longest_ago(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "MAX_CACHE_BYTES", 250)
    for used, name in enumerate("bac"):
        (tmp_path / f"{name}.mp4").write_bytes(bytes(100))
        os.utime(tmp_path / f"{name}.mp4", (used, 0))
    source = write_video(tmp_path / "in" / "source.avi", 1, codec="mpeg4")
    conversion.convert(source, probe(source, print), (0, 1), tmp_path / "d.mp4")
    assert {path.stem for path in tmp_path.glob("*.mp4")} == {"a", "c", "d"}


def test_only_what_every_browser_plays_is_left_as_it_is(tmp_path):
    unheard = write_video(tmp_path / "alac.mp4", 1, audio=tone(1), audio_codec="alac")
    assert browser_type(unheard) is None
    assert browser_type(AWKWARD / "timing" / "start_nonzero.mkv") is None
    assert browser_type(AWKWARD / "formats" / "webm_named_mp4.mp4") == "video/webm"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "example.test"}, 403),
        ({"Host": "localhost.example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "video"}, 403),
        ({"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}, 200),
        ({"Content_Length": str(2**30)}, 413),
    ],
)
def test_other_hosts_and_sites_are_refused(address, headers, status):
    response = fetch(address, "/api/videos/lesson", **headers)
    assert response.status == status
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_beyond_loopback_there_is_always_a_token(monkeypatch):
    monkeypatch.delenv("NARRAVID_TOKEN", raising=False)
    assert Access.for_address("::1", 1).address == "http://[::1]:1/"
    first, second = (Access.for_address("0.0.0.0", 1) for _ in range(2))
    assert first.token != second.token
    assert first.address.endswith(f"?token={first.token}")


def test_a_token_is_asked_of_every_request(tmp_path, monkeypatch):
    monkeypatch.setenv("NARRAVID_TOKEN", token := "sixteen-letters-long")
    with serving(write_corpus(tmp_path, {})) as address:
        assert fetch(address, "/").status == 401
        assert fetch(address, "/api/videos", Authorization="Bearer wrong").status == 401
        assert fetch(address, "/api/videos", Authorization=f"Bearer {token}").status == 200
        cookie = fetch(address, f"/?{urlsplit(address).query}").headers["Set-Cookie"]
        assert fetch(address, "/", Cookie=cookie.partition(";")[0]).status == 200


def test_a_server_follows_commits_and_lets_old_versions_go(tmp_path):
    with serving(write_corpus(tmp_path, dict.fromkeys("abc", "train"))) as address:
        assert fetch(address, "/api/overview").body["clips"]["count"] == 60
        narravid.remove(tmp_path, "a")
        assert len(list((tmp_path / "tables/sources.lance/_versions").glob("*.manifest"))) == 1
        assert fetch(address, "/api/videos/a").status == 404
        assert fetch(address, "/api/videos/b/clips").body["total"] == 20


@pytest.mark.parametrize("option", ["--model", "--vqa-model"])
def test_a_wrong_model_is_refused_at_the_start(corpus, tmp_path, capsys, option):
    with pytest.raises(SystemExit, match="1"):
        main(["serve", str(corpus), "--port", "0", option, str(tmp_path)])
    assert tmp_path.name in capsys.readouterr().err.replace("\n", "")


def test_a_port_in_use_is_named(corpus, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="1"):
        main(["serve", str(corpus), "--port", str(taken.getsockname()[1])])
    assert "Choose another" in capsys.readouterr().err


@pytest.fixture(scope="module")
def context():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the page is tested in Chromium, which is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield browser.new_context(reduced_motion="reduce")
        browser.close()


@pytest.fixture(scope="module")
def tab(context):
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    return page, faults


@pytest.fixture
def page(tab):
    """It must run no injected script, break no policy, and ask no other host for anything."""
    page, faults = tab
    faults.clear()
    yield page
    page.goto("about:blank")
    assert faults == []


def shown(page):
    """The video element's time and picture, once it has a frame."""
    time, pixels = page.locator("video").evaluate(
        """async (video) => {
            while (video.readyState < 2 || video.seeking || document.querySelector(".veil *"))
                await new Promise((wake) => setTimeout(wake, 50));
            const canvas = new OffscreenCanvas(64, 48).getContext("2d");
            canvas.drawImage(video, 0, 0, 64, 48);
            return [video.currentTime, [...canvas.getImageData(0, 0, 64, 48).data]];
        }"""
    )
    return time, np.reshape(pixels, (48, 64, 4))[..., :3]


def sign_in(page, name):
    page.get_by_label("Your name").or_(
        change := page.get_by_role("button", name="Change")
    ).wait_for()
    if change.count():
        change.press("Enter")
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type(f"{name}\n")


def test_search_plays_the_moment_and_its_address_can_be_shared(page, address):
    page.goto(address)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("chopping onions\n")
    page.get_by_label("Speech").check()
    expect(page).to_have_url(f"{address}?q=chopping+onions&by=speech")
    page.reload()
    expect(page.locator(".said")).to_have_text([LESSON[1][2]])
    expect(page.locator(".screen img")).to_have_js_property("naturalWidth", 64)
    page.get_by_role("button", name="Play lesson from 0:20").press("Enter")
    assert 20 <= shown(page)[0] < 40
    expect(page.locator("video")).to_have_js_property("paused", False)

    page.get_by_role("link", name="More like this").press("Enter")
    expect(page.locator(".card .name").first).to_have_text("upload")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page).to_have_url(re.compile("offset=24"))
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("chopping onions")


def test_a_video_seeks_follows_its_transcript_and_shows_rejections(page, address):
    page.goto(f"{address}videos/lesson?t=21")
    assert shown(page)[0] == 21
    expect(page.locator(".rows [aria-current]")).to_contain_text("Chop the onions")
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    time, picture = shown(page)
    assert (time, *at(picture, 0.6, 0.4)) == pytest.approx((51, *colour_at(51)), abs=25)
    expect(page.locator(".rows [aria-current]")).to_contain_text("Pour the soup")
    expect(page).to_have_url(re.compile(r"t=51$"))
    expect(page.locator(".lane .bar")).to_have_count(3)

    page.get_by_label("Transcript").press("ArrowRight")
    expect(page.get_by_text("What is chopped?")).to_be_visible()
    expect(page.get_by_text("Pronoun")).to_have_count(0)
    page.get_by_label("Show rejected").press("Space")
    expect(page.locator(".row", has_text="Pronoun")).to_contain_text(MARKUP)


def test_steps_are_placed_and_an_answer_leads_to_its_evidence(page, address, corpus):
    page.goto(f"{address}videos/lesson?tab=steps")
    page.get_by_label("Steps, one a line").fill("1. chop onions\n\n- pour soup\n")
    page.get_by_role("button", name="Place").press("Enter")
    placed = narravid.locate(corpus, "lesson", ["chop onions", "pour soup"])
    expect(page.locator(".marks button")).to_have_text(["1", "2"])
    page.locator(".marks button").last.press("Enter")
    assert 0 <= shown(page)[0] - placed[1].start < 15

    page.goto(f"{address}videos/lesson?tab=ask")
    page.get_by_label("A question").fill("How are the onions chopped?")
    page.keyboard.press("Enter")
    page.locator(".row", has_text="knife").filter(has_text="speech").first.press("Enter")
    assert 20 <= shown(page)[0] < 40


def test_a_converted_video_seeks_and_plays_on_into_its_next_part(page, address):
    page.goto(f"{address}videos/old?t=33.2")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    assert clock(shown(page)[1]) == 33
    page.keyboard.press("ArrowLeft")
    assert clock(shown(page)[1]) == 28
    page.keyboard.press("Space")
    expect(page.locator("video")).to_have_attribute("src", re.compile("parts/1$"))
    expect(page.locator(".clock")).to_have_text(re.compile(r"0:[3-5]\d / 1:10"))
    expect(page.locator("video")).to_have_js_property("paused", False)


@pytest.mark.parametrize("id", ["hevc_10bit", "mpegts"])
def test_what_browsers_cannot_play_plays_anyway(page, address, id):
    page.goto(f"{address}videos/{id}?t=2.5")
    time, picture = shown(page)
    assert time == 2.5
    assert picture.std() > 20


@pytest.mark.parametrize(
    ("id", "lines"),
    [
        ("looks_like_code_srt", ["If x < 3 and y > 5.", "Add a <script> tag.", "=A1+B1 or {name}"]),
        ("looks_like_code_vtt", ["Type <script> in the <body>.", "=SUM(A1:A3)", "&amp; here."]),
        (ODD_NAME, [ODD_NAME]),
    ],
)
def test_text_that_looks_like_code_stays_text(page, address, id, lines):
    page.goto(f"{address}videos/{quote(id)}")
    for line in lines:
        expect(page.locator("main")).to_contain_text(line)
    expect(page.locator("main script")).to_have_count(0)


def test_the_overview_shows_duplicates_and_failures_and_follows_a_build(page, address, corpus):
    page.goto(f"{address}overview")
    expect(page.locator(".copies .name")).to_have_text(["lesson", "upload"])
    expect(page.locator(".listing li", has_text="zero_bytes")).to_contain_text("the file is empty")
    expect(page.locator(".bars", has_text="Pronoun").locator("dd")).to_have_text(["1", "1"])
    expect(videos := page.locator(".figure strong").first).to_have_text("9")
    with CorpusWriter.open(corpus) as writer:
        writer.remove("zero_bytes")
        writer.commit()
        expect(videos).to_have_text("8")
        expect(page.get_by_text("zero_bytes")).to_have_count(0)


def test_an_audit_by_keyboard(page, address, corpus):
    page.goto(f"{address}audits")
    page.get_by_label("Items").fill("3")
    page.keyboard.press("Enter")
    for name, keys in (("Ann", "112"), ("Bo", "122")):
        sign_in(page, name)
        for number, key in enumerate(keys, 1):
            expect(page.get_by_text(f"Item {number} of 3")).to_be_visible()
            expect(page.locator("[aria-pressed=true]")).to_have_count(0)
            page.get_by_label("Position").press(key)
        expect(page.locator(".intervals")).to_contain_text("Visible")
        figures = page.locator(".figure strong").all_inner_texts()
        page.get_by_role("link", name="Rate").press("Enter")
    assert figures == ["3", "2", "67%", "0.44"]
    assert len(LabelStore(corpus).labels("visibility")) == 6


def test_an_item_whose_video_was_replaced_does_not_play(page, address, corpus):
    audit = LabelStore(corpus).add_audit("triplets", 0, False, {Subject("lesson", "old", 1, 4): 1})
    page.goto(f"{address}audits/{audit.id}")
    sign_in(page, "Cy")
    expect(page.get_by_role("alert")).to_contain_text("Another video has taken")


def test_five_people_annotate_a_clip(page, address, corpus):
    page.goto(f"{address}annotate")
    sign_in(page, "Author")
    expect(page.get_by_label("Your question")).to_be_focused()
    expect(page.locator("video")).to_have_attribute("src", re.compile("/api/"))
    expect(page.get_by_role("button", name="Unmute")).to_have_count(0)
    page.keyboard.type("What colour is the box?")
    page.keyboard.press("Tab")
    page.keyboard.type("as white as fresh snow\n")
    expect(page.get_by_role("alert")).to_contain_text("4 words")
    page.get_by_label("Your answer").fill("ivory")
    page.keyboard.press("Enter")
    expect(page.locator(".figure strong")).to_have_text(["0", "1", "0", "0"])
    assert "ivory" not in str(fetch(address, "/api/annotation/next?rater=x&task=answer").body)

    page.get_by_role("link", name="Answer questions").press("Enter")
    for name in "wxyz":
        expect(page.get_by_text("No question waits for you")).to_be_visible()
        sign_in(page, name)
        expect(page.locator("blockquote")).to_have_text("What colour is the box?")
        page.keyboard.type("White\n")
    expect(page.locator(".figure strong")).to_have_text(["1", "0", "0", "0"])
    (question,) = narravid.Corpus(corpus).questions()
    assert question.answers == ("ivory", "white", "white", "white", "white")
    assert narravid.eval("vqa", corpus, split="all").questions == 1


def test_empty_and_failed_views_say_what_to_do(page, tmp_path):
    with serving(write_corpus(tmp_path, {})) as address:
        page.goto(address)
        expect(page.locator("main")).to_contain_text("narravid build")
        page.goto(f"{address}videos/cut%E2%80")
        expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_role("link", name="Overview").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Check that narravid serve is still running")
