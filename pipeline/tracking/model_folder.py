"""Writes a model's folder, in a form that both our loader and MLflow open."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import pandas as pd
import yaml
from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from pipeline import portable
from pipeline.portable.columns import Column
from pipeline.portable.manifest import MANIFEST, Manifest
from pipeline.result import Result

_NEEDED_TO_SERVE = ("mlflow", "tensorflow", "keras", "numpy", "pandas", "pyarrow")


def write_model(result: Result, folder: Path) -> None:
    manifest = result.manifest
    package, code = _portable_code()
    (folder / "code" / package).mkdir(parents=True)
    (folder / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
    (folder / manifest.network_file).write_bytes(result.network)
    for name, source in code.items():
        (folder / "code" / package / name).write_bytes(source)
    for name, text in _environment_files().items():
        (folder / name).write_text(text, encoding="utf-8")
    model = Model("model", result.summary.run_id, signature=_signature(manifest))
    pyfunc.add_to_model(
        model,
        loader_module=f"{package}.mlflow_loader",
        code="code",
        conda_env="conda.yaml",
        python_env="python_env.yaml",
    )
    model.save(folder / "MLmodel")


@cache
def _portable_code() -> tuple[str, dict[str, bytes]]:
    """Named by its content, so that models from different releases can share a process."""
    files = sorted(Path(portable.__file__).parent.glob("*.py"))
    code = {path.name: path.read_bytes() for path in files}
    return f"pipeline_model_{hashlib.sha256(b''.join(code.values())).hexdigest()[:12]}", code


@cache
def _environment_files() -> dict[str, str]:
    # tensorflow may be installed under another name, such as tensorflow-cpu.
    pins = [
        f"{name}=={found.version}"
        if (found := next(iter(metadata.distributions(name=name)), None))
        else name
        for name in _NEEDED_TO_SERVE
    ]
    python = platform.python_version()
    conda = {
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pins}],
    }
    virtualenv = {
        "python": python,
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    return {
        "requirements.txt": "\n".join(pins) + "\n",
        "conda.yaml": yaml.safe_dump({"name": "pipeline-model", **conda}),
        "python_env.yaml": yaml.safe_dump(virtualenv),
    }


def _signature(manifest: Manifest) -> ModelSignature:
    """MLflow's own types refuse gaps or whole numbers, so our parser does the checking."""
    features = set(manifest.features)
    return ModelSignature(Schema([
        ColSpec("string" if _needs_text(column) else AnyType(), column.name)
        for column in manifest.columns
        if column.name in features
    ]))  # fmt: skip


def _needs_text(column: Column) -> bool:
    """Whether two categories, such as 07 and 7, would be one if MLflow read them as numbers."""
    if not column.categories:
        return False
    return bool(
        pd.to_numeric(pd.Series(column.categories), errors="coerce").dropna().duplicated().any()
    )
