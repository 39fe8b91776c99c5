"""Works out the first gradients of several runs, alone or as one of a launcher's processes.

python tests/teammate.py JOBS.json OUT
"""

import json
import os
import sys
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


def first_gradients(kind, corpus, settings, *, start=None, fits=lambda pieces: True):
    """The loss and the gradients. Memory runs out unless the batch `fits` in so many pieces."""
    recipe = KINDS[kind]
    chosen = checked(recipe.settings, recipe.presets[settings.get("preset", "default")] | settings)
    with teamwork("cpu") as team, narravid.Corpus.open(corpus) as opened:
        torch.manual_seed(0)
        course = resolve_name(recipe.course)(opened, chosen, start)
        course.prepare(shows_progress=False)
        trainer = Trainer(course, chosen, TrainingOptions("cpu", "fp32"), team)
        learner, share = trainer.learner, trainer.loader.share(0, trainer.schedule.videos(0))

        def run_out(_):
            if not fits(learner.pieces):
                raise torch.OutOfMemoryError

        # When the others have long been sent this share's outputs, and some gradients are there.
        for weight in learner.weights.values():
            weight.register_post_accumulate_grad_hook(run_out)
        loss = learner.find_gradients(share, trainer.schedule.random(0))
    gradients = {name: weight.grad for name, weight in learner.weights.items()}
    return gradients | {"loss": loss}


def outcome_of(kind, corpus, output, settings, failing=None):
    """A whole run. `failing` is a rank, and the step after which it has an error."""
    real = Trainer.steps

    def steps(trainer, numbers):
        for step, loss in zip(numbers, real(trainer, numbers), strict=True):
            if failing == [int(os.environ["RANK"]), step]:
                raise narravid.CorpusError("the disk is gone")
            yield loss

    try:
        with patch.object(Trainer, "steps", steps):
            return narravid.train(kind, corpus, output, **settings).steps
    except narravid.NarravidError as error:
        return str(error)


if __name__ == "__main__":
    jobs, rank = json.loads(Path(sys.argv[1]).read_text()), int(os.environ["RANK"])
    found = {
        name: first_gradients(*job, fits=lambda pieces: rank == 0 or pieces > 1)
        for name, job in jobs["gradients"].items()
    }
    found |= {name: outcome_of(*job) for name, job in jobs["runs"].items()}
    torch.save(found, Path(sys.argv[2], f"{rank}.pt"))
    main(jobs["command"])
