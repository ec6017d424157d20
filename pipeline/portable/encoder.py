"""Turns parsed columns into the network's inputs: numbers, gap flags, spike flags, one-hots."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Spike = tuple[str, float]
# Values in a block of rows: small enough to stay in the processor's cache.
_BLOCK = 500_000
# No input lies further out than this after scaling, so no outlier can overflow the network.
_FAR = 1e4


def _wave(function: Callable[[Array], Array], period_days: float) -> Callable[[Array], Array]:
    return lambda days: function(2 * np.pi * days / period_days)


def _day_of_month(days: Array) -> Array:
    dates = np.nan_to_num(np.floor(days)).astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, (dates - dates.astype("datetime64[M]")).astype(float))


# Calendar features, from days since 1970-01-01, which was a Thursday.
DATE_PARTS: dict[str, Callable[[Array], Array]] = {
    "days": lambda days: days,
    "year_sin": _wave(np.sin, 365.2425),
    "year_cos": _wave(np.cos, 365.2425),
    "day_of_month": _day_of_month,
    "weekday": lambda days: (np.floor(days) + 3) % 7,
    "day_sin": _wave(np.sin, 1),
    "day_cos": _wave(np.cos, 1),
}


def numbers_of(
    values: Mapping[str, Array], numbers: Sequence[tuple[str, str]], rows: Array | slice
) -> Array:
    """(number, row): the named numeric columns and date parts, unscaled."""
    picked = []
    for name, part in numbers:
        column = values[name][rows]
        if part:
            column = DATE_PARTS[part]((column - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
        picked.append(column)
    stacked = np.stack(picked)
    return stacked.astype(np.result_type(stacked.dtype, np.float32), copy=False)


def yeo_johnson(x: Array, power: float) -> Array:
    exponent = np.where(x >= 0, power, 2 - power)
    logs = np.log1p(np.abs(x))
    flat = np.abs(exponent) < 1e-9
    with np.errstate(over="ignore"):
        bent = np.where(flat, logs, np.expm1(exponent * logs) / np.where(flat, 1, exponent))
    return np.asarray(np.sign(x) * bent)


@dataclass(frozen=True)
class Scaler:
    """For each number: fill gaps, bend by a power or through knots, then centre and divide."""

    fill: list[float]
    centre: list[float]
    spread: list[float]
    powers: list[float] | None = None
    # For each number, rising values and what they map to.
    knots: list[list[list[float]]] | None = None
    clip: bool = True

    @cached_property
    def _arrays(self) -> tuple[Array, list[Array]]:
        statistics = np.array([self.fill, self.centre, self.spread])[..., None]
        return statistics, [np.array(pair) for pair in self.knots or ()]

    def apply(self, numbers: Array) -> Array:
        """Scales (number, row) in place."""
        statistics, knots = self._arrays
        fill, centre, spread = statistics.astype(numbers.dtype, copy=False)
        np.copyto(numbers, fill, where=np.isnan(numbers))
        for index, power in enumerate(self.powers or ()):
            numbers[index] = yeo_johnson(numbers[index], power)
        for index, (points, images) in enumerate(knots):
            numbers[index] = np.interp(numbers[index], points, images)
        numbers -= centre
        numbers /= spread
        return np.clip(numbers, -_FAR, _FAR, out=numbers) if self.clip else numbers


@dataclass(frozen=True)
class Encoder:
    # (column, date part or "") for each numeric input.
    numbers: list[tuple[str, str]]
    scaler: Scaler
    # An input for each of these columns is 1 where its value is missing. None marks an input that
    # no training row set: it stays 0, as its weights are untrained.
    gaps: list[str | None]
    # An input for each (column, value) is 1 where the column has that value, as float32.
    spikes: list[Spike | None]
    # For each categorical column, the category code that sets each of its inputs, or None.
    levels: dict[str, list[int | None]]

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Encoder":
        numbers = [(name, part) for name, part in fields["numbers"]]
        spikes = [spike and tuple(spike) for spike in fields["spikes"]]
        return cls(numbers, Scaler(**fields["scaler"]), fields["gaps"], spikes, fields["levels"])

    @property
    def sources(self) -> list[str | None]:
        """The column behind each input."""
        one_hots = [name for name, codes in self.levels.items() for _ in codes]
        spiked = [spike[0] if spike else None for spike in self.spikes]
        return [*(name for name, _ in self.numbers), *self.gaps, *spiked, *one_hots]

    @cached_property
    def _codes(self) -> dict[str, Array]:
        return {name: np.array(codes, dtype=float) for name, codes in self.levels.items()}

    def encode(self, values: Mapping[str, Array], rows: Array, out: Array | None = None) -> Array:
        """(row, input), as float32."""
        width = len(self.sources)
        inputs = np.empty((len(rows), width), np.float32) if out is None else out
        step = max(_BLOCK // width, 2000) | 1  # transposing is five times slower at a power of two
        for start in range(0, len(rows), step):
            block = _as_slice(rows[start : start + step])
            with np.errstate(over="ignore"):
                self._encode_block(values, block, inputs[start : start + step])
        return inputs

    def _encode_block(self, values: Mapping[str, Array], rows: Array | slice, out: Array) -> None:
        at = len(self.numbers)
        if self.numbers:
            out[:, :at] = self.scaler.apply(numbers_of(values, self.numbers, rows)).T
        for name in self.gaps:
            out[:, at] = np.isnan(values[name][rows]) if name is not None else 0
            at += 1
        out[:, at : at + len(self.spikes)] = 0
        for spike in self.spikes:
            if spike:
                out[values[spike[0]][rows].astype(np.float32) == spike[1], at] = 1
            at += 1
        for name, codes in self._codes.items():
            out[:, at : at + len(codes)] = values[name][rows][:, None] == codes
            at += len(codes)


def _as_slice(rows: Array) -> Array | slice:
    """Slicing is many times faster than picking rows."""
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows
