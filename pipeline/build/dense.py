"""The built-in network: dense layers, after an optional embedding of each number."""

from collections.abc import Callable
from functools import cache
from typing import Any

import keras
import numpy as np
from keras import layers

from pipeline.build.dropout import CounterDropout, dropout_state
from pipeline.build.network import KERAS_LOCK, Network, Weights, values_of
from pipeline.config.schema import ModelConfig

_WAVES, _RAMPS = 16, 48


def dense_network(
    config: ModelConfig, shape: tuple[int, ...], numbers: int, outputs: int
) -> Network:
    # The rate is fed at run time, and the ensemble is a stack of members.
    design = config.model_copy(update={"dropout": 0.0, "ensemble": 1}).model_dump_json(
        by_alias=True
    )
    key = (design, shape, numbers, outputs)
    with KERAS_LOCK:
        model = _training_model(*key)

    def stock(inputs: Any) -> Any:
        def dropout(x: Any) -> Any:
            return layers.Dropout(config.dropout)(x) if config.dropout else x

        return _apply_layers(inputs, config, numbers, outputs, dropout)

    widths = ["x".join(map(str, shape)), *map(str, config.units), str(outputs)]
    return Network(
        model=model,
        key=key,
        initial=lambda seed: _initial_weights(model, config.dropout, seed),
        stock=stock,
        stackable=True,
        compilable=True,
        shape_name="-".join(widths),
    )


@cache
def _training_model(design: str, shape: tuple[int, ...], numbers: int, outputs: int) -> keras.Model:
    config = ModelConfig.model_validate_json(design)
    inputs = keras.Input(shape)
    raw = _apply_layers(inputs, config, numbers, outputs, lambda x: CounterDropout()(x))
    return keras.Model(inputs, raw)


def _apply_layers(
    x: Any, config: ModelConfig, numbers: int, outputs: int, dropout: Callable[[Any], Any]
) -> Any:
    if len(x.shape) > 2:
        x = layers.Flatten()(x)
    if config.embedding and numbers:
        x = _with_embeddings(x, numbers, config.embedding, config.embedding_scale)
    penalty = keras.regularizers.L2(config.l2) if config.l2 else None
    for units in config.units:
        x = layers.Dense(
            units,
            activation=None if config.batch_norm else config.activation,
            kernel_initializer=config.initializer,
            kernel_regularizer=penalty,
        )(x)
        if config.batch_norm:
            x = layers.BatchNormalization(momentum=0.9)(x)
            x = layers.Activation(config.activation)(x)
        x = dropout(x)
    return layers.Dense(outputs)(x)


def _with_embeddings(x: Any, numbers: int, size: int, scale: float) -> Any:
    """Beside each number, learned mixes of waves and of ramps, which can follow sharp edges."""
    own, random = x[:, :numbers], keras.initializers
    phases = layers.EinsumDense(
        "bn,nk->bnk",
        (numbers, _WAVES),
        bias_axes="nk",
        kernel_initializer=random.RandomNormal(stddev=3.0),
        bias_initializer=random.RandomUniform(-np.pi, np.pi),
    )(own)
    # Ramps from -1 to 1, side by side over the scaled range from -2 to 2.
    middles = np.arange(1 - _RAMPS, _RAMPS, 2, dtype="float32")
    ramps = keras.ops.clip(keras.ops.expand_dims(own * (_RAMPS / 2), -1) - middles, -1, 1)

    def mixed(basis: Any, initializer: Any, weight: float) -> Any:
        mix = layers.EinsumDense("bnk,nkd->bnd", (numbers, size), kernel_initializer=initializer)
        return layers.Rescaling(weight)(layers.Flatten()(mix(basis)))

    waves = mixed(keras.ops.cos(phases), random.RandomNormal(stddev=_WAVES**-0.5), scale**0.5)
    return layers.Concatenate()([x, waves, mixed(ramps, "zeros", scale)])


def _initial_weights(model: keras.Model, dropout: float, seed: int) -> Weights:
    """Draw from each layer's own initializers, which is far quicker than building it again."""
    rng = np.random.default_rng(seed)
    weights = Weights([], [])
    for layer in model.layers:
        for variable in layer.trainable_variables:
            initializer = getattr(layer, f"{variable.name}_initializer")
            settings = initializer.get_config()
            if "seed" in settings:
                initializer = initializer.from_config(
                    {**settings, "seed": int(rng.integers(2**31))}
                )
            weights.trainable.append(initializer(variable.shape).numpy())
        if isinstance(layer, CounterDropout):
            weights.state.append(dropout_state(dropout, rng))
        else:
            weights.state.extend(values_of(layer.non_trainable_variables))
    return weights
