"""The leaderboard's statistics, on simulated runs whose truth is known."""

from dataclasses import fields

import numpy as np
import pytest
from scipy import stats

from pipeline.evaluate.held_out import HeldOut
from pipeline.evaluate.scores import summarise
from pipeline.publishing import HELD_OUT
from pipeline.ranking import statistics
from pipeline.ranking.leaderboard import Trial, make_boards
from pipeline.result import Summary

ROWS = 350


@pytest.fixture
def simulate(tmp_path):
    def trial(name, right, folds=10, seed=0, units=None, **differences):
        """A run that got right the rows in the mask `right`."""
        rows, fold = np.arange(len(right)), np.arange(len(right)) * folds // len(right)
        truth, decided = np.ones(len(right), int), right.astype(int)
        units = rows if units is None else units
        held_out = HeldOut(rows, 0 * rows, fold, units, truth, np.eye(2)[decided], decided)
        (folder := tmp_path / f"{name}-{seed}").mkdir(exist_ok=True)
        held_out.write(folder / HELD_OUT)
        summary = dict.fromkeys(field.name for field in fields(Summary)) | {
            "run_id": name,
            "task": "binary",
            "metric": "accuracy",
            "folds_hash": f"seed {seed}",
            "held_out_ratio": 1 / 9,
            "baselines": {},
            "scores": {"accuracy": summarise([right[fold == i].mean() for i in range(folds)])},
            "config": {"seed": seed, "model": name, "evaluation": {"column": None}},
        }
        return Trial(
            Summary(**summary | differences), [f"model={name}", f"seed={seed}"], folder, False
        )

    return trial


@pytest.mark.parametrize("folds", [10, 1])
def test_equal_configurations_tie_and_the_correction_removes_the_flattery(simulate, folds):
    rng = np.random.default_rng(0)
    marked, raw, corrected = [], [], []
    for _ in range(200 if folds > 1 else 40):
        # Some rows are hard for every configuration. Each is right on 85% of all rows.
        ease = rng.beta(1.7, 0.3, ROWS)
        [board] = make_boards([simulate(str(i), rng.random(ROWS) < ease, folds) for i in range(20)])
        marked.append(not all(entry.tied for entry in board.entries))
        raw.append(board.entries[0].mean)
        corrected.append(board.best_corrected)
    assert np.mean(marked) <= 0.1
    assert np.mean(raw) > 0.85 + 0.02
    assert np.mean(corrected) == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize("folds", [10, 1])
def test_a_truly_worse_configuration_is_found(simulate, folds):
    rng = np.random.default_rng(0)
    good = [simulate(str(i), rng.random(ROWS) < 0.9, folds) for i in range(19)]
    [board] = make_boards([simulate("poor", rng.random(ROWS) < 0.6, folds), *good])
    assert [entry.tied for entry in board.entries] == [True] * 19 + [False]
    assert board.entries[-1].trials[0].summary.run_id == "poor"
    assert board.entries[0].p_value is None


def test_the_corrected_test_is_a_paired_t_test_with_a_wider_error():
    differences = np.random.default_rng(0).normal(0.02, 0.03, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert statistics.fold_p_value(differences, 0) == pytest.approx(plain.pvalue)
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 10 / 9), 9)
    assert statistics.fold_p_value(differences, 1 / 9) == pytest.approx(expected)


def test_grouped_rows_are_resampled_by_group(simulate):
    right = np.repeat(np.arange(10) < 7, 35)

    def width(units):
        low, high = make_boards([simulate("a", right, 1, units=units)])[0].entries[0].interval
        return high - low

    assert width(np.arange(ROWS) // 35) > 4 * width(None)


@pytest.mark.parametrize("field", ["data_hash", "folds_hash", "target"])
def test_runs_on_other_data_folds_or_targets_are_ranked_apart(simulate, field):
    right = np.arange(ROWS) % 5 > 0
    trials = [simulate("a", right), simulate("b", ~right), simulate("c", right, **{field: "other"})]
    assert [len(board.entries) for board in make_boards(trials)] == [2, 1]


def test_seeds_are_pooled_and_a_repeated_run_counts_once(simulate):
    rng = np.random.default_rng(0)
    trials = [simulate(name, rng.random(ROWS) < 0.8, seed=seed) for name in "ab" for seed in (0, 1)]
    [board] = make_boards([*trials, trials[0]])
    for entry in board.entries:
        assert (len(entry.trials), entry.folds, len(entry.overrides)) == (2, 20, 1)
        means = [trial.summary.scores["accuracy"]["mean"] for trial in entry.trials]
        assert entry.mean == pytest.approx(np.mean(means))
