"""What a user would write with Keras alone. Each prints the seconds of its timed part as JSON."""

import json
import os
import sys
import time
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import keras
import numpy as np
import pandas as pd

IONOSPHERE = Path(__file__).parents[1] / "pipeline/load/data/ionosphere.csv"


def network(inputs, units, outputs, dropout=0.0, initializer="he_normal"):
    model = keras.Sequential([keras.Input((inputs,))])
    for width in units:
        model.add(keras.layers.Dense(width, "relu", kernel_initializer=initializer))
        if dropout:
            model.add(keras.layers.Dropout(dropout))
    model.add(keras.layers.Dense(outputs, "sigmoid" if outputs == 1 else "softmax"))
    return model


def folds(configurations, steps_per_execution=1, fold_count=10):
    """The tutorial's cross-validation, for each (units, dropout, batch)."""
    from sklearn.model_selection import StratifiedKFold

    frame = pd.read_csv(IONOSPHERE)
    x, y = frame.iloc[:, :-1].to_numpy("float32"), (frame["class"] == "g").to_numpy("float32")
    splits = list(StratifiedKFold(10, shuffle=True, random_state=0).split(x, y))
    start, scores = time.perf_counter(), []
    for index, (units, dropout, batch) in enumerate(configurations):
        for train, test in (splits * 2)[index % 10 :][:fold_count]:
            model = network(x.shape[1], units, 1, dropout)
            model.compile("adam", "binary_crossentropy", steps_per_execution=steps_per_execution)
            model.fit(x[train], y[train], epochs=100, batch_size=batch, verbose=0)
            scores.append(np.mean((model.predict(x[test], verbose=0)[:, 0] > 0.5) == y[test]))
    return {"seconds": time.perf_counter() - start, "score": float(np.mean(scores))}


def mnist(steps_per_execution=1, convolutional=False, epochs=5):
    import gzip

    def read(name, offset):
        path = Path(os.environ["PIPELINE_DATA_DIR"], "mnist", f"{name}-ubyte.gz")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=offset)

    shape = (28, 28) if convolutional else (784,)
    x, test = (
        read(f"{part}-images-idx3", 16).reshape(-1, *shape) / np.float32(255)
        for part in ("train", "t10k")
    )
    if convolutional:
        from examples.networks import convolutional as build

        model = keras.Sequential([build(shape, 10), keras.layers.Softmax()])
    else:
        model = network(784, [128], 10, initializer="glorot_uniform")
    start = time.perf_counter()
    model.compile(
        "adam", "sparse_categorical_crossentropy", steps_per_execution=steps_per_execution
    )
    model.fit(x, read("train-labels-idx1", 8), epochs=epochs, verbose=0)
    seconds = time.perf_counter() - start
    right = model.predict(test, 2000, verbose=0).argmax(axis=1) == read("t10k-labels-idx1", 8)
    return {"seconds": seconds, "score": float(right.mean())}


def large(path, steps_per_execution):
    """A holdout's fit and the final fit, and the most that `tf.matmul` does in a second."""
    import tensorflow as tf

    frame = pd.read_parquet(path)
    y, x = frame.pop("y").to_numpy("float32"), frame.to_numpy("float32")
    cut, seconds = len(x) * 4 // 5, 0.0
    for rows in (len(x), cut):
        start, model = time.perf_counter(), network(x.shape[1], [256, 128], 1)
        model.compile("adam", "binary_crossentropy", steps_per_execution=steps_per_execution)
        model.fit(x[:rows], y[:rows], epochs=10, batch_size=256, verbose=0)
        seconds += time.perf_counter() - start
    right = (model.predict(x[cut:], 8192, verbose=0)[:, 0] > 0.5) == y[cut:]
    square, times = tf.random.normal((2048, 2048)), []
    for _ in range(8):
        start = time.perf_counter()
        tf.matmul(square, square).numpy()
        times.append(time.perf_counter() - start)
    return {"seconds": seconds, "score": float(right.mean()), "peak": 2 * 2048**3 / min(times)}


def predict(model_path, source, output):
    start = time.perf_counter()
    model, frame = keras.saving.load_model(model_path), pd.read_csv(source)
    chance = model.predict(frame.to_numpy("float32"), 8192, verbose=0)[:, 0]
    frame.assign(prediction=(chance > 0.5) * 1, probability=chance).to_csv(output, index=False)
    return {"seconds": time.perf_counter() - start}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
