"""Finds a dataset's files and identifies their content."""

from __future__ import annotations

import hashlib
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.config.schema import DatasetConfig
from pipeline.files.locate import download, fetch, source_files
from pipeline.portable.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

BUNDLED = "bundled://"
_MNIST_URL = "https://storage.googleapis.com/cvdf-datasets/mnist"
_MNIST_SHA256 = {
    "train-images-idx3-ubyte.gz":
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz":
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte.gz":
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz":
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}  # fmt: skip


@dataclass(frozen=True)
class Source:
    """Two sources are equal when their content is."""

    name: str
    digest: str
    data: Path | pd.DataFrame = field(compare=False)
    test: Path | None = field(compare=False)


def locate(config: DatasetConfig, frame: pd.DataFrame | None = None) -> Source:
    test = _find(config.test_path) if config.test_path else None
    digests = [_file_digest(path) for path in source_files(test)] if test else []
    if frame is not None:
        return Source(
            config.name or "table", _combine([_frame_digest(frame), *digests]), frame, test
        )
    if not config.path:
        raise ConfigError("dataset.path is missing. Give dataset.path=FILE dataset.target=COLUMN.")
    path = _find(config.path)
    digests = [_file_digest(part) for part in source_files(path)] + digests
    return Source(config.name or _table_name(path), _combine(digests), path, test)


def _table_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz").removesuffix(".zip")).stem or "table"


def _find(location: str) -> Path:
    if location.startswith(f"{BUNDLED}mnist/"):
        return _mnist_folder() / location.rpartition("/")[2]
    if location.startswith(BUNDLED):
        location = str(Path(__file__).with_name("data") / location.removeprefix(BUNDLED))
    return fetch(location).resolve()


def _mnist_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pipeline")
    folder = Path(os.environ.get("PIPELINE_DATA_DIR") or cache).expanduser().resolve() / "mnist"
    for name, sha256 in _MNIST_SHA256.items():
        path = folder / name
        if not path.is_file() or _file_digest(path) != sha256:
            url = f"{os.environ.get('PIPELINE_MNIST_URL', _MNIST_URL)}/{name}"
            print(f"Downloading {url}", file=sys.stderr)
            download(url, path, sha256)
    return folder


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _frame_digest(frame: pd.DataFrame) -> str:
    import pandas as pd

    # Cells of an object column may be of kinds that pandas cannot hash.
    cells = frame.astype(dict.fromkeys(frame.select_dtypes("object", "str"), str))
    rows = pd.util.hash_pandas_object(cells, index=False).to_numpy()
    return hashlib.sha256(repr(list(frame.columns)).encode() + rows.tobytes()).hexdigest()


def _combine(digests: list[str]) -> str:
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )
