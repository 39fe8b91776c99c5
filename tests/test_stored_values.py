"""What version 0.2.0 stored reads as it did then: a corpus with labels, and each kind of model.

`expected.json` has what that version gave for each of `READINGS`. Never write it, or any file
beside it, again. A later version may give more fields, and no other values.
"""

import json
import shutil
from dataclasses import asdict, is_dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import narravid
from narravid.evaluation.audits import findings
from narravid.query.answering.answerer import open_answerer
from narravid.query.spaces import open_space

pytestmark = pytest.mark.xdist_group("stored")

STORED = Path(__file__).parent / "format1_whole"
TEXTS = ["knead the dough", "paint"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy, whose JSON files are told where the pretrained models now lie."""
    folder = shutil.copytree(STORED, tmp_path_factory.mktemp("stored") / "copy")
    for path in [folder / "corpus" / "narravid.json", *folder.glob("models/*/model.json")]:
        path.write_text(path.read_text().replace("/stored/", f"{folder.as_posix()}/"))
    return folder


def records(corpus, folder):
    ids = corpus.video_ids()
    return {
        "videos": corpus.videos(),
        "transcripts": list(map(corpus.transcript, ids)),
        "clips": list(corpus.clips()),
        "triplets": list(corpus.triplets(with_rejected=True)),
        "questions": list(corpus.questions()),
        "steps": list(map(corpus.steps, ids)),
        "features": {
            stream.key: {
                id: [rows.shape, rows.sum(axis=1, dtype=float)]
                for id, rows in corpus.all_features(stream=stream)
            }
            for stream in corpus.manifest.streams
        },
    }


def labels(corpus, folder):
    audits = list(map(corpus.labels.audit, corpus.labels.audit_ids()))
    return {
        "labels": corpus.labels.labels("visibility", "triplets", "answer", "skip"),
        "samples": [[a.kind, a.seed, a.kept_only, *a.scores.items()] for a in audits],
        "shares": [
            {verdict: share.count for verdict, share in findings(corpus.labels, a).shares.items()}
            for a in audits
        ],
        "annotations": [annotation.stage for annotation in corpus.annotations()],
    }


def indexes(corpus, folder):
    search = partial(narravid.search, corpus.folder, k=100)
    return {
        "said": [(hit.video_id, hit.text) for hit in search("kneading", by="speech")],
        "moments": sorted((hit.video_id, hit.start, hit.end) for hit in search("a", by="picture")),
    }


def embedding(name, corpus, folder):
    space = open_space(corpus, folder / "models" / name)
    video = tuple(corpus.features("bread", stream) for stream in space.streams)
    result = narravid.eval("retrieval", corpus.folder, model=folder / "models" / name)
    return {
        "texts": space.embed_texts(TEXTS),
        "rows": space.embed_excerpts([space.excerpt(video, 1, 3)]),
        "clips that it was not trained on": result.pool,
    }


def answers(name, corpus, folder):
    answerer = open_answerer(corpus, folder / "models" / name)
    rows = [corpus.features(id, *answerer.streams) for id in ("bread", "paint")]
    return answerer.over(["dough", "brush", "wheel"])(["what is shown?"] * 2, rows)


# With each, the error that is allowed. Pretrained models run in as few bits as a machine allows.
READINGS = {
    "records": (records, 1e-9),
    "labels": (labels, 1e-9),
    "indexes": (indexes, 1e-9),
    "heads": (partial(embedding, "heads"), 0.03),
    "words": (partial(embedding, "words"), 1e-4),
    "vqa": (partial(answers, "vqa"), 0.3),
    "vqa-paper": (partial(answers, "vqa-paper"), 2e-5),
}


def read(name, folder):
    """As plain JSON values."""

    def plain(value):
        if isinstance(value, np.ndarray):
            return value.tolist()
        return asdict(value) if is_dataclass(value) else value.as_posix()

    with narravid.Corpus.open(folder / "corpus") as corpus:
        return json.loads(json.dumps(READINGS[name][0](corpus, folder), default=plain))


def differences(found, expected, tolerance, place=""):
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() >= expected.keys():
        for key, value in expected.items():
            yield from differences(found[key], value, tolerance, f"{place}/{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for number, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, tolerance, f"{place}/{number}")
    elif found != (pytest.approx(expected, abs=tolerance) if type(expected) is float else expected):
        yield f"{place} was {expected!r} and is {found!r}"


@pytest.mark.parametrize("name", READINGS)
def test_it_gives_the_same_values(folder, name):
    expected = json.loads((STORED / "expected.json").read_text())[name]
    assert list(differences(read(name, folder), expected, READINGS[name][1])) == []
