"""One-row requests to a served model, beside MLflow's own Keras flavour, then under load."""

import http.client
import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import mlflow
import pandas as pd

import pipeline
from benchmarks.harness import header, row, scratch
from tests.support import IONOSPHERE, answers, background, free_port, wait_for


@contextmanager
def served(folder):
    port = free_port()
    serve = [
        "models",
        "serve",
        "-m",
        folder,
        "--env-manager",
        "local",
        "-h",
        "127.0.0.1",
        "-p",
        port,
    ]
    with background(sys.executable, "-m", "mlflow", *serve):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/ping"))
        yield port


def ask(port, bodies):
    """The status, text and seconds of each request, over one connection."""
    found = []
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for body in bodies:
            start = time.perf_counter()
            connection.request(
                "POST", "/invocations", body.encode(), {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            found.append((response.status, response.read().decode(), time.perf_counter() - start))
    return found


def median_milliseconds(port, body, count):
    found = ask(port, [body] * count)
    assert {status for status, _, _ in found} == {200}, found[0]
    return 1000 * statistics.median(seconds for _, _, seconds in found)


def load(port, records, expected):
    """10,000 requests from 8 clients. Every tenth is bad. Counts the right answers of each kind."""

    def client(first):
        asked = range(first, 10_000, 8)
        rows = [records[i % len(records)] | ({} if i % 10 else {"a03": "soon"}) for i in asked]
        replies = ask(port, [json.dumps({"dataframe_records": [each]}) for each in rows])
        good = bad = 0
        for index, (status, text, _) in zip(asked, replies, strict=True):
            if index % 10 and status == 200:
                chance = json.loads(text)["predictions"][0]["probability_g"]
                good += abs(chance - expected[index % len(records)]) < 1e-6
            bad += not index % 10 and status == 400 and "'soon' is not a number" in text
        return good, bad

    with ThreadPoolExecutor(8) as pool:
        return map(sum, zip(*pool.map(client, range(8)), strict=True))


if __name__ == "__main__":
    with scratch():
        run, frame = pipeline.fit(), pd.read_csv(IONOSPHERE).drop(columns="class")
        records, inputs = frame.to_dict("records"), run.model.encode(frame)
        signature = mlflow.models.infer_signature(inputs)
        mlflow.keras.save_model(
            run.model.network, "flavour", signature=signature, pip_requirements=[]
        )
        with served("flavour") as port:
            theirs = median_milliseconds(port, json.dumps({"inputs": inputs[:1].tolist()}), 100)
        with served(run.folder / "model") as port:
            ours = median_milliseconds(port, json.dumps({"dataframe_records": records[:1]}), 500)
            good, bad = load(port, records, run.predict(frame).probability_g)
    header("One row, median", "MLflow's Keras flavour", "Right answers", "Bad requests explained")
    row(f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{good:,} of 9,000", f"{bad:,} of 1,000")
