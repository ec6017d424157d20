import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import QUICK, SMALL, make_frame, run_stages

from pipeline.config.metrics import METRICS
from pipeline.evaluate.metrics import Predictions, score, weighted_scores
from pipeline.evaluate.scores import by_fold, scores_over
from pipeline.evaluate.threshold import best_threshold
from pipeline.portable.outputs import decide
from pipeline.report.wording import warnings_of


def random_predictions(task, positive, rng):
    if task == "regression":
        truth = rng.normal(1e6, 3, 200)
        outputs = (truth + rng.normal(size=200))[:, None]
    else:
        truth = rng.integers(2 if task == "binary" else 4, size=200)
        # Few distinct values, so that ties are tested.
        outputs = rng.integers(1, 4, (200, truth.max() + 1)) + np.eye(truth.max() + 1)[truth]
        outputs /= outputs.sum(axis=1, keepdims=True)
    return Predictions(truth, outputs, decide(outputs, positive, 0.5), positive)


def scikit_learn_scores(p, weights):
    y, guess, w = p.truth, p.decided, {"sample_weight": weights}
    if p.outputs.shape[1] == 1:
        return {
            "mae": metrics.mean_absolute_error(y, guess, **w),
            "rmse": metrics.root_mean_squared_error(y, guess, **w),
            "r2": metrics.r2_score(y, guess, **w),
        }
    shared = {
        "accuracy": metrics.accuracy_score(y, guess, **w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess, **w),
        "log_loss": metrics.log_loss(y, p.outputs, **w),
    }
    if p.positive is None:
        return shared | {
            "f1": metrics.f1_score(y, guess, average="macro", **w),
            "roc_auc": metrics.roc_auc_score(y, p.outputs, multi_class="ovr", **w),
            "brier": metrics.brier_score_loss(y, p.outputs, **w),
        }
    y, guess, chance = y == p.positive, guess == p.positive, p.outputs[:, p.positive]
    return shared | {
        "f1": metrics.f1_score(y, guess, **w),
        "roc_auc": metrics.roc_auc_score(y, chance, **w),
        "brier": metrics.brier_score_loss(y, chance, **w),
        "precision": metrics.precision_score(y, guess, **w),
        "recall": metrics.recall_score(y, guess, **w),
        "average_precision": metrics.average_precision_score(y, chance, **w),
    }


@pytest.mark.parametrize(
    ("task", "positive"), [("binary", 0), ("binary", 1), ("multiclass", None), ("regression", None)]
)
def test_scores_match_scikit_learn_with_and_without_weights(task, positive):
    rng = np.random.default_rng(0)
    predictions = random_predictions(task, positive, rng)
    weights = np.array([np.ones(200), rng.poisson(1, 200)])
    for sample, row_weights in enumerate(weights):
        ours = {m: weighted_scores(m, predictions, weights)[sample] for m in METRICS[task]}
        assert ours == pytest.approx(scikit_learn_scores(predictions, row_weights))


def test_an_undefined_score_is_left_out_and_never_zero():
    whole = random_predictions("binary", 1, np.random.default_rng(0))
    found = scores_over([whole[whole.truth == 0], whole], "binary")
    for name in ("roc_auc", "recall", "average_precision", "balanced_accuracy"):
        assert found[name]["mean"] == score(name, whole)
        assert np.isnan(by_fold(found[name])).tolist() == [True, False]
    flat = Predictions(np.full(3, 0.1), np.zeros((3, 1)), np.zeros(3), None)
    assert scores_over([flat], "regression")["r2"]["mean"] is None


def test_the_best_threshold_separates_the_classes():
    probability = np.array([0.05, 0.1, 0.2, 0.3])
    assert best_threshold(probability, probability > 0.15, "f1") == pytest.approx(0.15)


@pytest.mark.parametrize("task", METRICS)
def test_a_run_learns_beside_its_baselines_and_finds_the_columns_that_matter(task):
    overrides = [
        "model=simple",
        "trainer.learning_rate=0.01",
        "trainer.epochs=30",
        "evaluation.folds=3",
    ]
    summary = run_stages(make_frame(task, 300), *overrides).summary
    loss = summary.metric
    assert list(summary.baselines) == ["constant", "linear", "boosting"]
    for found in (summary.scores[loss]["mean"], summary.baselines["linear"][loss]):
        assert found < 0.65 * summary.baselines["constant"][loss]
    assert list(summary.importance)[:2] == ["a", "b"]
    assert abs(summary.importance["noise"]) < 0.1 * summary.importance["a"]


def test_the_run_says_when_a_baseline_wins():
    summary = run_stages(
        make_frame(), "model=simple", "trainer.epochs=1", "evaluation.folds=3"
    ).summary
    assert any("does not beat" in text and "linear model" in text for text in warnings_of(summary))


def test_rare_classes_and_pandas_types_work():
    frame = make_frame("multiclass").assign(
        flag=np.arange(120) % 3 == 0,
        count=pd.array([None, *np.arange(119) % 9], "Int64"),
        size=pd.Categorical(["s", "m", None] * 40),
        ratio=np.append(np.inf, np.random.default_rng(0).random(119)),
    )
    frame.loc[0, "y"] = "once"
    result = run_stages(frame, "model=simple", "trainer.epochs=2", "evaluation.folds=3")
    assert result.summary.classes == ["low", "mid", "once", "top"]
    assert set(result.summary.features) == set(frame.columns) - {"y"}
    assert all(len(found["folds"]) == 3 for found in result.summary.scores.values())
    np.testing.assert_allclose(result.held_out.outputs.sum(axis=1), 1)


def test_class_weights_raise_the_recall_of_the_weighted_class():
    def recall(weights):
        overrides = [f"trainer.class_weight={weights}", "trainer.epochs=20", "evaluation.folds=3"]
        summary = run_stages(make_frame(), *SMALL, *overrides, "trainer.learning_rate=0.01").summary
        return summary.scores["recall"]["mean"]

    assert recall("{yes:20}") > recall("{no:20}") + 0.2


@pytest.mark.parametrize("unit", [1e-30, 1e26])
def test_the_targets_units_do_not_change_how_well_it_is_learned(unit):
    frame, overrides = make_frame("regression"), ["model=simple", *QUICK]
    plain, scaled = (run_stages(frame.assign(y=frame.y * u), *overrides).summary for u in (1, unit))
    assert scaled.scores["r2"]["mean"] == pytest.approx(plain.scores["r2"]["mean"], abs=1e-3)
    for name, found in scaled.baselines.items():
        assert found["r2"] == pytest.approx(plain.baselines[name]["r2"], abs=0.02)
