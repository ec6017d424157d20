"""Lays each member's rows out as equal batches, epoch after epoch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.config.schema import TrainerConfig
from pipeline.load.table import Array
from pipeline.train.schedules import SCHEDULES


def batch_shape(most_rows: int, batch_size: int) -> tuple[int, int]:
    """The steps in an epoch, and the rows in a step."""
    batch = min(batch_size, most_rows)
    return math.ceil(most_rows / batch), batch


def row_shares(sizes: Sequence[int], steps: int, batch: int) -> Array:
    """(step, member, batch): each real row's share of its batch's loss. Padding has none."""
    real = np.arange(steps * batch).reshape(steps, 1, batch) < np.reshape(sizes, (-1, 1))
    return np.asarray(real / np.maximum(real.sum(axis=2, keepdims=True), 1), np.float32)


def shuffled_rows(
    rows: Sequence[Array], seeds: Sequence[int], steps: int, batch: int
) -> Iterator[Array]:
    """(step, member, batch) for each epoch. Padding repeats the member's own first rows."""
    generators = [np.random.default_rng([seed, 1]) for seed in seeds]
    places = np.arange(steps * batch)
    while True:
        order = np.empty((len(rows), steps * batch), np.int32)
        for member, (own, rng) in enumerate(zip(rows, generators, strict=True)):
            order[member] = rng.permutation(own).take(places, mode="wrap")
        yield np.ascontiguousarray(order.reshape(-1, steps, batch).swapaxes(0, 1))


def rates_and_counts(config: TrainerConfig, shares: Array, epoch: int) -> tuple[Array, Array]:
    """(step, member): the learning rate, and the member's count of its own steps."""
    within = np.cumsum(shares[:, :, 0] > 0, axis=0)
    counts = epoch * within[-1] + within
    done = (counts - 1) / (config.epochs * within[-1])
    with np.errstate(over="ignore"):
        rates = (config.learning_rate * SCHEDULES[config.schedule](done)).astype(np.float32)
    return rates, counts.astype(np.float32)
