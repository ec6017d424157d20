"""Each row's loss, from the network's raw (row, output) and the (row,) targets."""

from collections.abc import Callable

import tensorflow as tf

from pipeline.config.schema import Task, TrainerConfig

Loss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def _multiclass(raw: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    chosen = tf.one_hot(tf.cast(targets, tf.int32), raw.shape[-1])
    return -tf.reduce_sum(chosen * tf.nn.log_softmax(raw), axis=-1)


_LOSSES: dict[str, Loss] = {
    "squared": lambda raw, targets: tf.square(raw[:, 0] - targets),
    "absolute": lambda raw, targets: tf.abs(raw[:, 0] - targets),
    "binary": lambda raw, targets: tf.nn.softplus(raw[:, 0] * (1 - 2 * targets)),
    "multiclass": _multiclass,
}


def loss_for(task: Task, config: TrainerConfig) -> Loss:
    return _LOSSES[config.regression_loss if task == "regression" else task]
