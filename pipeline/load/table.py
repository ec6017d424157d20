"""The table that every later stage works from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.config.schema import Task
from pipeline.portable.columns import Column

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    digest: str
    columns: dict[str, Column]
    # Parsed values of the rows that have a target. A test file's rows come last.
    values: dict[str, Array]
    # Each row's position among the data rows of its file.
    rows: Array
    test_rows: int
    target: str
    task: Task
    # For two classes, the code of the class that precision and recall are about.
    positive: int | None
    features: tuple[str, ...]
    # Each column that is left out, with the reason.
    dropped: dict[str, str]
    image_shape: tuple[int, ...] | None
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        """The rows that may be trained on."""
        return len(self.rows) - self.test_rows

    @property
    def truth(self) -> Array:
        """Class codes, or the target's numbers."""
        return self.values[self.target]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.columns[self.target].categories

    def without(self, name: str, reason: str) -> "Table":
        features = tuple(feature for feature in self.features if feature != name)
        return replace(self, features=features, dropped={**self.dropped, name: reason})

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))


def value_codes(values: Array) -> Array:
    """0, 1, 2, ... for a column's distinct values. Missing counts as one more value."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def spread_sample(rows: Array, limit: int) -> Array:
    """At most `limit` of the rows, in order, and the same ones each time."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), limit, replace=False))]
