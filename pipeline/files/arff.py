"""Weka's ARFF. SciPy's reader takes no strings, accents or sparse rows."""

import re
from collections.abc import Sequence

from pipeline.portable.errors import DataError

from .content import Content
from .limits import check_cells, check_columns
from .names import unique_names
from .source import Source, text_batch

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t]) *((?:\d+ +)?(?:{_QUOTED})|[^,\t]*) *")
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s)%.*")


def open_arff(content: Content, known: Sequence[str]) -> Source:
    declared: list[tuple[str, str]] = []
    rows: dict[int, list[str | None]] = {}
    zeros: list[str] | None = None  # what a sparse row leaves out; set once the data starts
    with content.open_text() as text:
        for number, line in enumerate(text, 1):
            line = (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
            if line and zeros is not None:
                rows[number] = list(_row(line, number, zeros))
                check_cells(len(rows) * len(zeros))
            elif attribute := _ATTRIBUTE.match(line):
                declared.append((_unquoted(attribute[1]), attribute[2]))
                check_columns(len(declared))
            elif line.lower().startswith("@data"):
                zeros = [_cells(kind[1:-1])[0] if kind[0] == "{" else "0" for _, kind in declared]
    names = unique_names([name for name, _ in declared], known)
    lines = list(rows)
    kinds = zip(names, declared, strict=True)
    return Source(
        names=names,
        batches=lambda: iter([text_batch(list(rows.values()))] if rows else []),
        place=lambda row: f"line {lines[row]}",
        separator=",",
        categorical=frozenset(name for name, (_, kind) in kinds if kind.startswith("{")),
    )


def _row(line: str, number: int, zeros: list[str]) -> list[str]:
    if line.startswith("{"):
        row = list(zeros)
        for pair in filter(None, _CELL.findall(line.strip("{} "))):
            index, _, value = pair.partition(" ")
            if not index.isdecimal() or int(index) >= len(row):
                raise DataError(f"Line {number}: {pair!r} does not start with a column's index.")
            row[int(index)] = _unquoted(value)
        return row
    row = _cells(line.rstrip(","))
    if len(row) != len(zeros):
        raise DataError(
            f"Line {number} has {len(row)} values, but the file declares {len(zeros)} attributes."
        )
    return row


def _cells(text: str) -> list[str]:
    return [_unquoted(cell) for cell in _CELL.findall(re.sub(r",\t+|\t+,", ",", text))]


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return cell
