"""Which decimal mark and which order of day and month a column is written in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pipeline.portable.cells import matches
from pipeline.portable.dates import DAY_FIRST, MONTH_FIRST, to_date
from pipeline.portable.numbers import to_number


@dataclass(frozen=True)
class Evidence:
    """What a column's cells say about two rival notations."""

    proofs: dict[str, str]  # for a notation, a cell that only it can read
    doubtful: list[str]  # cells that the two read differently

    @property
    def verdict(self) -> str | None:
        return next(iter(self.proofs)) if len(self.proofs) == 1 else None


def decimal_evidence(distinct: pa.Array) -> Evidence:
    # Cells of one shape say the same, so that a few stand for millions.
    cells = []
    for shape in (
        r"^[^.,]*,[0-9]{3}(?:[^0-9.,]|$)",
        r"^[^.,]*\.[0-9]{3}(?:[^0-9.,]|$)",
        r"(?:(?:^|[^0-9])0|[0-9]{4})[.,][0-9]|[.,].*[.,]",
        r",(?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9.,]|$)",
        r"\.(?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9.,]|$)",
    ):
        cells += distinct.filter(matches(distinct, shape))[:100].to_pylist()
    return _weigh(cells, to_number, (".", ","))


def date_evidence(cells: list[str]) -> Evidence:
    # One cell for each day is enough.
    days = {
        day[0]: cell for cell in cells if (day := re.search(r"(?<![\d/.-])\d\d?[-/.]\d+", cell))
    }
    return _weigh(list(days.values()), to_date, (DAY_FIRST, MONTH_FIRST))


def looks_grouped(cells: list[str], doubtful: list[str]) -> bool:
    """Whether `1,230` stands beside `987`. Decimals padded like the first would pad the second."""
    bare = [digits for cell in cells if (digits := re.sub(r"[^\d.,]", "", cell)).isdigit()]
    if not any(map(int, bare)) or max(map(len, bare)) > 3:
        return False
    return len(set(doubtful)) >= 20 or any(re.search(r"0\D*$", cell) for cell in doubtful)


def _weigh(cells: list[str], read: Callable[[str, str], Any], rivals: tuple[str, str]) -> Evidence:
    proofs: dict[str, str] = {}
    doubtful = []
    for cell in cells:
        first, second = (read(cell, rival) for rival in rivals)
        if (first is None) != (second is None):
            proofs.setdefault(rivals[first is None], cell)
        elif first != second:
            doubtful.append(cell)
    return Evidence(proofs, doubtful)
