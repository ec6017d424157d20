"""Small SVG charts. Drawing them as text takes milliseconds, which a sweep does many times over."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup, escape

from pipeline.load.table import Array
from pipeline.report.text import display_width, printable, shorten

BLUE, ORANGE, GREY, INK, GRID = "#2563eb", "#e8710a", "#94a3b8", "#334155", "#e8edf3"
_WIDTH, _HEIGHT = 480, 310
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 18, 28, 44
_CHARACTER = 6.6


def svg(parts: Sequence[str], width: float, height: float, title: str) -> Markup:
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'width="{width:.0f}" height="{height:.0f}" role="img" aria-label="{_safe(title)}" '
        f'font-family="system-ui, sans-serif" font-size="12" fill="{INK}">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def label(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{_safe(text)}</text>'


def turned(x: float, y: float, degrees: int) -> str:
    return f'transform="rotate({degrees} {x:.1f} {y:.1f})"'


def tick_text(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e12:
            return f"{value / size:.5g}{suffix}"
    return f"{value:.5g}"


class Plot:
    """Axes that span the given values, with marks added in order."""

    def __init__(
        self, x_name: str, xs: Array, y_name: str, ys: Array, x_ticks: bool = True
    ) -> None:
        self._title = f"{y_name} by {x_name}"
        self._x, self._y = _span(xs), _span(ys)
        self._legend_at = float(_LEFT)
        self._parts = [label((_LEFT + _WIDTH - _RIGHT) / 2, _HEIGHT - 6, shorten(x_name, 50))]
        middle = (_TOP + _HEIGHT - _BOTTOM) / 2
        self._parts.append(label(12, middle, shorten(y_name, 36), more=turned(12, middle, -90)))
        for tick in _ticks(*self._y):
            self.line(np.array(self._x), np.array([tick, tick]), GRID, width=1)
            self._parts.append(label(_LEFT - 6, float(self._py(tick)) + 4, tick_text(tick), "end"))
        for tick in _ticks(*self._x) if x_ticks else ():
            self.line(np.array([tick, tick]), np.array(self._y), GRID, width=1)
            self.name_x(tick, tick_text(tick))

    def name_x(self, x: float, text: str) -> None:
        self._parts.append(label(float(self._px(x)), _HEIGHT - _BOTTOM + 16, text))

    def line(self, xs: Array, ys: Array, colour: str, name: str = "", width: float = 2) -> None:
        dashes = 'stroke-dasharray="4 4"' if colour == GREY else ""
        self._parts.append(
            f'<polyline points="{self._points(xs, ys)}" fill="none" stroke="{colour}" '
            f'stroke-width="{width}" stroke-linejoin="round" {dashes}/>'
        )
        if len(xs) == 1:
            self.dots(xs, ys, colour)
        self._name(name, colour)

    def band(self, xs: Array, low: Array, high: Array, colour: str) -> None:
        points = f"{self._points(xs, low)} {self._points(xs[::-1], high[::-1])}"
        self._parts.append(f'<polygon points="{points}" fill="{colour}" opacity=".13"/>')

    def dots(
        self, xs: Array, ys: Array, colour: str, radius: float = 3, opacity: float = 1
    ) -> None:
        circles = (
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>'
            for x, y in zip(self._px(xs), self._py(ys), strict=True)
        )
        self._parts.append(f'<g fill="{colour}" fill-opacity="{opacity}">{"".join(circles)}</g>')

    def bars(self, edges: Array, heights: Array, colour: str) -> None:
        base = float(self._py(0))
        for (left, right), top in zip(pairwise(self._px(edges)), self._py(heights), strict=True):
            self._parts.append(
                f'<rect x="{left:.1f}" y="{top:.1f}" width="{max(right - left - 1, 1):.1f}" '
                f'height="{base - top:.1f}" fill="{colour}"/>'
            )

    def svg(self) -> Markup:
        return svg(self._parts, _WIDTH, _HEIGHT, self._title)

    def _name(self, name: str, colour: str) -> None:
        if name:
            at, name = self._legend_at, shorten(name, 34)
            self._parts.append(f'<rect x="{at:.0f}" y="9" width="14" height="4" fill="{colour}"/>')
            self._parts.append(label(at + 19, 15, name, "start"))
            self._legend_at += 36 + _CHARACTER * display_width(name)

    def _points(self, xs: Array, ys: Array) -> str:
        pairs = zip(self._px(xs), self._py(ys), strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs if math.isfinite(x + y))

    def _px(self, x: Array | float) -> Array:
        return np.asarray(np.interp(x, self._x, (_LEFT, _WIDTH - _RIGHT)))

    def _py(self, y: Array | float) -> Array:
        return np.asarray(np.interp(y, self._y, (_HEIGHT - _BOTTOM, _TOP)))


def matrix(counts: Array, names: Sequence[str], rows_are: str, columns_are: str) -> Markup:
    """A square table of counts, shaded by each row's shares."""
    names = [shorten(name, 18) for name in names]
    margin = 32 + _CHARACTER * max(map(display_width, names))
    cell = max(min(110, 230 / len(names)), 10 + _CHARACTER * len(str(counts.max())), 22)
    upright = margin - 26 < cell
    top, side = 42 if upright else margin, cell * len(names)
    parts = [
        label(margin + side / 2, 13, columns_are),
        label(13, top + side / 2, rows_are, more=turned(13, top + side / 2, -90)),
    ]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    for row, name in enumerate(names):
        x, y = margin + (row + 0.5) * cell, top + (row + 0.5) * cell
        parts.append(label(margin - 6, y + 4, name, "end"))
        across = label(x + 4, top - 6, name, "start", turned(x + 4, top - 6, -90))
        parts.append(label(x, top - 8, name) if upright else across)
        for column in range(len(names)):
            share, left = shares[row, column], margin + column * cell
            parts.append(
                f'<rect x="{left:.1f}" y="{y - cell / 2:.1f}" width="{cell - 1:.1f}" '
                f'height="{cell - 1:.1f}" fill="{BLUE}" opacity="{0.04 + 0.96 * share**0.7:.2f}"/>'
            )
            if counts[row, column] or len(names) < 6:
                ink = 'fill="#fff"' if share > 0.45 else ""
                parts.append(label(left + cell / 2, y + 4, str(counts[row, column]), more=ink))
    return svg(parts, margin + side + 4, top + side + 4, f"{rows_are} by {columns_are}")


def _safe(text: str) -> Markup:
    return escape(printable(text))


def _span(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    margin = 0.03 * (high - low) if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 1.0
    return low - margin, high + margin


def _ticks(low: float, high: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(
        unit * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (unit * factor) <= 6
    )
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
