"""A saved model, ready to predict raw rows."""

import hashlib
import math
import random
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .encoder import Array
from .errors import DataError, ModelError
from .manifest import Manifest
from .outputs import as_probabilities, decide, prediction_columns
from .values import parse_columns

# Input values in one call to the network, which bounds the memory of its activations.
_VALUES_AT_ONCE = 400_000


class Model:
    """Reads only data from its folder, and needs the folder no longer once it is made."""

    def __init__(self, folder: Path) -> None:
        self.manifest = manifest = Manifest.read(folder)
        self.columns = {column.name: column for column in manifest.columns}
        self.features = [self.columns[name] for name in manifest.features]
        self.classes = self.columns[manifest.target].categories
        self.network = _load_network(folder / Path(manifest.network_file).name, manifest)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`prediction`, and `probability_<label>` for each class, on the frame's index."""
        if not isinstance(frame, pd.DataFrame):
            raise DataError(f"Give a DataFrame with named columns, not {type(frame).__name__}.")
        outputs = self.outputs(parse_columns(frame, self.features))
        columns = prediction_columns(outputs, self.decide(outputs), self.classes)
        return pd.DataFrame(columns, index=frame.index)

    def encode(self, frame: pd.DataFrame) -> Array:
        """The float32 array that the `.keras` file takes for these rows."""
        return self._inputs(parse_columns(frame, self.features), np.arange(len(frame)))

    def outputs(self, values: Mapping[str, Array]) -> Array:
        """(row, class) probabilities or (row, 1) numbers, from parsed features."""
        manifest = self.manifest
        rows = np.arange(len(values[manifest.features[0]]))
        step = min(max(_VALUES_AT_ONCE // math.prod(manifest.input_shape), 64), 4096)
        starts = range(0, max(len(rows), 1), step)
        parts = [self._call(self._inputs(values, rows[at : at + step])) for at in starts]
        raw = np.concatenate(parts, dtype=float)
        if not np.isfinite(raw).all():
            raise DataError("A row holds a number too large for the network to use.")
        if manifest.task == "regression":
            return raw * manifest.spread + manifest.centre
        return as_probabilities(raw)

    def decide(self, outputs: Array) -> Array:
        return decide(outputs, self.manifest.positive, self.manifest.threshold)

    def _inputs(self, values: Mapping[str, Array], rows: Array) -> Array:
        return self.manifest.encoder.encode(values, rows).reshape(-1, *self.manifest.input_shape)

    @cached_property
    def _call(self) -> Callable[[Array], Array]:
        """One traced graph. Keras's `predict` spends tens of milliseconds on each call."""
        import tensorflow as tf

        graph = tf.function(lambda x: self.network(x, training=False), autograph=False)
        traced = graph.get_concrete_function(tf.TensorSpec((None, *self.manifest.input_shape)))
        return lambda inputs: traced(tf.constant(inputs)).numpy()


def _load_network(path: Path, manifest: Manifest) -> Any:
    try:
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise ModelError(f"The model is damaged: cannot read {path}: {error.strerror}.") from None
    if digest != manifest.network_sha256:
        raise ModelError(f"The model is damaged: {path} does not match its checksum.")
    callers_state = random.getstate()  # Keras draws each new layer's seed from it
    try:
        import keras

        return keras.saving.load_model(path, compile=False, safe_mode=True)
    finally:
        random.setstate(callers_state)
