"""The entry point by which MLflow loads and serves a saved model."""

from pathlib import Path
from typing import Any

import pandas as pd

from .errors import DataError
from .model import Model


class _Served:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        from mlflow.exceptions import MlflowException

        try:
            return self._model.predict(model_input)
        except DataError as error:
            # The server answers this with a 400 that carries the message.
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def get_raw_model(self) -> Any:
        return self._model.network


def _load_pyfunc(path: str) -> _Served:
    model = Model(Path(path))
    # Trace now, so that the first request is as quick as the rest.
    model.predict(pd.DataFrame({column.name: [None] for column in model.features}))
    return _Served(model)
