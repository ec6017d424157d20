"""Predicts each fold's rows with that fold's members, and scores them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pipeline import cores
from pipeline.config.schema import EvaluationConfig
from pipeline.evaluate.held_out import HeldOut
from pipeline.evaluate.importance import permutation_importance
from pipeline.evaluate.metrics import Predictions
from pipeline.evaluate.scores import Score, mean_scores, scores_over
from pipeline.evaluate.threshold import best_threshold
from pipeline.load.table import Array, spread_sample
from pipeline.portable.outputs import decide
from pipeline.preprocess.folds import Fold, Prepared

if TYPE_CHECKING:
    from pipeline.train.training import Trained

# The training rows' score only shows overfitting, so a sample of each fold's will do.
_TRAINING_ROWS = 10_000
_VALUES_AT_ONCE = 8_000_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    held_out: HeldOut
    scores: dict[str, Score]
    train_scores: dict[str, float | None]
    # The saved model's.
    threshold: float
    importance: dict[str, float]


def evaluate(trained: Trained, config: EvaluationConfig) -> Evaluation:
    data, table = trained.data, trained.data.table

    def predict_fold(fold: Fold) -> tuple[Predictions, Predictions]:
        threshold = _threshold(trained, fold, config)
        training_rows = spread_sample(fold.split.train, _TRAINING_ROWS)
        return (
            _predict(trained, fold, fold.split.held_out, threshold),
            _predict(trained, fold, training_rows, threshold),
        )

    held, own = zip(*cores.spread(predict_fold, data.scored), strict=True)
    with_importance = config.importance and config.method != "train"
    return Evaluation(
        held_out=_collect(data, list(held)),
        scores=scores_over(held, table.task),
        train_scores=mean_scores(own, table.task),
        threshold=_threshold(trained, data.final, config),
        importance=permutation_importance(trained) if with_importance else {},
    )


def _predict(trained: Trained, fold: Fold, rows: Array, threshold: float) -> Predictions:
    table = trained.data.table
    pieces = np.array_split(rows, 1 + len(rows) * trained.data.layout.width // _VALUES_AT_ONCE)
    outputs = np.concatenate(
        [trained.predict(fold, fold.encoder.encode(table.values, piece)) for piece in pieces]
    )
    decided = decide(outputs, table.positive, threshold)
    return Predictions(table.truth[rows], outputs, decided, table.positive)


def _threshold(trained: Trained, fold: Fold, config: EvaluationConfig) -> float:
    """`auto` chooses on the training rows that each member held back, never on held-out rows."""
    table = trained.data.table
    if config.threshold != "auto":
        return config.threshold
    if table.positive is None:
        return 0.5
    members = trained.members[fold]
    rows = [each.member.watched for each in members]
    outputs = [
        trained.predict(fold, fold.encoder.encode(table.values, own), [each])
        for each, own in zip(members, rows, strict=True)
    ]
    is_positive = table.truth[np.concatenate(rows)] == table.positive
    return best_threshold(np.concatenate(outputs)[:, table.positive], is_positive, config.metric)


def _collect(data: Prepared, folds: list[Predictions]) -> HeldOut:
    splits = [fold.split for fold in data.scored]
    rows = np.concatenate([split.held_out for split in splits])
    sizes = [len(split.held_out) for split in splits]
    test_units = data.table.size + np.arange(data.table.test_rows)
    return HeldOut(
        row=data.table.rows[rows],
        repeat=np.repeat([split.repeat for split in splits], sizes).astype(np.int16),
        fold=np.repeat([split.fold for split in splits], sizes).astype(np.int16),
        unit=np.append(data.rule.units, test_units)[rows].astype(np.int32),
        truth=data.table.truth[rows],
        outputs=np.concatenate([fold.outputs for fold in folds]),
        decided=np.concatenate([fold.decided for fold in folds]),
    )
