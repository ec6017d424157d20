"""Each ratio beside its baseline, from whole processes with default settings."""

import itertools
import json
import statistics
import time
from pathlib import Path

import pandas as pd

from benchmarks.harness import (
    from_file,
    header,
    keras_baseline,
    row,
    run_chosen,
    timed,
    train,
    write_table,
)  # fmt: skip
from pipeline.files import ReadOptions, read_table

# The fastest of 8, 40 and 200 is used, as found on one fold or one epoch.
STEPS_PER_EXECUTION = (8, 40, 200)


def compare(work, ours, baseline, theirs, scores=None):
    scored = "" if scores is None else "{:.3f} and {:.3f}".format(*scores)
    row(work, f"{ours:.1f} s", baseline, f"{theirs:.1f} s", f"{theirs / ours:.1f}", scored)


def median_run(*overrides):
    runs = [train(*overrides) for _ in range(3)]
    return statistics.median(done.seconds for done, _ in runs), runs[0][1]


def accuracy(result):
    return result["scores"]["accuracy"]["mean"]


def best_steps(name, **arguments):
    def seconds(steps):
        return keras_baseline(name, steps_per_execution=steps, **arguments)[1]["seconds"]

    return min(STEPS_PER_EXECUTION, key=seconds)


def run():
    ours, result = median_run("trainer.batch_size=8")
    recipe = {"configurations": [([50, 10], 0.4, 8)]}
    for steps in (1, best_steps("folds", fold_count=1, **recipe)):
        seconds, found = keras_baseline("folds", steps_per_execution=steps, **recipe)
        script = f"Keras script, steps_per_execution={steps}"
        compare("One run", ours, script, seconds, (accuracy(result), found["score"]))


def repeats():
    compare("10 repeats", median_run("evaluation.repeats=10")[0], "One repeat", median_run()[0])


def sweep():
    grid = [
        "model.units=[10],[50,10],[128,64]",
        "model.dropout=0,0.2,0.4",
        "trainer.batch_size=8,16,32",
    ]
    first, again = (
        timed("pipeline", "-m", *grid, "hydra.sweep.dir=sweep").seconds for _ in range(2)
    )
    means = [run["mean"] for run in json.loads(Path("sweep/leaderboard.json").read_text())["runs"]]
    # A Latin square: each pair of values once. One fold of each of 9 stands for 27 times 10.
    units, dropouts, batches = ([10], [50, 10], [128, 64]), (0, 0.2, 0.4), (8, 16, 32)
    pairs = itertools.product(range(3), repeat=2)
    sample = [(units[i], dropouts[j], batches[(i + j) % 3]) for i, j in pairs]
    whole, found = keras_baseline("folds", configurations=sample, fold_count=1)
    scaled = whole + 29 * found["seconds"]
    scores = (statistics.mean(means), found["score"])
    compare("Sweep of 27", first, "Keras script, 9 of 270 fits timed and scaled", scaled, scores)
    compare("The same sweep again", again, "The first time", first)


def mnist():
    _, result = train("experiment=mnist")
    for steps in (1, best_steps("mnist", epochs=1)):
        _, found = keras_baseline("mnist", steps_per_execution=steps)
        baseline, scores = (
            f"Keras fit, steps_per_execution={steps}",
            (accuracy(result), found["score"]),
        )
        compare(
            "MNIST, train stage", result["seconds"]["train"], baseline, found["seconds"], scores
        )


def convolution():
    _, result = train("experiment=mnist", "model._target_=examples.networks.convolutional")
    _, found = keras_baseline("mnist", convolutional=True)
    scores = (accuracy(result), found["score"])
    compare(
        "Own convolutional network",
        result["seconds"]["train"],
        "Keras fit",
        found["seconds"],
        scores,
    )


def large():
    write_table("large.parquet", 1_000_000, 50)
    network = ["model=wide", "model.units=[256,128]", "trainer.batch_size=256", "trainer.epochs=10"]
    _, result = train(*from_file("large.parquet"), *network, "evaluation=holdout")
    _, found = keras_baseline("large", path="large.parquet", steps_per_execution=200)
    ours = result["seconds"]["train"]
    # Forward and two backward products for each layer, but none back into the inputs.
    work = 10 * 1_800_000 * (4 * 50 * 256 + 6 * (256 * 128 + 128))
    name = f"1,000,000 rows, train stage ({work / ours / found['peak']:.0%} of tf.matmul's peak)"
    compare(
        name, ours, "Two tuned Keras fits", found["seconds"], (accuracy(result), found["score"])
    )


def predict():
    write_table("small.csv", 2000, 50)
    write_table("new.csv", 1_000_000, 50, target=False)
    train(*from_file("small.csv"), "model=wide", "dataset.scale=none", "trainer.epochs=2")
    ours = timed("pipeline.predict", "run=run", "input=new.csv", "output=ours.csv").seconds
    model = str(next(Path("run/model").glob("*.keras")))
    theirs, _ = keras_baseline("predict", model_path=model, source="new.csv", output="theirs.csv")
    compare("Predict 1,000,000 rows", ours, "pandas and Keras predict", theirs)


def read():
    def fastest(function):
        times = []
        for _ in range(3):
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
        return min(times)

    write_table("clean.csv", 1_000_000, 29)
    ours = fastest(lambda: read_table(Path("clean.csv"), ReadOptions(target="y")))
    compare(
        "Read and type 1,000,000 rows",
        ours,
        "pandas.read_csv",
        fastest(lambda: pd.read_csv("clean.csv")),
    )


def commands():
    rates = ",".join(f"{0.001 + index / 1e5:.5f}" for index in range(200))
    timed("pipeline", "-m", f"trainer.learning_rate={rates}", "trainer.epochs=2")
    for work, done in {
        "--help": timed("pipeline", "--help"),
        "A config error": timed("pipeline", "model.unitz=1", ok=False),
        "pipeline.describe": timed("pipeline.describe"),
        "pipeline.compare on 200 runs": timed("pipeline.compare"),
    }.items():
        row(work, f"{done.seconds:.1f} s", "", "", "", "")


if __name__ == "__main__":
    header("Work", "Ours", "Baseline", "Its time", "Times faster", "Accuracy, ours and its")
    parts = (run, repeats, sweep, mnist, convolution, large, predict, read, commands)
    run_chosen({part.__name__: part for part in parts})
