"""What a run produces, as plain values that can cross between processes."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline.evaluate.held_out import HeldOut
from pipeline.evaluate.scores import Score
from pipeline.load.table import Array
from pipeline.portable.errors import TrackingError
from pipeline.portable.manifest import Manifest
from pipeline.publishing import write_json

FORMAT = 1


@dataclass(frozen=True)
class Summary:
    """The content of `result.json`."""

    run_id: str | None
    version: str
    dataset: str
    data_hash: str
    # Equal for runs that were scored on the same rows, folds and targets.
    folds_hash: str
    target: str
    task: str
    rows: int
    classes: list[str] | None
    positive: str | None
    features: dict[str, str]
    dropped: dict[str, str]
    evaluation: str
    metric: str
    scores: dict[str, Score]
    pooled_scores: dict[str, float | None]
    train_scores: dict[str, float | None]
    baselines: dict[str, dict[str, float | None]]
    threshold: float | None
    thresholds: list[dict[str, float | None]]
    importance: dict[str, float]
    # Held-out rows over training rows in a fold, which says how far the folds overlap.
    held_out_ratio: float
    network: str
    model_rows: int
    notes: list[str]
    warnings: list[str]
    seconds: dict[str, float]
    overrides: list[str]
    config: dict[str, Any]

    @property
    def positive_code(self) -> int | None:
        return self.classes.index(self.positive) if self.classes and self.positive else None

    def write(self, path: Path) -> None:
        write_json({"format": FORMAT, **dataclasses.asdict(self)}, path)

    @classmethod
    def read(cls, path: Path) -> "Summary":
        fields = json.loads(path.read_bytes())
        if (found := fields.pop("format")) > FORMAT:
            raise TrackingError(
                f"Run {fields.get('run_id')} has format {found}, and this release reads up to "
                f"format {FORMAT}. Upgrade pipeline."
            )
        return cls(**fields)


@dataclass(frozen=True, eq=False)
class Curves:
    """(fold, epoch) losses, averaged over each fold's members. NaN once they have stopped."""

    train: Array
    validation: Array
    # Whether validation is on rows held back from training rows, or on the held-out rows.
    held_back: bool


@dataclass(frozen=True, eq=False)
class Result:
    summary: Summary
    held_out: HeldOut
    curves: Curves
    manifest: Manifest
    # The content of the `.keras` file.
    network: bytes


def mean_curve(losses: Array) -> Array:
    """Over the folds, each keeping its last loss once it has stopped."""
    return np.asarray(pd.DataFrame(losses).ffill(axis=1).mean())
