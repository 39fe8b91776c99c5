"""`collect` against a loopback site, and reading lists and task tables however they are saved."""

import re

import pytest
from video_site import BOT_CHECK, VideoSite, video_id

import narravid
from narravid.cli import main
from narravid.sources.lists import read_video_list
from narravid.sources.named import sort_sources
from narravid.sources.tasks import read_tasks
from narravid.sources.verbs import BUILT_IN_VERBS, is_physical, read_verbs

A, B = "aB3_x-9QkLm", "-p0LmN3xYtR"


def listed(*sources):
    return list(sort_sources(sources, exclude=lambda folder: False).listed_names())


def test_collect_follows_the_recipe_and_resumes(tmp_path, capsys):
    both, edge, unseen, long, terse, mute, gone, late, past, on_air = map(video_id, range(10))
    tasks, output = tmp_path / "tasks.csv", tmp_path / "list.csv"
    tasks.write_text(
        'Task,Category\nMake Plum Jam,Food\nFeel Happy,Mind\n"How to Fix a Hinge",Home\n'
    )
    facts = {
        edge: {"view_count": 100, "duration": 2000},
        unseen: {"view_count": 99},
        long: {"duration": 2001},
        on_air: {"live_status": "is_live"},
    }
    with VideoSite() as site:
        for id in (both, edge, late, past):
            site.add(id, captions="word " * 100)
        site.add(terse, captions="[Music] " + "word " * 99)
        site.add(mute)
        site.results = {
            "how to Make Plum Jam": [
                {"id": id, **facts.get(id, {})}
                for id in (edge, both, unseen, long, terse, on_air, past)
            ],
            "how to Fix a Hinge": [{"id": id} for id in (both, mute, gone, "../up", late)],
        }
        site.faults = {
            "how to Make Plum Jam": ["incomplete"],
            f"{edge}.json3": ["cut silently"],
            late: [BOT_CHECK],
        }
        search = f"{site.url}/search?q={{query}}"
        with pytest.raises(SystemExit) as exit:
            main(
                [
                    "collect",
                    str(tasks),
                    "-o",
                    str(output),
                    "--top=6",
                    "--search-template",
                    search,
                    *site.flags,
                ]
            )
        assert exit.value.code == 3
        assert "3 blocked" in capsys.readouterr().out
        site.asked.clear()
        result = narravid.collect(tasks, output, top=6, search_template=search, **site.options)
    assert site.asked == [mute, gone, late, f"{late}.json3", gone]
    assert output.read_text().splitlines() == [
        "video_id,category_1,category_2,rank,task_id",
        f"{edge},Food,,1,0",
        f"{both},Home,,1,2",
        f"{late},Home,,5,2",
    ]
    assert result.filtered == {"few_views": 1, "too_long": 1, "few_words": 1, "no_captions": 1}
    assert (result.unavailable, result.pending, result.tasks_not_physical) == ({"dead": 1}, {}, 1)
    assert next(read_video_list(output)).task == "Make Plum Jam"


def test_collect_replaces_no_file_of_the_users(tmp_path):
    (tasks := tmp_path / "task_ids.csv").write_text("7\tMake Jam\n")
    with VideoSite() as site:
        site.results["how to Make Jam"] = [{"id": A}]
        options = {
            "search_template": f"{site.url}/search?q={{query}}",
            "min_words": 0,
            **site.options,
        }
        with pytest.raises(narravid.NarravidError, match="not a file that narravid wrote"):
            narravid.collect(tasks, tasks, **options)
        with pytest.raises(narravid.UsageError, match="is a folder"):
            narravid.collect(tasks, tmp_path, **options)
        tasks.write_text("7\tMake Jam\n8\tBe Kind\n")
        narravid.collect(tasks, tmp_path / "list.csv", **options)
    assert tasks.read_text() == "7\tMake Jam\n8\tBe Kind\n"
    assert [(v.id, v.task) for v in read_video_list(tmp_path / "list.csv")] == [(A, "Make Jam")]


@pytest.mark.parametrize("task_id", ["7", "=1.5"])
def test_collect_writes_no_formula_and_its_list_reads_back(tmp_path, task_id):
    name, category = "+Make Jam", "=HYPERLINK(1)"
    (tasks := tmp_path / "tasks.csv").write_text(
        f"task_id,task,category\n{task_id},{name},{category}"
    )
    with VideoSite() as site:
        site.results[f"how to {name}"] = [{"id": B}, {"id": "-v1"}]
        search = f"{site.url}/search?q={{query}}"
        options = {"search_template": search, "min_words": 0, **site.options}
        narravid.collect(tasks, tmp_path / "list.csv", **options)
    written = (tmp_path / "list.csv").read_text() + (tmp_path / "task_ids.csv").read_text()
    assert not re.search("[,\t\n][=+]", written) and f"\n{B}," in written
    videos = [(v.id, v.task, v.category) for v in read_video_list(tmp_path / "list.csv")]
    assert videos == [(B, name, category), ("-v1", name, category)]
    assert listed(tmp_path / "list.csv") == [B, "-v1"]


def test_the_main_verb_decides():
    verbs = read_verbs(BUILT_IN_VERBS)
    kept = [
        "Make Jam",
        "how to BUILD a Shed",
        "Safely Change a Tyre",
        "Deep Fry Fish",
        "Hand-Wash Wool",
    ]
    dropped = ["Be a Cook", "Accept Change", "Feel Clean", ""]
    assert [task for task in kept + dropped if is_physical(task, verbs)] == kept


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeffMy videos\r\n\r\n {A} \r\n# later\r\n{B}\r\n",
        f"Videos\n{A}.mp4\n{B}.webm\n",
        f"video_path\n{A}.mp4\n{B}.webm\n",
        f"Our list;\n;\nRank;Video ID\n1;{A}\n\n2;{B}\n",
        f"video_id,category_1,category_2,rank,task_id\n{A},Food,,4,12\n{B},Home,,1,13\n",
        f"video_id,rank\n{A},4\n{B},1\nTotal,5\n",
        f"90001,{A},x\n90001,{B},y\n",
        f"https://www.youtube.com/watch?list=PL1&v={A}&t=3s\nyoutu.be/{B}\n",
        f"Title\tURL\nJam, plum\thttps://youtube.com/shorts/{A}\nHinge\t{B}\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_list_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    (tmp_path / "list.TXT").write_bytes(text.encode(encoding))
    assert listed(tmp_path / "list.TXT") == [A, B]


def test_addresses_and_other_ids_are_not_mangled(tmp_path):
    addresses = ["http://127.0.0.1/a//w_640,h_360/b.mp4?x=1;y", "http://127.0.0.1/c,d.mp4"]
    (tmp_path / "addresses.txt").write_text("\n".join(addresses))
    assert listed(tmp_path / "addresses.txt") == listed(*addresses) == addresses
    (tmp_path / "ids.txt").write_text(f"v1\nv2\n{A}\n")
    assert listed(tmp_path / "ids.txt") == ["v1", "v2", A]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"video_id\n{A}\n#NAME?\n", "line 3.*spreadsheet"),
        (f"{A}\n../../etc/passwd\n", "line 2.*neither an id nor an address"),
        (f"video_id,rank\n{A},first\n", "line 2: the rank"),
        ("video_id\n", "lists no videos"),
        ("Dear all,\nsee you soon\n", "neither an id nor an address"),
    ],
)
def test_a_list_that_cannot_be_read_says_why(tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(narravid.NarravidError, match=message):
        list(sort_sources(tmp_path / "list.csv", exclude=lambda folder: False).listed_videos())


@pytest.mark.parametrize(
    "text",
    [
        "Make Jam, Fast\nFix a Hinge\n",
        '\ufeff"Make Jam, Fast"\r\n\r\nFix a Hinge\r\n',
        "0\tMake Jam, Fast\n1\tFix a Hinge\n",
        'My tasks\n0,"Make Jam, Fast"\n,\n1,Fix a Hinge\n',
        "Our tasks\n\nTASK ID;Task Name\n0;Make Jam, Fast\n1;Fix a Hinge\n",
        "0.0\tMake Jam, Fast\n1.0\tFix a Hinge\n",
        "task\nMake Jam, Fast\nFix a Hinge\n",
    ],
)
def test_a_task_table_reads_the_same_however_it_is_saved(tmp_path, text):
    (tmp_path / "tasks").write_bytes(text.encode())
    tasks = [(task.id, task.name) for task in read_tasks(tmp_path / "tasks")]
    assert tasks == [("0", "Make Jam, Fast"), ("1", "Fix a Hinge")]


def test_categories_are_not_taken_for_the_names_of_tasks(tmp_path):
    (tmp_path / "tasks.csv").write_text("task_id,what,category\n7,Make Jam,Food\n")
    with pytest.raises(narravid.NarravidError, match="no header with the column task or"):
        read_tasks(tmp_path / "tasks.csv")
