"""What every format's reader hands back: named cells, not yet typed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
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
    # The consumer keeps here the columns whose spelling it no longer needs. A text reader may
    # then hand them over as numbers of these types, which is faster.
    number_types: dict[str, pa.DataType] = field(default_factory=dict)


def text_batch(rows: list[list[str | None]]) -> Batch:
    return [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]


def text_bytes(text: pa.Array) -> bytes:
    """All the cells end to end. Searching these is many times faster than searching each cell."""
    _, offsets, data = text.buffers()
    if data is None or not len(text):
        return b""
    ends = np.frombuffer(offsets, np.int64 if text.type == pa.large_string() else np.int32)
    return bytes(memoryview(data)[ends[text.offset] : ends[text.offset + len(text)]])
