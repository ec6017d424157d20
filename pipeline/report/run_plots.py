"""A run's plots, by file name."""

import numpy as np
from markupsafe import Markup

from pipeline.evaluate.metrics import ranked_counts
from pipeline.load.table import Array, spread_sample
from pipeline.report.charts import BLUE, GREY, ORANGE, Plot, matrix
from pipeline.result import Curves, Result, mean_curve

MATRIX_CLASSES = 30
_POINTS, _DOTS = 300, 1200
_UNIT = np.array([0.0, 1.0])


def run_plots(result: Result) -> dict[str, Markup]:
    summary, held_out = result.summary, result.held_out
    plots = {"loss": _loss(result.curves, summary.task)}
    if summary.classes is None:
        return plots | _regression(held_out.truth, held_out.decided, summary.target)
    plots["confusion"] = _confusion(held_out.truth, held_out.decided, summary.classes)
    code = summary.positive_code
    if code is None:
        is_true = held_out.truth[:, None] == np.arange(len(summary.classes))
        rows = spread_sample(np.arange(len(is_true)), 200_000 // len(summary.classes))
        return plots | {"roc": _roc(held_out.outputs[rows].ravel(), is_true[rows].ravel())}
    probability, is_positive = held_out.outputs[:, code], held_out.truth == code
    if is_positive.any() and not is_positive.all():
        plots["roc"] = _roc(probability, is_positive)
        plots["thresholds"] = _thresholds(probability, is_positive)
    return plots


def _loss(curves: Curves, task: str) -> Markup:
    epochs = _thinned(curves.train.shape[1])
    train, validation = curves.train[:, epochs], curves.validation[:, epochs]
    name = "error, as trained" if task == "regression" else "log loss"
    means = np.append(mean_curve(train), mean_curve(validation))
    plot = Plot("epoch", epochs + 1.0, name, np.append(means, [0, 1.1 * np.nanmax(means)]))
    watched = "validation (held-back rows)" if curves.held_back else "validation (held-out rows)"
    for losses, colour, legend in ((train, BLUE, "training"), (validation, ORANGE, watched)):
        plot.band(epochs + 1.0, np.fmin.reduce(losses), np.fmax.reduce(losses), colour)
        plot.line(epochs + 1.0, mean_curve(losses), colour, legend)
    return plot.svg()


def _confusion(truth: Array, decided: Array, classes: list[str]) -> Markup:
    size = len(classes)
    counts = np.bincount(truth * size + decided, minlength=size**2).reshape(size, size)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MATRIX_CLASSES])
    return matrix(counts[np.ix_(shown, shown)], [classes[i] for i in shown], "true", "predicted")


def _roc(probability: Array, is_positive: Array) -> Markup:
    _, (hits,), (misses,) = ranked_counts(probability, is_positive, np.ones((1, len(probability))))
    # Spaced along the curve's length, so that its steep start keeps its shape.
    xs, ys = np.append(0, misses / misses[-1]), np.append(0, hits / hits[-1])
    shown = np.unique(np.searchsorted(xs + ys, np.linspace(0, 2, _POINTS)))
    plot = Plot("false positive rate", _UNIT, "true positive rate", _UNIT)
    plot.line(xs[shown], ys[shown], BLUE, "network")
    plot.line(_UNIT, _UNIT, GREY, "chance", width=1)
    return plot.svg()


def _thresholds(probability: Array, is_positive: Array) -> Markup:
    levels, (hits,), (misses,) = ranked_counts(
        probability, is_positive, np.ones((1, len(probability)))
    )
    shown = np.unique(np.searchsorted(-levels, np.linspace(-levels[0], -levels[-1], _POINTS)))
    plot = Plot("threshold", _UNIT, "share", _UNIT)
    plot.line(levels[shown], (hits / (hits + misses))[shown], BLUE, "precision")
    plot.line(levels[shown], (hits / hits[-1])[shown], ORANGE, "recall")
    return plot.svg()


def _regression(truth: Array, predicted: Array, target: str) -> dict[str, Markup]:
    rows = spread_sample(np.arange(len(truth)), _DOTS)
    both = np.append(truth[rows], predicted[rows])
    ends = np.array([both.min(), both.max()])
    fit = Plot(f"predicted {target}", both, f"true {target}", both)
    fit.line(ends, ends, GREY, "perfect", width=1)
    fit.dots(predicted[rows], truth[rows], BLUE, 2.2, 0.35)
    counts, edges = np.histogram(truth - predicted, 40)
    residuals = Plot("true - predicted", edges, "rows", np.append(counts, 0))
    residuals.bars(edges, counts, BLUE)
    return {"predicted": fit.svg(), "residuals": residuals.svg()}


def _thinned(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, _POINTS).round().astype(int))
