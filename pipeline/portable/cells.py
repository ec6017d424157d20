"""Cells of any origin, as Arrow arrays and as text."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# All in lower case. These mean "no value" in any column.
GAPS = frozenset(
    {"", "?", "n/a", "nan", "nat", "null", "<na>", "\\n", "(blank)", "(null)"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# These may be real labels: Namibia, a house without a garage.
GAPS_OR_LABELS = frozenset({"na", "none"})
# Among numbers or dates, more words can only mean "no value".
VALUE_GAPS = (
    GAPS | GAPS_OR_LABELS | {"-", "--", "---", "–", "—", ".", "..", "n.a.", "missing", "unknown"}
)
_MIXTURES = ("mixed", "mixed-integer", "date")


def is_null(cell: Any) -> bool:
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or cell is pd.NA or cell is pd.NaT


def spell(cell: Any) -> str:
    """The cell as a file would hold it. Whole floats lose their `.0`, which only gaps cause."""
    if isinstance(cell, str):
        return cell
    if is_null(cell):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return str(cell).removesuffix(".0")


def to_arrow(cells: "pd.Series[Any] | list[Any]") -> pa.Array:
    """Cells of one type keep it; a mixture becomes text."""
    # Arrow would take a 5 among dates for a date, and drop the time of a datetime among them.
    if _holds_objects(cells) and pd.api.types.infer_dtype(cells) in _MIXTURES:
        return _spell_all(cells)
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _spell_all(cells)
    # Arrow would show pandas' periods and intervals as the numbers that store them.
    if isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
        return _spell_all(cells)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def simplify(array: pa.Array) -> pa.Array:
    """Narrow Arrow's many types to numbers, timestamps and text."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return simplify(array.dictionary_decode())
    if is_text(array) or pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
        return array
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return array.cast(pa.float64())
    if pa.types.is_date(kind):
        return array.cast(pa.timestamp("s"), safe=False)
    if pa.types.is_duration(kind):
        return pa.array(array.to_pandas().dt.total_seconds())
    if pa.types.is_boolean(kind):
        return pc.if_else(array, "True", "False")
    return _spell_all(array.to_pylist())


def is_text(array: pa.Array) -> bool:
    return bool(pa.types.is_string(array.type) or pa.types.is_large_string(array.type))


def map_distinct(array: pa.Array, convert: Callable[[Any], Any], dtype: Any) -> np.ndarray:
    """Convert each cell, calling `convert` once for each distinct one."""
    encoded = array.dictionary_encode(null_encoding="encode")
    results = np.array([convert(cell) for cell in encoded.dictionary.to_pylist()], dtype=dtype)
    converted: np.ndarray = results[encoded.indices.to_numpy()]
    return converted


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    found = pc.match_substring_regex(text, pattern).fill_null(False)
    return np.asarray(found.to_numpy(zero_copy_only=False))


def _holds_objects(cells: "pd.Series[Any] | list[Any]") -> bool:
    return isinstance(cells, list) or cells.dtype == object


def _spell_all(cells: Any) -> pa.Array:
    # JSON can hold half a surrogate pair, which UTF-8 cannot.
    texts = [None if is_null(cell) else spell(cell).encode(errors="replace") for cell in cells]
    return pa.array(texts, pa.large_string())
