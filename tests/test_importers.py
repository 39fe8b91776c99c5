"""Each format that `import` reads, in its documented layout, and the real files."""

import json
import pickle
import zipfile
from collections import Counter, defaultdict

import numpy as np
import pytest
import torch
from support import clips_of, videos_of, work_done
from synthetic import write_video

import narravid
from narravid.cli import main
from narravid.records import Interval, Step

PLUMS, TEA, LEEKS = "aB3_x-9QkLm", "-p0LmN3xYtR", "Qw7_pLm2ZxA"
CAPTIONS = {
    PLUMS: {
        "start": [3.9, 1.2, 5.0, 6.0, 7.0],
        "end": [8.75, 6.4, 6.0, 7.0, 9.0],
        "text": ["remove \x1b[31m sto\0nes\ud83d", "wash NaN plums", None, float("nan"), 350],
    },
    TEA: {"start": [], "end": [], "text": []},
}
LINES = [(1.2, 6.4, "wash NaN plums"), (3.9, 8.75, "remove stones"), (7.0, 9.0, "350")]
CAPTION_TABLE = "start,end,text\n1.2,6.4,wash NaN plums\n3.9,8.75,remove stones\n5,6,\n7,9,350\n"
IVQA = (
    "question,video_id,start,end,answer1,answer2,answer3,answer4,answer5,type\n"
    f"What is on the table?,{PLUMS},40,49,dish,bowl,None,bowl,pot,0\n"
)
CROSSTASK = {
    "tasks_primary.txt": "90001\nMake Mint Tea\nhttps://w.example\n3\nboil water,add mint,pour tea",
    "videos.csv": f"90001,{PLUMS},https://y.example\n90001,{TEA},x\n90001,{LEEKS},x\n",
    "videos_val.csv": f"90001,{TEA},x\n",
    f"annotations/90001_{PLUMS}.csv": "3,55.25,61.8\n1,70,72\n1,12.4,19.0\n",
    f"annotations/90001_{TEA}.csv": "",
    f"subtitles/{PLUMS}.en.vtt": "WEBVTT\n\n00:01.000 --> 00:03.000\nnow boil the\n",
}


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        elif path.suffix == ".json":
            path.write_text(json.dumps(content))
        elif path.suffix == ".pth":
            torch.save(content, path)
        elif path.suffix == ".npy":
            np.save(path, content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else pickle.dumps(content))
    return folder


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def load(tmp_path, corpus):
    """Writes files into a new folder, and imports it, or its only file."""
    folders = (tmp_path / str(number) for number in range(100))

    def load(format, files, **options):
        folder = write(next(folders), files)
        path = folder / next(iter(files)) if len(files) == 1 else folder
        return narravid.import_(corpus, format, path, **options)

    return load


def read(corpus, what):
    with narravid.Corpus.open(corpus) as opened:
        return list(getattr(opened, what)())


def shapes(corpus):
    with narravid.Corpus.open(corpus) as opened:
        return {
            (stream.name, stream.rows_per_second): {
                id: rows.shape for id, rows in opened.all_features(stream=stream)
            }
            for stream in opened.manifest.streams
        }


def site_ids(corpus):
    with narravid.Corpus.open(corpus) as opened:
        sources = opened.tables.records("sources", narravid.records.Source)
        return {id: source.site_id for id, source in sources}


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_captions_in_a_pickle_of_arrays(load, corpus, protocol):
    lists = CAPTIONS[PLUMS]
    arrays = {
        "start": np.array(lists["start"], ">f8"),
        "end": list(np.array(lists["end"])),
        "text": np.array(lists["text"], object),
    }
    content = defaultdict(list, {np.str_(PLUMS): arrays})
    load("howto100m", {"caption.pickle": pickle.dumps(content, protocol)})
    assert clips_of(corpus) == LINES


def test_captions_in_tables_or_their_archive(load, corpus, tmp_path):
    load("howto100m", {f"csv/{PLUMS}.csv": CAPTION_TABLE, f"csv/{TEA}.csv": "start,end,text\n"})
    with zipfile.ZipFile(tmp_path / "howto100m_captions.zip", "w") as archive:
        archive.writestr(f"csv/{LEEKS}.csv", CAPTION_TABLE)
        archive.writestr(f"csv/.ipynb_checkpoints/{LEEKS}-checkpoint.csv", CAPTION_TABLE)
    assert narravid.import_(corpus, "howto100m", archive.filename).videos == 3
    assert clips_of(corpus, PLUMS) == clips_of(corpus, LEEKS) == LINES


def test_braces_escapes_and_nested_fields_do_not_cut_an_entry_short(load, corpus):
    texts = {"a": "so}", "b": 'a "}" b', "c": "tab\there", "d": "cafe\u0301", "e": "plain"}
    entries = {id: {"start": [0.1], "end": [2], "text": [text]} for id, text in texts.items()}
    entries["e"] = {"source": {"site": "none"}} | entries["e"]
    load("howto100m", {"caption.json": json.dumps(entries)})
    said = ["so}", 'a "}" b', "tab here", "caf\xe9", "plain"]
    assert [clip.text for clip in read(corpus, "clips")] == said


def test_copies_in_hidden_folders_are_no_videos(load, corpus):
    tables = [f"csv/{PLUMS}.csv", f"csv/.ipynb_checkpoints/{PLUMS}-checkpoint.csv"]
    assert load("howto100m", dict.fromkeys(tables, CAPTION_TABLE)).videos == 1
    rows = {f"{PLUMS}.npy": np.ones((9, 4)), f".Trash-1000/files/{PLUMS}.npy": np.ones((7, 4))}
    load("features", rows, encoder="s3d")
    assert shapes(corpus) == {("s3d", 1.0): {PLUMS: (9, 4)}}


def test_howto100m_s_folder_gives_lines_with_their_tasks(load, corpus, caplog):
    files = {
        "HowTo100M_v1.csv": f"video_id,category_1,category_2,rank,task_id\n{PLUMS},Food,,4,1207\n",
        "task_ids.csv": "1207\tMake Plum Jam\n",
        "howto100m_videos.csv": f"video_path\n{PLUMS}.mp4\n{LEEKS}.webm\n",
        "caption.json": CAPTIONS,
    }
    status = load("howto100m", files)
    assert (status.by_status["ok"], status.settings["clips"]) == (3, "lines")
    assert clips_of(corpus) == LINES
    assert "Dropped 2 captions" in caplog.text
    video = videos_of(corpus)[PLUMS]
    assert (video.task, video.category, video.rank) == ("Make Plum Jam", "Food", 4)
    assert (video.words_from, site_ids(corpus)[PLUMS]) == ("file", PLUMS)


def test_a_fault_late_in_a_large_file_leaves_the_corpus_as_it_was(load, corpus, monkeypatch):
    monkeypatch.setattr("narravid.corpus.writer._COMMITS_BETWEEN_TIDYING", 1)
    monkeypatch.setattr("narravid.pipeline.intake._BYTES_PER_COMMIT", 1)
    monkeypatch.setattr("narravid.formats.importers.json_files._CHARACTERS_AT_ONCE", 7)
    before = load("howto100m", {"caption.json": {LEEKS: CAPTIONS[PLUMS]}})
    other = {"start": [0], "end": [1], "text": ["other words"]}
    with pytest.raises(narravid.NarravidError, match=r"caption\.json: .* at character \d\d\d"):
        load("howto100m", {"caption.json": json.dumps({LEEKS: other} | CAPTIONS)[:-9]})
    rows = {f"{LEEKS}.npy": np.ones((9, 4)), f"v_{LEEKS}.npy": np.full((9, 4), np.nan)}
    with pytest.raises(narravid.NarravidError, match="not finite"):
        load("features", rows, encoder="s3d")
    assert (narravid.status(corpus), clips_of(corpus)) == (before, LINES)
    load("howto100m", {"caption.json": CAPTIONS})
    assert clips_of(corpus) == LINES + LINES
    assert len(narravid.search(corpus, "stones")) == 2


def test_a_video_that_is_listed_twice_keeps_its_best_rank(load, corpus):
    rows = "".join(f"{PLUMS},{rank},{task}\n" for task, rank in enumerate([7, 0, 3, ""]))
    load("howto100m", {"HowTo100M_v1.csv": f"video_id,rank,task_id\n{rows}"})
    assert [(video.rank, video.task) for video in videos_of(corpus).values()] == [(0, "1")]


def test_an_id_that_an_export_escaped_is_itself_again(load, corpus):
    lists = {"question": ["Why?"], "answer": ["jam"], "start": [1], "end": [3]}
    load("howtovqa", {"howtovqa.pkl": {"'@me": lists}, "val_howtovqa.csv": "video_id\n'@me"})
    load("howto100m", {"caption.json": {"'@me": CAPTIONS[PLUMS]}})
    assert {id: video.split for id, video in videos_of(corpus).items()} == {"@me": "val"}


def test_a_pickle_runs_no_code(load, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    with pytest.raises(narravid.NarravidError, match=r"holds _?io\.open, and only containers"):
        load("howtovqa", {"howtovqa.pkl": {PLUMS: np.array([Trap()])}})
    with pytest.raises(narravid.NarravidError, match="than plain tensors"):
        load("features", {"s3d.pth": {PLUMS: Trap()}}, encoder="s3d")
    assert not (tmp_path / "sprung").exists()


def test_listed_features_are_found_and_the_missing_counted(corpus, tmp_path, caplog):
    files = {
        f"rows/{PLUMS}.mp4.npy": np.ones((6, 4), np.float32),
        "rows/brief.npy": np.ones((0, 4), np.float32),
        "rows/other.npy": np.ones((3, 4), np.float16),
        "s3d_features.csv": f"video_id,video_path\n{PLUMS},{PLUMS}.mp4.npy\n{LEEKS},gone.npy\n",
        "extractor.csv": f"video_path,feature_path\n/v/{TEA}.mp4, {tmp_path}/rows/other \n,brief",
    }
    write(tmp_path, files)
    for name in ("s3d_features.csv", "extractor.csv"):
        narravid.import_(corpus, "features", tmp_path / name, encoder="resnext101")
    assert shapes(corpus) == {("resnext101", 1.5): {PLUMS: (6, 4), TEA: (3, 4)}}
    assert "1 of the 2 files that s3d_features.csv lists are missing" in caplog.text


def test_youcook2_s_pickled_clips_are_videos_of_one_row(load, corpus):
    clips = [{"id": LEEKS, "caption": caption} for caption in ("slice leeks", "stir", "stir")]
    pooled = [clip | {"2d": np.ones(4), "3d": np.ones(4)} for clip in clips]
    load("youcook2", {"youcook_val.pkl": pooled})
    status = load("youcook2", {"youcook_unpooled_val.pkl": [clips[1] | {"feature": np.eye(5)}]})
    assert (status.clips, status.splits) == (3, {"test": 3})
    assert list(site_ids(corpus).values()) == [LEEKS] * 3
    found = shapes(corpus)
    assert [[*found[s].values()] for s in found] == [[(1, 4)] * 3, [(1, 4)] * 3, [(5, 5)]]
    assert clips_of(corpus, *found["s3d", 1]) == [(0, 5, "stir")]


def test_lsmdc_with_its_pooled_features(load, corpus, caplog):
    gate, car = "0001_Film_00.01.02.000-00.01.15.500", "0001_Film_00.02.10.000-00.02.12.000"
    vectors = {gate: torch.ones(4), "unlisted": torch.ones(4)}
    files = {
        "LSMDC16_annos_training.csv": f'{car}\t\t\t\t\t"Stop," he says.\n',
        "LSMDC16_challenge_1000_publictect.csv": (
            f"{gate}\t00.01.03.000\t00.01.15.000\t00.01.02.000\t00.01.15.500\tSOMEONE waves.\n"
        ),
        "LSMDC_test.pth": {"2d": vectors, "3d": vectors},
    }
    assert load("lsmdc", files).splits == {"test": 1, "train": 1}
    assert clips_of(corpus) == [(0, 13.5, "SOMEONE waves."), (0, 30, '"Stop," he says.')]
    assert shapes(corpus) == {("resnet152", 1): {gate: (1, 4)}, ("resnext101", 1.5): {gate: (1, 4)}}
    assert "1 of 2 videos have no resnet152 features" in caplog.text


def test_crosstask_gives_every_step_of_each_annotated_video(load, corpus):
    load("crosstask", CROSSTASK)
    assert {id: (video.split, video.task) for id, video in videos_of(corpus).items()} == {
        PLUMS: ("test", "Make Mint Tea"),
        TEA: ("val", "Make Mint Tea"),
        LEEKS: ("test", "Make Mint Tea"),
    }
    assert clips_of(corpus) == [(1, 3, "now boil the")]
    with narravid.Corpus.open(corpus) as opened:
        assert opened.steps(PLUMS) == [
            Step(PLUMS, "boil water", (Interval(12.4, 19), Interval(70, 72))),
            Step(PLUMS, "add mint", ()),
            Step(PLUMS, "pour tea", (Interval(55.25, 61.8),)),
        ]
        assert (len(opened.steps(TEA)), opened.steps(LEEKS)) == (3, [])


def test_generated_triplets_can_be_read_at_once(load, corpus, quick):
    load("features", {f"{PLUMS}.npy": np.ones((9, 32))}, encoder=quick["encoder"], rate=1)
    lists = {"question": ["Why?", "What?"], "answer": ["jam", "plums"], "start": [4, 1]}
    files = {
        "howtovqa.pkl": {PLUMS: lists | {"end": [8, 3]}, TEA: {key: [] for key in [*lists, "end"]}},
        "val_howtovqa.csv": f"video_id,video_path\n{PLUMS},a.npy\n{TEA},b.npy\n",
    }
    assert load("howtovqa", files).splits == {"val": 1}
    entry = {"text": "a red kite", "question": [["What flies?", "What soars?"]], "answer": ["kite"]}
    files = {
        "webvidvqa.pkl": {"0441": entry},
        "train_webvidvqa.csv": "feature_path,video_id\n0441.mp4.npy,0441\n",
        "results_2M_val.csv": "videoid,name\n7.0,None\n",
    }
    assert load("webvid", files).splits == {"val": 2, "train": 1}
    assert [(t.video_id, t.start, t.end, t.question) for t in read(corpus, "triplets")] == [
        ("0441", 0, 0, "What flies?"),
        ("0441", 0, 0, "What soars?"),
        (PLUMS, 1, 3, "What?"),
        (PLUMS, 4, 8, "Why?"),
    ]
    assert [text for *_, text in clips_of(corpus, "0441") + clips_of(corpus, "7")] == [
        "a red kite",
        "None",
    ]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("rows", "span"), [(10, (0, 10)), (90, (40, 50))])
def test_ivqa_s_spans_follow_its_rows_in_either_order(load, corpus, order, rows, span):
    features = {"s3d.pth": {PLUMS: torch.ones(rows, 4)}}
    imports = [("ivqa", {"test.csv": IVQA}, None), ("features", features, "s3d")]
    for format, files, encoder in imports[::order]:
        load(format, files, encoder=encoder)
    [question] = read(corpus, "questions")
    assert (question.start, question.end, question.answer) == (*span, "bowl")
    assert question.answers == ("dish", "bowl", "None", "bowl", "pot")
    with pytest.raises(narravid.UsageError, match="cover only a part"):
        load("features", {f"{PLUMS}.npy": np.ones((100 - rows, 4))}, encoder="resnet152")


def test_a_whole_video_does_not_join_the_features_of_its_clip(load, corpus, tmp_path, caplog):
    write_video(tmp_path / "videos" / f"{PLUMS}.mp4", 8)
    files = {"test.csv": IVQA.replace("40,49", "4,6"), "s3d.pth": {PLUMS: torch.ones(3, 4)}}
    load("ivqa", files, videos=tmp_path / "videos")
    assert [(q.start, q.end) for q in read(corpus, "questions")] == [(0, 3)]
    assert (videos_of(corpus)[PLUMS].path, "Passed over 1 whole" in caplog.text) == (None, True)


def test_how2qa_as_just_ask_preprocessed_it(load, corpus):
    table = f"question,answer,video_id,a1,a2,a3,a4,start,end\nHow many?,2,{TEA}_0,1,NA,03,4,12,30\n"
    files = {"val.csv": table, "test.csv": table, "s3d.pth": {f"{TEA}_0": torch.ones(19, 4)}}
    assert load("how2qa", files).splits == {"test": 1}
    [question] = read(corpus, "questions")
    assert (question.start, question.end, question.answer) == (0, 19, "03")
    assert (question.choices, site_ids(corpus)) == (("1", "NA", "03", "4"), {f"{TEA}_0": TEA})


def test_a_video_of_the_test_split_gives_no_training_questions(load, corpus, caplog):
    row = "{},[1:2.5],a,b,c,{}?,d\n".format
    files = {
        "how2QA_train_release.csv": row(TEA, "Leaked") + row(PLUMS, "Learnt"),
        "how2QA_val_release.csv": row(TEA, "Tested"),
    }
    assert load("how2qa", files).splits == {"test": 1, "train": 1}
    assert [q.question for q in read(corpus, "questions")] == ["Tested?", "Learnt?"]
    assert "Left out 1 questions" in caplog.text


def test_no_later_file_takes_test_data_into_training(load, corpus, caplog):
    asked = [{"video_id": 1, "question": "who?", "answer": "man"}]
    load("msrvtt-qa", {"test_qa.json": asked})
    load("youcook2", {"list.csv": f"video_id,start,end,text\n{TEA},1,5,stir"})
    load("msrvtt", {"test_ids.csv": "video_id\nvideo2\nvideo3"})
    load("msrvtt", {"MSRVTT_train.9k.csv": "video_id\nvideo1\nvideo3"})
    load("howtovqa", {"train_howtovqa.csv": f"video_id\n{TEA}"})
    load("ivqa", {"train.csv": IVQA.replace(PLUMS, TEA)})
    splits = {id: video.split for id, video in videos_of(corpus).items()}
    assert splits == {"video1": "test", "video2": "test", "video3": "train", TEA: "test"}
    assert caplog.text.count("1 videos stay in the held-out split") == 2


def test_activitynet_qa_s_padding_is_cut_off(load, corpus):
    rows = torch.zeros(120, 4)
    rows[[0, 6]] = 1
    table = f"question,answer,video_id,type\nis it wet,yes,{TEA},3\n"
    load("activitynet-qa", {"val.csv": table, "s3d.pth": {TEA: rows}})
    assert shapes(corpus) == {("s3d", 1): {TEA: (7, 4)}}
    assert [(q.type, q.start, q.end) for q in read(corpus, "questions")] == [("yes/no", 0, 0)]


@pytest.mark.parametrize("order", [1, -1])
def test_numbered_features_meet_their_questions_in_either_order(load, corpus, order):
    table = "question,answer,video_id,id,type\nwhat color is it?,red,12,0,2\n"
    features = {"s3d.pth": {12: torch.ones(3, 4, dtype=torch.bfloat16)}}
    imports = [("msrvtt-qa", {"test.csv": table}, None), ("features", features, "s3d")]
    for format, files, encoder in imports[::order]:
        load(format, files, encoder=encoder)
    [question] = read(corpus, "questions")
    assert (question.type, shapes(corpus)) == ("color", {("s3d", 1): {question.video_id: (3, 4)}})


def test_videos_are_found_under_each_benchmark_s_names(corpus, tmp_path, capsys):
    asked = [{"video_id": number, "question": "who runs?", "answer": "man"} for number in (1, 2, 3)]
    files = {
        "test_qa.json": asked,
        "youtube_mapping.txt": f"{TEA}_5_14 vid1\n{TEA}_30_41 vid2\n",
        "test_q.json": [{"video_name": PLUMS, "question": "is it wet", "question_id": "q"}],
        "test_a.json": [{"answer": "no", "type": 0, "question_id": "q"}],
    }
    write(tmp_path, files)
    names = {"vid2": f"{TEA}_30_41.mp4", "vid3": "vid3.mp4", PLUMS: f"v1-3/val/v_{PLUMS}.mp4"}
    for name in [*names.values(), f"{TEA}.mp4"]:
        write_video(tmp_path / "videos" / name, 1)
    narravid.import_(corpus, "msvd-qa", tmp_path / "test_qa.json")
    arguments = ["import", corpus, "activitynet-qa", tmp_path, "--videos", tmp_path / "videos"]
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))
    assert "1 of 4 videos have no file" in capsys.readouterr().err
    paths = {id: video.path for id, video in videos_of(corpus).items()}
    assert paths == {"vid1": None} | {id: tmp_path / "videos" / name for id, name in names.items()}
    assert site_ids(corpus) == {"vid1": TEA, "vid2": TEA, "vid3": None, PLUMS: PLUMS}
    with narravid.Corpus.open(corpus) as opened:
        assert opened.manifest.benchmarks == ["msvd-qa", "activitynet-qa"]


@pytest.mark.parametrize(
    ("format", "files", "message"),
    [
        ("howto100m", {"c.json": {TEA: CAPTIONS[PLUMS] | {"end": [1]}}}, "5 start, 1 end, 5 text"),
        ("howto100m", {"c.json": {TEA: CAPTIONS[TEA] | {"end": [1e9]}}}, f"{TEA}: end.0: "),
        ("howto100m", {"c.json": "[]"}, "character 1: expected {"),
        ("howto100m", {"c.json": '{"a": ' + "[" * 100_000}, "nested more than"),
        ("howto100m", {"c.pkl": pickle.dumps(CAPTIONS)[:-9]}, "c.pkl: it is damaged"),
        ("howto100m", {"c.zip": "text"}, "cannot be unpacked"),
        ("howtovqa", {"howtovqa.pkl": [1]}, "holds a list, not a dict"),
        ("youcook2", {"a.txt": "", "b.txt": ""}, "has none of these files"),
        ("youcook2", {"v.csv": f'video_id,start,end,text\n{TEA},"1,200",5,a'}, "may mark thou"),
        ("crosstask", CROSSTASK | {f"annotations/90001_{TEA}.csv": "4,1,2"}, "a step 4, of 3"),
        ("crosstask", CROSSTASK | {"tasks_primary.txt": "1\nTea\nw\n2\npour"}, "1 steps, not 2"),
        ("msvd-qa", {"val_qa.json": [{"video_id": 1}]}, "val_qa.json: item 1: question"),
        ("msvd-qa", {"questions.json": []}, "must say one of train, val and test"),
        ("activitynet-qa", {"test_q.json": []}, "side by side"),
        ("how2qa", {"val.csv": f"{TEA},12,a,b,c,Why?,d"}, "line 1: span: '12' is not like"),
        ("how2qa", {"val.csv": "video_id,span,a1,a2,a3,question,answer"}, "has no header"),
        ("how2qa", {"how2QA_val_release.csv": "", "s3d.pth": {}}, "Just Ask's tables"),
        ("lsmdc", {"test.csv": "clip\tfrom\tto\tfrom\tto\tsentence"}, "has no header"),
        ("lsmdc", {"test.csv": "0,1,2,3,4,5"}, "has no header"),
        ("lsmdc", {"test.csv": "A car stops.\t\t\t\t\t0001_Film"}, "has spaces"),
        ("ivqa", {"test.csv": IVQA.replace(PLUMS, f"={TEA}")}, "line 2: .* for a formula"),
        ("webvid", {"results_val.csv": "videoid,name\n1.07E+09,a"}, "no whole number"),
        ("crosstask", CROSSTASK | {"videos.csv": "task,video,url"}, "has no header"),
        ("youcook2", {"youcook_trainval.pkl": []}, "must say one of"),
        ("lsmdc", {"a.pth": {TEA: torch.ones(4).to(torch.float8_e5m2)}}, "holds torch.float8"),
        ("features", {"s3d.pth": {"2d": {TEA: "text"}}}, "holds str, not an array"),
    ],
)
def test_a_faulty_file_is_refused_by_name_and_place(load, corpus, format, files, message):
    with pytest.raises(narravid.NarravidError, match=message):
        load(format, files)
    assert not corpus.exists()


@pytest.mark.parametrize(
    ("format", "path", "splits", "records"),
    [
        ("youcook2", "benchmarks/youcook2", {"train": 1333, "test": 457}, 13_829),
        ("youcook2", "benchmarks/youcook2/validation_youcook.csv", {"test": 436}, 3350),
        ("crosstask", "benchmarks/crosstask", {"test": 4}, 218),
        ("activitynet-qa", "benchmarks/activitynet_qa", {"test": 800}, 8000),
        ("msrvtt-qa", "benchmarks/msrvtt_qa", {"val": 497}, 12_278),
        ("msvd-qa", "msvd_qa/test_qa.json", {"test": 25}, 633),
    ],
)
def test_the_real_files(real_data, corpus, format, path, splits, records):
    status = narravid.import_(corpus, format, real_data / path)
    assert (status.splits, status.clips + status.questions) == (splits, records)


def test_how2qa_s_real_file_keeps_every_row_and_hides_the_answer(real_data, corpus):
    narravid.import_(corpus, "how2qa", real_data / "benchmarks" / "how2qa")
    questions = read(corpus, "questions")
    assert (len(questions), sum("None" in q.choices for q in questions)) == (2852, 5)
    places = Counter(q.choices.index(q.answer) for q in questions)
    assert places == {0: 697, 1: 679, 2: 724, 3: 752}


def test_a_build_starts_no_worker_for_videos_without_files(load, corpus, quick, capsys):
    load("msvd-qa", {"train_qa.json": [{"video_id": 1, "question": "who?", "answer": "man"}]})
    status = narravid.build([], corpus, encoder=quick["encoder"], skip="speech,qa")
    assert (status.by_status["ok"], work_done(capsys)) == (1, {})
