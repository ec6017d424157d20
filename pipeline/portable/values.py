"""Whole tables of parsed values."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .columns import MISSING, Column, parse
from .encoder import Array
from .errors import DataError


def parse_columns(frame: pd.DataFrame, columns: Iterable[Column]) -> dict[str, Array]:
    """Parse the named columns, wherever they stand among others."""
    labels: dict[str, list[object]] = {}
    for label in frame.columns:
        labels.setdefault(str(label).strip(), []).append(label)
    columns = list(columns)
    if absent := [column.name for column in columns if column.name not in labels]:
        raise DataError(
            f"The input lacks the column{'s' * (len(absent) > 1)} {_listed(absent)}. "
            f"It has: {_listed(list(labels))}."
        )
    if twice := [column.name for column in columns if len(labels[column.name]) > 1]:
        raise DataError(f"The input has more than one column named {_listed(twice)}.")
    return {column.name: parse(frame[labels[column.name][0]], column) for column in columns}


def is_missing(values: Array, column: Column) -> Array:
    return np.asarray(values == MISSING if column.type == "categorical" else pd.isna(values))


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
