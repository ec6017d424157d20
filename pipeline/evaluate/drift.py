"""Profiles the training columns, and names those that later data has moved away from."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.load.table import Array, Table, spread_sample
from pipeline.portable.columns import UNSEEN, Column
from pipeline.portable.values import is_missing

Profile = dict[str, dict[str, Any]]
_PROFILE_ROWS = 20_000
# The share of rows that must be affected, and the rows needed to trust a mean or a mix.
_NOTABLE, _ENOUGH_ROWS = 0.1, 30


def profile(table: Table) -> Profile:
    if table.image_shape:
        return {}
    rows = spread_sample(np.arange(table.size), _PROFILE_ROWS)
    return {
        name: _summary(table.columns[name], table.values[name][rows]) for name in table.features
    }


def drift_warnings(
    trained_on: Profile, columns: Mapping[str, Column], values: Mapping[str, Array]
) -> list[str]:
    return [
        f"{name!r} has moved from training: {'; '.join(changes)}."
        for name, before in trained_on.items()
        if (changes := _changes(before, columns[name], values[name]))
    ]


def _summary(column: Column, values: Array) -> dict[str, Any]:
    gaps = is_missing(values, column)
    found: dict[str, Any] = {"missing": float(gaps.mean())}
    known = values[~gaps]
    if len(known) and column.type == "numeric":
        low, median, high = np.quantile(known, [0, 0.5, 1]).tolist()
        spread = float(np.mean(np.abs(known - median)))
        found.update(low=low, median=median, high=high, spread=spread)
    if len(known) and column.type == "categorical":
        counts = np.bincount(known[known >= 0], minlength=len(column.categories))
        found["shares"] = np.round(counts / len(known), 6).tolist()
    return found


def _changes(before: dict[str, Any], column: Column, values: Array) -> list[str]:
    now = _summary(column, values)
    enough = len(values) >= _ENOUGH_ROWS
    changes = []
    noise = 3 * math.sqrt(before["missing"] * (1 - before["missing"]) / len(values))
    if abs(now["missing"] - before["missing"]) > max(_NOTABLE, noise):
        changes.append(f"{now['missing']:.0%} is missing, against {before['missing']:.0%}")
    if "low" in before and "low" in now:
        margin = 0.1 * (before["high"] - before["low"])
        outside = np.mean((values < before["low"] - margin) | (values > before["high"] + margin))
        if outside >= _NOTABLE:
            changes.append(f"{outside:.0%} lies outside {before['low']:g} to {before['high']:g}")
        elif enough and abs(now["median"] - before["median"]) > 2.5 * before["spread"]:
            changes.append(f"its median is {now['median']:g}, against {before['median']:g}")
    if "shares" in before and "shares" in now:
        shift = np.abs(np.subtract(now["shares"], before["shares"])).sum() / 2
        if (unseen := np.mean(values == UNSEEN)) >= _NOTABLE:
            changes.append(f"{unseen:.0%} is in new categories")
        elif enough and shift > 0.25 + math.sqrt(len(column.categories) / len(values)):
            changes.append(f"the mix of categories differs by {shift:.0%}")
    return changes
