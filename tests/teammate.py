"""Works out the first gradients of several runs, alone or as one of a launcher's processes.

python tests/teammate.py JOBS.json OUT
"""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import torch

import narravid
from narravid.cli import main
from narravid.configuration import checked
from narravid.training.kinds import KINDS
from narravid.training.loop import Trainer
from narravid.training.settings import TrainingOptions
from narravid.training.team import teamwork


def run_out(*_, **__):
    raise torch.OutOfMemoryError("CUDA out of memory")


def first_gradients(kind, corpus, settings, *, start=None, pieces=1):
    """The loss and the gradients. Memory runs out until the batch is in so many pieces."""
    recipe = KINDS[kind]
    chosen = checked(recipe.settings, recipe.presets[settings.get("preset", "default")] | settings)
    with teamwork("cpu") as team, narravid.Corpus.open(corpus) as opened:
        torch.manual_seed(0)
        course = resolve_name(recipe.course)(opened, chosen, start)
        course.prepare(shows_progress=False)
        trainer = Trainer(course, chosen, TrainingOptions("cpu", "fp32"), team)
        learner, share = trainer.learner, trainer.loader.share(0, trainer.schedule.videos(0))

        def zeros(*shape, real=torch.zeros, **options):
            """When the others have been told the outputs' shapes, and wait for the outputs."""
            if len(shape) > 1 and learner.pieces < pieces // 2:
                run_out()
            return real(*shape, **options)

        def after_gradient(_):
            """When they have long been sent the outputs, and some gradients are there."""
            if learner.pieces < pieces:
                raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")

        for weight in learner.weights.values():
            weight.register_post_accumulate_grad_hook(after_gradient)
        with patch("torch.zeros", zeros):
            loss = learner.find_gradients(share, trainer.schedule.random(0))
    gradients = {name: weight.grad for name, weight in learner.weights.items()}
    return gradients | {"loss": loss}


def outcome_of(corpus, output, settings, fault=None):
    """A whole run. `fault` is the step after which it has an error, or "memory"."""
    real = Trainer.steps

    def steps(trainer, numbers):
        with patch("torch.zeros_like", run_out) if fault == "memory" else nullcontext():
            for step, loss in zip(numbers, real(trainer, numbers), strict=True):
                if step == fault:
                    raise narravid.CorpusError("the disk is gone")
                yield loss

    try:
        with patch.object(Trainer, "steps", steps):
            return narravid.train("embedding", corpus, output, **settings).steps
    except narravid.NarravidError as error:
        return str(error)


if __name__ == "__main__":
    jobs, rank = json.loads(Path(sys.argv[1]).read_text()), int(os.environ["RANK"])
    found = {name: first_gradients(*job, pieces=4**rank) for name, job in jobs["gradients"].items()}
    found |= {name: outcome_of(*job[rank]) for name, job in jobs["runs"].items()}
    torch.save(found, Path(sys.argv[2], f"{rank}.pt"))
    main(jobs["command"])
