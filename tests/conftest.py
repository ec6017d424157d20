import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
if "PIPELINE_DATA_DIR" in os.environ:  # tests change folder
    os.environ["PIPELINE_DATA_DIR"] = str(Path(os.environ["PIPELINE_DATA_DIR"]).resolve())


@pytest.fixture(scope="session")
def data_dir():
    if "PIPELINE_DATA_DIR" not in os.environ:
        pytest.skip("PIPELINE_DATA_DIR is not set")
    return Path(os.environ["PIPELINE_DATA_DIR"])


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from pipeline.tracking.store import connect

    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    connect(f"sqlite:///{path}", create=True)
    return path.read_bytes()


@pytest.fixture
def workdir(tmp_path, monkeypatch, empty_store):
    """An empty working folder, with its MLflow store already made, which saves seconds."""
    (tmp_path / "mlflow.db").write_bytes(empty_store)
    monkeypatch.chdir(tmp_path)
    return tmp_path
