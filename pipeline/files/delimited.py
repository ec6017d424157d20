"""CSV, TSV and text aligned with spaces."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from pipeline.portable.cells import is_text, matches, spell
from pipeline.portable.errors import DataError

from .blocks import Irregular, regular_batches
from .body import Body
from .content import Content
from .dialect import find_dialect
from .layout import find_layout
from .options import ReadOptions
from .source import Batch, Source, text_batch, text_bytes
from .spellings import is_value, is_word

_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 2**20
_BATCH_CELLS = 500_000


def open_delimited(content: Content, options: ReadOptions, known: Sequence[str]) -> Source:
    file = _TextTable(content, options, known)
    return Source(
        names=file.layout.names,
        batches=lambda: file.body.data_rows(file.batches()),
        place=lambda row: f"line {file.lines[file.body.record_of(row)]}",
        has_header=file.layout.header is not None,
        separator=file.dialect.separator,
        notes=file.notes,
        number_types=file.number_types,
    )


class _TextTable:
    def __init__(self, content: Content, options: ReadOptions, known: Sequence[str]) -> None:
        self.content = content
        with content.open_text() as text:
            sample = _first_lines(text)
        expected = known or ([options.target] if options.target else [])
        self.dialect = find_dialect(sample[:200], options.separator, expected)
        self.sample = list(self.dialect.records(sample))
        rows = [[cell.strip() for cell in record] for _, record in self.sample]
        self.layout = find_layout(rows, options, known)
        if self._has_row_names(rows, sample):
            rows[self.layout.start - 1].insert(0, "")
            self.layout = find_layout(rows, options, known)
        self._refuse_split_last_column(rows)
        self.notes = list(self.layout.notes)
        self.body = Body(self.layout, self.notes)
        self.needed = self.layout.positions[-1] + 1
        self.width = max(self.layout.width, self.needed)
        self.number_types: dict[str, pa.DataType] = {}

    @cached_property
    def lines(self) -> np.ndarray:
        """The line that each record starts on. Only messages need it."""
        with self.content.open_text() as text:
            return np.fromiter((line for line, _ in self.dialect.records(text)), np.int64)

    def batches(self) -> Iterator[Batch]:
        """The records below the header, cut to the layout's columns."""
        record = self.layout.start
        if record >= len(self.sample):
            return
        if not self.dialect.aligned and self.dialect.separator.isascii():
            with self.content.open_text() as text, suppress(Irregular):
                for _ in range(self.sample[record][0] - 1):
                    text.readline()
                for batch in regular_batches(text, self.dialect, self.width, self._types):
                    yield self._checked(batch, record)
                    record += len(batch[0])
                return
        for batch in self._ragged_batches(record):
            yield self._checked(batch, record)
            record += len(batch[0])

    def _types(self) -> dict[int, pa.DataType]:
        positions = dict(zip(self.layout.names, self.layout.positions, strict=True))
        return {positions[name]: kind for name, kind in self.number_types.items()}

    def _ragged_batches(self, start: int) -> Iterator[Batch]:
        with self.content.open_text() as text:
            records = islice(self.dialect.records(text), start, None)
            while chunk := list(islice(records, max(1, _BATCH_CELLS // self.width))):
                yield text_batch([self._fitted(line, record) for line, record in chunk])

    def _fitted(self, line: int, record: list[str]) -> list[str | None]:
        """The record at the table's width, if only empty cells or a remark set it apart."""
        fitted: list[str | None] = list(record)
        if len(record) == self.width:
            return fitted
        cells = [cell.strip() for cell in record]
        if len(cells) < self.needed and any("\n" in cell for cell in record):
            raise self._open_quote(line)
        if len(cells) >= self.needed and not any(cells[self.width :]):
            return [*fitted, *[""] * self.width][: self.width]
        if self._is_remark(cells):
            remark = self.dialect.separator.join(record) if any(cells) else ""
            first = self.layout.positions[0]
            return [remark if position == first else None for position in range(self.width)]
        raise self._wrong_length(line, cells)

    def _is_remark(self, cells: list[str]) -> bool:
        if not any(cells) or cells[0].startswith(("# ", "```")) or cells == ["\x1a"]:
            return True
        if self.dialect.aligned:
            return self.layout.starts_with_value and all(map(is_word, cells[:2]))
        few = len(cells) == 1 or (self.layout.starts_with_value and len(cells) < self.needed / 2)
        return few and is_word(cells[0])

    def _checked(self, batch: Batch, record: int) -> Batch:
        positions = self.layout.positions
        for position in set(range(self.width)).difference(positions):
            if (stray := matches(batch[position], r"\S")).any():
                row = int(stray.argmax())
                cells = [spell(cells[row].as_py()) for cells in batch]
                raise self._wrong_length(self.lines[record + row], cells)
        for position, cells in enumerate(batch):
            if is_text(cells) and b"\n" in text_bytes(cells):
                for row in np.flatnonzero(matches(cells, "\n")).tolist():
                    if self._holds_rows(cells[row].as_py(), position):
                        raise self._open_quote(self.lines[record + row])
        return [batch[position] for position in positions]

    def _holds_rows(self, cell: str, position: int) -> bool:
        """Whether a cell's lines are the rows that a quote left open has swallowed."""
        separator, last = self.dialect.separator, self.width - 1
        first, *later = cell.rstrip("\n").split("\n")
        if not later or not last or first.count(separator) != last - position:
            return False
        rows = [
            [""] * position + first.split(separator),
            *(line.split(separator) for line in later),
        ]
        whole = [row for row in rows[1:] if len(row) == self.width]
        if not self.layout.typed:
            return len(whole) >= max(3, len(later) - 1) and ", " not in cell
        # Prose has commas too, but not with numbers just where the table has them.
        cells = [row[i].strip() for row in rows for i in self.layout.typed if i < len(row)]
        values = sum(map(is_value, cells))
        fits = len(whole) >= len(later) - 1 and len(rows[-1]) in (position + 1, self.width)
        return (fits or len(whole) > 10) and values >= max(len(cells) / 2, 1 if whole else 2)

    def _has_row_names(self, rows: list[list[str]], sample: list[str]) -> bool:
        """R and pandas print row names in a first column that the header does not count."""
        header, start = self.layout.header, self.layout.start
        data = rows[start:]
        if header is None or len(header) + 1 != self.layout.width or not data or not data[0][-1]:
            return False
        if self.dialect.aligned and data[0][0] in ("0", "1"):
            return len({row[0] for row in data}) == len(data)
        return sample[self.sample[start][0] - 1].startswith('"1"')

    def _refuse_split_last_column(self, rows: list[list[str]]) -> None:
        header, last = self.layout.header, self.layout.positions[-1]
        if header is None or header[last] or not last or self.dialect.separator != ",":
            return
        data = islice(zip(self.sample, rows, strict=True), self.layout.start, None)
        spilt = [(line, row) for (line, _), row in data if any(row[last:])]
        if spilt and all(row[last].isdigit() for _, row in spilt):
            line, row = spilt[0]
            raise DataError(
                f"Line {line} has a value in a last column that has no name. An unquoted decimal "
                f"comma, as in '{row[last - 1]},{row[last]}', may have split a number in two. "
                "Save the file with semicolons or with decimal points, or name the column."
            )

    def _wrong_length(self, line: int, cells: list[str]) -> DataError:
        separator = self.dialect.separator
        if len(cells) < self.needed:
            cause = "A value or a separator is missing, or the file is cut off."
        elif separator == ",":
            cause = "An unquoted comma, such as a decimal comma, may have split a value."
        else:
            cause = "A value may hold the separator without quotes around it."
        shown = re.sub(r"(?s)(.{80}).+", r"\1...", separator.join(cells))
        return DataError(
            f"Line {line} has {len(cells)} values, but the table has {len(self.layout.names)} "
            f"columns: {shown!r}. {cause} Mend the line, or set dataset.separator if it is not "
            f"{separator!r}."
        )

    def _open_quote(self, line: int) -> DataError:
        return DataError(
            f"Line {line} opens a quote ({self.dialect.quote}) that runs on into later lines. "
            "Close the quote, or remove it."
        )


def _first_lines(text: IO[str]) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in text:
        lines.append(line)
        size += len(line)
        if len(lines) >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(lines) >= 5):
            break
    return lines
