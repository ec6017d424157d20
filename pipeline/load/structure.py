"""Finds what ties a table's rows together: time, a shared id, or being copies."""

import numpy as np
import pandas as pd

from pipeline.load.screening import is_id
from pipeline.load.table import Array, Table, value_codes
from pipeline.portable.values import is_missing

# Fewer dates than this are batches rather than a timeline.
_MIN_TIMES = 10
# Real logs have a few late entries.
_IN_ORDER = 0.98


def ordering_date(table: Table) -> str | None:
    """A date column that the rows follow, forwards or backwards."""
    for name, column in table.columns.items():
        if column.type != "datetime":
            continue
        times = table.values[name][: table.size]
        times = times[~np.isnat(times)].astype(np.int64)
        steps = np.sign(np.diff(times))
        changes = np.count_nonzero(steps)
        in_order = max(np.sum(steps > 0), np.sum(steps < 0)) >= _IN_ORDER * changes
        if len(times) >= 0.9 * table.size and changes >= _MIN_TIMES - 1 and in_order:
            return name
    return None


def repeating_id(table: Table) -> str | None:
    """An id column that ties rows together. Of several, the one with the most values."""
    counts = {}
    for name, column in table.columns.items():
        values = table.values[name][: table.size]
        if name != table.target and is_id(column, values):
            known = values[~is_missing(values, column)]
            distinct = len(pd.unique(known))
            # An id that nearly never repeats says less than one that often does.
            if distinct < len(known):
                counts[name] = (distinct < 0.9 * len(known), distinct)
    return max(counts, key=lambda name: counts[name], default=None)


def groups_by(table: Table, name: str) -> Array:
    """A code for each row's group. A row with no value is a group of its own."""
    values = table.values[name][: table.size]
    alone = is_missing(values, table.columns[name])
    return value_codes(np.where(alone, -1 - np.arange(table.size), value_codes(values)))


def copies(table: Table) -> Array | None:
    """A code that identical rows share, or None if no more rows repeat than would by chance."""
    columns = [table.values[name][: table.size] for name in table.features]
    codes = _row_codes(columns)
    repeated = table.size - codes.max() - 1
    if repeated == 0:
        return None
    # A few coarse columns repeat by themselves, and new rows will repeat them too.
    rng = np.random.default_rng(0)
    by_chance = table.size - _row_codes([rng.permutation(c) for c in columns]).max() - 1
    return codes if by_chance <= repeated / 2 else None


def _row_codes(columns: list[Array]) -> Array:
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = value_codes(codes * len(codes) + value_codes(column))
        if codes.max() == len(codes) - 1:
            break
    return codes
