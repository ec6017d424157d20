"""Where the header and the data are, among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from pipeline.portable.cells import VALUE_GAPS
from pipeline.portable.errors import DataError

from .limits import check_columns
from .names import fold, tidy_name, unique_names
from .options import ReadOptions
from .spellings import is_value, is_word

Row = list[str]
SEARCHED_ROWS = 200


@dataclass(frozen=True)
class Layout:
    start: int  # the index of the first data row
    header: Row | None  # its cells, by position
    positions: list[int]  # of the columns; any other position must be empty
    names: list[str]
    width: int  # the usual number of cells in a data row
    typed: list[int]  # the positions that hold numbers or dates
    notes: list[str]

    @property
    def starts_with_value(self) -> bool:
        return self.positions[0] in self.typed


def find_layout(rows: list[Row], options: ReadOptions, known: Sequence[str]) -> Layout:
    """Lay out trimmed `rows`. `known` names the training file's columns, when there is one."""
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise DataError("The file is empty.")
    top = _Top([rows[index] for index in used[:SEARCHED_ROWS]])
    check_columns(top.width)
    at = top.find_header(options, known)
    first = top.first_row() if at is None else at
    skipped = [row for row in top.rows[:first] if not row[0].startswith(("sep=", "```"))]
    notes = []
    if skipped:
        notes.append(f"Skipped {len(skipped)} line(s) above the table: {_show(skipped[0])}.")
    if at is None:
        start, header = used[first], None
        positions, names = _by_position(rows[start:], top.width, options, known)
        if options.header is None and not known:
            notes.append("Found no header, so columns are named 0, 1, ... (dataset.header).")
    else:
        start, header = used[at] + 1, top.rows[at]
        if at + 2 < len(top.rows) and top.is_units(top.rows[at + 1]):
            start = used[at + 1] + 1
            notes.append(f"Skipped a line of units below the header: {_show(top.rows[at + 1])}.")
        header = _without_comment_mark(header, top.width)
        positions = [i for i, name in enumerate(header) if name or _is_used(rows[start:], i)]
        names = unique_names([header[i] for i in positions], known)
    return Layout(start, header, positions, names, top.width, top.typed, notes)


class _Top:
    """The first rows that are not empty."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        # The later rows show what data looks like, whatever stands above it.
        later = rows[len(rows) // 2 :]
        self.width = Counter(map(len, later)).most_common(1)[0][0]
        if self.width == 1 and len(rows) < 10:
            self.width = max(map(len, rows))
        self.filled = median_high(map(_filled, later))
        self.body = [row for row in later if len(row) >= self.width][-20:] or later
        self.typed = [i for i in range(min(self.width, 200)) if self._holds_values(i)]

    def find_header(self, options: ReadOptions, known: Sequence[str]) -> int | None:
        if options.header is False:
            return None
        for found in (self._by_names(options.target, known), self._by_words()):
            if found is not None:
                return found
        first = self.first_row()
        if options.header:
            return first
        if known:
            return None
        # A target that is no position must be a name, so its misspelling gets near names.
        misspelt = options.target is not None and not options.target.isdigit() and not self.typed
        return first if misspelt or self._is_sequence(first) or self._stands_out(first) else None

    def first_row(self) -> int:
        """The first row that is no title or comment."""
        for index, row in enumerate(self.rows):
            short = len(row) < self.width
            odd = short or 0 in self.typed or (_filled(row) == 1 and self._is_unique(index))
            sparse = 2 * _filled(row) <= self.filled and odd
            if not (is_word(row[0]) and (sparse or (short and row[0].startswith("#")))):
                return index
        return 0

    def is_units(self, row: Row) -> bool:
        cells = [row[i] for i in self.typed if i < len(row)]
        words = [cell for cell in cells if is_word(cell)]
        if any(map(is_value, cells)):
            return False
        if len(words) > 1 or any(word.startswith(("(", "[")) for word in words):
            return True
        return len(row) > 1 and all(cell in words or not cell.strip("-:") for cell in row)

    def _is_unique(self, index: int) -> bool:
        """Whether the row's first cell is not a label that other rows have too."""
        return self.filled > 2 and _column(self.rows, 0).count(self.rows[index][0]) == 1

    def _holds_values(self, position: int) -> bool:
        cells = [cell for cell in _column(self.body, position) if cell.lower() not in VALUE_GAPS]
        return 2 * sum(map(is_value, cells)) > len(cells)

    def _is_wordy(self, row: Row) -> bool:
        """Whether words stand over columns of values."""
        cells = [row[i] for i in self.typed if i < len(row)]
        return sum(map(is_word, cells)) > sum(map(is_value, cells))

    def _is_wide(self, row: Row) -> bool:
        return 2 * _filled(row) > self.filled or (len(row) == self.width == 2 and not row[0])

    def _by_names(self, target: str | None, known: Sequence[str]) -> int | None:
        expected = {fold(name) for name in known or ([target] if target else [])}
        words = {name for name in expected if not name.isdigit()}
        hits = []
        for index, row in enumerate(self.rows[: SEARCHED_ROWS // 2] if words else []):
            count = len(words.intersection(map(fold, row)))
            enough = 2 * count > min(len(words), _filled(row))
            if count and self._is_wide(row) and (enough or self._is_wordy(row)):
                hits.append(index)
                if self._is_wordy(row) and len(set(row)) >= self.filled:
                    return index
        if hits:
            return next((index for index in hits if self._is_wordy(self.rows[index])), hits[0])
        first = self.first_row()
        return first if self._holds_numbered_names(self.rows[first], target, known) else None

    def _holds_numbered_names(self, row: Row, target: str | None, known: Sequence[str]) -> bool:
        """Names such as `0` or `2020` are also values, so they need more evidence."""
        if not known:
            return target in row and str(target).isdigit() and int(str(target)) >= len(row)
        values = [cell for cell in row if cell and not is_word(cell)]
        if not values or len(set(values)) < len(values) or not set(values) <= set(known):
            return False
        return set(known) - {target} <= set(row) or len(row) not in (len(known), len(known) - 1)

    def _by_words(self) -> int | None:
        """The row with the most names, among those above the data."""
        candidates = []
        for index, row in enumerate(self.rows):
            if self._is_wordy(row):
                candidates += [index] * self._is_wide(row)
            elif _filled(row) >= self.filled or (candidates and self._is_wide(row)):
                break
        # A comment's commas do not make it a header.
        fitting = [i for i in candidates if abs(len(self.rows[i]) - self.width) <= 1] or candidates
        return max(fitting, key=lambda i: len(set(self.rows[i]) - {""}), default=None)

    def _is_sequence(self, index: int) -> bool:
        """Whether the row counts its columns, as in `0,1,2,label` or `city,2019,2020,2021`."""
        cells = [cell for cell in self.rows[index] if cell and not is_word(cell)]
        if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,5}", cell) for cell in cells):
            return False
        start = int(cells[0])
        if cells != [str(start + step) for step in range(len(cells))]:
            return False
        below = [cell for row in self.rows[index + 1 : index + 21] for cell in row]
        if start > 1900:
            return len(cells) > 2 and not set(cells) & set(below)
        fractions = any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in below)
        return start <= 1 and len(cells) >= (2 + 2 * start if fractions else 5 + 3 * start)

    def _stands_out(self, index: int) -> bool:
        """In a table of words, a header is a row whose words do not come again."""
        row, below = self.rows[index], self.rows[index + 1 :]
        if any(map(is_value, row)) or (self.typed and not self._is_wordy(row)):
            return False
        below = [other for other in below if other != row]
        return not any(cell in _column(below, i) for i, cell in enumerate(row[:200]) if cell)


def _by_position(
    rows: list[Row], width: int, options: ReadOptions, known: Sequence[str]
) -> tuple[list[int], list[str]]:
    """Positions and names without a header. Empty columns at either side are margins."""
    first = next((i for i in range(width) if _is_used(rows, i)), 0)
    end = next((i + 1 for i in reversed(range(width)) if _is_used(rows, i)), width)
    if not known:
        return list(range(first, end)), [str(i) for i in range(end - first)]
    features = [name for name in known if name != options.target]
    for offset in (0, first):
        for names in (known, features):
            if end <= offset + len(names) <= width:
                return list(range(offset, offset + len(names))), list(names)
    raise DataError(
        f"The first line holds none of the model's column names, and rows have {end} values "
        f"where {len(features)} are needed ({len(known)} with the target). "
        f"Add a header with names such as {known[0]!r}."
    )


def _without_comment_mark(header: Row, width: int) -> Row:
    """NumPy writes a header as `# a,b`."""
    if header[0] == "#" and len(header) == width + 1:
        return header[1:]
    numpy_style = header[0].startswith("# ") and " " not in header[0][2:]
    return [header[0][2:], *header[1:]] if numpy_style else header


def _column(rows: list[Row], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _is_used(rows: list[Row], position: int) -> bool:
    return any(position < len(row) and row[position] for row in rows)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _show(row: Row) -> str:
    return repr(tidy_name(" ".join(filter(None, row)))[:60])
