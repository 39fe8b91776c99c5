"""VQA-T's batches, and the loss on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from narravid.models.pieces import NO_ROWS, by_piece, in_pieces, sent, stacked
from narravid.models.vqa import losses
from narravid.models.vqa.design import ANSWER_TOKENS
from narravid.models.vqa.network import Prompt, VqaT, answer_scores
from narravid.models.vqa.tokens import Speller
from narravid.records import Triplet

# Far below any score, but finite, so that a target of 0 cancels it.
_RULED_OUT = -1e9

# A copy of a prompt, and the words to guess at its places.
MaskedPrompt = tuple[Prompt, list[int]]


@dataclass(frozen=True)
class Columns:
    """The answers that a whole batch's questions choose from."""

    answers: Sequence[str]
    # Each question's answer or what each earns, and what is added to the scores.
    targets: NDArray[Any]
    offsets: NDArray[np.float32] = field(default_factory=lambda: np.zeros(1, np.float32))


@dataclass(frozen=True)
class Share:
    """One process's part of a batch. The last three fields come from conferring with the others.

    Without `columns`, the whole batch's prompts are true pairs, then two runs of false ones.
    """

    questions: list[Triplet]
    prompts: list[Prompt]
    masked: list[MaskedPrompt]
    columns: Columns | None = None
    answers: Sequence[str] = ()
    # Of the text encoders' dropout.
    seed: int = 0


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
    targets = np.array([numbers[key] for key in keys])
    if not counts:
        return Columns(list(texts.values()), targets)
    shares = np.array([counts.get(text, 1) for text in texts.values()]) / counts.total()
    expected = len(answers) * shares
    presence = -np.expm1(-expected) if merges else expected
    return Columns(list(texts.values()), targets, -np.log(presence).astype(np.float32))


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
    return Columns(answers, targets, offsets)


def with_swaps(pairs: Sequence[Prompt], random: np.random.Generator) -> list[Prompt]:
    """The true pairs, then each with another's video, then each with another's text."""

    def others() -> list[Prompt]:
        steps = random.integers(1, len(pairs), len(pairs))
        return [pairs[(number + step) % len(pairs)] for number, step in enumerate(steps)]

    videos = [(own.tokens, other.rows) for own, other in zip(pairs, others(), strict=True)]
    texts = [(other.tokens, own.rows) for own, other in zip(pairs, others(), strict=True)]
    return [*pairs, *(Prompt(*parts, seed=new_seed(random)) for parts in videos + texts)]


def with_masks(
    prompts: Sequence[Prompt], speller: Speller, probability: float, random: np.random.Generator
) -> list[MaskedPrompt]:
    """A prompt in which no word is chosen needs no second pass."""
    copies = [(speller.masked(p.tokens, probability, random), p) for p in prompts if probability]
    return [
        (Prompt(copy.tokens, prompt.rows, copy.places, new_seed(random)), copy.hidden)
        for copy, prompt in copies
        if copy.places
    ]


def new_seed(random: np.random.Generator) -> int:
    return int(random.random() * 2**53)


def embed_share(network: VqaT, share: Share, pieces: int) -> list[Tensor]:
    """The questions' vectors or logits of matching, the masked words' losses, and the answers."""

    def embed(prompts: Sequence[Prompt], masked: Sequence[MaskedPrompt]) -> tuple[Tensor, Tensor]:
        states = network.states([*prompts, *(prompt for prompt, _ in masked)], share.seed)
        asked, guessed = states[: len(prompts)], states[len(prompts) :]
        outputs, word_losses = NO_ROWS, NO_ROWS
        if prompts and share.columns:
            outputs = network.embed_questions(asked, prompts)
        elif prompts:
            outputs = network.fusion.match(asked)
        if masked:
            hidden = sent([word for _, own in masked for word in own], network.device)
            word_losses = losses.masked_word_losses(network.fusion.guess_words(guessed), hidden)
        return outputs, word_losses

    parts = by_piece(embed, pieces, share.prompts, share.masked)
    answers = in_pieces(partial(network.embed_answers, seed=share.seed), pieces, share.answers)
    return [stacked(part[0] for part in parts), stacked(part[1] for part in parts), answers]


def batch_loss(columns: Columns | None, outputs: Sequence[Tensor]) -> Tensor:
    questions, word_losses, answers = outputs
    if columns is None:
        loss = losses.matching_loss(questions.reshape(3, -1))
    else:
        scores = answer_scores(questions, answers) + sent(columns.offsets, questions.device)
        loss = losses.answer_loss(scores, sent(columns.targets, questions.device))
    return loss + word_losses.mean() if len(word_losses) else loss
