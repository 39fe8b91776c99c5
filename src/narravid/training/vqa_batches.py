"""VQA-T's batches, and the loss on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from narravid.models.vqa import losses
from narravid.models.vqa.design import ANSWER_TOKENS
from narravid.models.vqa.network import Prompt, VqaT, answer_scores
from narravid.models.vqa.tokens import Speller

# Far below any score, but finite, so that a target of 0 cancels it.
_RULED_OUT = -1e9


@dataclass(frozen=True)
class Columns:
    """The answers that a batch's questions choose from."""

    answers: Sequence[str]
    # What each earns, (questions, answers), and what is added to its score.
    targets: Tensor
    offsets: Tensor = field(default_factory=lambda: torch.zeros(1))


@dataclass(frozen=True)
class Batch:
    """Without `columns`, the prompts are true pairs, then two runs of as many false ones."""

    prompts: list[Prompt]
    columns: Columns | None
    masked: list[Prompt]
    hidden: list[int]


def contrastive_columns(
    answers: Sequence[str], speller: Speller, *, merges: bool, counts: Counter[str] | None = None
) -> Columns:
    """Each question's negatives are the others' answers. Those that read alike may be merged.

    Alone, this teaches how much likelier an answer is than usual, and so rare ones win too often.
    Given the `counts` of all answers, each is marked up by its chance to be missing from a batch.
    """
    keys = speller.spell(answers, ANSWER_TOKENS) if merges else range(len(answers))
    texts = dict(zip(keys, answers, strict=True))
    numbers = {key: number for number, key in enumerate(texts)}
    targets = torch.nn.functional.one_hot(torch.tensor([numbers[key] for key in keys])).float()
    if not counts:
        return Columns(list(texts.values()), targets)
    shares = torch.tensor([counts.get(text, 1) for text in texts.values()]) / counts.total()
    expected = len(answers) * shares
    presence = -torch.expm1(-expected) if merges else expected
    return Columns(list(texts.values()), targets, -presence.log())


def benchmark_columns(
    credits: Sequence[Mapping[str, float]],
    choices: Sequence[Sequence[str]],
    vocabulary: Sequence[str],
) -> Columns:
    """A question chooses from the vocabulary, unless it has choices of its own."""
    answers = list(dict.fromkeys([*vocabulary, *(choice for own in choices for choice in own)]))
    numbers = {answer: number for number, answer in enumerate(answers)}
    targets = np.zeros((len(credits), len(answers)), np.float32)
    offsets = np.full_like(targets, _RULED_OUT)
    for row, (worths, own) in enumerate(zip(credits, choices, strict=True)):
        offsets[row, [numbers[choice] for choice in own] or slice(len(vocabulary))] = 0
        for answer in worths.keys() & numbers.keys():
            targets[row, numbers[answer]] = worths[answer] * (offsets[row, numbers[answer]] == 0)
    return Columns(answers, torch.from_numpy(targets), torch.from_numpy(offsets))


def with_swaps(pairs: Sequence[Prompt], random: np.random.Generator) -> list[Prompt]:
    """The true pairs, then each with another's video, then each with another's text."""

    def others() -> list[Prompt]:
        steps = random.integers(1, len(pairs), len(pairs))
        return [pairs[(number + step) % len(pairs)] for number, step in enumerate(steps)]

    videos = (Prompt(own.tokens, other.rows) for own, other in zip(pairs, others(), strict=True))
    texts = (Prompt(other.tokens, own.rows) for own, other in zip(pairs, others(), strict=True))
    return [*pairs, *videos, *texts]


def with_masks(
    prompts: Sequence[Prompt], speller: Speller, probability: float, random: np.random.Generator
) -> tuple[list[Prompt], list[int]]:
    """Masked copies, and the words to guess. A prompt with none needs no second pass."""
    copies = [(speller.masked(p.tokens, probability, random), p.rows) for p in prompts]
    masked = [Prompt(copy.tokens, rows, copy.places) for copy, rows in copies if copy.places]
    return masked, [word for copy, _ in copies for word in copy.hidden]


def batch_loss(network: VqaT, batch: Batch) -> Tensor:
    count, device = len(batch.prompts), network.device
    states = network.states([*batch.prompts, *batch.masked])
    if (columns := batch.columns) is None:
        loss = losses.matching_loss(network.fusion.match(states[:count]).reshape(3, -1))
    else:
        questions = network.embed_questions(states[:count], batch.prompts)
        scores = answer_scores(questions, network.embed_answers(columns.answers))
        loss = losses.answer_loss(scores + columns.offsets.to(device), columns.targets.to(device))
    if not batch.hidden:
        return loss
    guesses = network.fusion.guess_words(states[count:])
    return loss + losses.masked_word_loss(guesses, torch.tensor(batch.hidden, device=device))
