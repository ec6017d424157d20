"""Collecting a source's batches into whole columns, without holding plain numbers as text."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.portable.cells import is_text, matches, simplify
from pipeline.portable.errors import DataError
from pipeline.portable.numbers import cast_numbers

from .limits import check_cells
from .source import Source, text_bytes

# Digits that are a code and not an amount: padded with zeros, or too long for a float.
CODE = r"^\s*(?:0[0-9]{2,}|[0-9]{17,})\s*$"
FEW_NUMBERS = 10  # up to this many different numbers may be labels
_COMMON_GAPS = pa.array(["", "NA", "?", "N/A", "NULL", "null"])
_SMALLEST = 10.0 ** np.arange(-1, 17)  # the smallest number of each length
_SURE_POINT = re.compile(r"(?!-?[1-9]\d{0,2}\.\d{3}$).*\..*")


class Cells:
    """One column: `numbers` while it is `plain`, and otherwise an `array` to look into."""

    def __init__(self, *, plain: bool, may_be_classes: bool = False) -> None:
        self.plain = plain
        self.has_point = False  # whether a dot among the numbers could only be a decimal point
        self.has_na = False  # whether `NA` stood among the numbers
        self.lost_text = False  # whether it stopped being plain after some text was let go
        self._has_markers = False
        self._may_be_codes = True
        self._may_be_classes = may_be_classes
        self._numbers, self._count = np.empty(0), 0
        self._parts: list[pa.Array] = []

    @property
    def number_type(self) -> pa.DataType | None:
        """The type that later cells may come in, once their spelling cannot change the reading."""
        if not self.plain or self._has_markers:
            return None
        return pa.float64() if self.has_point else None if self._may_be_codes else pa.int64()

    def numbers(self) -> np.ndarray:
        return self._numbers[: self._count]

    def take_array(self) -> pa.Array:
        parts, self._parts = self._parts, []
        if is_text(parts[0]):
            parts = [part.cast(pa.large_string()) for part in parts]
        return pa.concat_arrays(parts)

    def add(self, part: pa.Array) -> None:
        if self.plain and (numbers := self._plain_numbers(part)) is not None:
            self._append(numbers)
        elif self.plain and self._count:
            self.plain, self.lost_text, self._numbers = False, True, np.empty(0)
        elif not self.lost_text:
            self.plain = False
            self._parts.append(part)

    def _append(self, numbers: np.ndarray) -> None:
        # Joining the parts at the end would need the table's memory twice.
        end = self._count + len(numbers)
        if end > len(self._numbers):
            earlier, self._numbers = self.numbers(), np.empty(3 * end if self._count else end)
            self._numbers[: self._count] = earlier
        self._numbers[self._count : end] = numbers
        self._count = end

    def _plain_numbers(self, part: pa.Array) -> np.ndarray | None:
        if not is_text(part):
            if not self._count:
                return None
            typed = np.asarray(part.to_numpy(zero_copy_only=False))
            return typed if self.has_point or not (typed >= 1e16).any() else None
        data = text_bytes(part)
        has_markers = any(letter in data for letter in (b"N", b"?", b"u"))
        if has_markers or pc.min(pc.binary_length(part)).as_py() == 0:
            self._has_markers |= has_markers
            self.has_na |= b"NA" in data
            part = pc.if_else(pc.is_in(part, _COMMON_GAPS), None, part)
        numbers = cast_numbers(part)
        if numbers is None:
            return None
        # A target with few values so far may hold classes, which need their spelling.
        if self._may_be_classes and len(np.unique(numbers)) <= FEW_NUMBERS + 1:
            return None
        self._may_be_classes = False
        if not self.has_point and b"." in data:
            dotted = part.filter(pc.match_substring(part, "."))[:1000].to_pylist()
            self.has_point = any(map(_SURE_POINT.fullmatch, dotted))
            return numbers if self.has_point else None
        if self.has_point:
            return numbers
        # Codes are equally long, and the first with a leading zero may come late.
        lengths = pc.min_max(pc.binary_length(part)).as_py()
        self._may_be_codes = lengths["max"] is None or 2 < lengths["min"] == lengths["max"]
        return None if _has_codes(part, numbers) else numbers


def gather(source: Source, as_text: Collection[str], target: str | None) -> dict[str, Cells]:
    """Every column of the source. Those in `as_text` keep their spelling."""
    columns = {
        name: Cells(plain=name not in as_text, may_be_classes=name == target)
        for name in source.names
    }
    _fill(source, columns)
    again = {name: Cells(plain=False) for name, cells in columns.items() if cells.lost_text}
    if again:
        _fill(source, again)
    return columns | again


def _fill(source: Source, columns: dict[str, Cells]) -> None:
    rows = 0
    for batch in source.batches():
        rows += len(batch[0])
        check_cells(rows * len(batch))
        for name, part in zip(source.names, batch, strict=True):
            if name in columns:
                columns[name].add(simplify(part))
        source.number_types.clear()
        for name, cells in columns.items():
            if cells.number_type is not None:
                source.number_types[name] = cells.number_type
    source.number_types.clear()
    if not rows:
        raise DataError("The table has column names, but no rows of data.")


def _has_codes(text: pa.Array, numbers: np.ndarray) -> bool:
    """Only cells with more digits than their value needs are searched, which is much quicker."""
    lengths = pc.binary_length(text).fill_null(0).to_numpy()
    padded = (lengths > 2) & (numbers >= 0) & (numbers < _SMALLEST[np.minimum(lengths, 17)])
    suspects = padded | (lengths > 16)
    return bool(suspects.any() and matches(text.filter(suspects), CODE).any())
