"""The user's own Keras model, from the function that `model._target_` names."""

from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import layers

from pipeline.build.network import KERAS_LOCK, Network, Weights, values_of
from pipeline.build.size import check_parameters
from pipeline.config.schema import ModelConfig, Task
from pipeline.portable.errors import ConfigError

# Convolutions and recurrent layers are many times slower under XLA on a CPU, and do not stack.
_COMPILABLE = (
    keras.Model, keras.layers.InputLayer, layers.Dense, layers.EinsumDense, layers.Embedding,
    layers.BatchNormalization, layers.LayerNormalization, layers.Activation, layers.ReLU,
    layers.LeakyReLU, layers.PReLU, layers.ELU, layers.Dropout, layers.GaussianNoise,
    layers.Flatten, layers.Reshape, layers.Rescaling, layers.Identity, layers.Add,
    layers.Multiply, layers.Average, layers.Concatenate,
)  # fmt: skip


def custom_network(
    function: Callable[..., Any],
    config: ModelConfig,
    shape: tuple[int, ...],
    outputs: int,
    task: Task,
) -> Network:
    def build() -> keras.Model:
        return _checked_model(function, config, shape, outputs, task)

    def initial(seed: int) -> Weights:
        with KERAS_LOCK:
            keras.utils.set_random_seed(seed)
            member = build()
        return Weights(
            values_of(member.trainable_variables), values_of(member.non_trainable_variables)
        )

    with KERAS_LOCK:
        model = build()
    parts = list(_layers_in(model))
    _require_stock_layers(parts, config)
    check_parameters(model.count_params() * config.ensemble, f"model._target_={config.target}")
    compilable = all(isinstance(layer, _COMPILABLE) for layer in parts)
    draws_numbers = any("int" in variable.dtype for variable in model.non_trainable_variables)
    constrained = any(variable.constraint for variable in model.trainable_variables)
    widths = [
        str(width)
        for layer in parts
        if (width := getattr(layer, "units", None) or getattr(layer, "filters", None))
    ]
    return Network(
        model=model,
        key=(function, repr(config.arguments), shape, outputs, task),
        initial=initial,
        stock=lambda inputs: build()(inputs),
        stackable=compilable and not draws_numbers and not constrained,
        compilable=compilable,
        shape_name="-".join(["x".join(map(str, shape)), *widths[:20]]),
    )


def _checked_model(
    function: Callable[..., Any],
    config: ModelConfig,
    shape: tuple[int, ...],
    outputs: int,
    task: Task,
) -> keras.Model:
    name = f"model._target_={config.target}"
    model = function(shape, outputs, **config.arguments)
    if not isinstance(model, keras.Model):
        raise ConfigError(f"{name} returned {type(model).__name__}. It must return a keras.Model.")
    if task != "regression":
        model = _without_final_activation(model)
    inputs = keras.Input(shape)
    try:
        raw = model(inputs)
    except ValueError as error:
        raise ConfigError(f"{name} does not take inputs of shape {shape}: {error}") from None
    if getattr(raw, "shape", None) != (None, outputs):
        raise ConfigError(
            f"{name} gives outputs of shape {getattr(raw, 'shape', raw)}, and this task needs "
            f"{(None, outputs)}. End it with Dense(outputs)."
        )
    return keras.Model(inputs, raw)


def _layers_in(layer: Any) -> Iterator[Any]:
    """In order, through nested models and wrappers."""
    yield layer
    for inner in layer._flatten_layers(include_self=False, recursive=False):
        yield from _layers_in(inner)


def _without_final_activation(model: keras.Model) -> keras.Model:
    """The loss works on logits. The saved model gets its sigmoid or softmax back."""
    last = model.layers[-1]
    if isinstance(last, layers.Softmax):
        if isinstance(model, keras.Sequential):
            return keras.Sequential(model.layers[:-1])
        return keras.Model(model.input, last.input)
    if isinstance(last, keras.Model):
        _without_final_activation(last)
    elif getattr(last, "activation", None) in (
        keras.activations.softmax,
        keras.activations.sigmoid,
    ):
        last.activation = keras.activations.linear
    return model


def _require_stock_layers(parts: list[Any], config: ModelConfig) -> None:
    for layer in parts:
        if not type(layer).__module__.startswith("keras.") or isinstance(layer, layers.Lambda):
            raise ConfigError(
                f"model._target_={config.target} uses {type(layer).__name__}, which holds Python "
                "code. A saved model is data only: use stock Keras layers and keras.ops."
            )
