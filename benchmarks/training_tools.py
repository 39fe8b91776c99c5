"""What the benchmarks of training share."""

import os
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch

from narravid.models.encoder import TextEncoder
from narravid.training.loop import Trainer
from narravid.training.team import Team
from narravid.vectors import unit


class MadeUpEncoder(TextEncoder):
    """Costs next to nothing. Its vectors go through the cache as a real encoder's do."""

    def __init__(self, *_):
        self._cache_key = "made up"

    def encode(self, texts):
        draws = (np.random.default_rng(list(text.encode())) for text in texts)
        return unit([random.standard_normal(768, np.float32) for random in draws])


def without_text_encoder(scratch):
    os.environ["NARRAVID_CACHE"] = str(scratch / "cache")
    patch("narravid.query.spaces.text_encoder", MadeUpEncoder).start()


def new_trainer(make_course, settings, options):
    torch.manual_seed(0)
    course = make_course()
    course.prepare(shows_progress=False)
    return course, Trainer(course, settings, options, Team(torch.device(options.device)))


def clock():
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def timed(steps, count, *, warm_up=1):
    """The seconds that a step takes, and what all the steps gave."""
    results = [next(steps) for _ in range(warm_up)]
    started = clock()
    results += [next(steps) for _ in range(count)]
    return (clock() - started) / count, results


def first_gradients(make_course, settings, options, *, memory=None):
    """The first batch's loss and gradients, its pieces, and the GPU's peak of memory."""
    _, trainer = new_trainer(make_course, settings, options)
    learner, share = trainer.learner, trainer.loader.share(0, trainer.schedule.videos(0))
    if is_cuda := options.device == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        total = torch.cuda.get_device_properties().total_memory
        torch.cuda.set_per_process_memory_fraction((memory or total) / total)
    try:
        loss = learner.find_gradients(share, trainer.schedule.random(0)).item()
    finally:
        if is_cuda:
            torch.cuda.set_per_process_memory_fraction(1.0)
    used = [weight.grad.flatten() for weight in learner.weights.values() if weight.grad is not None]
    gradients = torch.cat([gradient.cpu() for gradient in used]).double() / learner.loss_scale
    return loss, gradients, learner.pieces, is_cuda and torch.cuda.max_memory_allocated()


def check_against_cpu(make_course, settings, options):
    """One batch from the same weights, dropout included."""
    exact = replace(options, device="cpu", precision="fp32")
    loss, expected, *_ = first_gradients(make_course, settings, exact)
    print("| Run | Pieces | Loss | Gradients' relative error |\n|---|---|---|---|")
    print(f"| cpu, fp32 | 1 | {loss:.6f} | |")

    def compare(name, precision, memory=None):
        own = replace(options, precision=precision)
        loss, found, pieces, peak = first_gradients(make_course, settings, own, memory=memory)
        error = (found - expected).norm() / expected.norm()
        print(f"| {options.device}, {name} | {pieces} | {loss:.6f} | {error:.1e} |")
        return peak

    peak = compare("fp32", "fp32")
    compare("bf16", "bf16")
    compare("fp16", "fp16")
    if peak:
        compare(f"fp32, held to 90% of its {peak / 1e9:.2f} GB", "fp32", 0.9 * peak)
