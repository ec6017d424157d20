"""Sweeps, searches and `pipeline.compare`, as real processes on a real store."""

import os
import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest
from support import (
    QUICK,
    answers,
    background,
    command,
    free_port,
    make_config,
    make_frame,
    read_json,
    run_stages,
    runs,
    statuses,
    wait_for,
    without_tensorflow,
)  # fmt: skip

from pipeline.config.schema import SearchConfig
from pipeline.portable.errors import ConfigError
from pipeline.sweep.search import Range, search_space

SWEEP = (sys.executable, "-m", "pipeline", "--multirun")


def sweep(*arguments, folder="sweep", ok=True):
    done = command("pipeline", "--multirun", *arguments, f"hydra.sweep.dir={folder}", ok=ok)
    return done, read_json(f"{folder}/leaderboard.json")


def test_a_sweep_ranks_survives_a_failure_reuses_and_compares(workdir):
    fixed = ["trainer.epochs=20", "trainer.optimizer=sgd"]
    fixed += ["tracking.uri=sqlite:///mlflow.db", "dataset.query=a03 > -2 and `class` != '$x'"]
    arguments = [*fixed, "trainer.learning_rate=0.1,1e30,1e-9,0.09"]
    done, board = sweep(*arguments, "tracking.register=best", ok=False)
    assert "1 of 4 configurations failed" in done.stderr
    assert "models:/best/1" in done.stdout
    assert [run["status"] for run in board["runs"]] == ["finished"] * 3 + ["failed"]
    assert [run["tied"] for run in board["runs"]] == [True, True, False, False]
    assert "NaN" in board["runs"][-1]["error"]
    assert board["best"] == board["runs"][0]["run_id"]
    assert board["runs"][2]["mean"] < board["best_corrected"] <= board["runs"][0]["mean"]

    [parent] = [run for run in runs() if "mlflow.parentRunId" not in run.data.tags]
    children = {run.info.run_name: run for run in runs() if run is not parent and run.data.params}
    assert len(children) == 4 and children["learning_rate=0.1"].info.status == "FINISHED"
    assert {run.data.tags["mlflow.parentRunId"] for run in children.values()} == {
        parent.info.run_id
    }

    winner = shlex.split(board["command"])[3:]
    assert make_config(*winner).tracking.uri == "sqlite:///mlflow.db"
    alone = run_stages(None, *winner)
    assert alone.summary.scores["accuracy"]["mean"] == board["runs"][0]["mean"]

    _, again = sweep(*arguments, folder="again", ok=False)
    assert [run["reused"] for run in again["runs"]] == [True, True, True, False]
    assert read_json("again/0/result.json") == read_json("sweep/0/result.json")
    assert Path("again/0/model/MLmodel").is_file()
    assert statuses() == ["FAILED"] * 2 + ["FINISHED"] * 3 and len(runs()) == 6

    env = without_tensorflow(workdir)
    command("pipeline.compare", "tracking.experiment=ionosphere", "hydra.run.dir=past", env=env)
    past = read_json("past/leaderboard.json")
    assert (past["runs"], past["best_corrected"]) == (board["runs"][:3], board["best_corrected"])
    assert "ionosphere" in command("pipeline.compare", "tracking.experiment=x", ok=False).stderr


def test_changed_data_is_not_reused_and_seeds_are_pooled(workdir):
    arguments = ["dataset=file", "dataset.path=t.csv", "dataset.target=y", "model=simple", *QUICK]
    for data_seed, more in ((0, []), (1, []), (1, ["reuse=false"])):
        make_frame(seed=data_seed).to_csv("t.csv", index=False)
        _, board = sweep(*arguments, "evaluation.baselines=false", "seed=1,2", *more)
        [run] = board["runs"]
        assert (list(run["seeds"]), run["reused"]) == (["1", "2"], False)


def test_after_a_kill_the_same_command_finishes_the_rest(workdir):
    arguments = ["evaluation.folds=2", "trainer.epochs=1,2,1500,1501"]
    with background(
        *SWEEP[:-1], "dataset=pima", "tracking.experiment=ionosphere", "trainer.epochs=100000"
    ) as live:
        wait_for(lambda: statuses() == ["RUNNING"])
        for process in psutil.Process(live.pid).children():
            process.suspend()  # it only has to be alive
        with background(*SWEEP, *arguments) as killed:
            wait_for(lambda: statuses().count("FINISHED") >= 1 and statuses().count("RUNNING") > 1)
            killed.kill()
            killed.wait()
        _, board = sweep(*arguments)
        assert (statuses().count("FINISHED"), statuses().count("RUNNING")) == (4, 1)
    assert "KILLED" in statuses()
    assert {run["reused"] for run in board["runs"]} == {True, False}
    assert [run.info.status for run in runs() if "pipeline.sweep" in run.data.tags] == ["FINISHED"]


def test_two_sweeps_share_a_new_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        background(*SWEEP, *QUICK, "model.dropout=0,0.1") as first,
        background(*SWEEP, *QUICK, "model.dropout=0.2,0.3") as second,
    ):
        assert (first.wait(200), second.wait(200)) == (0, 0), first.output() + second.output()
    assert statuses() == ["FINISHED"] * 4


def test_results_stay_on_disk_when_the_server_goes_away(workdir):
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    server = ["mlflow", "server", "--backend-store-uri", "sqlite:///mlflow.db", "--workers", "1"]
    arguments = [f"tracking.uri={uri}", "hydra.sweep.dir=sweep", "trainer.epochs=300,301"]
    with background(
        *server, "--port", port, env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    ) as tracking:
        wait_for(lambda: answers(f"{uri}/health"))
        with background(*SWEEP, *arguments) as process:
            wait_for(lambda: "RUNNING" in statuses())
            os.killpg(tracking.pid, signal.SIGKILL)
            assert process.wait(200) == 1
            assert f"safe in {workdir / 'sweep'}" in process.output()
    assert len(read_json("sweep/leaderboard.json")["runs"]) == 2
    assert Path("sweep/1/model/MLmodel").is_file()


def test_a_search_survives_failed_trials_and_resumes(workdir):
    space = "search.space={model.dropout:{low:0,high:0.5},trainer.learning_rate:[0.01,1e30]}"
    arguments = ["search=tpe", space, "trainer.optimizer=sgd", *QUICK]
    _, first = sweep(*arguments, "search.trials=12", ok=False)
    finished = {run["run_id"] for run in first["runs"] if run["status"] == "finished"}
    assert 0 < len(finished) < len(first["runs"]) == 12
    _, longer = sweep(*arguments, "search.trials=14", ok=False)
    assert {run["run_id"] for run in longer["runs"] if run["reused"]} == finished
    assert len(longer["runs"]) == 14


def test_the_default_space_leaves_out_keys_that_are_set():
    space = search_space(SearchConfig(sampler="tpe", trials=1, space=None), ["model.units"])
    assert list(space) == ["model.dropout", "trainer.batch_size", "trainer.learning_rate"]
    assert space["model.dropout"] == Range(0, 0.5)


@pytest.mark.parametrize(
    "values", [[], 3, {"low": 1}, {"low": 2, "high": 1}, {"low": "a", "high": "b"}]
)
def test_a_bad_space_is_explained(values):
    with pytest.raises(ConfigError, match="list of choices, or a range"):
        search_space(SearchConfig(sampler="tpe", trials=1, space={"model.l2": values}), [])
