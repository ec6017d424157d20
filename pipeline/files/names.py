"""Column names: tidying them, matching them and reporting unknown ones."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from pipeline.portable.errors import DataError


def require_columns(names: Iterable[str], available: Iterable[str], key: str) -> None:
    """Raise a DataError, naming `key` and near names, for a name that is not available."""
    columns = dict.fromkeys(available)
    for name in names:
        if name in columns:
            continue
        folded = {fold(column): column for column in columns}
        near = difflib.get_close_matches(fold(name), folded, n=3)
        near += [column for column in folded if fold(name) in column and column not in near]
        if near:
            advice = f"Did you mean {' or '.join(repr(folded[match]) for match in near[:3])}?"
        else:
            advice = f"The columns are {listing(list(columns), 20)}."
        raise DataError(f"{key}: the table has no column {name!r}. {advice}")


def listing(items: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(repr(item[:60]) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def tidy_name(name: str) -> str:
    """Trim a name, and put one that was wrapped in its cell on one line."""
    lines = name.replace("\ufeff", "").replace("\u200b", "").replace("\xa0", " ").splitlines()
    return unicodedata.normalize("NFC", " ".join(line.strip() for line in lines).strip())


def fold(name: str) -> str:
    """A name without its case and spacing, so that `Unit Price` is `unit_price`."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", tidy_name(name))).casefold()


def unique_names(cells: Iterable[object], known: Iterable[str] = ()) -> list[str]:
    """Names for these header cells. Blanks and repeats are named as pandas names them."""
    given = [tidy_name(str(cell)) or f"Unnamed: {index}" for index, cell in enumerate(cells)]
    taken = set(given)
    repeats: dict[str, int] = {}
    names = []
    for base in given:
        name = base
        while base in repeats and name in taken:
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        repeats.setdefault(base, 0)
        taken.add(name)
        names.append(name)
    # A known column in another letter case is still that column.
    exact = set(known)
    absent = {fold(name): name for name in known if name not in taken}
    return [name if name in exact else absent.pop(fold(name), name) for name in names]
