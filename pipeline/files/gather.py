"""Collecting a source's batches into whole columns, without holding plain numbers as text."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.portable.cells import is_text, matches, simplify
from pipeline.portable.errors import DataError
from pipeline.portable.numbers import cast_numbers

from .body import text_bytes
from .limits import check_cells
from .source import Source

# Digits that are a code and not an amount: padded with zeros, or too long for a float.
CODE = r"^\s*(?:0[0-9]{2,}|[0-9]{17,})\s*$"
_COMMON_GAPS = pa.array(["", "NA", "?", "N/A", "NULL", "null"])
_SURE_POINT = re.compile(r"(?!-?[1-9]\d{0,2}\.\d{3}$).*\..*")


@dataclass
class Cells:
    """One column. `numbers` if it was plainly numeric throughout, else `array`."""

    array: pa.Array | None = None
    numbers: np.ndarray | None = None
    has_point: bool = False  # whether a dot in `numbers` could only be a decimal point
    has_na: bool = False  # whether `NA` stood among `numbers`


@dataclass
class _Collector:
    plain: bool
    cells: Cells = field(default_factory=Cells)
    parts: list[pa.Array] = field(default_factory=list)
    lost_text: bool = False

    def add(self, part: pa.Array) -> None:
        if self.plain:
            numbers = self._plain_numbers(part) if is_text(part) else None
            if numbers is not None:
                self.parts.append(pa.array(numbers))
                return
            self.plain, self.lost_text, self.parts = False, bool(self.parts), []
        if not self.lost_text:
            self.parts.append(part)

    def finish(self) -> Cells:
        parts, self.parts = self.parts, []
        if self.plain:
            self.cells.numbers = np.concatenate([part.to_numpy() for part in parts])
            return self.cells
        if is_text(parts[0]):
            parts = [part.cast(pa.large_string()) for part in parts]
        return Cells(array=pa.concat_arrays(parts))

    def _plain_numbers(self, text: pa.Array) -> np.ndarray | None:
        data = text_bytes(text)
        has_blanks = pc.min(pc.binary_length(text)).as_py() == 0
        if has_blanks or any(letter in data for letter in (b"N", b"?", b"u")):
            self.cells.has_na |= b"NA" in data
            text = pc.if_else(pc.is_in(text, _COMMON_GAPS), None, text)
        numbers = cast_numbers(text)
        if numbers is None:
            return None
        if self.cells.has_point:
            return numbers
        if b"." in data:
            dotted = text.filter(pc.match_substring(text, "."))[:1000].to_pylist()
            self.cells.has_point = any(map(_SURE_POINT.fullmatch, dotted))
            return numbers if self.cells.has_point else None
        long = pc.greater(pc.binary_length(text), 2)
        suspects = pc.and_(long, pa.array((numbers >= 1e16) | _starts_with_zero(text)))
        return None if matches(text.filter(suspects), CODE).any() else numbers


def gather(source: Source, as_text: set[str]) -> dict[str, Cells]:
    """Every column of the source. Those in `as_text` keep their spelling."""
    collectors = {name: _Collector(plain=name not in as_text) for name in source.names}
    _fill(source, collectors)
    # A column that turned out not to be plain, late in the file, is read once more.
    again = {name: _Collector(plain=False) for name, each in collectors.items() if each.lost_text}
    if again:
        _fill(source, again)
    columns = {}
    for index, (name, collector) in enumerate((collectors | again).items()):
        columns[name] = collector.finish()
        if index % 8 == 7 and len(collectors) < 1000:
            pa.default_memory_pool().release_unused()
    return columns


def _fill(source: Source, collectors: dict[str, _Collector]) -> None:
    rows = 0
    for batch in source.batches():
        rows += len(batch[0])
        check_cells(rows * len(batch))
        for name, part in zip(source.names, batch, strict=True):
            if name in collectors:
                collectors[name].add(simplify(part))
    if not rows:
        raise DataError("The table has column names, but no rows of data.")


def _starts_with_zero(text: pa.Array) -> np.ndarray:
    return np.asarray(pc.starts_with(text, "0").fill_null(False).to_numpy(zero_copy_only=False))
