"""Which rows and columns are used, and what the run says about them."""

import functools
import http.server
import threading

import numpy as np
import pandas as pd
import pytest
from support import load_table, make_config, make_frame

from pipeline.load.leaks import giveaway_warnings
from pipeline.load.source import locate
from pipeline.portable.errors import ConfigError, DataError


@pytest.fixture
def cluttered():
    frame, rng = make_frame(), np.random.default_rng(1)
    return frame.assign(
        customerID=rng.choice(10**6, 120, replace=False),
        position=np.arange(120),
        source="web",
        comment=[f"called on day {day} about the bill" for day in range(120)],
        outcome=(frame.y == "yes") * 7,
        strong=(frame.y == "yes") + rng.normal(0, 0.01, 120),
        paid=rng.choice(1000, 120, replace=False),
    )


def test_useless_columns_are_left_out_with_reasons_and_strong_ones_are_named(cluttered):
    _, table = load_table(cluttered)
    assert table.dropped == {
        "customerID": "id",
        "position": "row number",
        "source": "constant",
        "comment": "free text",
        "outcome": "a recoding of the target",
    }
    [warning] = giveaway_warnings(table)
    assert "dataset.drop=[strong]" in warning


def test_columns_can_be_brought_back(cluttered):
    assert "comment" in load_table(cluttered, "dataset.keep=[comment]")[1].features
    assert load_table(cluttered, "dataset.features=[position,a]")[1].features == ("a", "position")


def test_a_target_in_other_units_is_a_recoding_but_a_noisy_one_is_not():
    frame = make_frame("regression")
    noisy = frame.y + np.random.default_rng(0).normal(0, 1, 120)
    _, table = load_table(frame.assign(cents=100 * frame.y, estimate=noisy))
    assert table.dropped == {"cents": "a recoding of the target"}


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_an_ordinary_table_sorted_by_its_target_raises_no_alarm(task):
    frame = make_frame(task, 300).sort_values("y")
    assert giveaway_warnings(load_table(frame)[1]) == []


def test_rows_without_a_target_are_counted_and_keep_their_numbers():
    frame = make_frame()
    frame.loc[[0, 5], "y"] = None
    _, table = load_table(frame)
    assert table.rows[:5].tolist() == [1, 2, 3, 4, 6]
    assert "Left out 2 rows with no value for 'y'." in table.notes


def test_the_positive_class_is_the_rarer_unless_named():
    frame = make_frame().assign(y=["a"] * 30 + ["b"] * 90)
    assert load_table(frame)[1].positive == 0
    assert load_table(frame, "dataset.positive=b")[1].positive == 1


def test_a_few_whole_numbers_are_classes_and_the_override_is_shown():
    frame = make_frame().assign(y=np.arange(120) % 4)
    _, table = load_table(frame)
    assert table.classes == ("0", "1", "2", "3")
    assert any("dataset.task=regression" in note for note in table.notes)
    assert load_table(frame, "dataset.task=regression")[1].task == "regression"


@pytest.mark.parametrize(
    ("change", "overrides", "message"),
    [
        (lambda f: f.assign(y="same"), [], "only one value, 'same'"),
        (lambda f: f[:1], [], "only one value"),
        (lambda f: f.assign(y=f.a * 1e300), [], "the limit is 1e.30"),
        (lambda f: f.assign(y=f.a * 1e-300), [], "stays below 1e-30"),
        (lambda f: f[["y"]].assign(c=1), [], "No column is left"),
        (lambda f: f, ["dataset.positive=maybe"], "Use one of: no, yes"),
        (lambda f: f, ["dataset.drop=[colur]"], "colour"),
        (lambda f: f, ["dataset.features=[a,y]"], "holds the target"),
        (lambda f: f, ["evaluation.metric=rmse"], "not a score for a binary task"),
        (lambda f: f, ["evaluation=group", "evaluation.column=y"], "is the target"),
    ],
)
def test_unusable_tables_say_why(change, overrides, message):
    with pytest.raises((DataError, ConfigError), match=message):
        load_table(change(make_frame()), *overrides)


def test_too_many_classes_are_refused():
    frame = make_frame(rows=3003).assign(y=[f"c{row % 1001}" for row in range(3003)])
    with pytest.raises(DataError, match="1,001 classes, and the limit is 1,000"):
        load_table(frame)


@pytest.mark.parametrize(
    ("extra", "method", "column"),
    [
        ({}, "kfold", None),
        ({"day": pd.date_range("2024-01-01", periods=60).repeat(2)}, "time", "day"),
        ({"day": pd.date_range("2024-01-01", periods=120)[::-1]}, "time", "day"),
        (
            {"day": pd.date_range("2024-01-01", periods=120)[np.arange(120) * 49 % 120]},
            "kfold",
            None,
        ),
        ({"patient_id": np.arange(120) % 20}, "group", "patient_id"),
        ({"type_id": np.arange(120) % 3}, "kfold", None),
    ],
)
def test_auto_picks_the_split_and_says_why(extra, method, column):
    config, table = load_table(make_frame().assign(**extra))
    assert (config.evaluation.method, config.evaluation.column) == (method, column)
    assert any("because" in note and "evaluation=" in note for note in table.notes)
    assert not config.undecided


def test_real_tables_are_split_by_subject_and_by_time(data_dir):
    def load(name, target):
        path = data_dir / "tables" / name
        return load_table(None, "dataset=file", f"dataset.path={path}", f"dataset.target={target}")

    config, table = load("parkinsons_updrs.data", "total_UPDRS")
    assert (config.evaluation.method, config.evaluation.column) == ("group", "subject#")
    assert "subject#" not in table.features
    config, table = load("bike-hour.csv", "cnt")
    assert (config.evaluation.method, config.evaluation.column) == ("time", "dteday")
    assert table.dropped == {"instant": "row number"}
    assert "dataset.drop=[casual,registered]" in giveaway_warnings(table)[0]


def test_a_test_file_is_parsed_by_the_training_types(tmp_path):
    frame = make_frame()
    frame[100:].iloc[:, ::-1].assign(colour="pink").to_csv(tmp_path / "test.csv", index=False)
    config, table = load_table(frame[:100], f"dataset.test_path={tmp_path}/test.csv")
    assert (config.evaluation.method, table.size, table.test_rows) == ("test", 100, 20)
    np.testing.assert_allclose(table.values["a"], frame.a)
    assert "pink" not in table.columns["colour"].categories


@pytest.fixture
def serve_folder(monkeypatch, tmp_path):
    def serve(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(server := http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIPELINE_MNIST_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PIPELINE_DATA_DIR", str(tmp_path / "cache"))
        return server

    servers = []
    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def test_mnist_is_downloaded_once_and_keeps_every_pixel(data_dir, serve_folder, capsys):
    serve_folder(data_dir / "mnist")
    _, table = load_table(None, "dataset=mnist")
    assert (table.size, table.test_rows) == (60_000, 10_000)
    assert (table.image_shape, len(table.features)) == ((28, 28), 784)
    assert capsys.readouterr().err.count("Downloading") == 4
    locate(make_config("dataset=mnist").dataset)
    assert "Downloading" not in capsys.readouterr().err


def test_a_wrong_mnist_download_is_refused_and_not_kept(serve_folder, tmp_path):
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(b"not the images")
    serve_folder(tmp_path)
    with pytest.raises(DataError, match="checksum"):
        locate(make_config("dataset=mnist").dataset)
    assert list((tmp_path / "cache/mnist").iterdir()) == []
