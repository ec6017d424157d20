"""Each configuration's interval, and the effect of each swept key."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from pipeline.config.metrics import limits
from pipeline.ranking.leaderboard import Board
from pipeline.report.charts import BLUE, GREY, ORANGE, Plot, label, svg
from pipeline.report.text import number, shorten

_WIDTH = 280
# With more values than this, a numeric key gets a true axis.
_FEW_VALUES = 7


def interval_plots(board: Board) -> list[Markup]:
    """The shared axis, then a strip for each entry."""
    known = [end for e in board.entries for end in (e.mean, *(e.interval or ())) if end is not None]
    low, high = np.clip([min(known, default=0), max(known, default=1)], *limits(board.metric))

    def x(value: float) -> str:
        return f"{np.interp(value, (low, high), (6, _WIDTH - 6)):.1f}"

    ends = [label(0, 12, number(low), "start"), label(_WIDTH, 12, number(high), "end")]
    plots = [svg(ends, _WIDTH, 16, f"Scale of {board.metric}")]
    for entry in board.entries:
        colour, parts = BLUE if entry.tied else GREY, []
        if entry.interval:
            start, end = map(x, entry.interval)
            parts.append(f'<path d="M{start} 8H{end}" stroke="{colour}" stroke-width="2"/>')
        if entry.mean is not None:
            parts.append(f'<circle cx="{x(entry.mean)}" cy="8" r="4.5" fill="{colour}"/>')
        plots.append(svg(parts, _WIDTH, 16, " to ".join(map(number, entry.interval or ()))))
    return plots


def effect_plots(board: Board) -> dict[str, Markup]:
    entries = [entry for entry in board.entries if entry.mean is not None]
    given = [dict(o.lstrip("+").partition("=")[::2] for o in e.overrides) for e in entries]
    settings = pd.DataFrame(given).fillna("(default)")
    means = pd.Series([entry.mean for entry in entries])
    return {
        str(key): _effect(str(key), values, means, board.metric)
        for key, values in settings.items()
        if values.nunique() > 1
    }


def _effect(key: str, values: "pd.Series[str]", means: "pd.Series[float]", metric: str) -> Markup:
    numbers, scores = pd.to_numeric(values, errors="coerce"), means.to_numpy()
    if numbers.notna().all() and values.nunique() > _FEW_VALUES:
        xs = numbers.to_numpy(float)
        if xs.min() > 0 and xs.max() > 20 * xs.min():
            key, xs = f"log10 of {key}", np.log10(xs)
        plot = Plot(key, xs, metric, scores)
    else:
        names = list(dict.fromkeys(values[np.lexsort((values, values.str.len(), numbers))]))
        xs, places = values.map(names.index).to_numpy(float), np.arange(len(names))
        plot = Plot(key, np.array([-0.5, len(names) - 0.5]), metric, scores, x_ticks=False)
        for at, name in enumerate(names):
            plot.name_x(at, shorten(name.strip("'\""), max(62 // len(names), 2)))
        plot.dots(places, means.groupby(xs).mean().to_numpy(), ORANGE, 6.5)
    plot.dots(xs, scores, BLUE, 3, 0.55)
    return plot.svg()
