"""Choosing a file's reader by what it holds, since names often lie."""

import csv
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from pipeline.portable.errors import DataError

from .arff import open_arff
from .content import Content
from .delimited import open_delimited
from .excel import open_excel
from .limits import MAX_LOADED_BYTES
from .options import ReadOptions
from .source import Source
from .typed import open_json, open_parquet

_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    b"%PDF-": "a PDF document",
    b"SQLite format 3": "an SQLite database",
    b"ARROW1": "a Feather file",
    b"\x93NUMPY": "a NumPy array",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"version https://git-lfs": "a Git LFS pointer",
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException, csv.Error)


def open_source(content: Content, options: ReadOptions, known: Sequence[str] = ()) -> Source:
    if content.head.startswith(b"PAR1") and b"\x15" in content.head:
        return open_parquet(content, known)
    whole = replace(content, limit=MAX_LOADED_BYTES)  # for formats that cannot be streamed
    if content.head.startswith(b"PK\x03\x04"):
        return open_excel(whole, options, known)
    for signature, kind in _UNSUPPORTED.items():
        if content.head.startswith(signature):
            raise _unsupported(content, kind)
    if content.head[257:263] in (b"ustar\0", b"ustar "):
        raise _unsupported(content, "a tar archive")
    with content.open_text() as text:
        start = text.read(2**16).lstrip()
    if start.count("\0") > 1 + len(start) / 100:
        raise _unsupported(content, "not text")
    if re.match(r"<(?:!doctype|html|\?xml|table)\b", start, re.IGNORECASE):
        raise _unsupported(content, "a web page or XML")
    if re.match(r'(?:(?://|```).*\n\s*+)*+(?:\[\s*)?\{\s*["}]', start):
        return open_json(whole, known)
    if re.match(r"(?:%.*\n\s*+)*+@(?:relation|attribute)\s", start, re.IGNORECASE):
        return open_arff(whole, known)
    return open_delimited(content, options, known)


@contextmanager
def explaining_failures(name: str) -> Iterator[None]:
    """Turn what libraries raise about a bad file into a DataError."""
    try:
        yield
    except MemoryError as error:
        raise DataError(f"{name} does not fit in memory. Use fewer rows or columns.") from error
    except UnicodeError as error:
        raise DataError(
            f"{name} mixes text encodings, or is not in UTF-8, UTF-16 or Windows-1252. "
            "Save it as UTF-8."
        ) from error
    except (*_DAMAGE, RecursionError, NotImplementedError) as error:
        raise DataError(f"{name} is damaged or cut off: {str(error)[:200]}") from error
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror or error}") from error


def _unsupported(content: Content, kind: str) -> DataError:
    return DataError(f"{content.path.name} is {kind}. Give the table as CSV, .xlsx or Parquet.")
