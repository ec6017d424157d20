"""Fits one peer to each table, on one thread, and prints a JSON line for each."""

import json
import sys
import tempfile
import time

import pandas as pd

from benchmarks.accuracy_tables import TABLES, loss, split


def _with_text_categories(frame, text):
    return frame.assign(
        **{name: frame[name].astype(object).fillna("?").astype(str) for name in text}
    )


def _predictions(model, rows, regression):
    if regression:
        return model.predict(rows)
    return pd.DataFrame(model.predict_proba(rows), columns=model.classes_)


def catboost(train, target, regression):
    from catboost import CatBoostClassifier, CatBoostRegressor

    inputs = train.drop(columns=target)
    text = list(inputs.select_dtypes(exclude="number"))
    kind = CatBoostRegressor if regression else CatBoostClassifier
    model = kind(thread_count=1, verbose=0, allow_writing_files=False, cat_features=text)
    model.fit(_with_text_categories(inputs, text), train[target])
    return lambda rows: _predictions(model, _with_text_categories(rows, text), regression)


def realmlp(train, target, regression):
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    inputs = train.drop(columns=target)
    text, medians = list(inputs.select_dtypes(exclude="number")), inputs.median(numeric_only=True)

    def prepare(rows):
        return _with_text_categories(rows.fillna(medians), text).astype(dict.fromkeys(text, object))

    common = {"n_threads": 1, "random_state": 0, "device": "cpu"}
    if regression:
        model = RealMLP_TD_Regressor(**common)
    else:
        model = RealMLP_TD_Classifier(val_metric_name="cross_entropy", use_ls=False, **common)
    model.fit(prepare(inputs), train[target].to_numpy(), cat_col_names=text)
    return lambda rows: _predictions(model, prepare(rows), regression)


def autogluon(train, target, regression):
    from autogluon.tabular import TabularPredictor

    folder = tempfile.TemporaryDirectory()
    model = TabularPredictor(
        target, problem_type="regression" if regression else None, path=folder.name, verbosity=0
    )
    model.fit(train, presets="medium_quality", time_limit=180, num_cpus=1)

    def predict(rows):
        with folder:
            return model.predict(rows).to_numpy() if regression else model.predict_proba(rows)

    return predict


PEERS = {"CatBoost": catboost, "RealMLP": realmlp, "AutoGluon": autogluon}

if __name__ == "__main__":
    peer = sys.argv[1]
    # Imports are not part of a fit.
    __import__({"CatBoost": "catboost", "RealMLP": "pytabkit"}.get(peer, "autogluon.tabular"))
    for name in sys.argv[2:] or TABLES:
        train, test, target, regression = split(name)
        start = time.process_time()
        predict = PEERS[peer](train, target, regression)
        seconds = time.process_time() - start
        found = loss(test[target], predict(test.drop(columns=target)))
        print(
            json.dumps({"method": peer, "table": name, "loss": found, "seconds": seconds}),
            flush=True,
        )
