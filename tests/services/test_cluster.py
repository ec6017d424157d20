"""A sweep on two Ray nodes, logging to MLflow on PostgreSQL, and its pages in a browser."""

import json
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import (
    answers,
    background,
    command,
    free_port,
    make_frame,
    read_json,
    runs,
    statuses,
    wait_for,
)  # fmt: skip

SWEEP = [
    "--multirun", "dataset=file", "dataset.path=shop (1).csv", "dataset.target=y", "model=wide",
    "evaluation.baselines=false", "evaluation.folds=3", "trainer.epochs=200",
    "model.dropout=0,0.1,0.2,0.3",
]  # fmt: skip
NODE = [
    "ray", "start", "--block", "--node-ip-address=127.0.0.1", "--num-cpus=1",
    "--object-store-memory=100000000", "--disable-usage-stats",
]  # fmt: skip


def wait_until_up(node):
    wait_for(lambda: "Ray runtime started" in node.output() or node.poll() is not None)
    assert node.poll() is None, node.output()


def busy_worker(node):
    for process in psutil.Process(node.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "ray::_run_job" in " ".join(process.cmdline()):
                return process
    return None


@pytest.fixture(scope="module")
def swept(tracking_server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("sweep"), free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        make_frame().to_csv("shop (1).csv", index=False)
        on_ray = [
            "hydra/launcher=ray", f"hydra.launcher.ray.init.address=127.0.0.1:{port}",
            "+hydra.launcher.ray.init._node_ip_address=127.0.0.1",
            f"tracking.uri={tracking_server}", "hydra.sweep.dir=ray",
        ]  # fmt: skip
        with background(*NODE, "--head", f"--port={port}", "--include-dashboard=false") as head:
            wait_until_up(head)
            with background(*NODE, f"--address=127.0.0.1:{port}") as second:
                wait_until_up(second)
                with background(sys.executable, "-m", "pipeline", *SWEEP, *on_ray) as sweep:
                    wait_for(lambda: busy_worker(head) or sweep.poll() is not None)
                    assert sweep.poll() is None, sweep.output()
                    wait_for(lambda: busy_worker(second)).kill()
                    assert sweep.wait(300) == 0, sweep.output()
        command("pipeline", *SWEEP, "hydra.sweep.dir=local")
    return folder


def test_ray_gives_the_local_scores_though_a_worker_was_killed(swept, tracking_server):
    for job in range(4):
        on_ray, local = (
            read_json(swept / f"{where}/{job}/result.json") for where in ("ray", "local")
        )
        assert on_ray["scores"] == local["scores"]
    assert statuses(tracking_server) == ["FINISHED"] * 4


def test_compare_and_predict_read_from_the_server(swept, tracking_server, workdir):
    uri, best = f"tracking.uri={tracking_server}", read_json(swept / "ray/leaderboard.json")["best"]
    command("pipeline.compare", uri, "hydra.run.dir=past")
    assert read_json("past/leaderboard.json")["best"] == best
    command("pipeline.predict", uri, f"run={best}", f"input={swept}/shop (1).csv", "output=o.csv")
    assert len(Path("o.csv").read_text().splitlines()) == 121


def test_the_mlflow_ui_compares_the_sweep(swept, tracking_server, browser):
    children = [run.info for run in runs(tracking_server) if "mlflow.parentRunId" in run.data.tags]
    ids, experiment = json.dumps([run.run_id for run in children]), children[0].experiment_id
    assert answers(tracking_server)
    browser.get(f'{tracking_server}/#/compare-runs?runs={ids}&experiments=["{experiment}"]')
    wanted = ["Comparing 4 Runs", "dropout=0.3", "model.dropout", "log_loss"]
    wait_for(lambda: all(text in browser.page_source for text in wanted))
    wait_for(lambda: browser.find_elements("css selector", ".parcoords, .js-plotly-plot"))


@pytest.mark.parametrize(("page", "heading"), [("ray", "Leaderboard"), ("ray/0", "Predicting y")])
def test_our_pages_draw_without_errors_or_other_files(swept, browser, page, heading):
    browser.get((swept / page / "report.html").as_uri())
    assert heading in browser.find_element("tag name", "h1").text
    assert any(plot.size["height"] > 200 for plot in browser.find_elements("tag name", "svg"))
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
