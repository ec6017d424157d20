"""`dataset.query`: keeping some of a table's rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.portable.columns import MISSING, Column
from pipeline.portable.errors import ConfigError, DataError
from pipeline.portable.numbers import to_number

from .gather import CODE
from .names import require_columns

_LITERAL = r"""`[^`]*`|'[^']*'|"[^"]*\""""
# A filter needs no other methods, and some would write files.
_METHODS = {"isna", "notna", "isnull", "notnull", "isin", "between", "abs", "round", "str", "dt"}
_METHODS |= {"contains", "startswith", "endswith", "lower", "upper", "len", "duplicated"}
_METHODS |= {"year", "quarter", "month", "day", "dayofweek", "weekday", "hour", "minute"}
_METHODS |= {"min", "max", "mean", "median", "std", "quantile"}


def matching_rows(
    query: str, columns: dict[str, Column], values: dict[str, np.ndarray]
) -> np.ndarray:
    code = re.sub(_LITERAL, "x", query)
    methods = set(re.findall(r"\.\s*([^\W\d]\w*)", code))
    if "@" in code or methods - _METHODS:
        raise ConfigError(
            f"dataset.query {query!r} may use only columns, constants, operators and these "
            f"methods: {', '.join(sorted(_METHODS))}. Put a name with a dot in backticks."
        )
    frame = pd.DataFrame(
        {name: _comparable(columns[name], values[name]) for name in columns if name in query},
        index=range(len(next(iter(values.values())))),
    )
    try:
        kept = frame.eval(query, engine="python", local_dict={}, global_dict={})
    except Exception as error:  # an expression can fail in any way
        if unknown := re.match(r"name '(\w+)' is not defined", str(error)):
            quoted = "BACKTICK" in unknown[1]
            names = re.findall(r"`([^`]*)`", query) if quoted else [unknown[1]]
            require_columns(names, columns, "dataset.query")
        raise ConfigError(
            f"dataset.query {query!r} failed: {error}. Write a condition such as "
            "\"age >= 18 and `home town` == 'Oslo'\"."
        ) from error
    if not isinstance(kept, pd.Series) or not pd.api.types.is_bool_dtype(kept):
        raise ConfigError(f"dataset.query {query!r} is not a condition such as 'age >= 18'.")
    rows = np.flatnonzero(kept.to_numpy(bool, na_value=False))
    if not len(rows):
        raise DataError(f"dataset.query {query!r} keeps none of the {len(frame):,} rows.")
    return rows


def take_rows(column: Column, values: np.ndarray, rows: np.ndarray) -> tuple[Column, np.ndarray]:
    """The column on these rows, with only the categories that are left."""
    values = values[rows]
    if column.type != "categorical":
        return column, values
    left = np.unique(values[values >= 0])
    categories = tuple(column.categories[code] for code in left)
    null_label = column.null_label if column.null_label in categories else None
    codes = np.where(values >= 0, np.searchsorted(left, values), MISSING).astype(np.int32)
    return replace(column, categories=categories, null_label=null_label), codes


def _comparable(column: Column, values: np.ndarray) -> np.ndarray:
    """Labels as a user would write them in a condition: `quality > 4`, `zip == '007'`."""
    if column.type != "categorical":
        return values.astype(np.float64) if values.dtype.kind in "iu" else values
    labels: list[object] = list(column.categories)
    numbers = [to_number(label, column.decimal) for label in column.categories]
    # The last item is the one that MISSING, as an index, selects.
    if None not in numbers and not any(re.match(CODE, label) for label in column.categories):
        return np.asarray(np.array([*numbers, np.nan])[values])
    if {label.lower() for label in column.categories} <= {"true", "false"}:
        labels = [label.lower() == "true" for label in column.categories]
    return np.asarray(np.array([*labels, None], object)[values])
