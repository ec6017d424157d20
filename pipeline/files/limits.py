"""Bounds far above real use, so that a runaway file is refused before it fills the memory."""

from pipeline.portable.errors import DataError

MAX_COLUMNS = 25_000
MAX_LINE_BYTES = 16 * 2**20
MAX_STREAMED_BYTES = 64 * 2**30  # unpacked, for a file that is read in chunks
MAX_LOADED_BYTES = 4 * 2**30  # unpacked, for a file that is read whole
MAX_LOADED_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
# Real tables shrink 3 to 30 times. Only large files are held to this.
MAX_PACKING_RATIO = 200
_LARGE_BYTES = 256 * 2**20


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DataError(f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_cells(count: int, limit: int = MAX_LOADED_CELLS) -> None:
    if count > limit:
        raise DataError(f"The table is over the limit of {limit:,} cells. Use fewer rows.")


def check_size(unpacked: int, packed: int, limit: int) -> None:
    if unpacked > limit:
        raise DataError(
            f"The file is over the limit of {limit // 2**30} GB unpacked. Use fewer rows."
        )
    if unpacked > max(_LARGE_BYTES, packed * MAX_PACKING_RATIO):
        raise DataError(
            f"The file unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit. "
            "If it is a real table, unpack it first."
        )
