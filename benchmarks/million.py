"""A made-up corpus of HowTo100M's proportions, written in bulk and indexed as a build would.

A video has 110 clips of 4 s, and a feature row for each second. A clip's rows lie near the real
text vector of the thing that it names and near its video's other rows, so queries have true
neighbours. Words follow Zipf's law. A million clips take 8 GB.
"""

import lance
import numpy as np
import pyarrow as pa

from narravid import ledger
from narravid.corpus import CorpusWriter
from narravid.corpus.columns import arrow_type
from narravid.corpus.text_index import index_text
from narravid.models.checkpoints import find_checkpoint
from narravid.query.spaces import encode_texts
from narravid.records import BLOCK_ROWS, FileState, Media, Shape, Source, Stream
from narravid.settings import Settings
from narravid.vectors import unit

VERBS = (  # noqa: SIM905
    "add cut put mix take pour turn press fold stir hold pull place remove paint glue wash dry "
    "chop slice sand drill screw measure tie wrap spread fill lift bend"
).split()
THINGS = (  # noqa: SIM905
    "water oil paper dough onion butter sugar flour egg wood garlic pan bowl knife board brush "
    "wire tyre wheel fabric thread needle yarn ribbon soil seed pot leaf rope tape hammer nail "
    "pipe tile wall door shelf engine battery filter chicken rice pasta tomato cheese lemon "
    "cake cream hair bead clay candle bottle box card ladder hose chain pedal blanket"
).split()

CLIPS_PER_VIDEO, CLIP_SECONDS = 110, 4
_VIDEO_SECONDS = CLIPS_PER_VIDEO * CLIP_SECONDS
_VIDEOS_AT_ONCE = 96
_WORDS, _OTHER_WORDS_PER_CLIP = 30_000, 6


def write_corpus(folder, clips):
    name = Settings().encoder
    stream = Stream(name, find_checkpoint(name).revision)
    things = encode_texts(stream, [f"a photo of {thing}" for thing in THINGS])
    ids = [f"video{number:07}" for number in range(-(-clips // CLIPS_PER_VIDEO))]
    random = np.random.default_rng(0)
    with CorpusWriter.open(folder, create=True) as writer:
        for first in range(0, len(ids), _VIDEOS_AT_ONCE):
            group = ids[first : first + _VIDEOS_AT_ONCE]
            tables = _tables(group, stream, unit(things - things.mean(axis=0)), random)
            for table, rows in tables.items():
                mode = "append" if first else "create"
                writer.tables[table] = lance.write_dataset(
                    rows, writer.tables.path(table), mode=mode, data_storage_version="2.1"
                )
        index_text(writer.tables[ledger.CLIPS])
        writer.use_stream(stream)
        writer.manifest.recipes = dict.fromkeys([ledger.MEDIA, *tables], "made-up")
        for number, id in enumerate(ids):
            file = FileState(f"/videos/{id}.mp4", 0, 0)
            writer.put_source(Source(id, file=file, category=f"category {number % 12}"))
            media = Media(id, Shape(_VIDEO_SECONDS, 640, 360, True, None))
            writer.store(id, ledger.Entry(ledger.MEDIA, "made-up", id), [media])
            for table in tables:
                writer.note(id, ledger.Entry(table, "made-up", id))
        writer.commit()
        writer.tidy()


def _tables(ids, stream, things, random):
    count, width = len(ids) * CLIPS_PER_VIDEO, things.shape[1]
    thing = _zipf(random, len(THINGS), count)
    start = np.tile(np.arange(0.0, _VIDEO_SECONDS, CLIP_SECONDS), len(ids))
    spans = {**_keys(ids, CLIPS_PER_VIDEO), "start": start, "end": start + CLIP_SECONDS}
    texts = _sentences(random, thing)

    def noise(rows):
        return unit(random.random((rows, width), np.float32) - 0.5)

    vectors = unit(things[thing] + noise(len(ids)).repeat(CLIPS_PER_VIDEO, axis=0) + noise(count))
    rows = unit(vectors[:, None] + 0.3 * noise(CLIP_SECONDS)).reshape(-1, width)
    first_rows = np.arange(0, _VIDEO_SECONDS, BLOCK_ROWS)
    offsets = np.add.outer(np.arange(len(ids)) * _VIDEO_SECONDS, first_rows)
    blocks = pa.ListArray.from_arrays([*offsets.ravel(), len(rows)], _halves(rows))
    round_trips = [[("round_trip", score)] for score in random.random(count) ** 0.3]
    columns = {
        ledger.CLIPS: {**spans, "text": texts, "language": ["en"] * count},
        ledger.features_of(stream): {
            **_keys(ids, len(first_rows)),
            "first_row": np.tile(first_rows, len(ids)),
            "rows": blocks,
        },
        ledger.moments_of(stream): {**spans, "text": texts, "vector": _halves(vectors)},
        ledger.visibility_of(stream): {**spans, "visibility": random.random(count)},
        ledger.TRIPLETS: {
            **spans,
            "question": ["What is on the table?"] * count,
            "answer": np.array(THINGS)[thing],
            "scores": pa.array(round_trips, arrow_type(dict[str, float])),
            "rejection": pa.array(["pronoun"] * count, mask=random.random(count) > 0.1),
        },
        ledger.answers_of(stream): {**spans, "visibility": random.random(count)},
    }
    return {name: pa.table(own) for name, own in columns.items()}


def _keys(ids, rows_per_video):
    ordinals = np.tile(np.arange(rows_per_video, dtype=np.int32), len(ids))
    return {"video_id": np.repeat(ids, rows_per_video), "ordinal": ordinals}


def _halves(vectors):
    return pa.FixedSizeListArray.from_arrays(vectors.astype(np.float16).ravel(), vectors.shape[1])


def _sentences(random, things):
    verbs = _zipf(random, len(VERBS), len(things))
    others = _zipf(random, _WORDS, (len(things), _OTHER_WORDS_PER_CLIP))
    return [
        f"{VERBS[verb]} the {THINGS[thing]} with {' '.join(f'w{word}' for word in words)}."
        for verb, thing, words in zip(verbs, things, others.tolist(), strict=True)
    ]


def _zipf(random, count, size):
    weights = 1 / np.arange(1, count + 1)
    return random.choice(count, size, p=weights / weights.sum())
