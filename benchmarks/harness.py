"""Runs whole processes in a scratch folder, and times them."""

import json
import os
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pipeline.tracking.store import connect

ROOT = Path(__file__).parents[1]


class Timed(NamedTuple):
    seconds: float
    # The most that the process and its children held at once, where asked for.
    megabytes: float
    output: str


@contextmanager
def scratch():
    """A new working folder, with its MLflow store already created."""
    if "PIPELINE_DATA_DIR" in os.environ:
        os.environ["PIPELINE_DATA_DIR"] = str(Path(os.environ["PIPELINE_DATA_DIR"]).resolve())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        connect("sqlite:///mlflow.db", create=True)
        yield


def timed(module, *arguments, ok=True, watch_memory=False):
    variables = {**os.environ, "PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        command = [sys.executable, "-m", module, *map(str, arguments)]
        process = psutil.Popen(command, stdout=output, stderr=errors, env=variables)
        while watch_memory and process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        status = process.communicate() and process.returncode
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if (status == 0) != ok:
            raise RuntimeError(f"{command} ended with {status}:\n{errors.read()}")
        return Timed(seconds, peak / 1e6, output.read())


def keras_baseline(name, **arguments):
    """The whole process's seconds, and what the script says of itself."""
    done = timed("benchmarks.keras_baselines", name, json.dumps(arguments))
    return done.seconds, json.loads(done.output.splitlines()[-1])


def train(*overrides, watch_memory=False):
    done = timed("pipeline", *overrides, "hydra.run.dir=run", watch_memory=watch_memory)
    return done, json.loads(Path("run/result.json").read_text())


def write_table(path, rows, columns, target=True):
    """Random numbers, with two classes that depend on them but not linearly."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(columns, rows)).round(4)
    table = {f"x{index}": values for index, values in enumerate(x)}
    if target:
        table["y"] = (x[0] * x[1] + np.sin(2 * x[2]) + x[3] + rng.normal(0, 0.5, rows) > 0) * 1
    write = pa.parquet.write_table if str(path).endswith(".parquet") else pa.csv.write_csv
    write(pa.table(table), path)


def from_file(path):
    return "dataset=file", f"dataset.path={path}", "dataset.target=y", "evaluation.baselines=false"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    row(*names)
    print("|" + "---|" * len(names))


def run_chosen(parts):
    """Run the parts named on the command line, or all of them."""
    for name in sys.argv[1:] or parts:
        with scratch():
            parts[name]()
