"""Fits each kind of `dataset.scale` to a fold's training rows."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from pipeline.config.schema import Scale
from pipeline.load.table import Array
from pipeline.portable.encoder import Scaler, yeo_johnson

_KNOTS = 256


def fit_scaler(numbers: Array, scale: Scale) -> Scaler:
    """`numbers` is (number, row)."""
    ordered = np.sort(numbers.astype(float), axis=1)
    known = np.sum(~np.isnan(ordered), axis=1)
    low, lower, median, upper, high = _quantiles(ordered, known, np.linspace(0, 1, 5)).T
    filled = np.where(np.isnan(ordered), median[:, None], ordered)
    plain = Scaler(median.tolist(), [0.0] * len(median), [1.0] * len(median))
    match scale:
        case "none":
            return replace(plain, clip=False)
        case "standard":
            return _standardised(plain, filled)
        case "minmax":
            return _shifted(plain, low, high - low)
        case "robust":
            # Most rows of a sparse column are equal, and its quartiles with them.
            return _shifted(plain, median, np.where(upper > lower, upper - lower, (high - low) / 2))
        case "power":
            powers = [_best_power(column) for column in filled]
            bent = np.array([yeo_johnson(*pair) for pair in zip(filled, powers, strict=True)])
            return _standardised(replace(plain, powers=powers), bent)
        case "quantile":
            return replace(plain, knots=_normal_knots(ordered, known))
        case "rank":
            return replace(plain, knots=[_rank_knots(column) for column in filled])


def fit_image_scaler(pixels: Array, scale: Scale) -> Scaler:
    """One scale for all pixels, so that an image stays an image."""
    one = fit_scaler(pixels.reshape(1, -1), scale)
    count = len(pixels)
    return Scaler(
        one.fill * count,
        one.centre * count,
        one.spread * count,
        one.powers and one.powers * count,
        one.knots and one.knots * count,
        one.clip,
    )


def _quantiles(ordered: Array, known: Array, shares: Array) -> Array:
    """(number, share), from sorted rows that end in their missing values."""
    place = np.maximum(known - 1, 0)[:, None] * shares
    below = np.take_along_axis(ordered, np.floor(place).astype(int), axis=1)
    above = np.take_along_axis(ordered, np.ceil(place).astype(int), axis=1)
    return np.asarray(np.nan_to_num(below + (above - below) * (place % 1)))


def _shifted(scaler: Scaler, centre: Array, spread: Array) -> Scaler:
    # Rounding leaves a constant column with a tiny spread instead of none.
    varies = spread > 1e-13 * np.abs(centre)
    return replace(scaler, centre=centre.tolist(), spread=np.where(varies, spread, 1.0).tolist())


def _standardised(scaler: Scaler, numbers: Array) -> Scaler:
    size = np.maximum(np.abs(numbers).max(axis=1), 1e-300)
    unit = numbers / size[:, None]  # squares of huge values would overflow
    return _shifted(scaler, unit.mean(axis=1) * size, unit.std(axis=1) * size)


def _best_power(column: Array) -> float:
    from scipy.stats import yeojohnson_normmax

    if column.min() == column.max() or np.abs(column).max() > 1e30:
        return 1.0
    # Beyond this range, large values are all bent onto the same float.
    reach = min(5.0, 20 / max(np.log1p(np.abs(column).max()), 1e-9))
    power = float(np.clip(yeojohnson_normmax(column), min(-reach, 0), max(reach, 1)))
    # A narrow column far from zero can still lose its digits, and no power would reshape it much.
    bent = yeo_johnson(column, power)
    return power if np.ptp(bent) > 1e-9 * np.abs(bent).max() else 1.0


def _normal_knots(ordered: Array, known: Array) -> list[list[list[float]]]:
    """Map each number's quantiles to a normal distribution's. Tied quantiles share their middle."""
    count = min(_KNOTS, ordered.shape[1])
    normal = np.array([NormalDist().inv_cdf((i + 0.5) / count) for i in range(count)])
    knots = []
    for points in _quantiles(ordered, known, np.linspace(0, 1, count)):
        distinct, tie, ties = np.unique(points, return_inverse=True, return_counts=True)
        knots.append([distinct.tolist(), (np.bincount(tie, normal) / ties).tolist()])
    return knots


def _rank_knots(column: Array) -> list[list[float]]:
    """Halfway between ranks, which spread a skewed column, and distances, which ranks lose."""
    distinct, rows = np.unique(column, return_counts=True)
    room = np.sqrt(rows)  # so that one common value leaves room for the others
    ranks = (np.cumsum(room) - room / 2) / room.sum()
    shown = np.unique(np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], _KNOTS)))
    if len(distinct) <= _KNOTS:
        shown = np.arange(len(distinct))
    normal = np.array([NormalDist().inv_cdf(rank) for rank in ranks[shown]])
    standard = _standardised(Scaler([0.0], [0.0], [1.0]), column[None])
    [distance] = standard.apply(distinct[shown][None])
    bounded = distance / np.hypot(1, distance / 4)
    return [distinct[shown].tolist(), ((normal + bounded) / 2).tolist()]
