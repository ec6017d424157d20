"""Names the columns that give the target away. They may be leaks, or simply strong."""

import numpy as np
import pandas as pd

from pipeline.config.quoting import spell
from pipeline.load.table import Array, Table, spread_sample, value_codes

_NEARLY_PERFECT = 0.99
_MIN_ROWS, _MAX_ROWS = 30, 3000
# A mix of more columns than this is an ordinary good model.
_MAX_MIX = 5


def giveaway_warnings(table: Table) -> list[str]:
    if table.size < _MIN_ROWS or table.image_shape:
        return []
    rows = spread_sample(np.arange(table.size), _MAX_ROWS)
    # Sorted files would otherwise leak through the order of tied values.
    rows = np.random.default_rng(0).permutation(rows)
    truth = table.truth[rows]
    values = {name: table.values[name][rows] for name in table.features}
    regression = table.task == "regression"
    found = [
        [name]
        for name, column in values.items()
        if _quality(_from_neighbours(column, truth), truth, regression) >= _NEARLY_PERFECT
    ]
    numbers = {n: v for n, v in values.items() if v.dtype.kind == "f" and [n] not in found}
    if table.task != "multiclass" and (mix := _linear_mix(numbers, truth, regression)):
        found.append(mix)
    return [
        f"{' + '.join(map(repr, names))} predicts {table.target!r} almost perfectly. If that is "
        f"not known when you predict, the score is too good: set {spell('dataset.drop', names)}."
        for names in found
    ]


def _quality(guess: Array, truth: Array, regression: bool) -> float:
    """R² for numbers, and mean recall for classes."""
    if regression:
        return float(1 - np.mean((guess - truth) ** 2) / max(truth.var(), 1e-300))
    counts = np.bincount(truth)
    recall = np.bincount(truth, guess == truth)[counts > 1] / counts[counts > 1]
    return float(recall.mean()) if len(recall) > 1 else 0.0


def _from_neighbours(column: Array, truth: Array) -> Array:
    """Guess each row's target from the nearest other row by this column alone."""
    place = column if column.dtype.kind == "f" else pd.factorize(column, sort=True)[0]
    order = np.argsort(place, kind="stable")
    gaps = np.nan_to_num(np.diff(place[order]).astype(float), nan=np.inf)
    gaps[np.diff(value_codes(place[order])) == 0] = 0
    look_back = np.append(np.inf, gaps) <= np.append(gaps, np.inf)
    look_back[0] = False
    guess = np.empty_like(truth)
    guess[order] = truth[order[np.arange(len(order)) + np.where(look_back, -1, 1)]]
    return guess


def _linear_mix(numbers: dict[str, Array], truth: Array, regression: bool) -> list[str]:
    """Add the most helpful column, one at a time, until the least-squares fit is near perfect."""
    if not numbers:
        return []
    free = np.column_stack(list(numbers.values()))
    free = free / np.fmax(np.fmax.reduce(np.abs(free)), 1e-300)
    free = np.nan_to_num(free - np.nansum(free, 0) / np.maximum(np.isfinite(free).sum(0), 1))
    residual = truth - truth.mean()
    chosen = []
    for _ in range(min(_MAX_MIX, len(numbers), len(truth) // _MIN_ROWS)):
        lengths = np.maximum(np.linalg.norm(free, axis=0), 1e-9)
        best = int(np.argmax(np.abs(residual @ free) / lengths))
        chosen.append(list(numbers)[best])
        axis = free[:, best] / lengths[best]
        residual = residual - axis * (axis @ residual)
        free = free - np.outer(axis, axis @ free)
        fitted = truth - residual
        guess = fitted if regression else _from_neighbours(fitted, truth)
        if _quality(guess, truth, regression) >= _NEARLY_PERFECT:
            return [name for name in numbers if name in chosen]
    return []
