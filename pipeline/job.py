"""One configuration, ready to run."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

from pipeline.config.schema import Config
from pipeline.config.validate import as_settings
from pipeline.load.source import Source


@dataclass(frozen=True, eq=False)
class Job:
    config: Config
    source: Source
    # The arguments that make this config, as `python -m pipeline` would take them.
    overrides: list[str]
    name: str
    folder: Path

    @property
    def experiment(self) -> str:
        return self.config.tracking.experiment or self.source.name

    @cached_property
    def key(self) -> str:
        """Jobs with the same key give the same result."""
        settings = {
            k: v for k, v in as_settings(self.config).items() if k not in Config.BOOKKEEPING
        }
        parts = [settings, self.source.digest, _our_code(), self.user_code.hex()]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    @cached_property
    def user_code(self) -> bytes:
        """Identifies the code behind `model._target_`, without importing it."""
        module, _, name = (self.config.model.target or "").replace(":", ".").partition(".")
        if module == "__main__":
            import cloudpickle

            # A script's or notebook's own function, which only its pickle can take to a worker.
            return bytes(cloudpickle.dumps({name: getattr(sys.modules[module], name, None)}))
        spec = importlib.util.find_spec(module) if module.isidentifier() else None
        if spec is None:
            return b""
        folders = map(Path, spec.submodule_search_locations or ())
        files = [path for folder in folders for path in folder.rglob("*.py")]
        return _digest(files or [Path(spec.origin or "")]).encode()


def short_name(overrides: Sequence[str]) -> str:
    """`trainer.batch_size=8` reads as `batch_size=8`."""
    return " ".join(re.sub(r"^\+*(\w+\.)?", "", override) for override in overrides)


def run_name(source: Source, overrides: Sequence[str]) -> str:
    obvious = ("dataset=", "dataset.path=", "tracking.", "--config-dir")
    return (
        f"{source.name} {short_name([o for o in overrides if not o.startswith(obvious)])}".strip()
    )


def shareable(overrides: Iterable[str]) -> list[str]:
    """Overrides to record: those that shape the run, with no password in any URL."""
    skipped = re.compile(r"\+*(hydra[./]|search[.=]|reuse=|tracking\.register=)")
    return [without_password(override) for override in overrides if not skipped.match(override)]


def without_password(text: str) -> str:
    return re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", text)


@cache
def _our_code() -> str:
    libraries = [metadata.version(name) for name in ("keras", "numpy")]
    return _digest(Path(__file__).parent.rglob("*.py")) + " ".join(libraries)


def _digest(files: Iterable[Path]) -> str:
    content = b"".join(path.read_bytes() for path in sorted(files) if path.is_file())
    return hashlib.sha256(content).hexdigest()
