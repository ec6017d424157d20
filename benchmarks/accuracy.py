"""`model=auto` beside its peers on public tables, and on the bundled data."""

import argparse
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import pipeline
from benchmarks.accuracy_peers import PEERS
from benchmarks.accuracy_tables import TABLES, UNSEEN, loss, split
from benchmarks.harness import ROOT, header, row, scratch

ONE_FIT = ("evaluation.baselines=false", "evaluation.importance=false")


def worker_seconds():
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def ours(name, seed, overrides):
    train, test, target, regression = split(name)
    # A few training rows stand in as a test file, so that exactly one model is fitted.
    train[:20].to_parquet("few.parquet")
    settings = [*ONE_FIT, f"seed={seed}", "dataset.test_path=few.parquet", *overrides]
    before = worker_seconds()
    run = pipeline.fit(
        *settings, *["dataset.task=regression"] * regression, data=train, target=target
    )
    # A worker that was replaced starts its count again.
    seconds = (after := worker_seconds()) - (before if after > before else 0)
    found = run.predict(test)
    chances = found.filter(like="probability_").rename(columns=lambda c: c.partition("_")[2])
    value = loss(test[target], found.prediction.to_numpy() if regression else chances)
    return {"method": "pipeline", "table": name, "loss": value, "seconds": seconds}


def peer(python, name, table):
    command = [python, "-m", "benchmarks.accuracy_peers", name, table]
    done = subprocess.run(
        command,
        cwd=ROOT,
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def show(results):
    means = pd.DataFrame(results).groupby(["table", "method"], sort=False).mean()
    losses, seconds = (means[key].unstack(sort=False) for key in ("loss", "seconds"))
    header("Table", *losses)
    for name in losses.index:
        row(name, *(f"{losses[m][name]:.5g} ({seconds[m][name]:.0f} s)" for m in losses))
    ratios = np.exp(np.log(losses.rdiv(losses.pipeline, axis=0)).mean())
    row("Our loss over theirs, geometric mean", *(f"{ratio:.3f}" for ratio in ratios))
    row("Processor time", *(f"{total:.0f} s" for total in seconds.sum()))


def bundled(overrides):
    header("Bundled data", "Score", "Mean")
    for name in ("ionosphere", "pima", "abalone", "mnist"):
        repeats = f"evaluation.repeats={1 if name == 'mnist' else 3}"
        run = pipeline.fit(f"dataset={name}", "model=auto", repeats, *ONE_FIT, *overrides)
        row(name, run.metric, f"{run.scores[run.metric]['mean']:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="a Python that has the peers installed")
    parser.add_argument("--tables", nargs="*", default=[*TABLES, *UNSEEN, "bundled"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--set", nargs="*", default=[], help="overrides to try")
    options = parser.parse_args()
    python = options.peers and options.peers.absolute()
    with scratch():
        for group in (TABLES, UNSEEN):
            results = []
            for table in filter(group.__contains__, options.tables):
                results += [ours(table, seed, options.set) for seed in options.seeds]
                results += [peer(python, name, table) for name in PEERS if python]
            if results:
                show(results)
        if "bundled" in options.tables:
            bundled(options.set)
