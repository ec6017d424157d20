"""Ranks runs, but only against runs that were scored on the same rows."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pipeline.config.metrics import METRICS, direction
from pipeline.evaluate.baselines import Baselines
from pipeline.evaluate.held_out import HeldOut
from pipeline.evaluate.metrics import score
from pipeline.evaluate.scores import by_fold, summarise
from pipeline.load.table import Array
from pipeline.publishing import HELD_OUT
from pipeline.ranking import statistics
from pipeline.result import Summary


@dataclass(frozen=True, eq=False)
class Trial:
    """A finished run."""

    summary: Summary
    overrides: list[str]
    folder: Path
    reused: bool

    @cached_property
    def configuration(self) -> str:
        return json.dumps({**self.summary.config, "seed": None}, sort_keys=True)


@dataclass(frozen=True)
class Failure:
    run_id: str | None
    overrides: list[str]
    error: str


@dataclass(frozen=True)
class Entry:
    """A configuration, over all of its seeds."""

    trials: list[Trial]
    mean: float | None
    std: float | None
    folds: int
    interval: tuple[float, float] | None
    # Against the best, adjusted. The best has none.
    p_value: float | None

    @property
    def tied(self) -> bool:
        beaten = self.p_value is not None and self.p_value < statistics.SIGNIFICANCE
        return self.mean is not None and not beaten

    @property
    def overrides(self) -> list[str]:
        pooled = len(self.trials) > 1
        return [o for o in self.trials[0].overrides if not (pooled and o.startswith("seed="))]


@dataclass(frozen=True)
class Board:
    metric: str
    # Best first.
    entries: list[Entry]
    best_corrected: float | None
    baselines: Baselines

    @property
    def best(self) -> Summary:
        return self.entries[0].trials[0].summary


def make_boards(trials: Sequence[Trial], metric: str | None = None) -> list[Board]:
    """One board for each set of comparable runs, largest first. Of twin runs, the first counts."""
    splits: dict[tuple[object, ...], dict[str, dict[int, Trial]]] = {}
    for trial in trials:
        found = trial.summary
        ranked_by = metric if metric in METRICS[found.task] else found.metric
        method = (found.evaluation, found.config["evaluation"]["column"])
        split = (found.folds_hash, found.data_hash, found.target, found.positive, method, ranked_by)
        seeds = splits.setdefault(split, {}).setdefault(trial.configuration, {})
        seeds.setdefault(found.config["seed"], trial)

    # Seeds give different folds. Splits that hold the very same configurations are pooled.
    pooled: dict[tuple[object, ...], dict[str, list[list[Trial]]]] = {}
    for (_, *rest), configurations in splits.items():
        board = pooled.setdefault((frozenset(configurations), *rest), {})
        for configuration, seeds in configurations.items():
            board.setdefault(configuration, []).append(list(seeds.values()))
    boards = [_rank(list(board.values()), str(key[-1])) for key, board in pooled.items()]
    return sorted(boards, key=lambda board: -len(board.entries))


@dataclass(frozen=True, eq=False)
class _Measured:
    trials: list[Trial]
    folds: Array
    pooled: float
    # (2, sample), as `Bootstrap.scores` gives.
    resampled: Array

    @property
    def mean(self) -> float:
        mean = summarise(self.folds.tolist())["mean"]
        return math.nan if mean is None else mean


def _rank(configurations: list[list[list[Trial]]], metric: str) -> Board:
    """`configurations` is indexed by configuration, then split, then seed on that split."""
    first = configurations[0][0][0].summary
    units = [HeldOut.read(seeds[0].folder / HELD_OUT).unit for seeds in configurations[0]]
    bootstrap = statistics.Bootstrap(np.concatenate(units))
    sign = direction(metric)
    measured = [_measure(splits, metric, bootstrap) for splits in configurations]
    # Equal scores get the same order wherever the runs came from.
    measured.sort(key=lambda each: each.trials[0].configuration)
    measured.sort(key=lambda each: np.nan_to_num(-sign * each.mean, nan=np.inf))
    best, one_split = measured[0], len(by_fold(first.scores[metric])) == 1

    def entry(each: _Measured) -> Entry:
        if one_split:
            interval = statistics.bootstrap_interval(each.resampled[0])
            gaps = best.resampled[0] - each.resampled[0]
            p_value = statistics.bootstrap_p_value(best.mean - each.mean, gaps)
        else:
            interval = statistics.fold_interval(each.folds, first.held_out_ratio)
            p_value = statistics.fold_p_value(best.folds - each.folds, first.held_out_ratio)
        found = summarise(each.folds.tolist())
        against_best = None if each is best else statistics.adjusted(p_value, len(measured))
        return Entry(
            each.trials, found["mean"], found["std"], len(each.folds), interval, against_best
        )

    picking = statistics.score_of_picking([each.resampled for each in measured], sign)
    # The bias is measured on pooled rows, and taken off the mean over folds that is ranked.
    flattery = max(sign * (best.pooled - picking), 0) if len(measured) > 1 else 0
    corrected = best.mean - sign * flattery
    entries = [entry(each) for each in measured]
    return Board(
        metric, entries, corrected if math.isfinite(corrected) else None, _baselines(entries)
    )


def _measure(splits: list[list[Trial]], metric: str, bootstrap: statistics.Bootstrap) -> _Measured:
    # Seeds that share their folds are averaged fold by fold, as they add no new rows.
    folds = [
        np.mean([by_fold(t.summary.scores[metric]) for t in seeds], axis=0) for seeds in splits
    ]
    pooled, resampled = [], []
    for turn in range(max(map(len, splits))):
        chosen = [seeds[turn % len(seeds)] for seeds in splits]
        held_out = HeldOut.join([HeldOut.read(trial.folder / HELD_OUT) for trial in chosen])
        predictions = held_out.predictions(chosen[0].summary.positive_code)
        pooled.append(score(metric, predictions))
        resampled.append(bootstrap.scores(metric, predictions))
    trials = [trial for seeds in splits for trial in seeds]
    return _Measured(
        trials, np.concatenate(folds), float(np.mean(pooled)), np.mean(resampled, axis=0)
    )


def _baselines(entries: list[Entry]) -> Baselines:
    """From the best configuration that has the most of them, averaged over its seeds."""
    trials = max(entries, key=lambda entry: len(entry.trials[0].summary.baselines)).trials

    def mean(name: str, metric: str) -> float | None:
        values = (trial.summary.baselines[name][metric] for trial in trials)
        return summarise([math.nan if value is None else value for value in values])["mean"]

    return {
        name: {metric: mean(name, metric) for metric in scores}
        for name, scores in trials[0].summary.baselines.items()
    }
