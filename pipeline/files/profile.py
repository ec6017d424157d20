"""What a column's cells look like."""

import re
from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.portable.cells import VALUE_GAPS, is_text, matches, spell
from pipeline.portable.columns import Column, convert

from .gather import CODE, FEW_NUMBERS
from .source import Source
from .spellings import is_date, is_number

_SAMPLE = 300
_UNIT = re.compile(r"-?[\d.,]+ ?([^\W\d_]{2,12}(?:/\w+|[²³23])?|°[CF]?|(?<= )[^\W\d_])")


class Profile:
    """A column that is not plainly numeric. Text is looked at once for each distinct cell."""

    def __init__(self, base: Column, array: pa.Array, source: Source) -> None:
        self.base, self.name, self._source = base, base.name, source
        self.is_text, self.is_timestamps = is_text(array), pa.types.is_timestamp(array.type)
        self._cells, self._index = array, None
        if self.is_text:
            encoded = array.dictionary_encode(null_encoding="encode")
            self._cells = pc.utf8_trim_whitespace(encoded.dictionary).fill_null("")
            self._index = encoded.indices.to_numpy()

    def parse(self, column: Column) -> np.ndarray:
        values = convert(self._cells, column)
        return values if self._index is None else values[self._index]

    def cell(self, row: int) -> str:
        return spell(self._cells[row if self._index is None else self._index[row]].as_py())

    def distinct(self, rows: np.ndarray) -> list[str]:
        """The different cells that a mask of rows selects."""
        chosen = np.flatnonzero(rows) if self._index is None else self._index[rows]
        return [spell(cell) for cell in self._cells.take(chosen).unique().to_pylist()]

    def cite(self, cell: str) -> str:
        """The cell and where it first stands, for a message."""
        found = pc.index(pc.starts_with(self._cells, cell), True).as_py()
        return f"{cell!r} on {self._source.place(int(np.argmax(self._index == found)))}"

    def counts(self) -> Counter[str]:
        if self._index is None:
            cells, numbers = self._cells.value_counts().flatten()
        else:
            cells, numbers = self._cells, pa.array(np.bincount(self._index))
        counts: Counter[str] = Counter()
        for cell, number in zip(cells.to_pylist(), numbers.to_pylist(), strict=True):
            counts[spell(cell)] += number
        return counts

    @cached_property
    def _is_present(self) -> np.ndarray:
        usual = pc.is_in(pc.ascii_lower(self._cells), pa.array(list(VALUE_GAPS)))
        marked = pc.is_in(self._cells, pa.array(self.base.missing, pa.string()))
        return ~np.asarray(pc.or_(usual, marked))

    @cached_property
    def present(self) -> pa.Array:
        """The distinct text cells that are not gaps."""
        return self._cells.filter(self._is_present) if self.is_text else pa.array([], pa.string())

    @cached_property
    def sample(self) -> list[str]:
        """Some of `present`, from all over the column."""
        count = len(self.present)
        spread = np.linspace(0, count - 1, min(count, _SAMPLE), dtype=np.int64)
        return list(self.present.take(np.random.default_rng(0).permutation(spread)).to_pylist())

    @cached_property
    def unit(self) -> str:
        """The word after every number, as in `12 kg`. A few values such as `4G` stay labels."""
        numbers = [cell for cell in self.sample if re.search(r"\d", cell)]
        units = {match[1] if (match := _UNIT.fullmatch(cell)) else "" for cell in numbers}
        return units.pop() if len(units) == 1 and len(numbers) > FEW_NUMBERS else ""

    @cached_property
    def sampled_numbers(self) -> int:
        return sum(is_number(cell.removesuffix(self.unit).rstrip()) for cell in self.sample)

    @property
    def seems_numeric(self) -> bool:
        return 0 < len(self.sample) <= 2 * self.sampled_numbers

    @cached_property
    def seems_dates(self) -> bool:
        return 0 < len(self.sample[:60]) <= 2 * sum(map(is_date, self.sample[:60]))

    @property
    def has_na_among_numbers(self) -> bool:
        varied = self.seems_numeric and len(self.sample) > FEW_NUMBERS
        return varied and pc.index(self._cells, "NA").as_py() >= 0

    @property
    def holds_codes(self) -> bool:
        if pa.types.is_integer(self._cells.type):
            return bool((pc.max(self._cells).as_py() or 0) >= 10**16)
        whole = sum(map(str.isdigit, self.sample)) > 0.9 * len(self.sample)
        return whole and bool(matches(self.present, CODE).any())

    @property
    def is_free_text(self) -> bool:
        """Mostly unique, as names and ids are, or prose."""
        if self._index is None:
            distinct, rows = len(self._cells.unique()), len(self._cells.drop_null())
        else:
            distinct, rows = len(self.present.unique()), int(self._is_present[self._index].sum())
        if distinct <= 2 * FEW_NUMBERS:
            return distinct == rows >= FEW_NUMBERS
        words = sum(len(cell.split()) for cell in self.sample) / max(1, len(self.sample))
        return distinct > rows / 2 or (words >= 7 and distinct > rows / 20)
