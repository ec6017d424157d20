"""How much each row counts in the loss."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pipeline.load.table import Array, Table
from pipeline.portable.columns import parse
from pipeline.portable.errors import ConfigError

ClassWeight = str | Mapping[str, float] | None


def row_weights(table: Table, train: Array, setting: ClassWeight) -> Array:
    """A weight for every row of the table, from the training rows' classes alone."""
    if setting is None:
        return np.ones(len(table.rows))
    if table.task == "regression":
        raise ConfigError("trainer.class_weight is for classes, and this task is regression.")
    if isinstance(setting, str):
        counts = np.bincount(table.truth[train], minlength=len(table.classes))
        by_class = len(train) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        return np.asarray(by_class[table.truth])
    by_class = np.ones(len(table.classes))
    for label, weight in setting.items():
        code = parse(pd.Series([label]), table.columns[table.target])[0]
        if code < 0:
            raise ConfigError(
                f"trainer.class_weight names {label!r}, which is not a class. "
                f"Use: {', '.join(table.classes[:20])}."
            )
        by_class[code] = weight
    return np.asarray(by_class[table.truth])
