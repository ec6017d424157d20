"""Small tables, and short ways to run the product on them."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline import stages
from pipeline.config.compose import compose, to_settings
from pipeline.config.validate import parse_config
from pipeline.load.auto import settle
from pipeline.load.loading import load
from pipeline.load.source import locate
from pipeline.preprocess.folds import preprocess

ROOT = Path(__file__).parents[1]
IONOSPHERE = ROOT / "pipeline/load/data/ionosphere.csv"
QUICK = ("trainer.epochs=3", "evaluation.folds=3")
SMALL = ("model=simple", "evaluation.baselines=false", "evaluation.importance=false")


def make_frame(task="binary", rows=120, seed=0):
    """`y` follows `a`, `b` and `colour`. `noise` has gaps and says nothing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    frame["colour"] = rng.choice(["red", "green", "blue"], rows)
    frame.loc[::7, "noise"] = np.nan
    signal = 2 * frame.a - frame.b + (frame.colour == "red") + rng.normal(0, 0.7, rows)
    frame["y"] = {
        "binary": np.where(signal > 0.8, "yes", "no"),
        "multiclass": np.array(["low", "mid", "top"])[np.digitize(signal, [-0.5, 1])],
        "regression": 1000 + 50 * signal,
    }[task]
    return frame


def make_config(*overrides):
    return parse_config(to_settings(compose(overrides)))


def _inputs(frame, overrides):
    own = [] if frame is None else ["dataset=file", "dataset.target=y"]
    config = make_config(*own, *overrides)
    return config, locate(config.dataset, frame)


def load_table(frame, *overrides):
    """The settled config and the table."""
    config, source = _inputs(frame, overrides)
    return settle(config, load(config.dataset, source))


def prepare(frame, *overrides):
    config, table = load_table(frame, *overrides)
    return config, preprocess(table, config)


def run_stages(frame, *overrides):
    return stages.run(*_inputs(frame, overrides), lambda _: None)


def command(module, *arguments, ok=True, env=None):
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        timeout=280,
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


@contextmanager
def background(*arguments, env=None):
    """A process that is ended, with its children, when the block is."""
    bin_first = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.NamedTemporaryFile("w") as log:
        process = subprocess.Popen(
            list(map(str, arguments)),
            stdout=log,
            stderr=log,
            env={**os.environ, "PATH": bin_first, "PYTHONUNBUFFERED": "1", **(env or {})},
            start_new_session=True,
        )
        process.output = lambda: Path(log.name).read_text()
        try:
            yield process
        finally:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(10)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=2):
        return True
    return False


def post(url, body, content_type):
    """The status and the decoded answer."""
    request = urllib.request.Request(url, body.encode(), {"Content-Type": content_type})
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def read_json(path):
    return json.loads(Path(path).read_text())


def client(uri=None):
    from pipeline.tracking.store import connect

    return connect(uri or f"sqlite:///{Path('mlflow.db').resolve()}")


def runs(uri=None):
    store = client(uri)
    return store.search_runs([each.experiment_id for each in store.search_experiments()])


def statuses(uri=None):
    """Of the runs that train, and not of their sweeps."""
    return sorted(run.info.status for run in runs(uri) if "pipeline.key" in run.data.tags)


def without_tensorflow(folder):
    """Variables under which any process that imports TensorFlow fails."""
    Path(folder, "blocked").mkdir(exist_ok=True)
    for name in ("tensorflow", "keras"):
        Path(folder, "blocked", f"{name}.py").write_text("raise RuntimeError('imported')")
    return {"PYTHONPATH": str(Path(folder, "blocked"))}
