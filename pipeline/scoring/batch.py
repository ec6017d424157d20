"""Predicts a file of any length, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.config.schema import LayoutConfig
from pipeline.evaluate.drift import drift_warnings
from pipeline.evaluate.metrics import Predictions
from pipeline.evaluate.scores import mean_scores
from pipeline.files import ReadOptions, read_chunks, write_table
from pipeline.load.table import Array
from pipeline.portable.columns import UNSEEN, parse
from pipeline.portable.errors import DataError
from pipeline.portable.model import Model
from pipeline.portable.outputs import prediction_columns
from pipeline.portable.values import is_missing, parse_columns

# Past these many rows, scores and drift come from a random sample, so that memory stays level.
_SCORED_ROWS, _DRIFT_ROWS = 1_000_000, 10_000


@dataclass(frozen=True)
class Findings:
    rows: int
    scored_rows: int
    scores: dict[str, float | None]
    warnings: list[str]


class _Sample:
    """A uniform sample of the rows that pass by: those with the lowest random keys."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._rng = np.random.default_rng(0)
        self._keys, self._bar = np.empty(0), 1.0
        self.columns: dict[str, Array] = {}

    def add(self, columns: dict[str, Array]) -> None:
        keys = self._rng.random(len(next(iter(columns.values()))))
        new = np.flatnonzero(keys < self._bar)
        self._keys = np.append(self._keys, keys[new])
        if len(self._keys) > self._limit:
            self._bar = np.partition(self._keys, self._limit)[self._limit]
        kept = self._keys < self._bar
        self._keys = self._keys[kept]
        for name, values in columns.items():
            old = self.columns.get(name, values[:0])
            self.columns[name] = np.concatenate([old, values[new]])[kept]


def predict_file(model: Model, source: Path, output: Path, layout: LayoutConfig) -> Findings:
    manifest = model.manifest
    options = ReadOptions(target=manifest.target, **layout.model_dump())
    features, scored = _Sample(_DRIFT_ROWS), _Sample(_SCORED_ROWS)
    warnings: list[str] = []

    def predicted() -> Iterator[pd.DataFrame]:
        for chunk in read_chunks(source, model.columns, options):
            values = parse_columns(chunk, model.features)
            outputs = model.outputs(values)
            if manifest.profile:
                features.add(values)
            if manifest.target in chunk and not warnings:
                try:
                    scored.add(_with_truth(model, chunk[manifest.target], outputs))
                except DataError as error:
                    warnings.append(f"The predictions are not scored. {error}")
            yield _beside(chunk, prediction_columns(outputs, model.decide(outputs), model.classes))

    rows = write_table(predicted(), output)
    scores, truth = {}, scored.columns.get("truth", np.empty(0))
    if len(truth) and not warnings:
        outputs = scored.columns["outputs"]
        found = Predictions(truth, outputs, model.decide(outputs), manifest.positive)
        scores = mean_scores([found], manifest.task)
    if rows:
        warnings += drift_warnings(manifest.profile, model.columns, features.columns)
    return Findings(rows, len(truth), scores, warnings)


def _with_truth(model: Model, cells: "pd.Series[str]", outputs: Array) -> dict[str, Array]:
    column = model.columns[model.manifest.target]
    truth = parse(cells, column)
    if model.classes and (new := truth == UNSEEN).any():
        raise DataError(f"{column.name!r} has the class {cells[new].iloc[0]!r}, new to the model.")
    known = ~is_missing(truth, column)
    return {"truth": truth[known], "outputs": outputs[known]}


def _beside(chunk: pd.DataFrame, predictions: dict[str, Array]) -> pd.DataFrame:
    """An input column that is named like one of ours is kept, as `input_<name>`."""
    names = {}
    for name in predictions.keys() & set(chunk.columns):
        names[name] = f"input_{name}"
        while names[name] in chunk:
            names[name] = f"input_{names[name]}"
    added = pd.DataFrame(predictions, index=chunk.index)
    return pd.concat([chunk.rename(columns=names), added], axis=1)
