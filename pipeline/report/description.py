"""A table's description, as terminal text and as a page."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from pipeline.load.description import Description
from pipeline.report import wording
from pipeline.report.charts import BLUE, label, svg
from pipeline.report.pages import render
from pipeline.report.run_text import nearby
from pipeline.report.text import number, shorten, some, table, wrapped

_COLUMNS_SHOWN = 60
_BLOCKS = " ▁▂▃▄▅▆▇█"


def description_text(found: Description, folder: Path) -> str:
    rows = [["column", "type", "missing", "distinct", "mean", "sd", "min", "max", ""]]
    for name, column in list(found.columns.items())[:_COLUMNS_SHOWN]:
        counts = [f"{column[key]:,}" for key in ("missing", "distinct")]
        figures = [_figure(column.get(key)) for key in ("mean", "std", "min", "max")]
        rows.append([shorten(name, 28), column["type"], *counts, *figures, _sketch(column)])
    lines = []
    if len(found.columns) > _COLUMNS_SHOWN:
        lines.append(f"The page has the other {len(found.columns) - _COLUMNS_SHOWN:,} columns.")
    if found.target is None:
        lines.append("Set dataset.target for class balance, the split and leak checks.")
    else:
        counts = found.columns[found.target].get("counts", {})
        balance = some((f"{name} {n / found.rows:.1%}" for name, n in counts.items()), 12)
        lines.append(f"Target {found.target!r} ({found.task}){': ' if balance else ''}{balance}.")
    if found.dropped:
        lines.append(f"Left out: {wording.left_out(found.dropped)}")
    lines += [*found.notes, *(f"Warning: {warning}" for warning in found.warnings)]
    return "\n\n".join([
        wrapped(f"{found.dataset}: {found.rows:,} rows, {len(found.columns):,} columns."),
        table(rows, left=(0, 1, 8)),
        "\n".join(map(wrapped, lines)),
        table([["Report", str(nearby(folder) / "report.html")]], left=(0, 1)),
    ])  # fmt: skip


def description_page(found: Description) -> str:
    columns = sorted(found.columns.items(), key=lambda item: item[0] != found.target)
    histograms = {
        name: _histogram(name, column) for name, column in columns if "histogram" in column
    }
    return render("describe", found=found, columns=columns, histograms=histograms)


def _figure(value: float | str | None) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() and abs(value) < 1e12 else number(value)
    return (value or "")[:10]


def _sketch(column: dict[str, Any]) -> str:
    if "histogram" not in column:
        return shorten(", ".join(column.get("counts", ())), 24)
    tallest = max(column["histogram"])
    return "".join(_BLOCKS[-(-8 * count // tallest)] for count in column["histogram"])


def _histogram(name: str, column: dict[str, Any]) -> Markup:
    counts, width, height = column["histogram"], 300, 90
    step = width / len(counts)
    parts = [
        f'<rect x="{at * step:.1f}" y="{height - tall:.1f}" width="{step - 1:.1f}" '
        f'height="{tall:.1f}" fill="{BLUE}"/>'
        for at, count in enumerate(counts)
        if (tall := count and max(height * count / max(counts), 1))
    ]
    parts.append(label(0, height + 15, _figure(column["min"]), "start"))
    parts.append(label(width, height + 15, _figure(column["max"]), "end"))
    return svg(parts, width, height + 20, f"Histogram of {name}")
