"""Keras's update rules, as pure functions, so that one program serves many threads.

Each takes a gradient, its running moments, and per member `count` (steps so far, this one
included) and `live` (0 on a padding step). It returns the direction to descend and new moments.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

Update = tuple[tf.Tensor, list[tf.Tensor]]
_EPSILON = 1e-7


class Optimizer(NamedTuple):
    update: Callable[[tf.Tensor, list[tf.Tensor], tf.Tensor, tf.Tensor], Update]
    moments: int
    default_weight_decay: float = 0.0


def _sgd(
    gradient: tf.Tensor, moments: list[tf.Tensor], count: tf.Tensor, live: tf.Tensor
) -> Update:
    return gradient, moments


def _rmsprop(
    gradient: tf.Tensor, moments: list[tf.Tensor], count: tf.Tensor, live: tf.Tensor
) -> Update:
    square = moments[0] + (gradient * gradient - moments[0]) * (0.1 * live)
    return gradient * tf.math.rsqrt(square + _EPSILON), [square]


def _adam(
    gradient: tf.Tensor, moments: list[tf.Tensor], count: tf.Tensor, live: tf.Tensor
) -> Update:
    mean = moments[0] + (gradient - moments[0]) * (0.1 * live)
    square = moments[1] + (gradient * gradient - moments[1]) * (0.001 * live)
    correction = tf.sqrt(1 - tf.pow(0.999, count)) / (1 - tf.pow(0.9, count))
    return correction * mean / (tf.sqrt(square) + _EPSILON), [mean, square]


OPTIMIZERS = {
    "sgd": Optimizer(_sgd, 0),
    "rmsprop": Optimizer(_rmsprop, 1),
    "adam": Optimizer(_adam, 2),
    "adamw": Optimizer(_adam, 2, default_weight_decay=0.004),
}
