"""Finds and opens a saved model."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.portable.errors import ModelError
from pipeline.portable.manifest import MANIFEST, Manifest
from pipeline.portable.model import Model
from pipeline.startup import environment, native_log_hidden


def load_model(run: str | os.PathLike[str], tracking_uri: str | None = None) -> Model:
    """Open a run's output folder, an MLflow run id, or a `models:/` URI."""
    with (
        model_folder(os.fspath(run), tracking_uri) as folder,
        environment(TF_CPP_MIN_LOG_LEVEL="3"),
        native_log_hidden(),
    ):
        return Model(folder)


@contextmanager
def model_folder(run: str, tracking_uri: str | None) -> Iterator[Path]:
    """The model's folder. A damaged or newer one is refused without waiting for TensorFlow."""
    with _located(run, tracking_uri) as folder:
        Manifest.read(folder)
        yield folder


@contextmanager
def _located(run: str, tracking_uri: str | None) -> Iterator[Path]:
    path = Path(run).expanduser()
    if not path.exists() and re.fullmatch(r"[0-9a-f]{32}|(models|runs):/.+", run):
        from pipeline.tracking.lookup import download_model

        uri = tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
        with tempfile.TemporaryDirectory() as scratch:
            yield download_model(run, uri, Path(scratch))
    elif (path / "model").is_dir():
        yield path / "model"
    elif (path / MANIFEST).exists() or (path / "MLmodel").exists():
        yield path
    else:
        problem = "holds no model" if path.exists() else "does not exist"
        raise ModelError(
            f"run={run} {problem}. Give a run's output folder (for a sweep, a numbered one), an "
            "MLflow run id, or a models:/ URI."
        )
