"""Summary statistics for every column, with what training would make of the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipeline.config.schema import Config
from pipeline.files import Parsed
from pipeline.load.auto import settle
from pipeline.load.leaks import giveaway_warnings
from pipeline.load.loading import make_table, read
from pipeline.load.screening import reasons_to_drop
from pipeline.load.source import Source
from pipeline.load.structure import copies
from pipeline.load.table import Array
from pipeline.portable.columns import Column
from pipeline.portable.errors import DataError
from pipeline.portable.values import is_missing

_BINS, _COMMONEST = 24, 50
_SKEWED = 2


@dataclass(frozen=True)
class Description:
    """The content of `describe.json`."""

    dataset: str
    rows: int
    target: str | None
    task: str | None
    classes: list[str] | None
    columns: dict[str, dict[str, Any]]
    dropped: dict[str, str]
    notes: list[str]
    warnings: list[str]


def describe(config: Config, source: Source) -> Description:
    parsed = read(config.dataset, source)
    columns = {
        name: _statistics(parsed.columns[name], parsed.values[name]) for name in parsed.columns
    }
    basics = (source.name, len(parsed.rows), parsed.target)
    if parsed.target is None:
        dropped = reasons_to_drop(list(columns), parsed.columns, parsed.values, None)
        notes = [*parsed.notes, *_skew_notes(parsed, columns, dropped)]
        return Description(*basics, None, None, columns, dropped, notes, [])

    table = make_table(config.dataset, source, parsed)
    try:
        _, table = settle(config, table)
    except DataError as error:
        warnings = [str(error)]
    else:
        warnings = giveaway_warnings(table)
        if (codes := copies(table)) is not None:
            table = table.noting(f"{table.size - codes.max() - 1:,} of the rows repeat another.")
    notes = [*table.notes, *_skew_notes(parsed, columns, table.dropped)]
    classes = list(table.classes) or None
    return Description(*basics, table.task, classes, columns, table.dropped, notes, warnings)


def _statistics(column: Column, values: Array) -> dict[str, Any]:
    known = values[~is_missing(values, column)]
    found: dict[str, Any] = {
        "type": column.type,
        "missing": len(values) - len(known),
        "distinct": len(pd.unique(known)),
    }
    if column.type == "numeric":
        found.update(_moments(known.astype(float)) if len(known) else {"mean": None})
    elif column.type == "datetime" and len(known):
        first, last = (str(time).removesuffix("T00:00:00") for time in (known.min(), known.max()))
        found.update(min=first, max=last, histogram=_histogram(known.astype(np.int64), _BINS))
    else:
        counts = pd.Series(known).value_counts().head(_COMMONEST)
        names = (
            [column.categories[code] for code in counts.index]
            if column.categories
            else counts.index
        )
        found["counts"] = dict(zip(names, counts.tolist(), strict=True))
    return found


def _moments(known: Array) -> dict[str, Any]:
    size = float(np.abs(known).max()) or 1.0
    unit = known / size  # squares of huge values would overflow
    low, median, high = np.quantile(known, [0, 0.5, 1]).tolist()
    centred = (unit - unit.mean()) / (unit.std() or 1.0)
    whole_steps = high - low < _BINS and not (known % 1).any()
    return {
        "mean": float(unit.mean() * size),
        "std": float(unit.std(ddof=min(1, len(known) - 1)) * size),
        "min": low,
        "median": median,
        "max": high,
        "skew": float(np.mean(centred * centred * centred)),
        "histogram": _histogram(known, int(high - low) + 1 if whole_steps else _BINS),
    }


def _histogram(known: Array, bins: int) -> list[int]:
    """Counts in equal bins from the minimum to the maximum."""
    halves = known / 2 - known.min() / 2
    places = np.minimum(halves / (halves.max() or 1) * bins, bins - 1).astype(int)
    return list(np.bincount(places, minlength=bins).tolist())


def _skew_notes(
    parsed: Parsed, columns: dict[str, dict[str, Any]], dropped: dict[str, str]
) -> list[str]:
    skewed = [
        name
        for name, found in columns.items()
        if abs(found.get("skew", 0)) > _SKEWED and found["distinct"] > 10
        if name not in dropped and name != parsed.target
    ]
    if not skewed or parsed.image_shape:
        return []
    names = ", ".join(skewed[:8]) + (" and others" if len(skewed) > 8 else "")
    return [f"Strongly skewed: {names}. dataset.scale=power or quantile suits such columns."]
