"""What every format's reader hands back: named cells, not yet typed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

Batch = list[pa.Array]  # some rows, as one array for each column


@dataclass(frozen=True)
class Source:
    names: list[str]
    batches: Callable[[], Iterator[Batch]]  # each call starts again from the first row
    place: Callable[[int], str] = lambda row: f"row {row + 1}"  # where a user finds a data row
    has_header: bool = True
    separator: str | None = None
    categorical: frozenset[str] = frozenset()  # columns that the file itself declares so
    notes: list[str] = field(default_factory=list)  # complete once the batches have been read
