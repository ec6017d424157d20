"""The trade between precision and recall, for two classes."""

import numpy as np

from pipeline.evaluate.metrics import Predictions, ranked_counts
from pipeline.load.table import Array


def best_threshold(probability: Array, is_positive: Array, metric: str) -> float:
    """The threshold with the best accuracy or balanced accuracy if that ranks runs, else F1."""
    if is_positive.all() or not is_positive.any():
        return 0.5
    levels, (hits,), (misses,) = ranked_counts(
        probability, is_positive, np.ones((1, len(probability)))
    )
    gain = {
        "accuracy": hits - misses,
        "balanced_accuracy": hits / hits[-1] - misses / misses[-1],
    }.get(metric, hits / (hits + misses + hits[-1]))
    best = int(np.argmax(gain))
    return float((levels[best] + np.append(levels, 0)[best + 1]) / 2)


def threshold_table(predictions: Predictions) -> list[dict[str, float | None]]:
    probability = predictions.outputs[:, predictions.positive]
    is_positive = predictions.truth == predictions.positive
    table: list[dict[str, float | None]] = []
    for threshold in (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        flagged = probability >= threshold
        precision = float(is_positive[flagged].mean()) if flagged.any() else None
        table.append({
            "threshold": threshold,
            "flagged": float(flagged.mean()),
            "precision": precision,
            "recall": float(flagged[is_positive].mean()) if is_positive.any() else None,
            "lift": precision and precision / float(is_positive.mean()),
        })  # fmt: skip
    return table
