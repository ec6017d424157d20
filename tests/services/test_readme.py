"""The README's commands, as written. Here, port 5000 is sure to be free."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from support import ROOT, answers, background, make_frame, runs, wait_for

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
# The checkout's Makefile, run in a scratch folder on the environment that is already installed.
MAKE = f"make -f '{ROOT}/Makefile' VENV='{sys.prefix}' -o '{sys.prefix}/.installed'"


def shell(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", script], env={**os.environ, "PATH": path}, check=True)


def test_the_first_screen_leads_to_the_comparison(tmp_path, monkeypatch, browser):
    monkeypatch.chdir(tmp_path)
    run, sweep, ui, _ = (line.replace("make", MAKE, 1) for line in BLOCKS[0].splitlines())
    shell(f"{run}\n{sweep}")
    children = {run.info.run_name for run in runs() if "mlflow.parentRunId" in run.data.tags}
    assert children == {"batch_size=8", "batch_size=16", "batch_size=32"}
    with background("sh", "-c", ui):
        wait_for(lambda: answers("http://127.0.0.1:5000/health"))
        browser.get("http://127.0.0.1:5000/#/experiments/1?workflowType=machine_learning")
        wait_for(lambda: "sweep batch_size=8,16,32" in browser.page_source)


def test_the_commands_for_your_own_table(workdir):
    make_frame().rename(columns={"y": "Churn"}).to_csv("churn.csv", index=False)
    make_frame(rows=5, seed=1).drop(columns="y").to_csv("new.csv", index=False)
    shell(BLOCKS[1])
    assert pd.read_csv("scored.csv").prediction.isin(["yes", "no"]).tolist() == [True] * 5
    assert Path("churn/report.html").is_file()
    assert len(list(workdir.glob("multirun/*/*/leaderboard.json"))) == 1
