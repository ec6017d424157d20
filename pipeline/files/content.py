"""A file's bytes, unpacked, and those bytes as text."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pipeline.portable.errors import DataError

from .limits import MAX_LINE_BYTES, check_size
from .names import listing

_BLOCK = 2**20
_UNPACKERS: dict[tuple[bytes, ...], Any] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ",): lzma.open,
}
_TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".xlsx", ".parquet", ".jsonl", ".arff"}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@dataclass(frozen=True)
class Content:
    path: Path
    limit: int  # bytes, once unpacked

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._open_layers() as (_, stream):
            yield stream

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        with self.open() as stream:
            yield io.TextIOWrapper(stream, self.encoding, newline=None)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    def blocks(self) -> Iterator[bytes]:
        """All the bytes, within the limits on size."""
        stored = self.path.stat().st_size
        check_size(stored, stored, self.limit)
        size = 0
        with self._open_layers() as (file, stream):
            while block := stream.read(_BLOCK):
                size += len(block)
                check_size(size, file.tell(), self.limit)
                yield block

    @cached_property
    def encoding(self) -> str:
        """Found in one pass that also enforces the limits, before any text is parsed."""
        # ASCII says nothing about the encoding, and the first accent may be on the last line.
        evidence, unbroken = b"", 0
        for block in self.blocks():
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken >= MAX_LINE_BYTES and not self.head.startswith(b"["):  # JSON has no lines
                raise DataError(f"A line is over the limit of {MAX_LINE_BYTES // 2**20} MB.")
            if len(evidence) < _BLOCK and (evidence or not block.isascii() or b"\0" in block):
                evidence += block
        if not evidence:
            return "utf-8"
        import chardet

        found = chardet.detect(evidence, include_encodings=_ENCODINGS, max_bytes=len(evidence))
        if found["encoding"] is None:
            raise DataError(f"{self.path.name} is not a table in a known format. Save it as CSV.")
        return str(found["encoding"])

    @contextmanager
    def _open_layers(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The file as stored, and as unpacked. Its first bytes decide, as names often lie."""
        with ExitStack() as stack:
            file = stack.enter_context(self.path.open("rb"))
            stream: IO[bytes] = file
            start = file.peek(8)
            for signatures, unpack in _UNPACKERS.items():
                if start.startswith(signatures):
                    stream = stack.enter_context(unpack(file))
            if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                archive = stack.enter_context(zipfile.ZipFile(file))
                if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                    member = self._only_table(archive)
                    check_size(member.file_size, member.compress_size, self.limit)
                    stream = stack.enter_context(archive.open(member))
                else:
                    file.seek(0)
            yield file, stream

    def _only_table(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        paths = {info: PurePosixPath(info.filename) for info in archive.infolist()}
        files = [info for info in paths if not (info.is_dir() or paths[info].name.startswith("."))]
        tables = [info for info in files if paths[info].suffix.lower() in _TABLE_SUFFIXES] or files
        if len(tables) != 1:
            held = listing([info.filename for info in tables]) or "no files"
            raise DataError(f"{self.path.name} holds {held}. Give the path of one unpacked table.")
        if tables[0].flag_bits & 1:
            raise DataError(f"{self.path.name} has a password. Unpack it first.")
        return tables[0]
