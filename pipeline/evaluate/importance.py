"""Which columns the model relies on: how much worse it scores with each one shuffled."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pipeline import cores
from pipeline.evaluate.metrics import Predictions, score
from pipeline.load.table import Array, spread_sample
from pipeline.preprocess.folds import Fold

if TYPE_CHECKING:
    from pipeline.train.training import Trained

MAX_COLUMNS = 1000
# As many held-out rows, within these bounds, as cost this many multiplications.
_WORK, _MIN_ROWS, _MAX_ROWS = 1e10, 200, 2000
_VALUES_AT_ONCE = 4_000_000


def importance_metric(task: str) -> str:
    return "rmse" if task == "regression" else "log_loss"


def permutation_importance(trained: Trained) -> dict[str, float]:
    """The rise in held-out loss for each column, largest first."""
    table = trained.data.table
    if table.image_shape or len(table.features) > MAX_COLUMNS:
        return {}
    folds = [fold for fold in trained.data.scored if fold.split.repeat == 0]
    weights = trained.network.model.count_params() * len(trained.members[folds[0]])
    rows = np.clip(_WORK / (weights * len(table.features)), _MIN_ROWS, _MAX_ROWS)
    per_fold = max(int(rows / len(folds)), 20)
    rises = np.mean(cores.spread(lambda fold: _rises(trained, fold, per_fold), folds), axis=0)
    return {table.features[at]: float(rises[at]) for at in np.argsort(-rises)}


def _rises(trained: Trained, fold: Fold, limit: int) -> Array:
    table = trained.data.table
    rows = spread_sample(fold.split.held_out, limit)
    inputs = fold.encoder.encode(table.values, rows)
    shuffled = np.random.default_rng(fold.split.fold).permutation(inputs)
    sources = np.array(fold.encoder.sources, object)
    # (variant, 1, input): no column shuffled, then each in turn, with all of its inputs.
    masks = np.array([np.zeros(len(sources), bool), *(sources == n for n in table.features)])[
        :, None
    ]
    losses = []
    step = max(_VALUES_AT_ONCE // inputs.size, 1)
    for at in range(0, len(masks), step):
        variants = np.where(masks[at : at + step], shuffled, inputs)
        outputs = trained.predict(fold, variants.reshape(-1, len(sources)))
        for each in np.split(outputs, len(variants)):
            found = Predictions(table.truth[rows], each, each[:, 0], table.positive)
            losses.append(score(importance_metric(table.task), found))
    return np.subtract(losses[1:], losses[0], dtype=float)
