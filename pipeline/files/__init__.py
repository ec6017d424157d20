"""Reading and writing table files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .locate import download, fetch, source_files
from .names import require_columns
from .options import ReadOptions

if TYPE_CHECKING:
    from .reading import Parsed, read_chunks, read_table
    from .writing import write_table

__all__ = [
    "Parsed",
    "ReadOptions",
    "download",
    "fetch",
    "read_chunks",
    "read_table",
    "require_columns",
    "source_files",
    "write_table",
]


def __getattr__(name: str) -> Any:
    # The other names need pandas, which finding a file should not wait for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = ".writing" if name == "write_table" else ".reading"
    return getattr(import_module(module, __name__), name)
