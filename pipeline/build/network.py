"""What the engine needs to know about a network."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np

from pipeline.config.schema import Task
from pipeline.load.table import Array

# Building layers and tracing them touch state that Keras shares between threads.
KERAS_LOCK = threading.RLock()


class Weights(NamedTuple):
    """Values for a model's trainable variables, and for the others, in Keras's order."""

    trainable: list[Any]
    state: list[Any]


@dataclass(frozen=True, eq=False)
class Network:
    # Gives logits, or a number. The engine calls it with each member's weights.
    model: keras.Model
    # Networks with the same key share compiled programs.
    key: Hashable
    # A member's first weights, from its seed.
    initial: Callable[[int], Weights]
    # Applies a new copy, made of stock layers only, to an input.
    stock: Callable[[Any], Any]
    stackable: bool
    compilable: bool
    # Such as 8-12-8-1: the inputs, and each layer's width.
    shape_name: str


def assemble(network: Network, members: Sequence[Weights], task: Task) -> keras.Model:
    """One stock model that averages the members' probabilities or numbers."""
    with KERAS_LOCK:
        inputs = keras.Input(network.model.input_shape[1:], name="inputs")
        outputs = []
        for weights in members:
            raw = network.stock(inputs)
            member = keras.Model(inputs, raw)
            _assign(member.trainable_variables, weights.trainable)
            # Integer state only drives dropout's random masks.
            _assign(
                [v for v in member.non_trainable_variables if "float" in v.dtype],
                [value for value in weights.state if value.dtype.kind == "f"],
            )
            activation = {"binary": "sigmoid", "multiclass": "softmax"}.get(task)
            outputs.append(keras.layers.Activation(activation)(raw) if activation else raw)
        mean = keras.layers.Average()(outputs) if len(outputs) > 1 else outputs[0]
        return keras.Model(inputs, mean)


def values_of(variables: Sequence[Any]) -> list[Array]:
    return [np.asarray(variable.numpy()) for variable in variables]


def _assign(variables: Sequence[Any], values: Sequence[Array]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
