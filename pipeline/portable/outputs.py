"""From a network's outputs to probabilities, labels and the prediction columns."""

from collections.abc import Sequence

import numpy as np

from .encoder import Array

# float32 cannot tell a probability closer to 1 than this from certainty.
_SMALLEST = 1e-7


def as_probabilities(outputs: Array) -> Array:
    """(row, class). A single output is the probability of the second class."""
    if outputs.shape[1] == 1:
        outputs = np.hstack([1 - outputs, outputs])
    bounded = np.maximum(outputs, _SMALLEST)
    return np.asarray(bounded / bounded.sum(axis=1, keepdims=True))


def decide(outputs: Array, positive: int | None, threshold: float) -> Array:
    """Each row's class code, or for regression its number."""
    if outputs.shape[1] == 1:
        return outputs[:, 0]
    if positive is None:
        return np.asarray(outputs.argmax(axis=1))
    return np.where(outputs[:, positive] >= threshold, positive, 1 - positive)


def labels_of(decided: Array, classes: Sequence[str]) -> Array:
    """Labels that spell whole numbers or booleans come back as those, and print the same."""
    if not classes:
        return decided
    if tuple(classes) == ("False", "True"):
        return decided.astype(bool)
    if all(
        label.removeprefix("-").isdecimal() and str(int(label)) == label[:18] for label in classes
    ):
        return np.asarray(np.array([int(label) for label in classes])[decided])
    return np.asarray(np.array(classes, object)[decided])


def prediction_columns(outputs: Array, decided: Array, classes: Sequence[str]) -> dict[str, Array]:
    probabilities = {f"probability_{label}": outputs[:, code] for code, label in enumerate(classes)}
    return {"prediction": labels_of(decided, classes), **probabilities}
