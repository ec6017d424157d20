"""`model.json`: everything in a saved model but the network's weights."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .columns import Column
from .encoder import Encoder
from .errors import ModelError

FORMAT = 1
MANIFEST = "model.json"


@dataclass(frozen=True)
class Manifest:
    version: str
    task: str
    target: str
    # Every column of the training file, in its order, to match files that have no header.
    columns: list[Column]
    features: list[str]
    encoder: Encoder
    input_shape: list[int]
    # For regression, the target is the network's output * spread + centre.
    centre: float
    spread: float
    # For two classes, the class that is predicted once its probability reaches the threshold.
    positive: int | None
    threshold: float
    # Each feature's distribution in training, to notice drift.
    profile: dict[str, dict[str, Any]]
    network_file: str
    network_sha256: str

    def to_json(self) -> str:
        fields = dataclasses.asdict(self)
        return json.dumps({"format": FORMAT, "checksum": _checksum(fields), **fields})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        try:
            fields = json.loads(path.read_bytes())
            if (found := fields.pop("format")) > FORMAT:
                raise ModelError(
                    f"The model in {folder} has format {found}, and this release reads up to "
                    f"format {FORMAT}. Upgrade pipeline to {fields.get('version')} or later."
                )
            if fields.pop("checksum") != _checksum(fields):
                raise ValueError("its content does not match its checksum")
            fields["columns"] = [Column.from_dict(column) for column in fields["columns"]]
            return cls(**{**fields, "encoder": Encoder.from_dict(fields["encoder"])})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"The model is damaged: cannot read {path}: {error}") from None


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()
