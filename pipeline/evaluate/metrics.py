"""Every score, under many row weightings at once, so that a bootstrap is one call.

Each function takes (sample, row) weights and gives (sample,) scores: NaN where undefined.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.load.table import Array


@dataclass(frozen=True, eq=False)
class Predictions:
    truth: Array
    # (row, class) probabilities, or (row, 1) numbers.
    outputs: Array
    # The class code or number that was predicted.
    decided: Array
    positive: int | None

    def __getitem__(self, rows: Array) -> "Predictions":
        return Predictions(self.truth[rows], self.outputs[rows], self.decided[rows], self.positive)


def score(metric: str, predictions: Predictions) -> float:
    return float(weighted_scores(metric, predictions, np.ones((1, len(predictions.truth))))[0])


def weighted_scores(metric: str, predictions: Predictions, weights: Array) -> Array:
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        return np.asarray(_METRICS[metric](predictions, weights))


def ranked_counts(scores: Array, is_positive: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The distinct scores, falling, and the positives and negatives at or above each."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    ordered = weights[:, order]
    hits = np.cumsum(ordered * is_positive[order], axis=1)[:, ends]
    return scores[order][ends], hits, np.cumsum(ordered, axis=1)[:, ends] - hits


def _mean(values: Array, weights: Array) -> Array:
    return np.asarray(weights @ values / weights.sum(axis=1))


def _mean_of_defined(by_class: Array) -> Array:
    return np.asarray(np.nansum(by_class, axis=1) / np.sum(~np.isnan(by_class), axis=1))


def _tallies(p: Predictions, weights: Array) -> tuple[Array, Array, Array]:
    """(sample, class): the rows rightly called each class, truly of it, and called it."""
    classes = np.arange(p.outputs.shape[1])
    truly, called = p.truth[:, None] == classes, p.decided[:, None] == classes
    return weights @ (truly & called), weights @ truly, weights @ called


def _balanced_accuracy(p: Predictions, weights: Array) -> Array:
    right, truly, _ = _tallies(p, weights)
    return np.where(np.count_nonzero(truly, axis=1) > 1, _mean_of_defined(right / truly), np.nan)


def _precision(p: Predictions, weights: Array) -> Array:
    right, _, called = _tallies(p, weights)
    return np.asarray((right / called)[:, p.positive])


def _recall(p: Predictions, weights: Array) -> Array:
    right, truly, _ = _tallies(p, weights)
    return np.asarray((right / truly)[:, p.positive])


def _f1(p: Predictions, weights: Array) -> Array:
    right, truly, called = _tallies(p, weights)
    by_class = 2 * right / (truly + called)
    return _mean_of_defined(by_class) if p.positive is None else by_class[:, p.positive]


def _roc_auc(p: Predictions, weights: Array) -> Array:
    areas = []
    for code in np.unique(p.truth) if p.positive is None else [p.positive]:
        _, hits, misses = ranked_counts(p.outputs[:, code], p.truth == code, weights)
        heights = hits - np.diff(hits, prepend=0) / 2
        areas.append(np.sum(heights * np.diff(misses, prepend=0), 1) / (hits * misses)[:, -1])
    return _mean_of_defined(np.column_stack(areas))


def _average_precision(p: Predictions, weights: Array) -> Array:
    _, hits, misses = ranked_counts(p.outputs[:, p.positive], p.truth == p.positive, weights)
    precision = np.nan_to_num(hits / (hits + misses))
    return np.asarray(np.sum(precision * np.diff(hits, prepend=0), axis=1) / hits[:, -1])


def _true_class_probability(p: Predictions) -> Array:
    return np.asarray(p.outputs[np.arange(len(p.truth)), p.truth])


def _brier(p: Predictions, weights: Array) -> Array:
    summed = np.sum(p.outputs**2, axis=1) - 2 * _true_class_probability(p) + 1
    return _mean(summed if p.positive is None else summed / 2, weights)


def _r2(p: Predictions, weights: Array) -> Array:
    centred = p.truth - np.median(p.truth)
    variance = _mean(centred**2, weights) - _mean(centred, weights) ** 2
    varies = variance > 1e-12 * _mean(centred**2, weights)
    return np.where(varies, 1 - _mean((p.decided - p.truth) ** 2, weights) / variance, np.nan)


_METRICS: dict[str, Callable[[Predictions, Array], Array]] = {
    "accuracy": lambda p, weights: _mean(p.decided == p.truth, weights),
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "roc_auc": _roc_auc,
    "log_loss": lambda p, weights: _mean(-np.log(_true_class_probability(p)), weights),
    "brier": _brier,
    "precision": _precision,
    "recall": _recall,
    "average_precision": _average_precision,
    "mae": lambda p, weights: _mean(np.abs(p.decided - p.truth), weights),
    "rmse": lambda p, weights: np.sqrt(_mean((p.decided - p.truth) ** 2, weights)),
    "r2": _r2,
}
