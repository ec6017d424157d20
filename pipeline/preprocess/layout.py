"""The table-wide list of inputs, and each fold's encoder for it."""

from dataclasses import dataclass

import numpy as np

from pipeline.config.schema import Scale
from pipeline.load.table import Array, Table, spread_sample
from pipeline.portable.columns import MISSING
from pipeline.portable.encoder import Encoder, Scaler, numbers_of
from pipeline.preprocess.scalers import fit_image_scaler, fit_scaler
from pipeline.preprocess.spikes import strongest_spikes

# A column's rarer categories set no input.
MAX_LEVELS = 128
# Statistics come from a sample of about this many values.
_SAMPLE_VALUES, _MIN_SAMPLE_ROWS = 2_000_000, 2000
_SAMPLE_IMAGES = 500


@dataclass(frozen=True)
class Layout:
    """The same inputs for every fold, so that folds stack."""

    numbers: list[tuple[str, str]]
    gaps: list[str]
    # How many inputs flag spikes. Each fold fills them from its own training rows.
    spikes: int
    levels: dict[str, list[int]]

    @property
    def width(self) -> int:
        one_hots = sum(map(len, self.levels.values()))
        return len(self.numbers) + len(self.gaps) + self.spikes + one_hots


def make_layout(table: Table, spikes: int) -> Layout:
    layout = Layout([], [], 0 if table.image_shape else spikes, {})
    for name in table.features:
        values = table.values[name][: table.size]
        kind = table.columns[name].type
        if kind == "categorical":
            counts = np.bincount(values - MISSING)
            common = np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts))]
            layout.levels[name] = (np.sort(common) + MISSING).tolist()
            continue
        parts = _date_parts(values) if kind == "datetime" else [""]
        layout.numbers.extend((name, part) for part in parts)
        if not table.image_shape and np.isnan(values).any():
            layout.gaps.append(name)
    return layout


def fit_encoder(table: Table, layout: Layout, rows: Array, scale: Scale) -> Encoder:
    levels: dict[str, list[int | None]] = {}
    for name, codes in layout.levels.items():
        seen = np.isin(
            codes, np.flatnonzero(np.bincount(table.values[name][rows] - MISSING)) + MISSING
        )
        levels[name] = [code if known else None for code, known in zip(codes, seen, strict=True)]
    gaps = [name if np.isnan(table.values[name][rows]).any() else None for name in layout.gaps]
    plain = [name for name, part in layout.numbers if not part]
    spikes = strongest_spikes(table, plain, _sample(rows, layout), layout.spikes)
    return Encoder(layout.numbers, _fit_numbers(table, layout, rows, scale), gaps, spikes, levels)


def _sample(rows: Array, layout: Layout) -> Array:
    return spread_sample(rows, max(_SAMPLE_VALUES // (len(layout.numbers) or 1), _MIN_SAMPLE_ROWS))


def _fit_numbers(table: Table, layout: Layout, rows: Array, scale: Scale) -> Scaler:
    if not layout.numbers:
        return Scaler([], [], [])
    if table.image_shape:
        sample = spread_sample(rows, _SAMPLE_IMAGES)
        return fit_image_scaler(numbers_of(table.values, layout.numbers, sample), scale)
    return fit_scaler(numbers_of(table.values, layout.numbers, _sample(rows, layout)), scale)


def _date_parts(times: Array) -> list[str]:
    """The calendar features that the column's span and precision can support."""
    times = times[~np.isnat(times)]
    if not len(times):
        return ["days"]
    dates = times.astype("datetime64[D]")
    span = (dates.max() - dates.min()).astype(int)
    parts = ["days"]
    if span > 60:
        parts += ["year_sin", "year_cos"]
    if span > 1 and (dates != dates.astype("datetime64[M]")).any():
        parts += ["day_of_month", "weekday"]
    if (times != dates).any():
        parts += ["day_sin", "day_cos"]
    return parts
