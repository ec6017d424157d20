"""A run's held-out predictions, from which any score or comparison can be worked out again."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.evaluate.metrics import Predictions
from pipeline.load.table import Array


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One entry for each held-out row of each fold, in the order of the folds."""

    row: Array
    repeat: Array
    fold: Array
    # Rows of one unit (a group, a time, or copies) are resampled together.
    unit: Array
    truth: Array
    outputs: Array
    decided: Array

    def predictions(self, positive: int | None) -> Predictions:
        return Predictions(self.truth, self.outputs, self.decided, positive)

    def digest(self) -> str:
        parts = np.array([self.row, self.repeat, self.fold, self.truth], float)
        return hashlib.sha256(parts.tobytes()).hexdigest()

    def write(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def read(cls, path: Path) -> "HeldOut":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    @classmethod
    def join(cls, parts: list["HeldOut"]) -> "HeldOut":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
