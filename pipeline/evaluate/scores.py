"""Scores over folds."""

import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from pipeline.config.metrics import METRICS
from pipeline.evaluate.metrics import Predictions, score


class Score(TypedDict):
    """Over the folds on which the score is defined. `undefined` lists the others' positions."""

    mean: float | None
    std: float | None
    folds: list[float]
    undefined: list[int]


def scores_over(folds: Sequence[Predictions], task: str) -> dict[str, Score]:
    return {metric: summarise([score(metric, fold) for fold in folds]) for metric in METRICS[task]}


def mean_scores(folds: Sequence[Predictions], task: str) -> dict[str, float | None]:
    return {metric: found["mean"] for metric, found in scores_over(folds, task).items()}


def summarise(values: Sequence[float]) -> Score:
    defined = [value for value in values if math.isfinite(value)]
    return Score(
        mean=float(np.mean(defined)) if defined else None,
        std=float(np.std(defined)) if defined else None,
        folds=defined,
        undefined=[at for at, value in enumerate(values) if not math.isfinite(value)],
    )


def by_fold(found: Score) -> list[float]:
    """The score of each fold in turn, with NaN where it is undefined."""
    values = list(found["folds"])
    for at in found["undefined"]:
        values.insert(at, math.nan)
    return values
