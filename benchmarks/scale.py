"""Time and memory as tables, folds, sweeps and stores grow."""

import shutil
import sqlite3
from contextlib import closing

from benchmarks.harness import from_file, header, row, run_chosen, timed, train, write_table

NETWORK = ("model=wide", "trainer.batch_size=256", "trainer.epochs=2")


def report(work, done, note=""):
    row(work, f"{done.seconds:.1f} s", f"{done.megabytes:,.0f} MB", note)


def train_on(rows, columns, *overrides):
    write_table("table.csv", rows, columns)
    done, _ = train(*from_file("table.csv"), *NETWORK, *overrides, watch_memory=True)
    note = f"The table is {4 * rows * columns / 1e6:,.0f} MB as float32"
    report(f"{rows:,} rows, {columns:,} columns, {' '.join(overrides)}", done, note)


def rows():
    for count in (1000, 100_000, 1_000_000):
        train_on(count, 50, "evaluation=holdout")
    train_on(1_000_000, 50, "evaluation=kfold")


def columns():
    for count in (50, 500, 5000):
        train_on(10_000, count, "evaluation=holdout")


def folds():
    for count in (10, 100):
        train_on(10_000, 50, "evaluation=kfold", f"evaluation.folds={count}")


def predict():
    write_table("small.csv", 2000, 10)
    train(*from_file("small.csv"), *NETWORK)
    for count in (1_000_000, 10_000_000):
        write_table("new.csv", count, 10)
        done = timed(
            "pipeline.predict", "run=run", "input=new.csv", "output=o.csv", watch_memory=True
        )
        report(f"Predict {count:,} rows of 10 columns", done)


def shapes():
    for count in (50, 200):
        units = ",".join(f"[{width}]" for width in range(1, count + 1))
        quick = ("trainer.epochs=1", "evaluation=train", "reuse=false")
        done = timed("pipeline", "-m", f"model.units={units}", *quick, watch_memory=True)
        report(f"A sweep of {count} new shapes", done)


def store():
    report("A run in an empty store", train(watch_memory=True)[0])
    # Copies of that run's rows, as logging 5,000 runs would take a quarter of an hour.
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        for table in ("runs", "params", "tags", "latest_metrics", "metrics"):
            names = [info[1] for info in database.execute(f"PRAGMA table_info({table})")]
            copies = ", ".join(
                "printf('%032d', n)" if name == "run_uuid" else f'"{name}"' for name in names
            )
            database.execute(
                "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers "
                f"WHERE n < 5000) INSERT INTO {table} SELECT {copies} FROM numbers, {table}"
            )
    shutil.rmtree("run")
    report("A run in a store of 5,000 runs", train(watch_memory=True)[0])


if __name__ == "__main__":
    header("Work", "Time", "Peak memory, all processes", "")
    run_chosen({part.__name__: part for part in (rows, columns, folds, predict, shapes, store)})
