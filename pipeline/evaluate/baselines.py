"""Simpler models, scored on the network's folds."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline import cores
from pipeline.config.schema import EvaluationConfig
from pipeline.evaluate.metrics import Predictions
from pipeline.evaluate.scores import mean_scores
from pipeline.evaluate.threshold import best_threshold
from pipeline.load.table import Array, Table
from pipeline.portable.outputs import as_probabilities, decide
from pipeline.preprocess.folds import Fold, Prepared
from pipeline.preprocess.layout import fit_encoder

Baselines = dict[str, dict[str, float | None]]


def score_baselines(data: Prepared, config: EvaluationConfig) -> Baselines:
    folds = {"constant": [_constant(data.table, fold, config) for fold in data.scored]}
    if config.baselines:
        makers = _estimators(data.table.task == "regression", config.metric)
        results = cores.spread(
            lambda fold: _fit_estimators(makers, data, fold, config),
            data.scored,
            bytes_each=16 * data.table.size * data.layout.width,
        )
        folds.update({name: [result[name] for result in results] for name in makers})
    return {name: mean_scores(found, data.table.task) for name, found in folds.items()}


def _constant(table: Table, fold: Fold, config: EvaluationConfig) -> Predictions:
    truth = table.truth[fold.split.train]
    if table.task == "regression":
        guess = np.array([[np.median(truth) if config.metric == "mae" else truth.mean()]])
    else:
        guess = as_probabilities(
            np.bincount(truth, minlength=len(table.classes))[None] / len(truth)
        )
    outputs = np.repeat(guess, len(fold.split.held_out), axis=0)
    decided = decide(outputs, None, 0.5)
    return Predictions(table.truth[fold.split.held_out], outputs, decided, table.positive)


def _estimators(regression: bool, metric: str) -> dict[str, Callable[[], Any]]:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    warnings.simplefilter("ignore", ConvergenceWarning)
    boosting = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    loss = {"loss": "absolute_error"} if metric == "mae" else {}
    return {
        "linear": Ridge if regression else lambda: LogisticRegression(max_iter=300),
        "boosting": lambda: boosting(random_state=0, **loss),
    }


def _fit_estimators(
    makers: dict[str, Callable[[], Any]], data: Prepared, fold: Fold, config: EvaluationConfig
) -> dict[str, Predictions]:
    table, split = data.table, fold.split
    encoder = fit_encoder(table, replace(data.layout, spikes=0), split.train, "standard")
    train, held_out = (encoder.encode(table.values, rows) for rows in (split.train, split.held_out))
    truth = table.truth[split.train]
    if (truth == truth[0]).all():
        return dict.fromkeys(makers, _constant(table, fold, config))
    found = {}
    for name, make in makers.items():
        estimator = make()
        # Boosting's own early stopping stratifies, which a class of one row cannot bear.
        if name == "boosting" and table.classes and 1 in np.bincount(truth):
            estimator.set_params(early_stopping=False)
        estimator.fit(train, truth)
        threshold = 0.5 if config.threshold == "auto" else config.threshold
        if config.threshold == "auto" and table.positive is not None:
            own = _outputs(estimator, train, table)[:, table.positive]
            threshold = best_threshold(own, truth == table.positive, config.metric)
        outputs = _outputs(estimator, held_out, table)
        decided = decide(outputs, table.positive, threshold)
        found[name] = Predictions(table.truth[split.held_out], outputs, decided, table.positive)
    return found


def _outputs(estimator: Any, inputs: Array, table: Table) -> Array:
    if table.task == "regression":
        return np.asarray(estimator.predict(inputs), float)[:, None]
    probabilities = np.zeros((len(inputs), len(table.classes)))
    probabilities[:, estimator.classes_] = estimator.predict_proba(inputs)
    return as_probabilities(probabilities)
