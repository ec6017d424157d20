"""Runs trained weights on encoded rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from pipeline.build.network import Network, Weights
from pipeline.load.table import Array
from pipeline.train.engine import forward_program
from pipeline.train.losses import Loss

# Rows in one call, over all members, which bounds the memory of its activations.
_ROWS_AT_ONCE = 2048


def stack(members: Sequence[Weights]) -> Weights:
    stacked: Weights = tf.nest.map_structure(lambda *values: np.stack(values), *members)
    return stacked


def unstack(weights: Weights, index: int) -> Weights:
    member: Weights = tf.nest.map_structure(
        lambda value: np.array(np.asarray(value)[index]), weights
    )
    return member


def as_tensors(arrays: Any) -> Any:
    return tf.nest.map_structure(tf.convert_to_tensor, arrays)


def forward(
    network: Network, loss: Loss, weights: Weights, inputs: Array, targets: Array
) -> tuple[Array, Array]:
    """Logits (member, row, output) and losses (member, row), from inputs (member, row, input)."""
    members, rows, _ = inputs.shape
    program = forward_program(network, loss, stacked=members > 1)
    step = max(_ROWS_AT_ONCE // members, 1)
    parts = [
        program(weights, inputs[:, at : at + step], targets[:, at : at + step])
        for at in range(0, rows, step)
    ]
    logits, losses = zip(*parts, strict=True)
    return np.concatenate(logits, axis=1), np.concatenate(losses, axis=1)


def logits_of(network: Network, loss: Loss, weights: Weights, inputs: Array) -> Array:
    """One member's (row, output), from inputs (row, input)."""
    targets = np.zeros((1, len(inputs)), np.float32)
    logits, _ = forward(network, loss, as_tensors(stack([weights])), inputs[None], targets)
    return np.asarray(logits[0], float)
