"""Finding a table's files, on disk or on the web."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pipeline.portable.errors import DataError

from .limits import MAX_STREAMED_BYTES, check_size

_TIMEOUT_SECONDS = 30


def fetch(location: str) -> Path:
    """The file at a path or an http(s) URL. A URL is downloaded afresh, as it may have changed."""
    if re.match(r"https?://", location, re.IGNORECASE):
        name = unquote(re.split(r"[?#]", location)[0].rpartition("/")[2])
        name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ")[-100:] or "table"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = hashlib.sha256(location.encode()).hexdigest()[:16]
        path = cache / "pipeline" / "downloads" / folder / name
        download(location, path)
        return path
    if re.match(r"\w\w+://", location):
        raise DataError(f"Cannot read {_public(location)}: give a path or an http(s) URL.")
    try:
        path = Path(location).expanduser()
        if path.is_dir():
            raise DataError(f"{path} is a folder. Give the path of one file.")
        if not path.exists():
            raise DataError(f"There is no file {path.absolute()}.")
        if not path.is_file():
            raise DataError(f"{path} is a pipe or a device. Save the table to a file first.")
    except (OSError, RuntimeError, ValueError) as error:
        raise DataError(f"Cannot read {location[:200]!r}: {error}") from error
    return path


def download(url: str, destination: Path, sha256: str | None = None) -> None:
    """Save `url` as `destination`, whole or not at all."""
    from http.client import HTTPException
    from urllib.request import urlopen

    digest, size = hashlib.sha256(), 0
    try:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("only http and https are supported")
        if urlsplit(url).username:
            raise ValueError("a password in the URL is not supported")
        with (
            urlopen(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), timeout=_TIMEOUT_SECONDS) as response,
            replacing(destination) as partial,
            partial.open("wb") as file,
        ):
            promised = int(response.headers.get("Content-Length") or 0)
            while block := response.read(2**20):
                size += file.write(block)
                digest.update(block)
                check_size(max(size, promised), max(size, promised), MAX_STREAMED_BYTES)
            if size < promised:
                raise ValueError(f"it was cut off after {size:,} of {promised:,} bytes")
            if sha256 and digest.hexdigest() != sha256.lower():
                raise ValueError(f"its SHA-256 checksum is {digest.hexdigest()}, not {sha256}")
    except (OSError, HTTPException, ValueError) as error:
        raise DataError(f"Cannot download {_public(url)}: {error}") from error


def source_files(path: Path) -> list[Path]:
    """The files whose bytes make the table: `path`, and the labels of IDX images."""
    labels = idx_labels(path)
    return [path, labels] if labels else [path]


def idx_labels(images: Path) -> Path | None:
    """The labels file beside an IDX images file, packed or not."""
    name, found = re.subn(r"images([-._])idx\d", r"labels\1idx1", images.name)
    bare = name.removesuffix(".gz")
    candidates = [images.with_name(each) for each in (name, bare, bare + ".gz")] if found else []
    return next((path for path in candidates if path.is_file()), None)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block succeeds, and is removed if not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _public(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    return re.sub(r"//[^/]*@", "//", url.partition("?")[0])
