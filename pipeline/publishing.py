"""Puts files into an output folder whole, or not at all."""

import errno
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline.portable.manifest import MANIFEST

RESULT, HELD_OUT, MODEL, REPORT = "result.json", "held_out.npz", "model", "report.html"


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """A scratch folder whose content moves into `folder` only if the block succeeds.

    `result.json` goes first and comes last, so a folder that has it is whole.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        yield Path(scratch)
        new = sorted(Path(scratch).iterdir(), key=lambda path: path.name == RESULT)
        if (folder / MODEL).exists() and (Path(scratch) / MODEL).exists():
            _remove_model(folder)
        for path in new:
            if path.is_dir() and (folder / path.name).exists():
                shutil.copytree(path, folder / path.name, dirs_exist_ok=True)
            else:
                path.replace(folder / path.name)


def _remove_model(folder: Path) -> None:
    if not (folder / MODEL / MANIFEST).exists():
        raise OSError(errno.EEXIST, f"its {MODEL}/ is not one of ours, and will not be replaced")
    (folder / RESULT).unlink(missing_ok=True)
    shutil.rmtree(folder / MODEL)
