"""Telling data rows from what people put among them: blanks, headings, totals, the header again."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from pipeline.portable.cells import is_text, spell

from .layout import Layout
from .names import listing
from .source import Batch
from .spellings import is_word

_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|totale|totaal", re.IGNORECASE)
_REMARK = re.compile(r"[*#]+ |```|\w+(?: \w+)?: ")


class Body:
    """Filters batches of text whose columns are the layout's, and remembers what it skipped."""

    def __init__(self, layout: Layout, notes: list[str]) -> None:
        self._layout = layout
        self._notes = notes
        self._skipped: list[int] = []

    def data_rows(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        skipped: list[int] = []
        remarks: list[str] = []
        offset, repeats = 0, 0
        for batch, is_last in _marking_last(batches):
            size = len(batch[0])
            headers = self._repeated_headers(batch)
            asides = self._asides(batch, headers)
            unwanted = {*headers, *asides}
            if is_last:
                asides |= _total(batch, unwanted)
                unwanted.update(asides)
            if unwanted:
                keep = np.ones(size, bool)
                keep[list(unwanted)] = False
                batch = [cells.filter(keep) for cells in batch]
            skipped += sorted(offset + row for row in unwanted)
            remarks += [text for text in asides.values() if text and not text.startswith("```")]
            repeats += len(headers)
            offset += size
            if len(batch[0]):
                yield batch
        self._skipped = skipped
        if repeats:
            self._note(f"Skipped {repeats} repeat(s) of the header.")
        if remarks:
            self._note(f"Skipped {len(remarks)} line(s) that are not data: {listing(remarks, 3)}.")

    def record_of(self, row: int) -> int:
        """The index, among all the file's records, of a data row."""
        for skipped in self._skipped:
            row += skipped <= row
        return self._layout.start + row

    def records(self, count: int) -> list[int]:
        """The indices of all the data rows, in a file of `count` records."""
        start, skipped = self._layout.start, set(self._skipped)
        return [record for record in range(start, count) if record - start not in skipped]

    def _note(self, note: str) -> None:
        if note not in self._notes:
            self._notes.append(note)

    def _repeated_headers(self, batch: Batch) -> set[int]:
        header = self._layout.header
        if header is None:
            return set()
        names = [header[position] for position in self._layout.positions]
        # A header such as `0,1,2` could also be a row of data.
        if not any(map(is_word, names)) or len(names) == 1:
            return set()
        # The first cell may carry the byte-order mark of a file that was appended.
        rows = _rows_equal_to(batch[1:], names[1:])
        return {r for r in rows if _first_cell(batch, r).strip('\ufeff" ') == names[0]}

    def _asides(self, batch: Batch, headers: set[int]) -> dict[int, str]:
        """Empty rows, and rows with only a remark in their first cell."""
        if len(batch) == 1:
            return {}
        asides = {}
        for row in _rows_equal_to(batch[1:], [""] * (len(batch) - 1)):
            text = _first_cell(batch, row)
            # Null text in place of blanks shows that the line had no separators.
            bare = is_text(batch[-1]) and not batch[-1][row].is_valid
            heading = row + 1 in headers or (len(batch) > 2 and _REMARK.match(text))
            if not text or ((self._layout.starts_with_value or bare or heading) and is_word(text)):
                asides[row] = text
        return asides


def _total(batch: Batch, unwanted: set[int]) -> dict[int, str]:
    """The last row, if it sums up the others."""
    last = next((row for row in reversed(range(len(batch[0]))) if row not in unwanted), 0)
    texts = ((cells, spell(cells[last].as_py()).strip()) for cells in batch)
    cells, text = next(((cells, text) for cells, text in texts if text), (batch[0], ""))
    if last < 2 or not _TOTAL.fullmatch(text):
        return {}
    is_a_label = len(_rows_equal_to([cells], [text])) > 1
    return {} if is_a_label else {last: text}


def _first_cell(batch: Batch, row: int) -> str:
    return spell(batch[0][row].as_py()).strip()


def _rows_equal_to(batch: Batch, texts: list[str]) -> list[int]:
    """Narrowing column by column ends at the first column for nearly every batch."""
    rows = None
    for cells, text in zip(batch, texts, strict=True):
        cells = cells if rows is None else cells.take(rows)
        if is_text(cells):
            same = pc.equal(pc.ascii_trim_whitespace(cells), text).fill_null(not text)
        else:
            same = pc.and_(cells.is_null(), not text)
        found = pc.indices_nonzero(same)
        rows = found if rows is None else rows.take(found)
        if not len(rows):
            break
    return [] if rows is None else list(rows.to_pylist())


def _marking_last(batches: Iterable[Batch]) -> Iterator[tuple[Batch, bool]]:
    held = None
    for batch in (batch for batch in batches if len(batch[0])):
        if held is not None:
            yield held, False
        held = batch
    if held is not None:
        yield held, True
