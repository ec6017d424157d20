"""Dropout for training. Saved models hold Keras's own layer in its place."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pipeline.load.table import Array

_RANGE = 2**24


class CounterDropout(keras.layers.Layer):  # type: ignore[misc]
    """Keeps its rate in its state, so one compiled program serves every rate.

    Masks are a hash of a counter, which stacks, and is faster than TensorFlow's generators.
    """

    def build(self, input_shape: Any) -> None:
        # The counter, and the rate as a share of the hash's range.
        self.state = self.add_weight((2,), initializer="zeros", dtype="uint32", trainable=False)

    def compute_output_spec(self, inputs: Any, training: bool = False) -> Any:
        return keras.KerasTensor(inputs.shape, inputs.dtype)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
            return inputs
        state = tf.convert_to_tensor(self.state)
        size = math.prod(inputs.shape)
        self.state.assign(state + tf.constant([size, 0], tf.uint32))
        counters = tf.reshape(tf.cast(tf.range(size), tf.uint32), inputs.shape) + state[0]
        scale = 1 / (1 - tf.cast(state[1], tf.float32) / _RANGE)
        return inputs * tf.where(_hash(counters) >= state[1], scale, 0.0)


def dropout_state(rate: float, rng: np.random.Generator) -> Array:
    return np.array([rng.integers(2**32), int(rate * _RANGE)], np.uint32)


def _hash(bits: tf.Tensor) -> tf.Tensor:
    """MurmurHash3's 32-bit finaliser, keeping the top 24 bits."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = tf.bitwise.bitwise_xor(bits, _shifted(bits, shift)) * tf.constant(factor, tf.uint32)
    return _shifted(bits, 8)


def _shifted(bits: tf.Tensor, places: int) -> tf.Tensor:
    return tf.bitwise.right_shift(bits, tf.constant(places, tf.uint32))
