"""Check each model on a GPU against the CPU in fp32, and time it beside the stock way.

    python benchmarks/gpu.py VIDEOS SCRATCH [--random-weights FOLDER] [--only WORK ...]

The stock way is transformers in fp32 on the same card, in batches of 32. For the papers' networks,
which transformers lacks, it is our own code in fp32. Those always get weights from a formula.

With `--random-weights`, nothing is downloaded. FOLDER then holds a folder for each of `MODELS`,
with its configuration and tokenizer. Such models write texts of the greatest length.
"""

import argparse
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from queue import SimpleQueue

import narravid.models  # noqa: F401  (turns off the libraries' telemetry)

# isort: split
import av
import numpy as np
import torch
import transformers

from narravid import media
from narravid.batching import batched
from narravid.ledger import MEDIA
from narravid.models import punctuator as punctuation
from narravid.models.backbones.encoder import BackboneEncoder
from narravid.models.checkpoints import find_checkpoint, stream_for
from narravid.models.encoder import ImageEncoder, TextEncoder
from narravid.models.hardware import Hardware, choose_hardware, default_workers
from narravid.models.reader import Reader
from narravid.models.saved import Features
from narravid.models.seq2seq import TextToText
from narravid.models.vqa.design import Design, Sizes
from narravid.models.vqa.loading import Blueprint
from narravid.models.vqa.text import describe_text_model
from narravid.models.whisper import Whisper
from narravid.pipeline.features import encode_frames
from narravid.query.answering.trained import TrainedAnswerer
from narravid.query.answering.words import ACTIONS, THINGS
from narravid.questions.answers import Answer
from narravid.questions.generators.local import EXAM_WORDS, prompt_for
from narravid.records import FileState, Media, Source, Stream
from narravid.runner.stage import Job, Stage, perform
from narravid.settings import DISTILBERT, Settings
from narravid.vectors import unit
from narravid.workers import Worker, available_cores

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import backbone_layouts

MODELS = {
    "encoder": (Settings.encoder, transformers.AutoModel),
    "whisper": (Settings.speech_model, transformers.AutoModelForSpeechSeq2Seq),
    "punctuator": (punctuation.BACKBONE, transformers.AutoModel),
    "reader": (Settings.reader_model, transformers.AutoModelForQuestionAnswering),
    "generator": (Settings.question_model, transformers.AutoModelForSeq2SeqLM),
    "distilbert": (DISTILBERT, transformers.AutoModel),
}
EXACT = Hardware("cpu", "fp32")
STOCK_BATCH = 32
CHECKED = 8


class Bench:
    def __init__(self, options):
        self.options, self.scratch = options, options.scratch.resolve()
        self.gpu = choose_hardware(options.device, options.precision)
        self.videos = sorted(options.videos.resolve().glob("*.mp4"))

    def folder(self, role):
        name, kind = MODELS[role]
        if not self.options.random_weights:
            return str(find_checkpoint(name).folder())
        if not (folder := self.scratch / role).exists():
            shutil.copytree(self.options.random_weights / role, folder)
            torch.manual_seed(0)
            with torch.device(self.gpu.device):
                model = kind.from_config(transformers.AutoConfig.from_pretrained(folder))
            model.save_pretrained(folder / "weights")
            (folder / "weights" / "model.safetensors").rename(folder / "model.safetensors")
        return str(folder)

    def stock(self, role):
        """The model, and a function from texts to its inputs."""
        model = MODELS[role][1].from_pretrained(self.folder(role), dtype=torch.float32)
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder(role))

        def tokenize(texts, padding=True, **options):
            return tokenizer(texts, padding=padding, return_tensors="pt", **options).to(
                model.device
            )

        return model.to(self.gpu.device), tokenize

    def many(self, items, count):
        return list(islice(cycle(items), max(2, int(count * self.options.scale))))

    def sentences(self, count):
        pairs = self.many(((action, thing) for thing in THINGS for action in ACTIONS), count)
        return [f"Now we are {a} next to the {t}, so keep it steady for a while." for a, t in pairs]

    def frames(self, count, width, height):
        size = {"width": width, "height": height}
        frames = media.sample_frames(self.videos[0], 32, rate=1, report=print, **size)
        return self.many(frames, count)

    def compare(self, title, items, ours, stock, agreement):
        """`ours` takes all the items, and `stock` a batch of them."""
        in_batches = lambda items: list(map(stock, batched(items, STOCK_BATCH)))  # noqa: E731
        report(
            title, *(len(items) / self.seconds(way, items) for way in (ours, in_batches)), agreement
        )

    def seconds(self, function, items):
        """The best of two runs after a first. Each way ends by reading its results to the host."""
        return min([timed(partial(function, items))[0] for _ in range(3)][1:])


def timed(function):
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def report(title, ours, stock, agreement):
    print(
        f"| {title} | {ours:,.0f} | {stock:,.0f} | {ours / stock:.1f}× | {agreement} |", flush=True
    )


def cosine(rows, others):
    least = (unit(np.float32(rows)) * unit(np.float32(others))).sum(axis=-1).min()
    return f"cosine ≥ {least:.4f}"


def gap(chances, others):
    return f"probabilities within {np.abs(chances - others).max():.4f}"


def towers(bench):
    checkpoint = find_checkpoint(bench.folder("encoder"))
    model, tokenize = bench.stock("encoder")
    processor = transformers.AutoImageProcessor.from_pretrained(checkpoint.name)

    def stock_image(frames):
        pixels = processor(frames, return_tensors="pt").to(model.device)
        return model.get_image_features(**pixels).pooler_output.cpu()

    ours, exact = (ImageEncoder(checkpoint, hardware) for hardware in (bench.gpu, EXACT))
    frames = bench.frames(512, *ours.frame_size(1, 1))
    bench.compare(
        "Image tower, frames",
        frames,
        lambda frames: list(map(ours.encode, batched(frames, ours.batch_size))),
        stock_image,
        cosine(ours.encode(frames[:32]), exact.encode(frames[:32])),
    )

    def stock_text(texts):
        ids = tokenize(texts, "max_length", max_length=64).input_ids
        return model.get_text_features(ids).pooler_output.cpu()

    ours, exact = (TextEncoder(checkpoint, hardware) for hardware in (bench.gpu, EXACT))
    texts = bench.sentences(1024)
    agreement = cosine(ours.encode(texts[:CHECKED]), exact.encode(texts[:CHECKED]))
    bench.compare("Text tower, texts", texts, ours.encode, stock_text, agreement)


def reader(bench):
    model, tokenize = bench.stock("reader")
    ours, exact = (Reader(bench.folder("reader"), hardware) for hardware in (bench.gpu, EXACT))
    pairs = [("What object is used?", sentence) for sentence in bench.sentences(1024)]

    def stock(pairs):
        return model(**tokenize(pairs, return_token_type_ids=False)).start_logits.cpu()

    beliefs = ([b.probabilities for b in one.read(pairs[:CHECKED])] for one in (ours, exact))
    bench.compare("Reader, questions", pairs, ours.read, stock, gap(*map(np.concatenate, beliefs)))


def punctuator(bench):
    punctuation.BACKBONE = bench.folder("punctuator")
    model, tokenize = bench.stock("punctuator")
    ours, exact = (punctuation.Punctuator(None, hardware) for hardware in (bench.gpu, EXACT))
    words = " ".join(bench.sentences(1024)).split()
    windows = [" ".join(words[max(0, at - 20) : at + 120]) for at in range(0, len(words), 100)]
    bench.compare(
        "Punctuator, hundreds of words",
        windows,
        lambda _: ours.predict(words),
        lambda texts: model(**tokenize(texts)).last_hidden_state[..., :4].cpu(),
        gap(ours.predict(words[:300]), exact.predict(words[:300])),
    )


def generator(bench):
    model, tokenize = bench.stock("generator")
    ours, exact = (TextToText(bench.folder("generator"), h) for h in (bench.gpu, EXACT))
    prompts = [prompt_for(Answer(sentence, 11, 18)) for sentence in bench.sentences(128)]
    bench.compare(
        "Questions, 4 beams",
        prompts,
        partial(ours.generate, beams=4, banned=EXAM_WORDS),
        lambda batch: model.generate(**tokenize(batch), num_beams=4, max_new_tokens=32).cpu(),
        "first logits' " + cosine(*(one.openings(prompts[:CHECKED]) for one in (ours, exact))),
    )


def whisper(bench):
    model, _ = bench.stock("whisper")
    extract = transformers.AutoFeatureExtractor.from_pretrained(bench.folder("whisper"))
    ours, exact = (Whisper(bench.folder("whisper"), hardware) for hardware in (bench.gpu, EXACT))
    sound = np.concatenate(list(media.read_audio(bench.videos[0], print)))
    windows = bench.many((sound[at : at + 480_000] for at in range(0, len(sound), 480_000)), 32)

    def listen(windows):
        ours.language_probabilities(encoded := ours.encode(windows))
        readings = zip(ours.read(encoded, "en"), windows, strict=True)
        return [ours.pieces(*own, "en") for own in readings]

    def stock(windows):
        inputs = extract(windows, sampling_rate=16_000, return_tensors="pt").to(model.device)
        return model.generate(**inputs, language="en", max_new_tokens=224).cpu()

    # Random weights are unsure of every token, so only the steps of the prompt can be compared.
    heard = (one.read(one.encode(windows[:1]), "en")[0].attention[:4] for one in (ours, exact))
    title = "Whisper, 30 s windows; only ours with language and word times"
    bench.compare(
        title, windows, partial(ours.in_parts, listen), stock, "attention's " + cosine(*heard)
    )


def backbones(bench):
    for name in ("resnet", "resnext", "s3d"):
        path = bench.scratch / f"{name}.pth"
        layout = getattr(backbone_layouts, name)(shrink=1 if bench.options.scale >= 1 else 8)
        torch.save(backbone_layouts.filled(layout), path)
        ways = bench.gpu, Hardware(bench.gpu.device, "fp32"), EXACT
        ours, plain, exact = (BackboneEncoder(path, hardware) for hardware in ways)
        frames = bench.frames(1024, *ours.frame_size(640, 360))
        rows = [partial(lambda one, frames: list(one.rows(frames)), one) for one in (ours, plain)]
        agreement = cosine(*(list(one.rows(frames[:32])) for one in (ours, exact)))
        report(
            f"{name}, frames", *(len(frames) / bench.seconds(r, frames) for r in rows), agreement
        )


def answerer(bench):
    text = describe_text_model(bench.folder("distilbert"), is_frozen=False)
    blueprint = Blueprint([Features("s3d", "", 1024)], Design(text, Sizes(512, 2048, 2, 8)))
    ours = TrainedAnswerer([Stream("s3d", "")], blueprint)
    questions = bench.sentences(1024)
    videos = list(np.random.default_rng(0).normal(size=(len(questions), 20, 1024)).astype("f2"))
    exact = ours.over(THINGS)(questions[:CHECKED], videos[:CHECKED])
    ours.network.to(bench.gpu.device)
    rank = ours.over(THINGS)

    def stock(questions):
        prompts = ours.prompts(questions, videos[: len(questions)])
        return ours.network.embed_questions(ours.network.states(prompts), prompts).cpu()

    agreement = "logits' " + cosine(rank(questions[:CHECKED], videos[:CHECKED]), exact)
    bench.compare("VQA-T, questions", questions, lambda qs: rank(qs, videos), stock, agreement)


def features(bench):
    """The whole stage, from files to rows, with models loaded."""
    stream = stream_for(bench.folder("encoder"), [])
    stage = Stage("rows", "Features", partial(encode_frames, stream=stream), "", hardware=bench.gpu)
    jobs = [
        Job(Source(path.stem, file=FileState(str(path), 0, 0)), {MEDIA: [Media("", shape)]})
        for path in bench.videos
        for shape in [media.probe(path, print)]
    ]
    model, _ = bench.stock("encoder")
    processor = transformers.AutoImageProcessor.from_pretrained(stream.encoder)

    def stock(path):
        with av.open(path) as container:
            (video := container.streams.video[0]).thread_type = "AUTO"
            every_second = islice(container.decode(video), 0, None, round(video.average_rate))
            for frames in batched(
                (f.to_ndarray(format="rgb24") for f in every_second), STOCK_BATCH
            ):
                model.get_image_features(**processor(frames, return_tensors="pt").to(model.device))

    stock_seconds = bench.seconds(lambda jobs: [stock(job.path) for job in jobs], jobs[:2])
    stock_rate = sum(job.shape.duration for job in jobs[:2]) / stock_seconds
    for count in bench.options.workers or [default_workers(bench.gpu)]:
        many = bench.many(jobs, 12 * count)
        loading, seconds = _on_workers([partial(perform, stage, job) for job in many], count)
        rate = sum(job.shape.duration for job in many) / seconds
        title = f"Features, seconds of video; {count} workers, ready after {loading:.0f} s"
        report(title, rate, stock_rate, "")


def _on_workers(calls, count):
    """The seconds until every worker has done a first call, and then for all the calls."""
    workers, idle = (
        [Worker(max(1, available_cores() // count)) for _ in range(count)],
        SimpleQueue(),
    )

    def call(function, worker=None):
        (worker := worker or idle.get()).call(function)
        idle.put(worker)

    try:
        with ThreadPoolExecutor(count) as threads:
            loading, _ = timed(lambda: list(threads.map(partial(call, calls[0]), workers)))
            return loading, timed(lambda: list(threads.map(call, calls)))[0]
    finally:
        for worker in workers:
            worker.close()


WORK = {
    work.__name__: work
    for work in (towers, reader, punctuator, generator, whisper, backbones, answerer, features)
}


@torch.no_grad()
def main():
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--random-weights", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--workers", nargs="+", type=int, help="counts to try for the features")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--scale", type=float, default=1, help="of the amounts of work")
    bench = Bench(parser.parse_args())
    bench.scratch.mkdir(parents=True, exist_ok=True)
    print(bench.gpu, "\n\n| Per second | narravid | Stock | Ratio | Against fp32 on the CPU |")
    print("|---|---|---|---|---|")
    for name in bench.options.only:
        WORK[name](bench)


if __name__ == "__main__":
    main()
