"""The share of the learning rate to use, by how far training has got, from 0 to 1."""

from collections.abc import Callable

import numpy as np

from pipeline.load.table import Array


def _cosine(done: Array) -> Array:
    return np.asarray((1 + np.cos(np.pi * done)) / 2)


SCHEDULES: dict[str, Callable[[Array], Array]] = {
    "constant": np.ones_like,
    "cosine": _cosine,
    "warmup_cosine": lambda done: np.minimum(0.01 + 10 * done, _cosine(done)),
    "linear": lambda done: 1 - done,
    "exponential": lambda done: 0.01**done,
}
