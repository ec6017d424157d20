"""Which rows train and which are held out. One rule serves the folds and early stopping."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.config.schema import EvaluationConfig
from pipeline.load.structure import copies, groups_by
from pipeline.load.table import Array, Table
from pipeline.portable.errors import DataError
from pipeline.portable.values import is_missing


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    train: Array
    held_out: Array


@dataclass(frozen=True, eq=False)
class Rule:
    """How rows may be divided."""

    # Rows with the same unit stay together. In time order, units count up, and -1 has no time.
    units: Array
    # Each part gets its share of each stratum.
    strata: Array
    in_time: bool

    def parts(self, rows: Array, count: int, rng: np.random.Generator | None) -> Array:
        """A part from 0 to count - 1 for each row. Without `rng`, parts follow the rows' order."""
        _, first, unit_of_row, sizes = np.unique(
            self.units[rows], return_index=True, return_inverse=True, return_counts=True
        )
        if self.in_time:
            return _blocks(sizes, count)[unit_of_row]
        return _deal(self.strata[rows][first], sizes, count, rng)[unit_of_row]

    def hold_out(self, rows: Array, share: float, rng: np.random.Generator | None) -> Array:
        """A mask of about `share` of the rows. Without `rng`, the last ones."""
        _, first, unit_of_row = np.unique(self.units[rows], return_index=True, return_inverse=True)
        wanted = min(math.ceil(round(share * len(first), 6)), len(first) - 1)
        if rng is None:
            return np.asarray(unit_of_row >= len(first) - wanted)
        order = np.lexsort((rng.random(len(first)), self.strata[rows][first]))
        evenly = ((np.arange(wanted) + rng.random()) * len(first) / wanted).astype(int)
        return np.isin(unit_of_row, order[evenly])

    def hold_back(
        self, rows: Array, share: float, members: int, rng: np.random.Generator
    ) -> list[Array]:
        """For each ensemble member, a mask of the training rows that it validates on."""
        count = min(round(1 / share), self.count_units(rows))
        if count < 2:
            raise DataError(
                f"A fold's {len(rows):,} training rows are all one group or time, so none can be "
                "held back for early stopping. Use fewer folds, or trainer.patience=null."
            )
        parts = self.parts(rows, count, rng)
        return [parts == (count - 1 if self.in_time else i % count) for i in range(members)]

    def count_units(self, rows: Array) -> int:
        return int(np.count_nonzero(np.bincount(self.units[rows] + 1)))


def make_rule(table: Table, config: EvaluationConfig) -> Rule:
    each_row = np.arange(table.size)
    strata = np.zeros(table.size, int) if table.task == "regression" else table.truth[each_row]
    if config.column is None:
        at_random = config.method in ("kfold", "holdout")
        together = copies(table) if config.keep_copies_together and at_random else None
        return Rule(each_row if together is None else together, strata, in_time=False)
    if config.method == "group":
        return Rule(groups_by(table, config.column), strata, in_time=False)
    return Rule(_time_ranks(table, config.column), strata, in_time=True)


def make_splits(table: Table, config: EvaluationConfig, rule: Rule, seed: int) -> list[Split]:
    rows = np.arange(table.size)
    splits = []
    for repeat in range(config.repeats):
        rng = np.random.default_rng([seed, repeat]) if config.shuffle else None
        if config.method == "train":
            pairs = [(rows, rows)]
        elif config.method == "test":
            pairs = [(rows, np.arange(table.size, len(table.rows)))]
        elif config.method == "holdout":
            _require_units(rule, rows, 2, config)
            held = rule.hold_out(rows, config.test_size, rng)
            pairs = [(rows[~held], rows[held])]
        elif config.method == "time":
            dated = rows[rule.units >= 0]
            _require_units(rule, dated, config.folds + 1, config)
            parts = rule.parts(dated, config.folds + 1, None)
            pairs = [(dated[parts <= i], dated[parts == i + 1]) for i in range(config.folds)]
        else:
            _require_units(rule, rows, config.folds, config)
            parts = rule.parts(rows, config.folds, rng)
            pairs = [(rows[parts != i], rows[parts == i]) for i in range(config.folds)]
        splits += [
            Split(repeat, fold, train.astype(np.int32), held_out.astype(np.int32))
            for fold, (train, held_out) in enumerate(pairs)
        ]
    return splits


def _require_units(rule: Rule, rows: Array, needed: int, config: EvaluationConfig) -> None:
    found = rule.count_units(rows)
    if found < needed:
        what = f"values of {config.column!r}" if config.column else "distinct rows"
        advice = f"Set evaluation.folds={found - rule.in_time} or fewer."
        raise DataError(
            f"evaluation={config.method} needs at least {needed} {what}, and there are {found}. "
            + (advice if found - rule.in_time >= 2 else "That is too few to hold any out.")
        )


def _time_ranks(table: Table, name: str) -> Array:
    column, times = table.columns[name], table.values[name][: table.size]
    if column.type not in ("datetime", "numeric"):
        raise DataError(
            f"evaluation.column={name} holds {column.type} values, which have no order in time. "
            "Use a column of dates or numbers, or set dataset.date_format."
        )
    return np.where(is_missing(times, column), -1, np.unique(times, return_inverse=True)[1])


def _deal(strata: Array, sizes: Array, count: int, rng: np.random.Generator | None) -> Array:
    """Deal units to parts like cards: stratum by stratum, and large units first."""
    parts = np.empty(len(strata), int)
    if rng is None:
        # As scikit-learn does: classes by first appearance, each cut into consecutive blocks.
        _, first, stratum = np.unique(strata, return_index=True, return_inverse=True)
        order = np.argsort(first[stratum], kind="stable")
        dealt = np.arange(len(order)) % count
        parts[order] = dealt[np.lexsort((dealt, first[stratum][order]))]
        return parts
    order = np.lexsort((rng.random(len(strata)), -sizes, strata))
    rounds = np.tile(np.arange(count), (math.ceil(len(order) / count), 1))
    # Rounds of unequal units are shuffled, or one part would always get the largest.
    unequal = sizes.max() > 1
    parts[order] = (rng.permuted(rounds, axis=1) if unequal else rounds).ravel()[: len(order)]
    return parts


def _blocks(sizes: Array, count: int) -> Array:
    """Cut consecutive units into `count` non-empty blocks of about equal rows."""
    ends = np.cumsum(sizes)
    steps = np.arange(1, count)
    cuts = np.searchsorted(ends, ends[-1] * steps / count, side="right")
    cuts = np.maximum.accumulate(np.clip(cuts - steps, 0, len(sizes) - count)) + steps
    return np.searchsorted(cuts, np.arange(len(sizes)), side="right")
