"""`pipeline.fit`, and users' own networks."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import QUICK, SMALL, client, make_frame, read_json, run_stages, statuses

import pipeline
from pipeline.config.compose import CONF

NETWORKS = """
import keras
from keras import layers

def dense(shape, outputs, width=8):
    hidden = [layers.Dense(width, "relu"), layers.LayerNormalization()]
    return keras.Sequential([*hidden, layers.Dense(outputs, "softmax")])

def convolution(shape, outputs):
    inputs = keras.Input(shape)
    x = layers.Conv1D(8, 3, activation="relu")(layers.Reshape((-1, 1))(inputs))
    x = layers.Dropout(0.1)(layers.BatchNormalization(momentum=0.5)(layers.Flatten()(x)))
    x = layers.Dense(outputs, kernel_constraint=keras.constraints.MaxNorm(2))(x)
    return keras.Model(inputs, layers.Softmax()(x))

def recurrent(shape, outputs):
    return keras.Sequential([layers.Reshape((1, -1)), layers.LSTM(8), layers.Dense(outputs)])

def wrong_size(shape, outputs):
    return keras.Sequential([layers.Dense(outputs + 1)])

def with_code(shape, outputs):
    return keras.Sequential([layers.Lambda(lambda x: x), layers.Dense(outputs)])
"""


@pytest.fixture
def networks(workdir, monkeypatch):
    Path("networks.py").write_text(NETWORKS)
    monkeypatch.syspath_prepend(workdir)


def test_fit_in_a_script_leaves_the_caller_alone(workdir):
    make_frame().to_parquet("t.parquet")
    script = """
import logging, random, sys
import pipeline
assert "numpy" not in sys.modules
import mlflow, numpy, pandas

def network(shape, outputs):
    import keras
    return keras.Sequential([keras.layers.Dense(5), keras.layers.Dense(outputs)])

def state():
    root = logging.getLogger()
    return (
        random.getstate(), numpy.random.get_state()[1].tolist(), root.level, root.handlers[:],
        logging.getLogger("mlflow").level, mlflow.active_run().info.run_id,
    )

frame = pandas.read_parquet("t.parquet")
logging.basicConfig(filename="mine.log", level=logging.INFO)
with mlflow.start_run():
    before, copy = state(), frame.copy()
    quick = "trainer.epochs=2 evaluation=holdout evaluation.baselines=false"
    first, second = (pipeline.fit("model=wide", quick, data=frame, target="y") for _ in range(2))
    own = pipeline.fit("model._target_=__main__.network", quick, data=frame, target="y")
    pipeline.load_model(first.folder).predict(frame)
    assert state() == before and frame.equals(copy)
assert first.scores == second["scores"] and first.run_id != second.run_id
assert own.network == "7-5-1" and "log_loss" in repr(first)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert statuses() == ["FINISHED"] * 3


@pytest.mark.parametrize("name", ["dense", "convolution", "recurrent"])
def test_a_users_network_learns_and_is_saved_as_it_was_scored(networks, name):
    frame = make_frame("multiclass")
    run = pipeline.fit(
        *SMALL, f"model._target_=networks.{name}", "evaluation=train", "trainer.epochs=30",
        "trainer.learning_rate=0.02", "model.ensemble=2", data=frame, target="y",
    )  # fmt: skip
    assert run.scores["accuracy"]["mean"] > 0.75
    columns = list(run.predictions.filter(like="probability"))
    np.testing.assert_allclose(run.predict(frame)[columns], run.predictions[columns], atol=1e-5)


def test_a_users_network_takes_arguments_and_stacks(networks):
    overrides = ["model._target_=networks.dense", "+model.width=5", *QUICK]
    first, again = (run_stages(make_frame("multiclass"), *SMALL, *overrides) for _ in range(2))
    assert first.summary.network == "7-5-3"
    assert first.summary.scores == again.summary.scores


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model._target_=networks.absent"], "cannot be imported"),
        (["model._target_=networks.wrong_size"], r"needs \(None, 3\)"),
        (["model._target_=networks.with_code"], "Lambda"),
        (["model._target_=networks.dense", "+model.widht=3"], "widht"),
    ],
)
def test_a_faulty_network_is_explained(networks, overrides, message):
    with pytest.raises(pipeline.ConfigError, match=message):
        run_stages(make_frame("multiclass"), *SMALL, *overrides)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_an_ensemble_is_saved_as_one_network(workdir, task):
    frame = make_frame(task).assign(y=lambda f: f.y if task == "regression" else (f.y == "yes") * 7)
    overrides = [
        "model.ensemble=3",
        "model.batch_norm=true",
        "model.dropout=0.2",
        "model.embedding=4",
    ]
    run = pipeline.fit(
        *SMALL, *overrides, "evaluation=train", "trainer.epochs=5", data=frame, target="y"
    )
    found = run.predict(frame.set_axis(frame.index + 10))
    assert list(found.index) == list(frame.index + 10)
    np.testing.assert_allclose(found, run.predictions[found.columns], rtol=1e-5, atol=1e-6)


def test_tensorboard_gets_each_folds_curves(workdir):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = pipeline.fit(*QUICK, "trainer.tensorboard=true")
    curves = [
        EventAccumulator(str(path)).Reload() for path in run.folder.glob("tensorboard/*/train")
    ]
    losses = [[event.value for event in curve.Scalars("epoch_loss")] for curve in curves]
    logged = sorted((m.step, m.value) for m in client().get_metric_history(run.run_id, "loss"))
    assert np.shape(losses) == (3, 3)
    assert np.mean(losses, axis=0) == pytest.approx([value for _, value in logged])


def test_users_text_stays_text_in_pages_cells_and_the_store(workdir):
    hostile = "<img src=x onerror=alert(1)>'\""
    frame = make_frame("multiclass").rename(columns={"a": hostile})
    frame["y"] = frame.y.map({"low": "=cmd()", "mid": "<=50K", "top": "-1"})
    run = pipeline.fit(
        *QUICK, "model=simple", f"tracking.experiment={hostile}", data=frame, target="y"
    )
    pages = [run.folder / "report.html", *run.folder.glob("plots/*.svg")]
    assert not any("<img" in page.read_text() or "<=50K" in page.read_text() for page in pages)
    assert "&lt;img" in pages[0].read_text()
    assert set(pd.read_csv(run.folder / "predictions.csv").truth) == {"'=cmd()", "<=50K", "-1"}
    assert client().get_experiment_by_name(hostile)


def test_a_failed_run_keeps_the_folders_earlier_results(workdir):
    first = pipeline.fit(*QUICK, "hydra.run.dir=out")
    with pytest.raises(pipeline.PipelineError, match="NaN"):
        pipeline.fit(*QUICK, "hydra.run.dir=out", "trainer.learning_rate=1e30")
    assert read_json("out/result.json")["run_id"] == first.run_id
    assert statuses() == ["FAILED", "FINISHED"]


def test_a_users_own_model_folder_is_never_replaced(workdir):
    Path("model").mkdir()
    Path("model/mine.txt").write_text("mine")
    with pytest.raises(pipeline.PipelineError, match="not one of ours"):
        pipeline.fit(*QUICK, "hydra.run.dir=.")
    assert Path("model/mine.txt").read_text() == "mine"


def test_a_deleted_experiment_is_explained(workdir):
    client().delete_experiment(client().create_experiment("ionosphere"))
    with pytest.raises(pipeline.PipelineError, match=r"deleted.*tracking\.experiment"):
        pipeline.fit(*QUICK)


@pytest.mark.parametrize("name", [path.stem for path in sorted(CONF.glob("experiment/*.yaml"))])
def test_every_recipe_trains(name, request):
    if name == "mnist":
        request.getfixturevalue("data_dir")
    result = run_stages(None, f"experiment={name}", f"trainer.epochs={1 if name == 'mnist' else 3}")
    expected = {
        "abalone": "keras_10-20-5-1_0.keras",
        "pima_holdout": "keras_8-12-8-1_42.keras",
        "mnist": "keras_28x28-128-10_42.keras",
    }
    assert result.manifest.network_file == expected.get(name, result.manifest.network_file)
    assert np.isfinite(result.summary.scores[result.summary.metric]["mean"])
