"""Train, cross-validate, track and serve a neural network on a table."""

from typing import TYPE_CHECKING, Any

from pipeline.portable.errors import ConfigError, DataError, ModelError, PipelineError
from pipeline.version import VERSION as __version__

if TYPE_CHECKING:
    from pipeline.api import fit
    from pipeline.scoring.loading import load_model

__all__ = [
    "ConfigError", "DataError", "ModelError", "PipelineError", "__version__", "fit", "load_model",
]  # fmt: skip

_LAZY = {"fit": "pipeline.api", "load_model": "pipeline.scoring.loading"}


def __getattr__(name: str) -> Any:
    from importlib import import_module

    if name not in _LAZY:
        raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
