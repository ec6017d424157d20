"""The one training loop. Every tensor of weights has the members on its first axis."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import tensorflow as tf

from pipeline.build.network import KERAS_LOCK, Network, Weights
from pipeline.train.losses import Loss
from pipeline.train.optimizers import Optimizer, Step


class Data(NamedTuple):
    inputs: Any  # (row, input)
    targets: Any  # (row,)
    row_weights: Any  # (row,)


class Epoch(NamedTuple):
    rows: Any  # (step, member, batch): indices into Data
    shares: Any  # (step, member, batch): 1 / the batch's real rows, and 0 for padding
    rates: Any  # (step, member): learning rates
    counts: Any  # (step, member): each member's own count of steps
    weight_decay: Any  # ()
    beta_2: Any  # ()


class Progress(NamedTuple):
    weights: Weights
    moments: list[list[Any]]  # for each trainable variable


# Compiling costs more than a small run, so programs are kept by what shapes them.
_programs: dict[Hashable, Callable[..., Any]] = {}


def epoch_program(
    network: Network, loss: Loss, optimizer: Optimizer, example: tuple[Progress, Data, Epoch]
) -> Callable[[Progress, Data, Epoch], tuple[Progress, tf.Tensor]]:
    """Trains one epoch, and gives each member's mean loss. It fits arguments like `example`."""
    specs = tf.nest.map_structure(tf.TensorSpec.from_tensor, example)
    key = (network.key, loss, optimizer.update, network.compilable, tuple(tf.nest.flatten(specs)))

    def train_epoch(progress: Progress, data: Data, epoch: Epoch) -> tuple[Progress, tf.Tensor]:
        steps, members, _ = epoch.rows.shape

        def step(at: tf.Tensor, progress: Progress, total: tf.Tensor) -> tuple[Any, ...]:
            rows, shares = epoch.rows[at], epoch.shares[at]
            batch = [tf.gather(column, rows) for column in data]
            gradients, state, losses = _for_each_member(
                lambda *member: _gradients(network, loss, *member),
                (progress.weights, batch[0], batch[1], batch[2] * shares),
                stacked=members > 1,
            )
            progress = _descend(network, optimizer, progress, gradients, state, epoch, at)
            return at + 1, progress, total + tf.math.divide_no_nan(losses, shares[:, 0])

        _, progress, total = tf.while_loop(
            lambda at, *_: at < steps, step, (0, progress, tf.zeros(members)), parallel_iterations=1
        )
        return progress, total / tf.math.count_nonzero(epoch.shares, (0, 2), dtype=tf.float32)

    return _program(key, lambda: _trace(train_epoch, specs, network.compilable))


def forward_program(
    network: Network, loss: Loss, stacked: bool
) -> Callable[[Weights, Any, Any], tuple[tf.Tensor, tf.Tensor]]:
    """Gives (member, row, output) logits and (member, row) losses, for any number of rows."""
    model = network.model

    def one(weights: Weights, inputs: tf.Tensor, targets: tf.Tensor) -> tuple[Any, ...]:
        raw, _ = model.stateless_call(*weights, _shaped(network, inputs), training=False)
        return raw, loss(raw, targets)

    def spec(variable: Any) -> tf.TensorSpec:
        return tf.TensorSpec((None, *variable.shape), variable.dtype)

    def trace() -> Callable[..., Any]:
        variables = Weights(model.trainable_variables, model.non_trainable_variables)
        specs = (
            Weights(*([*map(spec, group)] for group in variables)),
            tf.TensorSpec((None, None, math.prod(model.input_shape[1:]))),
            tf.TensorSpec((None, None)),
        )
        # Not compiled: it runs on many shapes, each only briefly.
        return _trace(lambda *args: _for_each_member(one, args, stacked), specs, compiled=False)

    return _program((network.key, loss, stacked), trace)


def _program(key: Hashable, trace: Callable[[], Callable[..., Any]]) -> Callable[..., Any]:
    # Checked before the lock too, so that one job's tracing does not stall another's epochs.
    if key not in _programs:
        with KERAS_LOCK:
            _programs[key] = _programs.get(key) or trace()
    return _programs[key]


def _trace(function: Callable[..., Any], specs: Any, compiled: bool) -> Callable[..., Any]:
    """TensorFlow matches nested arguments slowly on each call, so pass it flat ones."""
    traced = tf.function(
        lambda *flat: function(*tf.nest.pack_sequence_as(specs, flat)),
        jit_compile=compiled,
        autograph=False,
    ).get_concrete_function(*tf.nest.flatten(specs))

    def call(*arguments: Any) -> Any:
        flat = [
            value if isinstance(value, tf.Tensor) else tf.constant(value)
            for value in tf.nest.flatten(arguments)
        ]
        return traced._call_flat(flat, traced.captured_inputs)

    return call


def _for_each_member(function: Callable[..., Any], arguments: Any, stacked: bool) -> Any:
    if stacked:
        return tf.vectorized_map(lambda member: function(*member), arguments, warn=False)
    alone = function(*tf.nest.map_structure(lambda tensor: tf.squeeze(tensor, 0), arguments))
    return tf.nest.map_structure(lambda tensor: tf.expand_dims(tensor, 0), alone)


def _gradients(
    network: Network,
    loss: Loss,
    weights: Weights,
    inputs: tf.Tensor,
    targets: tf.Tensor,
    row_weights: tf.Tensor,
) -> tuple[list[tf.Tensor], list[tf.Tensor], tf.Tensor]:
    # The tape stays inside the mapped function. Outside, XLA compiles again on every call.
    with tf.GradientTape() as tape:
        tape.watch(weights.trainable)
        raw, state, penalties = network.model.stateless_call(
            *weights, _shaped(network, inputs), training=True, return_losses=True
        )
        total = tf.reduce_sum(loss(raw, targets) * row_weights) + sum(penalties)
    gradients = tape.gradient(total, weights.trainable, unconnected_gradients="zero")
    return [*map(tf.convert_to_tensor, gradients)], [*map(tf.convert_to_tensor, state)], total


def _descend(
    network: Network,
    optimizer: Optimizer,
    progress: Progress,
    gradients: list[tf.Tensor],
    state: list[tf.Tensor],
    epoch: Epoch,
    at: tf.Tensor,
) -> Progress:
    """Apply one step. Members that have run out of rows in this epoch stay as they are."""
    live = tf.sign(epoch.shares[at][:, 0])
    rate, count = epoch.rates[at] * live, epoch.counts[at]
    trainable, moments = [], []
    for variable, value, gradient, old in zip(
        network.model.trainable_variables,
        progress.weights.trainable,
        gradients,
        progress.moments,
        strict=True,
    ):
        step = Step(_along(count, value), _along(live, value), epoch.beta_2)
        direction, new = optimizer.update(gradient, old, step)
        value = value - _along(rate, value) * (direction + epoch.weight_decay * value)
        trainable.append(variable.constraint(value[0])[None] if variable.constraint else value)
        moments.append(new)
    state = [
        tf.where(_along(live, new) > 0, new, old)
        for new, old in zip(state, progress.weights.state, strict=True)
    ]
    return Progress(Weights(trainable, state), moments)


def _shaped(network: Network, inputs: tf.Tensor) -> tf.Tensor:
    return tf.reshape(inputs, (-1, *network.model.input_shape[1:]))


def _along(per_member: tf.Tensor, stacked: tf.Tensor) -> tf.Tensor:
    return tf.reshape(per_member, (-1, *[1] * (stacked.shape.rank - 1)))
