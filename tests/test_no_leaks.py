"""Held-out rows must reach nothing that is fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import SMALL, load_table, make_frame, run_stages

from pipeline.build.building import build
from pipeline.evaluate.evaluation import evaluate
from pipeline.preprocess.folds import preprocess
from pipeline.train.members import plan_members
from pipeline.train.training import train

SCALES = ["none", "standard", "minmax", "robust", "power", "quantile", "rank"]
EVALUATIONS = {
    "kfold": ["evaluation=kfold", "evaluation.folds=3"],
    "holdout": ["evaluation=holdout", "evaluation.test_size=0.5"],
    "group": ["evaluation=group", "evaluation.column=site", "evaluation.folds=3"],
    "time": ["evaluation=time", "evaluation.column=site", "evaluation.folds=3"],
    "test": ["evaluation=test"],
}
CASES = [*(("kfold", scale) for scale in SCALES), *((m, "standard") for m in list(EVALUATIONS)[1:])]


def table_and_overrides(task, rows, method, scale, folder, shuffle_labels=False):
    frame = make_frame(task, rows).assign(site=np.arange(rows) // 10)
    if shuffle_labels:
        frame["y"] = np.random.default_rng(0).permutation(frame.y.to_numpy())
    overrides = [*EVALUATIONS[method], f"dataset.scale={scale}", "dataset.drop=[site]"]
    if method == "test":
        frame[rows // 2 :].to_csv(folder / "test.csv", index=False)
        return frame[: rows // 2], [*overrides, f"dataset.test_path={folder}/test.csv"]
    return frame, overrides


@pytest.mark.parametrize(("method", "scale"), CASES)
def test_shuffled_labels_score_at_chance_though_the_network_memorises(method, scale, tmp_path):
    frame, overrides = table_and_overrides("binary", 600, method, scale, tmp_path, True)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(600, 30))).add_prefix("n")
    if method == "test":
        test = pd.read_csv(tmp_path / "test.csv").join(noise[300:].reset_index(drop=True))
        test.to_csv(tmp_path / "test.csv", index=False)
    summary = run_stages(
        frame.join(noise), *SMALL, "model.units=[64]", "trainer.epochs=25",
        "trainer.learning_rate=0.02", *overrides,
    ).summary  # fmt: skip
    assert summary.train_scores["roc_auc"] > 0.68
    assert summary.scores["roc_auc"]["mean"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(("method", "scale"), CASES)
def test_changing_held_out_rows_changes_nothing_fitted(method, scale, tmp_path):
    frame, overrides = table_and_overrides("regression", 240, method, scale, tmp_path)
    config, table = load_table(frame, *SMALL, *overrides, "trainer.epochs=4", "trainer.patience=1")

    def fit(table):
        data = preprocess(table, config)
        members = plan_members(data, config)
        trained = train(build(config.model, data), data, members, config.trainer, lambda _: None)
        return data.scored[0], trained.members[data.scored[0]][0].weights.trainable

    fold, weights = fit(table)
    values = {name: column.copy() for name, column in table.values.items()}
    for name in ("a", "b", "noise", "y"):
        values[name][fold.split.held_out] = values[name][fold.split.held_out] * -30 + 5
    values["colour"][fold.split.held_out] = 0
    changed, changed_weights = fit(replace(table, values=values))

    assert (changed.encoder, changed.centre, changed.spread) == (
        fold.encoder,
        fold.centre,
        fold.spread,
    )
    assert all((a == b).all() for a, b in zip(weights, changed_weights, strict=True))


def test_an_automatic_threshold_ignores_the_held_out_rows(tmp_path):
    frame, overrides = table_and_overrides("binary", 240, "test", "standard", tmp_path)
    config, table = load_table(frame, *SMALL, *overrides, "evaluation.threshold=auto")

    def threshold(table):
        data = preprocess(table, config)
        members = plan_members(data, config)
        trained = train(build(config.model, data), data, members, config.trainer, lambda _: None)
        return evaluate(trained, config.evaluation).threshold

    flipped = np.append(table.truth[:120], 1 - table.truth[120:])
    assert (
        threshold(replace(table, values={**table.values, "y": flipped})) == threshold(table) != 0.5
    )
