"""Keras's update rules, as pure functions, so that one program serves many threads.

Each takes a gradient and its running moments, and gives the direction to descend and new moments.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

Update = tuple[tf.Tensor, list[tf.Tensor]]
_EPSILON = 1e-7


class Step(NamedTuple):
    count: tf.Tensor  # each member's steps so far, this one included
    live: tf.Tensor  # 0 for a member on a padding step, else 1
    beta_2: tf.Tensor


class Optimizer(NamedTuple):
    update: Callable[[tf.Tensor, list[tf.Tensor], Step], Update]
    moments: int
    default_weight_decay: float = 0.0


def _sgd(gradient: tf.Tensor, moments: list[tf.Tensor], step: Step) -> Update:
    return gradient, moments


def _rmsprop(gradient: tf.Tensor, moments: list[tf.Tensor], step: Step) -> Update:
    square = moments[0] + (gradient * gradient - moments[0]) * (0.1 * step.live)
    return gradient * tf.math.rsqrt(square + _EPSILON), [square]


def _adam(gradient: tf.Tensor, moments: list[tf.Tensor], step: Step) -> Update:
    mean = moments[0] + (gradient - moments[0]) * (0.1 * step.live)
    square = moments[1] + (gradient * gradient - moments[1]) * ((1 - step.beta_2) * step.live)
    correction = tf.sqrt(1 - tf.pow(step.beta_2, step.count)) / (1 - tf.pow(0.9, step.count))
    return correction * mean / (tf.sqrt(square) + _EPSILON), [mean, square]


OPTIMIZERS = {
    "sgd": Optimizer(_sgd, 0),
    "rmsprop": Optimizer(_rmsprop, 1),
    "adam": Optimizer(_adam, 2),
    "adamw": Optimizer(_adam, 2, default_weight_decay=0.004),
}
