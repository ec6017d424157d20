"""Plans the networks to train, and which of them share a stack."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.config.schema import Config
from pipeline.load.table import Array, spread_sample
from pipeline.preprocess.folds import Fold, Prepared
from pipeline.train.weighting import row_weights

# Rows scored after each epoch: to stop early, or only to draw the curve.
_VALIDATION_ROWS, _CURVE_ROWS = 20_000, 2000
# A stack pays while a step's arithmetic is small beside its overhead, and its data fits a cache.
_STACK_WORK, _STACK_BYTES, _STACK_MEMBERS = 12e6, 64e6, 16
# An optimizer's update costs about as much as this many more rows in the batch.
_UPDATE_ROWS = 5


@dataclass(frozen=True, eq=False)
class Member:
    """One network: a fold's, or one of a fold's ensemble."""

    fold: Fold
    seed: int
    train: Array
    # Training rows held back from this member. With none, it watches held-out rows for the curve.
    held_back: Array

    @property
    def watched(self) -> Array:
        if len(self.held_back):
            return spread_sample(self.held_back, _VALIDATION_ROWS)
        return spread_sample(self.fold.split.held_out, _CURVE_ROWS)


def plan_members(data: Prepared, config: Config) -> list[Member]:
    row_weights(data.table, data.final.split.train, config.trainer.class_weight)  # refuse early
    tunes_threshold = config.evaluation.threshold == "auto" and data.table.task == "binary"
    validates = config.trainer.patience is not None or tunes_threshold
    hold_back = config.trainer.validation_size if validates else 0
    ensemble = config.model.ensemble
    members = []
    for fold in data.folds:
        rows = fold.split.train
        # Seeds come from what a member is, never from its place in a stack.
        identity = [config.seed, fold.split.repeat, fold.split.fold]
        masks = [np.zeros(len(rows), bool)] * ensemble
        if hold_back:
            masks = data.rule.hold_back(rows, hold_back, ensemble, np.random.default_rng(identity))
        for index, mask in enumerate(masks):
            own_seed = np.random.SeedSequence([*identity, index + 1]).generate_state(1)[0] >> 1
            members.append(
                Member(fold, int(own_seed), rows[~mask] if hold_back else rows, rows[mask])
            )
    return members


def stack_size(members: int, parameters: int, batch: int, bytes_per_fold: int) -> int:
    """It depends on the config and the table only, so a run's numbers never depend on cores."""
    by_work = _STACK_WORK // (6 * parameters * (batch + _UPDATE_ROWS))
    largest = max(1, int(min(by_work, _STACK_BYTES // bytes_per_fold, _STACK_MEMBERS)))
    return math.ceil(members / math.ceil(members / largest))
