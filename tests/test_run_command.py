"""`python -m pipeline` and `pipeline.describe`, as real processes on a real store."""

import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support import (
    IONOSPHERE,
    QUICK,
    background,
    client,
    command,
    free_port,
    make_frame,
    read_json,
    runs,
    statuses,
    wait_for,
    without_tensorflow,
)  # fmt: skip

from pipeline import __version__

ENDLESS = (sys.executable, "-m", "pipeline", "trainer.epochs=100000")


def test_the_main_job_from_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = command("pipeline", "dataset=ionosphere", "model=wide_dropout", "hydra.run.dir=out")
    result = read_json("out/result.json")
    accuracy = result["scores"]["accuracy"]
    assert done.stderr == ""
    assert f"accuracy {accuracy['mean']:.3f} ± {accuracy['std']:.3f}" in done.stdout
    assert (result["rows"], result["classes"]) == (351, ["b", "g"])
    assert result["dropped"] == {"a02": "constant"}
    assert 0.9 < accuracy["mean"] < result["train_scores"]["accuracy"]
    assert result["baselines"]["constant"]["accuracy"] == pytest.approx(225 / 351, abs=0.001)
    assert list(result["seconds"]) == ["load", "preprocess", "build", "train", "evaluate"]

    held_out = pd.read_csv("out/predictions.csv")
    assert " ".join(held_out) == "row repeat fold truth prediction probability_b probability_g"
    assert list(held_out.sort_values("row").truth) == list(pd.read_csv(IONOSPHERE)["class"])
    right = (held_out.truth == held_out.prediction).groupby(held_out.fold).mean()
    assert list(right) == pytest.approx(accuracy["folds"])

    [run] = runs()
    assert (run.info.run_id, run.info.status) == (result["run_id"], "FINISHED")
    assert run.data.params["model.units"] == "[50, 10]"
    assert run.data.metrics["accuracy"] == accuracy["mean"]
    assert run.data.tags["pipeline.version"] == __version__
    assert run.data.tags["pipeline.data_hash"] == result["data_hash"]
    for key, steps in (("loss", 100), ("val_loss", 100), ("fold_accuracy", 10)):
        assert len({m.step for m in client().get_metric_history(run.info.run_id, key)}) == steps
    stored = {each.path for each in client().list_artifacts(run.info.run_id)}
    assert {"config.yaml", "model", "plots", "predictions.csv", "report.html"} <= stored
    assert Path("out/model/keras_33-50-10-1_0.keras").is_file()

    scored = command(
        "pipeline.predict", f"run={run.info.run_id}", f"input={IONOSPHERE}", "output=p.csv"
    )
    assert (pd.read_csv("p.csv").prediction[0], scored.stderr) == ("g", "")
    assert "accuracy" in scored.stdout


@pytest.mark.parametrize("module", ["", ".describe", ".compare", ".predict", ".serve"])
def test_help_needs_no_tensorflow(module, workdir):
    done = command(f"pipeline{module}", "--help", env=without_tensorflow(workdir))
    assert f"python -m pipeline{module}" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["+model.unitz=1"], "Did you mean model.units?"),
        (["--multirun", "trainer.batch_size=8,0"], "trainer.batch_size=0"),
        (["dataset=file"], "dataset.path"),
        (["dataset=file", "dataset.path=no (such), file.csv"], "no (such), file.csv"),
        (["dataset.target=klass"], "class"),
        (["model.units=[16000,16000]"], "the limit is 100,000,000"),
    ],
)
def test_mistakes_end_in_a_short_message_without_tensorflow(arguments, message, workdir):
    done = command("pipeline", *arguments, ok=False, env=without_tensorflow(workdir))
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert "RUNNING" not in statuses()


def test_a_store_that_is_down_or_is_no_store_is_reported(workdir):
    Path("junk.db").write_text("not a database, though long enough to be taken for one" * 9)
    down = f"http://me:secret@127.0.0.1:{free_port()}"
    for uri, cause in ((down, "does not answer"), ("sqlite:///junk.db", "not a database")):
        message = command("pipeline", f"tracking.uri={uri}", ok=False).stderr
        assert cause in message and "secret" not in message


def test_a_store_that_refuses_writes_gives_its_own_words_and_loses_nothing(workdir):
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute(
            "CREATE TRIGGER refuse BEFORE INSERT ON metrics BEGIN INSERT INTO gone VALUES (1); END"
        )
    message = command("pipeline", *QUICK, "hydra.run.dir=out", ok=False).stderr
    assert "mlflow.db: no such table: main.gone\nThe results and models are safe" in message
    assert read_json("out/result.json")["rows"] == 351


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_run_killed_and_no_process_behind(number, workdir):
    with background(*ENDLESS) as process:
        wait_for(lambda: statuses() == ["RUNNING"])
        children = psutil.Process(process.pid).children()
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert process.output() == "Stopped.\n"
    assert statuses() == ["KILLED"]
    assert children and not any(child.is_running() for child in children)


def test_a_crash_leaves_the_run_failed(workdir):
    with background(*ENDLESS) as process:
        wait_for(lambda: statuses() == ["RUNNING"])
        psutil.Process(process.pid).children()[0].kill()
        assert process.wait(60) == 1
        assert "training process was killed" in process.output()
    assert statuses() == ["FAILED"]


def test_a_users_own_yaml_files_are_used_and_a_hidden_one_is_refused(workdir):
    make_frame().to_csv("t.csv", index=False)
    for name, text in {
        "dataset/shop": "path: t.csv\ntarget: y\n",
        "model/tiny": "units: [3]\n",
        "model/wide": "units: [4]\n",
    }.items():
        (path := Path(f"mine/{name}.yaml")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    shop = ["dataset=shop", "evaluation.baselines=false", *QUICK]
    command("pipeline", *shop, "model=tiny", "hydra.run.dir=out", "--config-dir", "mine")
    assert read_json("out/result.json")["network"] == "7-3-1"
    hidden = command("pipeline", *shop, "model=wide", "--config-dir", "mine", ok=False)
    assert "Rename the file" in hidden.stderr


def test_describe_covers_every_column_and_keeps_text_as_text(workdir):
    frame = make_frame().rename(columns={"a": "<script>\x1b[31m", "y": "Sold (%), net"})
    frame.loc[0, "Sold (%), net"] = None
    frame.to_csv("año=2024 (1).csv", sep=";", index=False)
    arguments = ["dataset=file", "dataset.path=año=2024 (1).csv", "hydra.run.dir=out"]
    env = without_tensorflow(workdir)
    done = command("pipeline.describe", *arguments, "dataset.target=Sold (%), net", env=env)
    found = read_json("out/describe.json")
    assert (found["rows"], found["task"], found["classes"]) == (120, "binary", ["no", "yes"])
    assert len(found["columns"]) == 5 and found["columns"]["Sold (%), net"]["missing"] == 1
    assert found["columns"]["noise"]["missing"] == 18
    assert found["columns"]["noise"]["mean"] == pytest.approx(frame.noise.mean())
    assert "\x1b" not in done.stdout
    assert "<script>" not in Path("out/report.html").read_text()
    plain = command("pipeline.describe", *arguments, env={**env, "PYTHONIOENCODING": "ascii"})
    assert "a\\xf1o=2024" in plain.stdout
    assert read_json("out/describe.json")["task"] is None
