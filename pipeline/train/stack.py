"""Trains one stack of members, epoch by epoch, and keeps their curves and best weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from pipeline.build.network import Network, Weights
from pipeline.config.schema import TrainerConfig
from pipeline.load.table import Array
from pipeline.portable.errors import TrainingError
from pipeline.preprocess.folds import Fold, Prepared
from pipeline.train.batches import batch_shape, rates_and_counts, row_shares, shuffled_rows
from pipeline.train.engine import Data, Epoch, Progress, epoch_program
from pipeline.train.forward import as_tensors, forward, stack, unstack
from pipeline.train.losses import loss_for
from pipeline.train.members import Member
from pipeline.train.optimizers import OPTIMIZERS
from pipeline.train.weighting import row_weights


@dataclass(frozen=True, eq=False)
class Fitted:
    member: Member
    weights: Weights
    # For each epoch trained. The watched loss is NaN where there were no rows to watch.
    loss: Array
    watched_loss: Array


@dataclass(frozen=True)
class StackShape:
    """The same for all of a run's stacks, so that they share one compiled program."""

    members: int
    folds: int
    most_rows: int


def train_stack(
    members: Sequence[Member],
    shape: StackShape,
    network: Network,
    data: Prepared,
    config: TrainerConfig,
    advance: Callable[[int], None],
) -> list[Fitted]:
    """`advance` is told of each member's epoch as it is done or skipped."""
    real = len(members)
    members = [*members, *[members[-1]] * (shape.members - real)]
    row_loss, optimizer = loss_for(data.table.task, config), OPTIMIZERS[config.optimizer]
    encoded, offsets = _encode(members, shape.folds, data, config)
    watch = _Watch(members, offsets, encoded)
    tensors = Data(*map(_shared_tensor, encoded))

    weights = stack([network.initial(member.seed) for member in members])
    moments = [[np.zeros_like(value)] * optimizer.moments for value in weights.trainable]
    progress = as_tensors(Progress(weights, moments))
    steps, batch = batch_shape(shape.most_rows, config.batch_size)
    shares = row_shares([len(member.train) for member in members], steps, batch)
    own_rows = [member.train + offset for member, offset in zip(members, offsets, strict=True)]
    orders = shuffled_rows(own_rows, [member.seed for member in members], steps, batch)
    decay = optimizer.default_weight_decay if config.weight_decay is None else config.weight_decay

    history = _History(len(members), config.patience)
    for index in range(config.epochs):
        rates, counts = rates_and_counts(config, shares, index)
        epoch = Epoch(
            next(orders), shares, rates, counts, np.float32(decay), np.float32(config.beta_2)
        )
        if index == 0:
            program = epoch_program(
                network, row_loss, optimizer, (progress, tensors, as_tensors(epoch))
            )
        progress, loss = program(progress, tensors, epoch)
        weights = _averaged(weights, progress.weights, 1 / (1 + config.averaging * index))
        _, losses = forward(network, row_loss, weights, watch.inputs, watch.targets)
        history.add(loss.numpy(), watch.mean(losses), weights)
        if history.diverged:
            raise _divergence(config, index)
        advance(real)
        if history.stopped.all():
            advance(real * (config.epochs - index - 1))
            break

    fitted = [history.fitted(members[i], i, weights) for i in range(real)]
    if not all(np.isfinite(value).all() for each in fitted for value in each.weights.trainable):
        raise _divergence(config, index)
    return fitted


def _averaged(average: Weights, latest: Weights, share: float) -> Weights:
    if share == 1:
        return latest
    pairs = zip(map(np.asarray, average.trainable), map(np.asarray, latest.trainable), strict=True)
    return Weights([old + (new - old) * share for old, new in pairs], latest.state)


def _encode(
    members: Sequence[Member], slots: int, data: Prepared, config: TrainerConfig
) -> tuple[Data, list[int]]:
    """The table once for each fold in the stack, end to end, and where each member's starts."""
    folds: list[Fold] = list(dict.fromkeys(member.fold for member in members))
    size = len(data.table.rows)
    encoded = Data(*(_aligned((slots * size, *rest)) for rest in ((data.layout.width,), (), ())))
    for slot, fold in enumerate(folds):
        own = slice(slot * size, (slot + 1) * size)
        fold.encoder.encode(data.table.values, np.arange(size), out=encoded.inputs[own])
        encoded.targets[own] = data.targets(fold)
        encoded.row_weights[own] = row_weights(data.table, fold.split.train, config.class_weight)
    return encoded, [folds.index(member.fold) * size for member in members]


def _aligned(shape: tuple[int, ...]) -> Array:
    """Zeros on a 64-byte boundary, which TensorFlow can use without a copy."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def _shared_tensor(array: Array) -> tf.Tensor:
    return tf.experimental.dlpack.from_dlpack(array.__dlpack__())


class _Watch:
    """The rows that each member is scored on after an epoch, padded to one length."""

    def __init__(self, members: Sequence[Member], offsets: Sequence[int], encoded: Data) -> None:
        watched = [member.watched + at for member, at in zip(members, offsets, strict=True)]
        longest = max(1, *map(len, watched))
        rows = np.array([np.resize(own, longest) for own in watched])
        real = np.arange(longest) < np.array([[len(own)] for own in watched])
        self.inputs, self.targets = encoded.inputs[rows], encoded.targets[rows]
        self._weights = encoded.row_weights[rows] * real

    def mean(self, losses: Array) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.asarray((losses * self._weights).sum(axis=1) / self._weights.sum(axis=1))


class _History:
    """Each member's curves and, with patience, its best weights and when it stopped."""

    def __init__(self, members: int, patience: int | None) -> None:
        self._patience = patience
        self._losses: list[tuple[Array, Array]] = []
        self._lowest = np.full(members, np.inf)
        self._best_epoch = np.zeros(members, int)
        self._best: dict[int, Weights] = {}
        self._epochs = np.zeros(members, int)
        self.stopped = np.zeros(members, bool)
        self.diverged = False

    def add(self, loss: Array, watched: Array, weights: Weights) -> None:
        running = ~self.stopped
        self.diverged = not np.isfinite(loss[running]).all()
        self._losses.append((loss, watched))
        self._epochs += running
        if self._patience is None:
            return
        for member in np.flatnonzero(running & (watched < self._lowest)):
            self._lowest[member], self._best_epoch[member] = watched[member], self._epochs[member]
            self._best[int(member)] = weights
        self.stopped = self._epochs - self._best_epoch >= self._patience

    def fitted(self, member: Member, index: int, last: Weights) -> Fitted:
        loss, watched = np.array(self._losses)[: self._epochs[index], :, index].T
        return Fitted(member, unstack(self._best.get(index, last), index), loss, watched)


def _divergence(config: TrainerConfig, epoch: int) -> TrainingError:
    return TrainingError(
        f"Training diverged: the loss became NaN or infinite in epoch {epoch + 1}. Lower "
        f"trainer.learning_rate (now {config.learning_rate:g}), or scale the data with "
        "dataset.scale=standard and dataset.scale_target=true."
    )
