"""Batches that shrink to fit, work done ahead, and the path that times Whisper's words."""

import threading
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from narravid.errors import ModelError
from narravid.models.batches import Backoff, ahead
from narravid.models.hardware import Hardware
from narravid.models.speech.timing import first_columns


def holding(most, sizes):
    def add(left, right):
        sizes.append(len(left))
        if len(left) > most:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return left + right

    return add


def test_a_batch_that_does_not_fit_is_split_and_later_ones_start_small():
    sizes, in_parts, numbers = [], Backoff(), np.arange(20)
    for _ in range(2):
        sums = np.concatenate(in_parts(holding(6, sizes), numbers, 2 * numbers))
        assert sums.tolist() == list(range(0, 60, 3))
    assert sizes == [20, 10] + [5] * 8


def test_no_room_for_one_item_says_what_to_do():
    with pytest.raises(ModelError, match="fewer workers"):
        Backoff()(holding(0, []), [1, 2, 3], [4, 5, 6])


def test_another_failure_is_not_taken_for_lack_of_memory():
    def fail(items):
        raise RuntimeError("shapes differ")

    with pytest.raises(RuntimeError, match="shapes differ"):
        Backoff()(fail, [1, 2])


def test_the_next_item_is_made_while_an_accelerator_has_this_one():
    second_is_made = threading.Event()

    def items():
        yield 1
        second_is_made.set()
        yield 2
        raise OSError("unreadable")

    taken = ahead(items(), Hardware("cuda", "bf16"))
    assert next(taken) == 1 and second_is_made.wait(30)
    assert next(taken) == 2
    with pytest.raises(OSError, match="unreadable"):
        next(taken)


@pytest.mark.parametrize("shape", [(1, 5), (4, 1), (4, 7), (5, 3)])
def test_warping_finds_the_cheapest_of_all_paths(shape):
    rows, columns = shape
    for seed in range(10):
        costs = np.random.default_rng(seed).normal(size=shape)
        paths = [
            (sum(costs[row, a:b].sum() for row, (a, b) in enumerate(spans)), [a for a, _ in spans])
            for later in combinations_with_replacement(range(columns), rows - 1)
            for stops in product(*((first, first + 1) for first in later))
            for spans in [list(zip((0, *later), (*stops, columns), strict=True))]
            if all(a < b for a, b in spans)
        ]
        assert first_columns(costs).tolist() == min(paths)[1]
