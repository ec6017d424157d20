"""CSV, TSV and text aligned with spaces."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pipeline.portable.cells import matches
from pipeline.portable.errors import DataError

from .body import Body, text_batch, text_bytes
from .content import Content
from .dialect import find_dialect
from .layout import find_layout, is_word
from .options import ReadOptions
from .source import Batch, Source

_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 2**20
_BLOCK_BYTES = 4 * 2**20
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
        # Arrow cannot skip the space in `a, "b"`.
        separator, quote = self.dialect.separator, self.dialect.quote
        padded = any(f"{separator} {quote}" in line for line in sample)
        self.suits_arrow = not (padded or self.dialect.aligned) and separator.isascii()

    @cached_property
    def lines(self) -> np.ndarray:
        """The line that each record starts on. Only messages need it."""
        with self.content.open_text() as text:
            return np.fromiter((line for line, _ in self.dialect.records(text)), np.int64)

    def batches(self) -> Iterator[Batch]:
        """The records below the header, cut to the layout's columns."""
        record = self.layout.start
        if self.suits_arrow and record < len(self.sample):
            try:
                for batch in self._regular_batches():
                    yield self._checked(batch, record)
                    record += len(batch[0])
                return
            except pa.ArrowInvalid:
                pass  # Arrow stops at a line of another length, and the slower reader takes over.
        for batch in self._ragged_batches(record):
            yield self._checked(batch, record)
            record += len(batch[0])

    def _regular_batches(self) -> Iterator[Batch]:
        names = [str(position) for position in range(self.width)]
        with self.content.open_text() as text:
            for _ in islice(text, self.sample[self.layout.start][0] - 1):
                pass
            # Whole records go to Arrow a block at a time, so that it never reads far ahead.
            while block := self._next_block(text):
                if not block.strip("\n"):
                    continue
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(block.encode()),
                    pyarrow.csv.ReadOptions(
                        column_names=names, block_size=2**30, use_threads=False
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.dialect.separator,
                        quote_char=self.dialect.quote,
                        escape_char=self.dialect.escape or False,
                        newlines_in_values=True,
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                    ),
                )
                batch = [cells.chunk(0) for cells in table.columns]
                if any(self._has_padded_quote(cells, block) for cells in batch):
                    raise pa.ArrowInvalid("a quote after a space")
                yield batch

    def _next_block(self, text: IO[str]) -> str:
        block = text.read(_BLOCK_BYTES) + text.readline()
        quote = self.dialect.quote
        if quote not in block:
            return block
        # The block may have ended within a quoted cell that spans lines.
        rest, quotes = [block], block.count(quote)
        while quotes % 2 and len(rest) < _SAMPLE_LINES and (line := text.readline()):
            rest.append(line)
            quotes += line.count(quote)
        block = "".join(rest)
        return block

    def _has_padded_quote(self, cells: pa.Array, block: str) -> bool:
        quote = self.dialect.quote
        return f" {quote}".encode() in text_bytes(cells) and matches(cells, f"^ +{quote}").any()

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
        if any("\n" in cell for cell in cells):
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
                cells = [cells[row].as_py() or "" for cells in batch]
                raise self._wrong_length(self.lines[record + row], cells)
        # A cell that holds whole rows comes from a quote that was never closed.
        separator = f"\\x{{{ord(self.dialect.separator[0]):x}}}"
        others = min(max(self.needed - 1, 1), 100)
        whole_row = rf"\n(?:[^\n{separator}]*{separator}){{{others}}}[^\n{separator}]*"
        if others < 4:  # prose may well have this many commas, but has spaces after them
            whole_row = rf"\n(?:[^\n{separator}]*{separator}[^\s{separator}]){{{others}}}.*\n"
        for cells in batch:
            if b"\n" in text_bytes(cells) and (swallowed := matches(cells, whole_row)).any():
                self._require_closed_quotes(record + np.flatnonzero(swallowed))
        return [batch[position] for position in positions]

    def _require_closed_quotes(self, records: np.ndarray) -> None:
        raise self._open_quote(self.lines[records[0]])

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
