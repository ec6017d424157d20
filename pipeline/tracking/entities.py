"""A run's settings and scores, as MLflow parameters and metrics."""

import json
import math
import time
from collections.abc import Iterable, Iterator

from mlflow.entities import Metric, Param

from pipeline.config.validate import Settings
from pipeline.evaluate.scores import by_fold
from pipeline.result import Result, mean_curve

# A longer curve is thinned to about this many points.
_CURVE_POINTS = 500


def as_params(flat: Settings) -> list[Param]:
    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return [Param(key, text(value)[:6000]) for key, value in flat.items()]


def as_metrics(points: Iterable[tuple[str, float | None, int]]) -> list[Metric]:
    now = int(time.time() * 1000)
    return [
        Metric(key, value, now, step)
        for key, value, step in points
        if value is not None and math.isfinite(value)
    ]


def run_points(result: Result) -> Iterator[tuple[str, float | None, int]]:
    """(key, value, step) for each of a run's metrics."""
    summary, metric = result.summary, result.summary.metric
    for name, score in summary.scores.items():
        yield name, score["mean"], 0
        for fold, value in enumerate(by_fold(score)):
            yield f"fold_{name}", value, fold
    yield f"{metric}_std", summary.scores[metric]["std"], 0
    yield f"train_{metric}", summary.train_scores[metric], 0
    for name, scores in summary.baselines.items():
        yield f"{name}_{metric}", scores[metric], 0
    yield "train_seconds", summary.seconds["train"], 0
    for key, losses in (("loss", result.curves.train), ("val_loss", result.curves.validation)):
        curve = mean_curve(losses)
        for epoch in range(len(curve) - 1, -1, -math.ceil(len(curve) / _CURVE_POINTS)):
            yield key, float(curve[epoch]), epoch + 1
