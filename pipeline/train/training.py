"""Trains all of a run's members, in stacks spread over the cores."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import keras
import numpy as np

from pipeline import cores
from pipeline.build.network import Network, assemble
from pipeline.config.schema import TrainerConfig
from pipeline.load.table import Array
from pipeline.portable.errors import TrainingError
from pipeline.portable.outputs import as_probabilities
from pipeline.preprocess.folds import Fold, Prepared
from pipeline.train.forward import logits_of
from pipeline.train.losses import Loss, loss_for
from pipeline.train.members import Member, stack_size
from pipeline.train.stack import Fitted, StackShape, train_stack


@dataclass(frozen=True, eq=False)
class Trained:
    network: Network
    loss: Loss
    data: Prepared
    members: dict[Fold, list[Fitted]]

    def predict(self, fold: Fold, inputs: Array, members: Sequence[Fitted] = ()) -> Array:
        """(row, class) probabilities or (row, 1) numbers, averaged over the fold's members."""
        task = self.data.table.task
        members = members or self.members[fold]
        total = sum(
            _activate(task, logits_of(self.network, self.loss, m.weights, inputs)) for m in members
        )
        mean = np.asarray(total) / len(members)
        if not np.isfinite(mean).all():
            raise TrainingError(
                "The network's outputs are NaN or infinite. Lower trainer.learning_rate, or scale "
                "the data with dataset.scale=standard."
            )
        return mean * fold.spread + fold.centre if task == "regression" else as_probabilities(mean)

    def final_model(self) -> keras.Model:
        weights = [each.weights for each in self.members[self.data.final]]
        return assemble(self.network, weights, self.data.table.task)


def train(
    network: Network,
    data: Prepared,
    members: Sequence[Member],
    config: TrainerConfig,
    on_progress: Callable[[float], None],
) -> Trained:
    most_rows = max(len(member.train) for member in members)
    bytes_per_fold = 4 * len(data.table.rows) * data.layout.width
    parameters = network.model.count_params()
    size = 1
    if network.stackable:
        size = stack_size(
            len(members), parameters, min(config.batch_size, most_rows), bytes_per_fold
        )
    stacks = [members[at : at + size] for at in range(0, len(members), size)]
    folds = max(len({member.fold for member in stack}) for stack in stacks)
    shape = StackShape(size, folds, most_rows)

    done, counting = 0, threading.Lock()

    def advance(epochs: int) -> None:
        nonlocal done
        with counting:
            done += epochs
            on_progress(done / (len(members) * config.epochs))

    results = cores.spread(
        lambda stack: train_stack(stack, shape, network, data, config, advance),
        stacks,
        bytes_each=folds * bytes_per_fold + 32 * size * parameters,
    )
    by_fold: dict[Fold, list[Fitted]] = {fold: [] for fold in data.folds}
    for fitted in (each for result in results for each in result):
        by_fold[fitted.member.fold].append(fitted)
    return Trained(network, loss_for(data.table.task, config), data, by_fold)


def _activate(task: str, logits: Array) -> Array:
    if task == "regression":
        return logits
    if task == "binary":
        return np.asarray(np.exp(-np.logaddexp(0, -logits)))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
