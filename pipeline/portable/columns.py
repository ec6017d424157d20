"""How each column of a table is parsed. Training decides it once; nothing here guesses."""

import dataclasses
import math
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from .cells import (
    GAPS,
    GAPS_OR_LABELS,
    VALUE_GAPS,
    is_null,
    is_text,
    map_distinct,
    simplify,
    spell,
    to_arrow,
)
from .dates import in_utc, to_date
from .errors import DataError
from .numbers import plain_numbers, to_number

MISSING = -1
UNSEEN = -2

_DTYPES = {"numeric": "float64", "categorical": "int32", "datetime": "M8[s]", "text": "object"}
# Stand-ins for a cell that cannot be parsed. No cell that can be parsed gives one.
_BAD_NUMBER = math.inf
_BAD_DATE = np.datetime64("-9999-01-01", "s")
# Up to this many cells, a Python loop is quicker than setting up Arrow.
_FEW = 32
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---")


@dataclass(frozen=True)
class Column:
    """Saved models store these fields, so their names and meanings must not change."""

    name: str
    type: Literal["numeric", "categorical", "datetime", "text"]
    categories: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # markers beyond the usual ones
    decimal: str = "."
    unit: str = ""  # a word that follows the numbers, such as `kg`
    date_format: str = ""  # as `dates.to_date` takes it
    null_label: str | None = None  # the category, such as `NA`, that other readers make a null

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Column":
        column = cls(**fields)
        return dataclasses.replace(
            column, categories=tuple(column.categories), missing=tuple(column.missing)
        )

    @cached_property
    def _parser(self) -> "CellParser":
        return CellParser(self)


def parse(values: "pd.Series[Any]", column: Column) -> np.ndarray:
    """Parse text or typed values to float64, int32 codes, datetime64[s] or objects."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf" and _is_numeric(column):
        return column._parser.without_gaps(values.to_numpy(np.float64, copy=True))
    # Arrow would turn a mixture to text, and a typed 1.234 is no text with a thousands dot.
    if len(values) <= _FEW or (column.decimal != "." and values.dtype == object):
        convert_cell = column._parser.convert
        parsed = np.array([convert_cell(cell) for cell in values.tolist()], _DTYPES[column.type])
    else:
        parsed = convert(simplify(to_arrow(values)), column)
    if (faults := unparsed(parsed)).any():
        position = int(faults.argmax())
        label = values.index[position]
        row = label if isinstance(label, int | np.integer) else position
        fault = describe_fault(column, values.iloc[position], f"row {row + 1}")
        raise DataError(f"{fault} Write it as the training file did, or leave it blank.")
    return parsed


def convert(array: pa.Array, column: Column) -> np.ndarray:
    """Like `parse`, for a simplified array. It leaves faults for `unparsed` to find."""
    parser = column._parser
    if _is_numeric(column) and is_text(array):
        values, rest = plain_numbers(array, column.decimal)
        values = parser.without_gaps(values)
        if rest.any():
            values[rest] = map_distinct(array.filter(rest), parser.convert, np.float64)
        return values
    if pa.types.is_timestamp(array.type):
        if column.type == "datetime":
            return np.asarray(array.to_numpy(zero_copy_only=False)).astype("M8[s]")
    elif _is_numeric(column):
        return parser.without_gaps(np.array(array.to_numpy(zero_copy_only=False), np.float64))
    return map_distinct(array, parser.convert, _DTYPES[column.type])


def unparsed(values: np.ndarray) -> np.ndarray:
    """A mask of the cells that `convert` could not parse."""
    if values.dtype.kind not in "fM":
        return np.zeros(len(values), bool)
    return np.asarray(values == (_BAD_NUMBER if values.dtype.kind == "f" else _BAD_DATE))


def describe_fault(column: Column, cell: Any, place: str) -> str:
    if _is_numeric(column):
        expected = f"a number such as 12{column.decimal}5"
    else:
        expected = f"a date ({column.date_format or 'such as 2024-01-31'})"
    return f"Column {column.name!r}, {place}: {spell(cell)[:60]!r} is not {expected}."


def tidy_label(text: str) -> str:
    """A label without the differences that nobody can see."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").split()))


def fold_label(label: str) -> str:
    """A tidy label without the differences that typing makes: case, quote style, a full stop."""
    folded = unicodedata.normalize("NFKC", label).translate(_PLAIN_PUNCTUATION).casefold()
    return folded.removesuffix(".") or folded


def _is_numeric(column: Column) -> bool:
    return column.type == "numeric"


class CellParser:
    """Parses one cell at a time, with a column's look-up tables built once."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._markers = {marker.strip() for marker in column.missing}
        numbers = (to_number(m, column.decimal) or to_number(m, ".") for m in self._markers)
        self._marker_numbers = {number for number in numbers if number is not None}
        self._codes = {label: code for code, label in enumerate(column.categories)}
        converters: dict[str, Callable[[Any], Any]] = {
            "numeric": self._number,
            "categorical": self._code,
            "datetime": self._date,
            "text": self._text,
        }
        self.convert = converters[column.type]

    def without_gaps(self, numbers: np.ndarray) -> np.ndarray:
        """Blank out infinities and numeric markers, in place."""
        numbers[np.isinf(numbers)] = np.nan
        for marker in self._marker_numbers:
            numbers[numbers == marker] = np.nan
        return numbers

    def is_marked(self, text: str) -> bool:
        """Whether trimmed `text` is one of the column's own markers."""
        return text in self._markers or (
            bool(self._marker_numbers)
            and to_number(text, self._column.decimal) in self._marker_numbers
        )

    def _number(self, cell: Any) -> float:
        if isinstance(cell, float | Decimal | bool | np.floating | np.bool_):
            number: float | None = float(cell)
        else:
            text = spell(cell).strip()
            if text in self._markers or text.lower() in VALUE_GAPS:
                return math.nan
            number = to_number(text.removesuffix(self._column.unit).rstrip(), self._column.decimal)
        if number is None:
            return _BAD_NUMBER
        return math.nan if math.isinf(number) or number in self._marker_numbers else number

    def _date(self, cell: Any) -> date | np.datetime64 | None:
        if isinstance(cell, datetime) and not is_null(cell):
            return in_utc(cell)
        text = spell(cell).strip()
        if text.lower() in VALUE_GAPS or self.is_marked(text):
            return None
        return to_date(text, self._column.date_format) or _BAD_DATE

    def _text(self, cell: Any) -> str | None:
        text = tidy_label(spell(cell))
        gap = text.lower() in GAPS or text == "NA" or self.is_marked(text)
        return None if gap else text

    def _code(self, cell: Any) -> int:
        if is_null(cell):
            return self._codes.get(self._column.null_label or "", MISSING)
        label = tidy_label(spell(cell))
        if label in self._codes:
            return self._codes[label]
        if self.is_marked(label):
            return MISSING
        folded = fold_label(label)
        code = self._loose_codes.get(folded)
        if code is not None:
            return code
        if folded in GAPS or folded in GAPS_OR_LABELS:
            return MISSING
        return self._loose_codes.get(self._value_of(label), UNSEEN)

    @cached_property
    def _loose_codes(self) -> dict[str | float, int]:
        """Codes by folded spelling and by value, as `007` may come back as 7. A clash is UNSEEN."""
        codes: dict[str | float, int] = {}
        for label, code in self._codes.items():
            for key in {fold_label(label), self._value_of(label)}:
                codes[key] = UNSEEN if key in codes else code
        return codes

    def _value_of(self, label: str) -> str | float:
        folded = label.casefold()
        if folded in ("true", "false"):
            return float(folded == "true")
        for decimal in (self._column.decimal, "."):
            number = to_number(label, decimal)
            # Past 2**53, different codes share a float.
            if number is not None and abs(number) < 2**53:
                return number
        return folded
