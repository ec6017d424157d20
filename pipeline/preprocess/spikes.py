"""Finds single values that mean something of their own: a price point, a cap, a code like 999."""

from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.load.table import Array, Table
from pipeline.portable.encoder import Spike

# A spike has at least this many rows, and is among this many of its column's commonest values.
_MIN_ROWS, _CANDIDATES = 5, 100
# Its target differs from that of the rows to each side, by this many standard errors.
_MIN_CONTRAST, _MIN_ROWS_BESIDE = 3, 20
# Among this few values, a network tells each from the next without help.
_FEW_VALUES = 16


def strongest_spikes(
    table: Table, names: Sequence[str], rows: Array, count: int
) -> list[Spike | None]:
    """Exactly `count` of them, padded with None, so that every fold has the same width."""
    if not count:
        return []
    rows = np.random.default_rng(0).permutation(rows)  # the table may be sorted by its target
    found = [
        (contrast, name, value)
        for name in names
        for contrast, value in _spikes(table.values[name][rows], table.truth[rows], table)
        if contrast >= _MIN_CONTRAST
    ]
    chosen = [(name, value) for _, name, value in sorted(found, reverse=True)[:count]]
    return [*chosen, *[None] * (count - len(chosen))]


def _spikes(column: Array, truth: Array, table: Table) -> Iterator[tuple[float, float]]:
    with np.errstate(over="ignore"):
        column = column.astype(np.float32)
    order = np.argsort(column, kind="stable")
    order = order[np.isfinite(column[order])]
    values, starts, sizes = np.unique(column[order], return_index=True, return_counts=True)
    if len(values) <= _FEW_VALUES:
        return
    common = np.argsort(-sizes, kind="stable")[: min(_CANDIDATES, np.sum(sizes >= _MIN_ROWS))]
    for value, start, size in zip(values[common], starts[common], sizes[common], strict=True):
        first = max(start - (beside := max(size, _MIN_ROWS_BESIDE)), 0)
        near = truth[order[first : start + size + beside]]
        targets = near[:, None] == np.unique(near) if table.classes else near[:, None]
        own = np.zeros(len(near), bool)
        own[start - first :][:size] = True
        yield _contrast(targets, own), float(value)


def _contrast(targets: Array, own: Array) -> float:
    """The largest gap between the two groups' means of (row, target), in standard errors."""
    gap = np.abs(targets[own].mean(axis=0) - targets[~own].mean(axis=0))
    error = targets.std(axis=0) * np.sqrt(1 / own.sum() + 1 / (~own).sum())
    return float(np.max(gap[error > 0] / error[error > 0], initial=0))
