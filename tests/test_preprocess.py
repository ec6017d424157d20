import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.model_selection import StratifiedKFold
from support import make_frame, prepare

from pipeline.portable.errors import DataError
from pipeline.preprocess.layout import MAX_LEVELS
from pipeline.preprocess.scalers import fit_scaler
from pipeline.train.members import plan_members


def encoded(data, fold=None):
    return (fold or data.final).encoder.encode(data.table.values, np.arange(data.table.size))


def test_unshuffled_folds_are_those_of_scikit_learn():
    _, data = prepare(None, "experiment=ionosphere_cv")
    theirs = StratifiedKFold(10).split(data.table.truth, data.table.truth)
    for fold, (_, held_out) in zip(data.scored, theirs, strict=True):
        assert fold.split.held_out.tolist() == held_out.tolist()


def test_each_repeat_holds_out_every_row_once_in_stratified_folds():
    _, data = prepare(make_frame("multiclass"), "evaluation=kfold", "evaluation.repeats=2")
    splits = [fold.split for fold in data.scored]
    for repeat in (splits[:10], splits[10:]):
        assert sorted(np.concatenate([split.held_out for split in repeat])) == list(range(120))
        counts = [np.bincount(data.table.truth[split.held_out]) for split in repeat]
        assert np.ptp(counts, axis=0).max() <= 1
    assert splits[0].held_out.tolist() != splits[10].held_out.tolist()
    assert len(data.final.split.train) == 120


def test_a_holdout_has_the_asked_size_and_without_refit_is_the_saved_model():
    _, data = prepare(None, "experiment=ionosphere_wide", "evaluation.refit=false")
    assert len(data.final.split.held_out) == 116
    assert data.folds == data.scored == [data.final]


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_together_also_for_early_stopping(seed):
    groups = np.random.default_rng(seed).zipf(1.3, 120) % 25
    config, data = prepare(
        make_frame().assign(site=groups), "evaluation=group", "evaluation.column=site",
        "evaluation.folds=4", "trainer.patience=5", f"seed={seed}",
    )  # fmt: skip
    assert "site" not in data.table.features
    assert all(len(fold.split.held_out) for fold in data.scored)
    for member in plan_members(data, config):
        parts = [
            set(groups[rows])
            for rows in (member.train, member.held_back, member.fold.split.held_out)
        ]
        assert sum(map(len, parts)) == len(set(groups))


@pytest.mark.parametrize("seed", range(5))
def test_time_folds_train_on_earlier_rows_also_for_early_stopping(seed):
    days = np.random.default_rng(seed).integers(0, 30, 120)
    frame = make_frame().assign(day=np.datetime64("2024-01-01") + days)
    config, data = prepare(frame, "evaluation=time", "evaluation.column=day", "trainer.patience=5")
    assert len(data.scored) == 5
    for member in plan_members(data, config):
        assert days[member.train].max() < days[member.held_back].min()
        assert days[member.held_back].max() < days[member.fold.split.held_out].min(initial=99)


def test_copied_rows_stay_in_one_fold_but_chance_repeats_do_not():
    _, data = prepare(pd.concat([make_frame()] * 3))
    for fold in data.scored:
        assert not set(fold.split.train % 120) & set(fold.split.held_out % 120)
    _, coarse = prepare(make_frame()[["colour", "y"]])
    assert [len(fold.split.held_out) for fold in coarse.scored] == [12] * 10


def test_too_few_rows_for_the_folds_says_how_many_would_work():
    with pytest.raises(DataError, match=r"evaluation\.folds=8 or fewer"):
        prepare(make_frame(rows=8), "evaluation=kfold")


@pytest.mark.parametrize(
    ("scale", "theirs"),
    [
        ("standard", preprocessing.StandardScaler()),
        ("minmax", preprocessing.MinMaxScaler()),
        ("robust", preprocessing.RobustScaler()),
        ("power", preprocessing.PowerTransformer()),
    ],
)
def test_scalers_match_scikit_learn(scale, theirs):
    numbers = np.random.default_rng(0).lognormal(size=(3, 200)) - 1
    ours = fit_scaler(numbers, scale).apply(numbers.copy())
    np.testing.assert_allclose(ours.T, theirs.fit_transform(numbers.T), atol=1e-4)


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "power", "quantile", "rank"])
def test_scalers_keep_order_and_stay_finite_on_awkward_columns(scale):
    rng = np.random.default_rng(0)
    numbers = np.sort([
        np.full(100, 0.1), np.full(100, np.nan), (rng.random(100) < 0.05) * 1.0,
        rng.normal(0, 1e200, 100), 1.7e9 + np.arange(100), -rng.lognormal(10, 3, 100),
    ])  # fmt: skip
    scaled = fit_scaler(numbers, scale).apply(numbers.copy())
    assert np.isfinite(scaled).all() and (np.diff(scaled) >= 0).all()
    assert np.abs(scaled[:2]).max() < 1e-6
    assert (np.ptp(scaled[2:], axis=1) > 0.5).all()


@pytest.mark.parametrize("offset", [2e3, 1e6, 1e8, 1.7e9, -1.7e9, 1.7e12])
def test_power_scaling_keeps_a_narrow_column_far_from_zero(offset):
    skewed = np.linspace(0, 1, 100) ** 3 * 100
    numbers = offset + np.array([skewed, -skewed[::-1]])
    scaled = fit_scaler(numbers, "power").apply(numbers.copy())
    assert scaled.std(axis=1) == pytest.approx(1, abs=0.01)
    assert (np.diff(scaled[:, 20:80]) > 0).all()


def test_gaps_are_filled_and_flagged():
    frame = make_frame()[["noise", "y"]]
    frame.loc[1, "noise"] = np.inf
    _, data = prepare(frame, "dataset.scale=none")
    gaps = ~np.isfinite(frame.noise)
    assert (encoded(data)[:, 1] == gaps).all()
    np.testing.assert_allclose(encoded(data)[gaps, 0], frame.noise[~gaps].median(), rtol=1e-6)


def test_a_category_first_met_in_held_out_rows_sets_no_input():
    frame = make_frame()[["colour", "y"]]
    frame.loc[3, "colour"] = "pink"
    _, data = prepare(frame, "evaluation=kfold")
    for fold in data.scored:
        assert encoded(data, fold)[3].sum() == (3 in fold.split.train)


def test_many_categories_stay_bounded_in_width():
    towns = [f"town{row % 600}" for row in range(3000)]
    _, data = prepare(make_frame(rows=3000)[["a", "y"]].assign(town=towns))
    assert data.layout.width <= MAX_LEVELS + 3


def test_dates_become_calendar_features():
    days = pd.date_range("2023-11-20 06:00", periods=120, freq="25h")
    _, data = prepare(make_frame()[["y"]].assign(day=days), "dataset.scale=none")
    columns = dict(zip((part for _, part in data.layout.numbers), encoded(data).T, strict=True))
    assert (columns["weekday"] == days.day_of_week).all()
    assert (columns["day_of_month"] == days.day - 1).all()
    np.testing.assert_allclose(columns["day_sin"], np.sin(2 * np.pi * days.hour / 24), atol=1e-5)


def test_spikes_are_found_in_training_rows_only_and_flag_their_exact_value():
    frame = make_frame("regression", 200)[["a", "b", "y"]]
    frame.loc[:29, "a"], frame.loc[30:44, "b"], frame.loc[180:, "b"] = 9.99, -1, 0.5
    frame.loc[:29, "y"], frame.loc[30:44, "y"], frame.loc[180:, "y"] = 5000, -5000, 9000
    frame.loc[45, "a"], frame.loc[50:69, "a"] = 9.991, 0.0  # 0 is common, but says nothing
    _, data = prepare(frame, "model.spikes=3", "evaluation=holdout", "evaluation.shuffle=false")
    [fold] = data.scored
    assert fold.encoder.sources[2:] == ["a", "b", None]
    flags = np.column_stack([frame.a == 9.99, frame.b == -1, np.zeros(200)])
    assert (encoded(data, fold)[:, 2:] == flags).all()
    assert ("b", 0.5) in data.final.encoder.spikes
