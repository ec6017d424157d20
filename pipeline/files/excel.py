"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from pipeline.portable.cells import VALUE_GAPS, spell, to_arrow
from pipeline.portable.errors import DataError

from .body import Body
from .content import Content
from .layout import SEARCHED_ROWS, find_layout
from .limits import MAX_SHEET_CELLS, check_cells, check_size
from .names import fold, listing
from .options import ReadOptions
from .source import Source, text_batch


def open_excel(content: Content, options: ReadOptions, known: Sequence[str]) -> Source:
    title, numbered, notes = _load(content, options, known)
    width = max(len(row) for row in numbered.values())
    check_cells(width * len(numbered), MAX_SHEET_CELLS)
    rows = [row + [None] * (width - len(row)) for row in numbered.values()]
    texts = [[spell(cell).strip() for cell in row] for row in rows]
    layout = find_layout(texts, options, known)
    notes += layout.notes
    body = Body(layout, notes)
    below = text_batch([[row[i] for i in layout.positions] for row in texts[layout.start :]])
    for _ in body.data_rows([below] if below else []):
        pass
    kept = [rows[record] for record in body.records(len(rows))]
    batch = [_typed([row[position] for row in kept]) for position in layout.positions]
    numbers = list(numbered)
    return Source(
        names=layout.names,
        batches=lambda: iter([batch] if kept else []),
        place=lambda row: f"row {numbers[body.record_of(row)]} of sheet {title!r}",
        has_header=layout.header is not None,
        notes=notes,
    )


def _load(
    content: Content, options: ReadOptions, known: Sequence[str]
) -> tuple[str, dict[int, list[Any]], list[str]]:
    """The chosen sheet's title, its rows by number, and notes on the choice."""
    import openpyxl

    data = io.BytesIO(b"".join(content.blocks()))
    with zipfile.ZipFile(data) as archive:
        unpacked = sum(info.file_size for info in archive.infolist())
    check_size(unpacked, data.getbuffer().nbytes, content.limit)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
            sheet, notes = _choose(book.worksheets, options, known)
            rows = _rows(sheet)
    except (DataError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of its parsers through
        raise DataError(
            f"{content.path.name} is not a sound Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from error
    if not rows:
        raise DataError(f"Sheet {sheet.title!r} is empty. Choose another with dataset.sheet.")
    return sheet.title, rows, notes


def _choose(sheets: list[Any], options: ReadOptions, known: Sequence[str]) -> tuple[Any, list[str]]:
    titles = [sheet.title for sheet in sheets]
    if options.sheet is not None:
        wanted = str(options.sheet)
        for keys in (titles, map(fold, titles), map(str, range(len(sheets)))):
            for key, sheet in zip(keys, sheets, strict=True):
                if key in (wanted, fold(wanted)):
                    return sheet, []
        raise DataError(f"dataset.sheet is {wanted!r}, but the sheets are {listing(titles, 20)}.")
    tops = {
        sheet: _rows(sheet, SEARCHED_ROWS) for sheet in sheets if sheet.sheet_state == "visible"
    }
    used = [sheet for sheet, rows in tops.items() if rows]
    if len(used) <= 1:
        return (used or sheets)[0], []
    expected = {fold(name) for name in known or [options.target or ""]} - {""}

    def likeness(sheet: Any) -> tuple[int, bool]:
        rows = list(tops[sheet].values())
        # A sheet that describes the columns names them too, but far down or beside prose.
        names = max(len(expected & {fold(spell(cell)) for cell in row}) for row in rows[:10])
        has_numbers = sum(any(isinstance(cell, int | float) for cell in row) for row in rows) > 2
        return names, has_numbers

    best = max(map(likeness, used))
    fitting = [sheet for sheet in used if likeness(sheet) == best]
    if len(fitting) > 1:
        choices = listing([sheet.title for sheet in fitting], 20)
        raise DataError(f"Several sheets hold a table: {choices}. Choose one with dataset.sheet.")
    return fitting[0], [f"Read sheet {fitting[0].title!r}, one of {len(used)} (dataset.sheet)."]


def _rows(sheet: Any, most: int | None = None) -> dict[int, list[Any]]:
    """The rows that are not empty, by number."""
    sheet.reset_dimensions()  # the stored ones are often wrong
    rows: dict[int, list[Any]] = {}
    cells = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_cells(cells := cells + len(values) + 1, MAX_SHEET_CELLS)
        row = list(values)
        while row and not spell(row[-1]).strip():
            row.pop()
        if row:
            rows[number] = row
        if len(rows) == most:
            break
    return rows


def _typed(cells: list[Any]) -> pa.Array:
    """Keep numbers typed where only gaps are text, so that no decimal mark can misread them."""
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    has_fractions = any(isinstance(cell, float) for cell in cells)
    if has_fractions and all(text.lower() in VALUE_GAPS for text in texts):
        cells = [None if isinstance(cell, str) else cell for cell in cells]
    return to_arrow(cells)
