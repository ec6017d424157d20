"""Puts splits and encoders together."""

from dataclasses import dataclass

import numpy as np

from pipeline.config.schema import Config, EvaluationConfig
from pipeline.load.structure import copies
from pipeline.load.table import Array, Table
from pipeline.portable.encoder import Encoder
from pipeline.portable.errors import ConfigError
from pipeline.preprocess.layout import Layout, fit_encoder, make_layout
from pipeline.preprocess.splits import Rule, Split, make_rule, make_splits

MAX_INPUTS = 100_000
MAX_FOLDS = 2000


@dataclass(frozen=True, eq=False)
class Fold:
    split: Split
    encoder: Encoder
    # The network learns (target - centre) / spread.
    centre: float
    spread: float


@dataclass(frozen=True, eq=False)
class Prepared:
    table: Table
    layout: Layout
    rule: Rule
    scored: list[Fold]
    # The fold whose model is saved: all rows, or with no refit the last scored fold.
    final: Fold
    notes: list[str]

    @property
    def folds(self) -> list[Fold]:
        return self.scored if self.final in self.scored else [*self.scored, self.final]

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.table.image_shape or (self.layout.width,)

    @property
    def outputs(self) -> int:
        return len(self.table.classes) if self.table.task == "multiclass" else 1

    def targets(self, fold: Fold) -> Array:
        """What the network learns for each row of the table."""
        return ((self.table.truth - fold.centre) / fold.spread).astype(np.float32)


def preprocess(table: Table, config: Config) -> Prepared:
    dataset, evaluation = config.dataset, config.evaluation
    if evaluation.folds * evaluation.repeats > MAX_FOLDS:
        raise ConfigError(
            f"evaluation.folds={evaluation.folds} with evaluation.repeats={evaluation.repeats} "
            f"makes more than the limit of {MAX_FOLDS:,} folds."
        )
    layout = make_layout(table, config.model.spikes)
    if layout.width > MAX_INPUTS:
        raise ConfigError(
            f"The columns make {layout.width:,} inputs, and the limit is {MAX_INPUTS:,}. "
            "Choose fewer with dataset.features or dataset.drop."
        )

    def fit(split: Split) -> Fold:
        encoder = fit_encoder(table, layout, split.train, dataset.scale)
        if table.task != "regression" or not dataset.scale_target:
            return Fold(split, encoder, 0.0, 1.0)
        truth = table.truth[split.train]
        return Fold(split, encoder, float(truth.mean()), float(truth.std()) or 1.0)

    rule = make_rule(table, evaluation)
    scored = [fit(split) for split in make_splits(table, evaluation, rule, config.seed)]
    final = scored[-1]
    if evaluation.refit and len(final.split.train) < table.size:
        every_row = np.arange(table.size, dtype=np.int32)
        # Numbered past any real fold, so that its seed differs from theirs.
        final = fit(Split(0, MAX_FOLDS, every_row, every_row[:0]))
    return Prepared(table, layout, rule, scored, final, _notes(table, evaluation, rule))


def _notes(table: Table, evaluation: EvaluationConfig, rule: Rule) -> list[str]:
    notes = []
    if table.test_rows and evaluation.method != "test":
        notes.append("dataset.test_path is not used. To score on it, set evaluation=test.")
    if rule.in_time and (undated := np.sum(rule.units < 0)):
        notes.append(f"{undated:,} rows have no {evaluation.column!r}, so no fold uses them.")
    if evaluation.method in ("kfold", "holdout"):
        codes = rule.units if evaluation.keep_copies_together else copies(table)
        repeated = 0 if codes is None else table.size - codes.max() - 1
        if repeated and evaluation.keep_copies_together:
            notes.append(f"{repeated:,} rows repeat another row. Copies stay in one fold.")
        elif repeated > 0.01 * table.size:
            notes.append(
                f"{repeated:,} rows repeat another row, which flatters the score. To keep copies "
                "in one fold, set evaluation.keep_copies_together=true."
            )
    return notes
