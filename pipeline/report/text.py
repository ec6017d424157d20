"""Numbers, tables and users' text, for a terminal."""

import math
import shutil
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

_UNSAFE = ("Cc", "Cs", "Zl", "Zp")


def printable(text: str) -> str:
    """Control characters in users' text are shown, and never sent to the terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSAFE else c for c in text)


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "n/a"
    size = abs(value)
    if size >= 1e12 or 0 < size < 0.01:
        return f"{value:.3g}"
    return f"{value:,.{0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3}f}"


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def shorten(text: str, limit: int) -> str:
    """Long names often differ only in their ends, so the middle goes."""
    end = limit // 3
    return text if len(text) <= limit else f"{text[: limit - end - 1]}…{text[len(text) - end :]}"


def some(items: Iterable[str], limit: int = 8) -> str:
    items = list(items)
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def wrapped(text: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    return textwrap.fill(
        printable(text),
        width,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Columns in `left` are aligned left, and the others right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - display_width(cell))
        return cell + gap if column in left else gap + cell

    lines = ("  ".join(padded(cell, at) for at, cell in enumerate(row)) for row in cells)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def display_width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1
        for c in text
    )
