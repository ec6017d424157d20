"""A saved model gives the same answers everywhere, and next year."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    ROOT,
    SMALL,
    answers,
    background,
    client,
    command,
    free_port,
    make_frame,
    post,
    wait_for,
)  # fmt: skip

import pipeline
from pipeline.config.schema import LayoutConfig
from pipeline.ranking.leaderboard import Trial, make_boards
from pipeline.result import Summary
from pipeline.scoring.batch import predict_file

GUESS = LayoutConfig(header=None, separator=None, sheet=None)
STORED = sorted((ROOT / "tests/stored").glob("format_*"))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A model, and the European file that it was trained on."""
    folder = tmp_path_factory.mktemp("shop")
    rng = np.random.default_rng(0)
    frame = make_frame().assign(
        branch=rng.choice(["007", "010", "123"], 120),
        country=rng.choice(["NA", "US", "DE"], 120),
        day=rng.permutation(pd.date_range("2020-01-01", periods=120).strftime("%d/%m/%Y")),
    )
    frame.to_csv(folder / "shop.csv", sep=";", decimal=",", index=False)
    run = pipeline.fit(
        *SMALL, "evaluation=train", "trainer.epochs=20", "evaluation.threshold=0.3",
        "tracking.register=shop", f"tracking.uri=sqlite:///{folder}/mlflow.db",
        f"hydra.run.dir={folder}/run", data=folder / "shop.csv", target="y",
    )  # fmt: skip
    return run, frame


def assert_same(found, expected):
    assert list(map(str, found.prediction)) == list(map(str, expected.prediction))
    columns = list(expected.filter(like="probability"))
    np.testing.assert_allclose(found[columns], expected[columns], atol=1e-6, rtol=0)


def predict_text(run, text, folder):
    (folder / "new.csv").write_text(text)
    findings = predict_file(run.model, folder / "new.csv", folder / "out.csv", GUESS)
    return pd.read_csv(folder / "out.csv", converters={"branch": str}), findings


def test_the_saved_model_is_the_one_that_was_scored_with_its_threshold(shop):
    run, frame = shop
    found = run.predict(frame)
    assert_same(found, run.predictions)
    assert list(found.prediction == "yes") == list(found.probability_yes >= 0.3)


def test_one_row_is_parsed_as_in_training_in_any_order_or_by_position(shop, tmp_path):
    run, _ = shop
    row = {"a": 1.5, "b": -2, "noise": np.nan, "colour": "red", "branch": "007", "country": "NA"}
    expected = run.predict(pd.DataFrame([{**row, "day": pd.Timestamp("2020-04-03")}]))
    named = "extra;day;country;branch;colour;noise;b;a\nx;03/04/2020;NA;007;red;;-2;1,5\n"
    for text in (named, "1,5;-2;;red;007;NA;03/04/2020\n"):
        found, _ = predict_text(run, text, tmp_path)
        assert_same(found, expected)
        assert found.branch[0] == "007"


def test_scores_and_drift_are_reported(shop, tmp_path):
    run, frame = shop
    _, calm = predict_text(run, frame.to_csv(sep=";", decimal=",", index=False), tmp_path)
    assert calm.warnings == []
    assert calm.scores["log_loss"] == pytest.approx(run.scores["log_loss"]["mean"], abs=1e-6)
    moved = frame.assign(a=frame.a * 100, b=np.nan, colour="pink").drop(columns="y")
    _, drifted = predict_text(run, moved.to_csv(sep=";", decimal=",", index=False), tmp_path)
    assert [warning.split()[0] for warning in drifted.warnings] == ["'a'", "'b'", "'colour'"]
    assert drifted.scores == {}


@pytest.mark.parametrize(
    ("suffix", "read"), [("parquet", pd.read_parquet), ("xlsx", pd.read_excel)]
)
def test_other_output_formats(shop, tmp_path, suffix, read):
    run, frame = shop
    predict_file(run.model, run.folder.parent / "shop.csv", tmp_path / f"out.{suffix}", GUESS)
    assert_same(read(tmp_path / f"out.{suffix}"), run.predict(frame))


def test_a_failure_names_its_cause_and_loses_nothing(shop, tmp_path):
    run, frame = shop
    (tmp_path / "out.csv").write_text("earlier")
    for bad, message in (
        (frame.drop(columns="b"), "lacks the column 'b'"),
        (frame.assign(a="soon"), "'soon'"),
    ):
        with pytest.raises(pipeline.DataError, match=message):
            predict_text(run, bad.to_csv(sep=";", decimal=",", index=False), tmp_path)
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2
    same = [f"run={run.folder}", f"input={tmp_path}/new.csv", f"output={tmp_path}/./new.csv"]
    assert "never overwritten" in command("pipeline.predict", *same, ok=False).stderr


def test_every_kind_of_run_name_opens_the_model(shop):
    run, frame = shop
    client(run.tracking_uri).set_registered_model_alias("shop", "live", "1")
    assert run.registered == "models:/shop/1"
    for name in (run.folder / "model", run.run_id, "models:/shop/1", "models:/shop@live"):
        assert_same(pipeline.load_model(name, run.tracking_uri).predict(frame), run.predictions)
    for name in ("nowhere", "0" * 32, "models:/shop/9", "models:/shop@gone", "models:/other/1"):
        with pytest.raises(pipeline.ModelError, match=name):
            pipeline.load_model(name, run.tracking_uri)


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("*.keras", lambda content: content[:-100], "damaged"),
        ("model.json", lambda content: content[:-100], "damaged"),
        (
            "model.json",
            lambda content: content.replace(b'"threshold": 0.3', b'"threshold": 0.8'),
            "damaged",
        ),
        ("model.json", lambda content: content.replace(b'"format": 1', b'"format": 99'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(shop, tmp_path, pattern, damage, message):
    [path] = shutil.copytree(shop[0].folder / "model", tmp_path / "copy").glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(pipeline.ModelError, match=message):
        pipeline.load_model(tmp_path / "copy")


def test_a_moved_model_works_without_this_package(shop, tmp_path):
    run, frame = shop
    moved = shutil.copytree(run.folder / "model", tmp_path / "moved")
    frame.to_parquet(tmp_path / "rows.parquet")
    np.save(tmp_path / "inputs.npy", run.model.encode(frame))
    script = """
import glob, sys
sys.modules["pipeline"] = None
import keras, mlflow, numpy, pandas
found = mlflow.pyfunc.load_model("moved").predict(pandas.read_parquet("rows.parquet"))
network = keras.saving.load_model(glob.glob("moved/*.keras")[0])
assert getattr(network, "optimizer", None) is None
found.assign(plain=network(numpy.load("inputs.npy")).numpy()[:, 0]).to_csv("found.csv")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    found = pd.read_csv(tmp_path / "found.csv")
    assert_same(found, run.predictions)
    np.testing.assert_allclose(found.plain, found.probability_yes, atol=1e-6)
    assert not [path for path in moved.rglob("*") if path.suffix in (".pkl", ".pickle")]
    with zipfile.ZipFile(next(moved.glob("*.keras"))) as archive:
        assert b"pipeline" not in archive.read("config.json")
    assert "pipeline" not in (moved / "requirements.txt").read_text()


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_what_earlier_releases_stored_still_opens(folder):
    rows = pd.read_csv(folder / "rows.csv", dtype=str, keep_default_na=False)
    assert_same(pipeline.load_model(folder).predict(rows), pd.read_csv(folder / "expected.csv"))
    summary = Summary.read(folder / "result.json")
    [board] = make_boards([Trial(summary, summary.overrides, folder, reused=False)])
    low, high = board.entries[0].interval
    assert low < summary.scores["log_loss"]["mean"] < high


def test_the_command_python_mlflow_and_http_agree_on_titanic(data_dir, workdir):
    import mlflow

    source = data_dir / "tables/titanic.csv"
    run = pipeline.fit(
        "evaluation=train", "evaluation.baselines=false", data=source, target="Survived"
    )
    frame, port = pd.read_csv(source), free_port()
    expected = pipeline.load_model(run.folder).predict(frame)
    assert_same(expected, run.predictions)
    serve = [sys.executable, "-m", "pipeline.serve", f"run={run.run_id}", f"port={port}"]
    with background(*serve):
        command("pipeline.predict", f"run={run.folder}", f"input={source}", "output=scored.csv")
        assert_same(pd.read_csv("scored.csv"), expected)
        assert_same(mlflow.pyfunc.load_model(str(run.folder / "model")).predict(frame), expected)

        wait_for(lambda: answers(f"http://127.0.0.1:{port}/ping"))
        url = f"http://127.0.0.1:{port}/invocations"

        def as_json(rows):
            records = json.loads(rows.to_json(orient="records", double_precision=15))
            return post(url, json.dumps({"dataframe_records": records}), "application/json")

        for rows in (frame, frame[5:6]):
            for status, answer in (as_json(rows), post(url, rows.to_csv(index=False), "text/csv")):
                assert status == 200, answer
                assert_same(pd.DataFrame(answer["predictions"]), expected.loc[rows.index])
        for rows, cause in (
            (frame[:1].assign(Age="old"), "'old'"),
            (frame[:1].drop(columns="Sex"), "Sex"),
        ):
            status, answer = as_json(rows)
            assert status == 400 and cause in answer
    wait_for(lambda: not answers(f"http://127.0.0.1:{port}/ping"))
    assert "Braund" not in Path(run.folder, "model/model.json").read_text()
