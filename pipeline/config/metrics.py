"""The names of the scores. `evaluate.metrics` computes them."""

import math

from pipeline.portable.errors import ConfigError

_FOR_CLASSES = ("accuracy", "balanced_accuracy", "f1", "roc_auc", "log_loss", "brier")
METRICS = {
    "binary": (*_FOR_CLASSES, "precision", "recall", "average_precision"),
    "multiclass": _FOR_CLASSES,
    "regression": ("mae", "rmse", "r2"),
}
_LOSSES = {"log_loss", "brier", "mae", "rmse"}


def direction(metric: str) -> int:
    """+1 where a higher score is better, and -1 where a lower one is."""
    return -1 if metric in _LOSSES else 1


def limits(metric: str) -> tuple[float, float]:
    if metric in _LOSSES:
        return 0, math.inf
    return -math.inf if metric == "r2" else 0, 1


def check_metric(metric: str, task: str | None = None) -> None:
    choices = METRICS[task] if task else (*METRICS["binary"], *METRICS["regression"])
    if metric not in choices:
        scope = f" for a {task} task" if task else ""
        raise ConfigError(
            f"evaluation.metric={metric} is not a score{scope}. Use one of: {', '.join(choices)}."
        )
