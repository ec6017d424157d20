"""The quick way through delimited text: Arrow parses blocks of equally long records, on threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import pyarrow as pa
import pyarrow.csv

from .dialect import Dialect
from .source import Batch

_BLOCK_CHARACTERS = 2**22
_THREADS = min(pa.cpu_count(), 4)
_LINES_IN_A_CELL = 10_000

Types = dict[int, pa.DataType]  # by position


class Irregular(Exception):
    """The next block needs a reader that goes record by record."""


def regular_batches(
    text: IO[str], dialect: Dialect, width: int, numbers: Callable[[], Types]
) -> Iterator[Batch]:
    """The rest of `text`. Columns come as text, or with their type in `numbers()` if it fits."""
    pending: deque[Future[Batch]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        while block := _next_block(text, dialect.quote):
            pending.append(pool.submit(_parse, block, dialect, width, numbers()))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _next_block(text: IO[str], quote: str) -> list[str]:
    """Whole records, in pieces that a worker joins."""
    pieces = [text.read(_BLOCK_CHARACTERS), text.readline()]
    # The block may have ended within a quoted cell that spans lines.
    quotes = sum(piece.count(quote) for piece in pieces if quote in piece)
    while quotes % 2 and len(pieces) < _LINES_IN_A_CELL and (line := text.readline()):
        pieces.append(line)
        quotes += line.count(quote)
    return pieces if pieces[0] else []


def _parse(pieces: list[str], dialect: Dialect, width: int, numbers: Types) -> Batch:
    block = b"".join(piece.encode() for piece in pieces)
    quoted = dialect.quote.encode() in block
    # Arrow cannot skip the space in `a, "b"`.
    if quoted and f"{dialect.separator} {dialect.quote}".encode() in block:
        raise Irregular
    types = {str(i): numbers.get(i, pa.string()) for i in range(width)}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                block_size=max(2**18, width * 2**12),  # small enough for the processor's cache
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote if quoted else False,
                escape_char=dialect.escape or False,
                newlines_in_values=quoted,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if numbers:
            return _parse(pieces, dialect, width, {})
        raise Irregular from error
    return [cells.combine_chunks() for cells in table.columns]
