"""Writing a table as CSV, TSV, Parquet or Excel."""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.portable.cells import is_text, simplify, spell, to_arrow
from pipeline.portable.dates import in_utc
from pipeline.portable.errors import ConfigError, DataError

from .locate import replacing
from .source import text_bytes

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# Text that a spreadsheet would run. A sign before a number or a word, as in -1 or +ve, is safe.
_FORMULA = r"^\s*(?:=.*[\pL\pN]|[-+@].*(?:[(|!=]|[\pL\pN)] *[+*/&^] *[\pL\pN(]))"
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
_SIGNED_POWER = r"^\s*[-+][\d.,]+[eE]\+\d+\s*$"


def write_table(chunks: Iterable[pd.DataFrame], path: Path) -> int:
    """Write the chunks as one table, whole or not at all. Returns the number of rows."""
    write = _writer(path)
    rows = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal rows
        for chunk in chunks:
            rows += len(chunk)
            names = [str(name) for name in chunk.columns]
            yield pa.table([to_arrow(cells) for _, cells in chunk.items()], names=names)

    try:
        with replacing(path) as scratch:
            write(tables(), scratch)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}") from error
    except pa.ArrowException as error:
        raise DataError(f"Cannot write {path}: {error}. Try .csv instead.") from error
    return rows


def _writer(path: Path) -> Callable[[Iterator[pa.Table], Path], None]:
    writers: dict[str, Callable[[Iterator[pa.Table], Path], None]] = {
        ".csv": partial(_write_text, separator=","),
        ".tsv": partial(_write_text, separator="\t"),
        ".csv.gz": partial(_write_text, separator=",", packed=True),
        ".tsv.gz": partial(_write_text, separator="\t", packed=True),
        ".parquet": _write_parquet,
        ".xlsx": _write_excel,
    }
    if path.is_dir():
        raise ConfigError(f"The output {path} is a folder. Give the path of a file.")
    for suffix, write in writers.items():
        if path.name.lower().endswith(suffix):
            return write
    raise ConfigError(f"The output {path.name!r} must end in one of {', '.join(writers)}.")


def _write_text(
    tables: Iterator[pa.Table], path: Path, separator: str, packed: bool = False
) -> None:
    # Arrow's own writer quotes every string, and pandas' is several times slower.
    with gzip.open(path, "wb", compresslevel=3) if packed else path.open("wb") as file:
        for index, table in enumerate(tables):
            if index == 0:
                file.write(_lines([pa.array([name]) for name in table.column_names], separator))
            for batch in table.to_batches(20_000):
                file.write(_lines(batch.columns, separator))


def _lines(columns: list[pa.Array], separator: str) -> bytes:
    fields = [_field(cells, separator) for cells in columns]
    if len(fields) == 1:  # an empty line would be no row at all
        fields = [pc.replace_substring_regex(fields[0], "^$", '""')]
    fields[-1] = _joined([fields[-1], _text("\n")], "")
    return text_bytes(_joined(fields, separator))


def _field(cells: pa.Array, separator: str) -> pa.Array:
    if not pa.types.is_floating(cells.type):  # widening a float32 would add false digits
        cells = simplify(cells)
    if pa.types.is_timestamp(cells.type):
        stamps = cells.cast(pa.large_string())
        cells = pc.replace_substring_regex(stamps, r" 00:00:00(?:\.0+)?$|\.0+$", "")
    text = cells.cast(pa.large_string()).fill_null("")
    if not is_text(cells):
        return text
    data = text_bytes(text)
    if any(sign in data for sign in b"=(|!+*/&^"):
        runs = pc.match_substring_regex(text, f"(?s){_FORMULA}")
        if pc.any(runs).as_py():
            runs = pc.and_not(runs, pc.match_substring_regex(text, _SIGNED_POWER))
            text = pc.if_else(runs, _joined([_text("'"), text], ""), text)
    if any(sign in data for sign in f'{separator}"\n\r'.encode()):
        quoted = _joined([_text('"'), pc.replace_substring(text, '"', '""'), _text('"')], "")
        text = pc.if_else(pc.match_substring_regex(text, f'[{separator}"\n\r]'), quoted, text)
    return text


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _joined(parts: list[Any], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _text(separator))


def _write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    import pyarrow.parquet

    first = next(tables, pa.table({}))
    # A column with no values in the first chunk may have text in a later one.
    fields = [f.with_type(pa.string()) if pa.types.is_null(f.type) else f for f in first.schema]
    with pyarrow.parquet.ParquetWriter(path, schema := pa.schema(fields)) as writer:
        writer.write_table(first.cast(schema))
        del first
        for table in tables:
            writer.write_table(table.cast(schema))


def _write_excel(tables: Iterator[pa.Table], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def cell(value: Any) -> Any:
        value = _sheet_value(value)
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value)[:_CELL_CHARACTERS])
        text.data_type = "s"  # else openpyxl stores `=...` as a formula
        return text

    # Gathered first, so that too large a table is refused before the slow part.
    held, rows = [], 1
    for table in tables:
        held.append(table)
        rows += len(table)
        if rows > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
            raise DataError(
                f"An Excel sheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} "
                "columns. Write .csv or .parquet instead."
            )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    for index, table in enumerate(held):
        if index == 0:
            sheet.append([cell(name) for name in table.column_names])
        for row in zip(*(cells.to_pylist() for cells in table.columns), strict=True):
            sheet.append([cell(value) for value in row])
    book.save(path)


def _sheet_value(value: Any) -> Any:
    """Numbers read as text become numbers again, where that keeps their spelling."""
    if isinstance(value, str):
        plain = len(value) <= 15 and _PLAIN_NUMBER.fullmatch(value)
        return float(value) if plain else value or None
    if isinstance(value, datetime):
        return in_utc(value)
    if isinstance(value, int) and abs(value) >= 10**15:
        return str(value)
    if isinstance(value, float) and abs(value) == float("inf"):
        return str(value)
    return spell(value) if isinstance(value, list | dict | bytes) else value
