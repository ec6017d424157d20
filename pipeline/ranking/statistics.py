"""How sure a difference between configurations is, and how much picking the best flatters it."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from pipeline.evaluate.metrics import Predictions, weighted_scores
from pipeline.load.table import Array

SIGNIFICANCE = 0.05
_WEIGHTS_AT_ONCE = 2_000_000


def corrected_error(values: Array, held_out_ratio: float) -> float:
    """The standard error of a mean over folds whose training rows overlap (Nadeau and Bengio)."""
    return math.sqrt((1 / len(values) + held_out_ratio) * values.var(ddof=1))


def fold_interval(scores: Array, held_out_ratio: float) -> tuple[float, float] | None:
    scores = scores[np.isfinite(scores)]
    if len(scores) < 2:
        return None
    reach = stdtrit(len(scores) - 1, 1 - SIGNIFICANCE / 2) * corrected_error(scores, held_out_ratio)
    return float(scores.mean() - reach), float(scores.mean() + reach)


def fold_p_value(differences: Array, held_out_ratio: float) -> float:
    """Two-sided, by the corrected resampled t-test."""
    differences = differences[np.isfinite(differences)]
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = corrected_error(differences, held_out_ratio)
    if error < 1e-9 * abs(differences.mean()):
        # Coarse scores can differ by the same step on every fold. Only the signs then count.
        return float(2 * 0.5 ** len(differences))
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))


def bootstrap_interval(resampled: Array) -> tuple[float, float] | None:
    resampled = resampled[np.isfinite(resampled)]
    if not len(resampled):
        return None
    low, high = np.quantile(resampled, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
    return float(low), float(high)


def bootstrap_p_value(difference: float, resampled_differences: Array) -> float:
    """Two-sided, from the bootstrap's standard error, as counting could not reach small values."""
    resampled = resampled_differences[np.isfinite(resampled_differences)]
    if len(resampled) < 2 or not resampled.std() > 0:
        return 1.0
    return float(2 * ndtr(-abs(difference) / resampled.std()))


def adjusted(p_value: float, configurations: int) -> float:
    """Any configuration might have been the best, so every pair counts as a comparison."""
    return min(1.0, p_value * math.comb(configurations, 2))


class Bootstrap:
    """The same resamples of whole units, for every configuration."""

    def __init__(self, units: Array) -> None:
        _, self._unit_of_row = np.unique(units, return_inverse=True)
        count = int(self._unit_of_row.max()) + 1
        rng = np.random.default_rng(0)
        self._draws = np.empty((500 if len(units) <= 2000 else 200, count), np.uint8)
        for sample in self._draws:
            sample[:] = np.bincount(rng.integers(count, size=count), minlength=count)

    def scores(self, metric: str, predictions: Predictions) -> Array:
        """(2, sample): the score on each resample, and on the rows that it left out."""
        step = max(_WEIGHTS_AT_ONCE // len(self._unit_of_row), 1)
        parts = []
        for at in range(0, len(self._draws), step):
            drawn = self._draws[at : at + step].take(self._unit_of_row, axis=1)
            weights = np.concatenate([drawn, drawn == 0], dtype=float)
            parts.append(weighted_scores(metric, predictions, weights).reshape(2, -1))
        return np.hstack(parts)


def score_of_picking(resampled: Sequence[Array], direction: int) -> float:
    """Pick the best on each resample, and score it on the rows left out (Tsamardinos et al.)."""
    drawn, left_out = np.stack(resampled, axis=1)
    merit = np.nan_to_num(direction * drawn, nan=-np.inf)
    # Ties go to any of the tied. The first is the overall best, which knows the rows left out.
    luck = np.random.default_rng(0).random(merit.shape)
    picked = np.argmax(np.where(merit == merit.max(axis=0), luck, -1), axis=0)
    scores = left_out[picked, np.arange(len(picked))]
    scores = scores[np.isfinite(scores)]
    return float(scores.mean()) if len(scores) else math.nan
