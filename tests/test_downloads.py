"""The downloader, with real yt-dlp against a loopback site, alone and through `build`."""

import json
import logging
import socket
import time
from email.utils import formatdate
from itertools import pairwise

import av
import pytest
from made_up import write_corpus
from support import clips_of, videos_of
from synthetic import tone, write_video
from video_site import BOT_CHECK, VideoSite, video_id

import narravid
from narravid.cli import main
from narravid.download_settings import SiteOptions
from narravid.errors import Problem
from narravid.sources.downloading import Wishes, downloader
from narravid.sources.refusals import cause_of, seconds_until
from narravid.sources.sites import address_of
from narravid.sources.tracks import choose_captions, choose_streams

pytestmark = pytest.mark.xdist_group("downloads")

TEXT_ONLY = ["--skip=speech,features,qa", "--clips=lines", "--workers=1"]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    return write_video(path, 2, container_options={"movflags": "faststart"}).read_bytes()


@pytest.fixture
def site():
    with VideoSite() as site:
        yield site


def fetch(site, folder, ids, **options):
    """Each id's content, or the cause of its failure."""
    options = SiteOptions(**site.options | options)
    with downloader(Wishes(48), options, folder / "scratch") as downloads:
        downloads.trust_given_controls()
        return {
            id: got.cause if isinstance(got, Problem) else got.move_to(folder, id).read_bytes()
            for id, got in downloads.each((id, address_of(id, options)) for id in ids)
        }


def build(*arguments):
    with pytest.raises(SystemExit) as exit:
        main(["build", *map(str, arguments), *TEXT_ONLY])
    return exit.value.code


def test_each_kind_of_trouble_gets_its_cause_and_nothing_partial_stays(site, film, tmp_path):
    faults = {
        "flaky": ("flaky", [503, 403]),
        "cut": ("cut.mp4", ["cut"]),
        "stalled": ("stalled.mp4", ["stall"]),
        "always_cut": ("always_cut.mp4", ["cut silently"] * 3),
        "no_stream": ("no_stream.mp4", [404] * 3),
        "limited": ("limited", [429] * 3),
        "private": ("private", ["Private video. Sign in if you've been granted access"] * 2),
        "adult": ("adult", ["Sign in to confirm your age"]),
        "patient": ("patient.mp4", [(429, 1)]),
    }
    for id in ["first", *faults]:
        site.add(id, film)
    site.add("page", b"<html>Consent</html>")
    site.add("live", film, live_status="is_live")
    site.add("withheld", formats=[{"url": f"{site.url}/storyboard", "ext": "mhtml"}])
    site.faults = dict(faults.values())
    # A block that answers as for dead videos, and lifts before the next is asked for.
    for id in (lifted := ["lifted1", "lifted2"]):
        site.add(id, film)
        site.faults[id] = [404]
    ids = ["first", *lifted, *faults, "page", "live", "withheld", "gone"]
    assert fetch(site, tmp_path, ids, download_deadline_seconds=6) == {
        **dict.fromkeys(["first", "flaky", "cut", "stalled", "patient", *lifted], film),
        **dict.fromkeys(["always_cut", "no_stream", "limited", "live"], "download_failed"),
        **dict.fromkeys(["private", "gone"], "dead"),
        "withheld": "download_failed",
        "adult": "restricted",
        "page": "not_media",
    }
    assert len(list(tmp_path.iterdir())) == 7
    refused = site.asked.index("patient.mp4")
    assert site.times[refused + 1] - site.times[refused] >= 1


@pytest.mark.parametrize(
    ("block", "requests"), [(429, 6), ((429, 3600), 1), ("Video unavailable", 6)]
)
def test_a_block_stops_the_asking_and_leaves_all_pending(site, tmp_path, block, requests):
    site.block = block
    ids = [video_id(n) for n in range(30)]
    outcomes = fetch(site, tmp_path, ids, control="known", pause_seconds=0.005)
    assert (outcomes, len(site.asked)) == (dict.fromkeys(ids, "blocked"), requests)
    assert all(later - earlier >= 0.005 for earlier, later in pairwise(site.times))


def test_nothing_is_dead_until_the_site_has_served_something(site, tmp_path):
    site.faults = {"a": [404], "b": ["Video unavailable"], "c": ["Sign in to confirm your age"]}
    assert fetch(site, tmp_path, "abc") == dict.fromkeys("abc", "download_failed")


def test_a_build_records_what_is_missing_and_resumes_without_a_source(site, film, tmp_path, capsys):
    one, gone, two, three = ids = [video_id(n) for n in range(4)]
    for id in (one, two, three):
        site.add(id, film, captions="Wash the plums.", view_count=7, title="../../escape")
    site.pages[one]["id"] = "../../escape"
    site.faults = {f"{one}.json3": ["cut silently"], three: [BOT_CHECK]}
    rows = [f"{id},Food,Recipes,{rank},12" for rank, id in enumerate([*ids, one], 1)]
    (tmp_path / "list.csv").write_text(
        "\n".join(["video_id,category_1,category_2,rank,task_id", *rows])
    )
    (tmp_path / "task_ids.csv").write_text("12\tMake Plum Jam\n")
    corpus = tmp_path / "corpus"

    assert build(tmp_path / "list.csv", "-o", corpus, "--preset=paper", *site.flags) == 3
    assert "1 dead, 1 blocked" in capsys.readouterr().out
    videos = videos_of(corpus)
    assert [videos[id].status for id in ids] == ["ok", "failed", "ok", "pending"]
    first = videos[one]
    assert (first.task, first.category, first.rank, first.views) == ("Make Plum Jam", "Food", 1, 7)
    assert first.path == corpus / "downloads" / f"{one}.mp4"
    assert clips_of(corpus, one) == [(0.1, 0.9, "Wash the plums.")]
    assert {path.name for path in tmp_path.iterdir()} == {"corpus", "list.csv", "task_ids.csv"}

    site.asked.clear()
    assert build("-o", corpus, "--pause-seconds=0") == 3
    assert site.asked == [three, f"{three}.json3", f"{three}.mp4"]
    status = narravid.status(corpus)
    assert (status.not_downloaded, status.clips) == ({"dead": 1}, 3)
    assert [video.id for video in status.failures] == [gone]
    assert status.settings["translated_captions"]


def test_imported_captions_outlive_a_dead_link_and_gain_a_live_file(site, film, tmp_path):
    live, dead = video_id(0), video_id(1)
    site.add(live, film)
    lines = {"start": [0.5], "end": [1.5], "text": ["wash plums"]}
    (tmp_path / "caption.json").write_text(json.dumps({live: lines, dead: lines}))
    (tmp_path / "ids.txt").write_text(f"{live}\n{dead}\n")
    narravid.import_(tmp_path / "corpus", "howto100m", tmp_path / "caption.json")
    build(tmp_path / "ids.txt", "-o", tmp_path / "corpus", *site.flags)
    videos = videos_of(tmp_path / "corpus")
    assert (videos[live].width, videos[dead].status, videos[dead].cause[:4]) == (64, "ok", "dead")
    assert clips_of(tmp_path / "corpus") == [(0.5, 1.5, "wash plums")] * 2


def test_streams_are_joined_and_secrets_stay_out_of_files_and_logs(
    site, film, tmp_path, caplog, capfd
):
    site.files["sound"] = write_video(tmp_path / "sound.mkv", 2, audio=tone(2)).read_bytes()
    site.add("apart", film)
    site.pages["apart"]["formats"][0]["acodec"] = "none"
    site.pages["apart"]["formats"].append(
        {"url": f"{site.url}/sound", "vcodec": "none", "ext": "mka"}
    )
    site.files["a/clip.mp4"] = site.files["b/clip.mp4"] = film
    cookie = "# Netscape HTTP Cookie File\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tSECRET1\r\n"
    (cookies := tmp_path / "cookies").write_bytes(cookie.encode())
    private = site.url.replace("//", "//me:SECRET2@")
    addresses = [
        f"{private}/{name}"
        for name in (
            "watch?v=apart",
            "a/clip.mp4?token=SECRET3",
            "b/clip.mp4#key=SECRET5",
            "gone.mp4",
        )
    ]
    corpus, folder = tmp_path / "corpus", tmp_path / "kept"
    caplog.set_level(logging.DEBUG, "narravid")
    # The site serves as its own proxy, since it ignores the host in a request.
    proxy = site.url.replace("//", "//you:SECRET4@")
    options = ["--downloads", folder, "--cookies", cookies, "--proxy", proxy, *site.flags]

    assert build(*addresses, "-o", corpus, *options, "--json") == 3
    videos = videos_of(corpus)
    assert {id: v.status for id, v in videos.items()} == {
        "apart": "ok",
        "clip": "ok",
        "clip-2": "ok",
        "gone": "failed",
    }
    with av.open(videos["apart"].path) as joined:
        assert [stream.type for stream in joined.streams] == ["video", "audio"]
    for headers in site.headers:
        assert "id=SECRET1" in headers["Cookie"]
        assert headers["Proxy-Authorization"]
    assert site.headers[site.asked.index("a/clip.mp4")]["Authorization"]
    assert cookies.read_bytes() == cookie.encode()
    assert "SECRET" not in caplog.text + "".join(capfd.readouterr())
    for path in filter(lambda path: path.is_file(), [*corpus.rglob("*"), *folder.rglob("*")]):
        assert b"SECRET" not in path.read_bytes() + str(path).encode()

    site.asked.clear()
    assert build(*addresses, folder, "-o", corpus, *options) == 3
    assert videos_of(corpus) == videos
    assert build("-o", corpus, "--retry-failed", *options) == 3
    assert "name it again" in videos_of(corpus)["gone"].cause
    assert site.asked == []


def test_the_folder_for_downloads_is_remembered(site, film, tmp_path, monkeypatch):
    site.files["one.mp4"] = film
    monkeypatch.chdir(tmp_path)
    assert build("-o", write_corpus("corpus", {}), "--downloads", "kept") == 0
    monkeypatch.chdir("corpus")
    assert build(f"{site.url}/one.mp4", "-o", ".", *site.flags) == 0
    assert videos_of(".")["one"].path.parent == tmp_path / "kept"


def test_a_proxy_that_fails_is_not_named(site, tmp_path, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = str(deaf.getsockname()[1])
        proxy = f"http://me:SECRET@127.0.0.1:{port}"
        assert fetch(site, tmp_path, ["one"], proxy=proxy, control="two") == {"one": "blocked"}
    assert "through the proxy failed" in caplog.text
    assert "SECRET" not in caplog.text and port not in caplog.text


def test_a_bad_cookie_file_is_refused_without_being_quoted(site, tmp_path):
    (tmp_path / "cookies").write_text("Cookie: id=SECRET\n")
    with pytest.raises(
        narravid.UsageError, match=r"^line 1 of the cookie file is not in Netscape format$"
    ):
        narravid.build(f"{site.url}/a.mp4", tmp_path / "corpus", cookies=tmp_path / "cookies")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Video unavailable. This content isn't available, try again later.", "blocked"),
        (BOT_CHECK, "blocked"),
        ("Video unavailable. The uploader has not made it available in your country", "restricted"),
        ("Join this channel to get access to members-only content", "restricted"),
        ("Video unavailable. This video has been removed by the uploader", "dead"),
        ("Please sign in", "download_failed"),
        ("Video unavailable. This content isn’t available.", "download_failed"),
        ("This video is unavailable. Error code: 152 - 18", "download_failed"),
        ("Unable to download API page: HTTP Error 404: Not Found", "download_failed"),
        ("HTTP Error 503: Service Unavailable", "download_failed"),
    ],
)
def test_refusals_are_told_apart(message, cause):
    assert cause_of(message) == cause


def test_retry_after_may_be_a_date():
    assert seconds_until(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(100, abs=10)
    assert seconds_until("soon") is None


@pytest.fixture
def youtube(real_data):
    return json.loads((real_data / "subtitles/youtube.info.json").read_text())


def chosen(info, short_side, with_sound=True):
    return [f["format_id"] for f in choose_streams(info, short_side, with_sound=with_sound)]


def test_the_smallest_stream_whose_short_side_suffices_is_chosen(youtube):
    assert chosen(youtube, 360) == ["134", "139"]
    assert chosen(youtube, 361, with_sound=False) == ["135"]
    assert chosen(youtube, 4000, with_sound=False) == ["399"]
    for stream in youtube["formats"]:
        stream["width"], stream["height"] = stream.get("height"), stream.get("width")
    assert chosen(youtube, 360, with_sound=False) == ["134"]


def test_enlarged_and_damaged_streams_are_passed_over():
    formats = [
        {"format_id": "own", "width": 320, "height": 240, "acodec": "none"},
        {"format_id": "sr", "height": 360, "acodec": "none", "format_note": "360p, AI-upscaled"},
        {"format_id": "half", "vcodec": "none", "abr": 48, "preference": -10},
        {"format_id": "whole", "vcodec": "none", "abr": 128},
    ]
    assert chosen({"formats": formats}, 360) == ["own", "whole"]


def test_a_dub_is_never_chosen():
    def sound(name, language, preference, **facts):
        return {"format_id": name, "language": language, "language_preference": preference, **facts}

    formats = [
        sound("both", "en", 5, width=640, height=360, acodec="aac"),
        sound("original", "es", 10, vcodec="none", abr=128),
        sound("dub", "en", 5, vcodec="none", abr=48),
    ]
    tracks = {key: [{"ext": "vtt", "url": key}] for key in ("en-orig", "es-orig")}
    info = {"formats": formats, "language": "en", "automatic_captions": tracks}
    assert chosen(info, 360) == ["both", "original"]
    assert choose_captions(info, None, translated=False).language == "es"
    assert choose_captions(info, "en", translated=False) is None


def test_uploaded_captions_come_first_and_translated_ones_only_on_request(youtube):
    automatic = choose_captions(youtube, None, translated=False)
    assert (*automatic[:3], automatic.track["ext"]) == ("en", True, False, "json3")
    assert choose_captions(youtube, "de", translated=False) is None
    assert choose_captions(youtube, "de", translated=True)[:3] == ("de", True, True)
    youtube["subtitles"] = {"live_chat": [{"ext": "json"}], "en-GB": [{"ext": "vtt"}]}
    assert choose_captions(youtube, None, translated=True)[:3] == ("en", False, False)
