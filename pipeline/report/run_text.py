"""A run's result in the terminal."""

import shlex
from pathlib import Path

from pipeline.job import without_password
from pipeline.report import wording
from pipeline.report.text import number, percent, table, wrapped
from pipeline.result import Summary

_FOLDS_SHOWN = 30


def run_text(summary: Summary, folder: Path, tracking_uri: str, registered: str) -> str:
    about = [
        f"{summary.dataset}: {summary.rows:,} rows. Target {summary.target!r} "
        f"({wording.task_of(summary)}).",
        f"Columns: {wording.columns_by_type(summary.features)}.",
        *([f"Left out: {wording.left_out(summary.dropped)}"] if summary.dropped else []),
        *summary.notes,
    ]
    here = nearby(folder)
    predict = [
        "python",
        "-m",
        "pipeline.predict",
        f"run={here}",
        "input=new.csv",
        "output=scored.csv",
    ]
    onward = [
        ["Report", str(here / "report.html")],
        ["Predict", shlex.join(predict)],
        ["MLflow", f"{mlflow_hint(tracking_uri)}  (run {summary.run_id})"],
        *([["Registered", registered]] if registered else []),
    ]
    blocks = [
        "\n".join(map(wrapped, about)),
        _headline(summary),
        _scores(summary),
        _thresholds(summary),
        "\n".join(wrapped(f"Warning: {warning}") for warning in wording.warnings_of(summary)),
        table(onward, left=(0, 1)),
    ]
    return "\n\n".join(filter(None, blocks))


def nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def mlflow_hint(uri: str) -> str:
    if uri.startswith("http"):
        return without_password(uri)
    store = [] if uri == "sqlite:///mlflow.db" else ["--backend-store-uri", without_password(uri)]
    return shlex.join(["mlflow", "ui", *store])


def _headline(summary: Summary) -> str:
    lines = [
        f"Network {wording.network_of(summary)}, scored on {wording.evaluation_of(summary)}:",
        f"  {summary.metric} {wording.headline(summary)}",
    ]
    folds = summary.scores[summary.metric]["folds"]
    if len(folds) > 1:
        more = " ..." if len(folds) > _FOLDS_SHOWN else ""
        lines.append(f"  folds: {' '.join(map(number, folds[:_FOLDS_SHOWN]))}{more}")
    return "\n".join(map(wrapped, lines))


def _scores(summary: Summary) -> str:
    several = len(summary.scores[summary.metric]["folds"]) > 1
    held_out = summary.evaluation != "train"
    rows = [
        ["", *["held out"] * held_out, *["± sd"] * several, "training rows", *summary.baselines]
    ]
    for name, score in summary.scores.items():
        own = [score["mean"], *[score["std"]] * several, *[summary.train_scores[name]] * held_out]
        rows.append([name, *map(number, [*own, *(b[name] for b in summary.baselines.values())])])
    pooled = summary.pooled_scores.get("r2")
    if several and pooled is not None:
        return f"{table(rows)}\n  r2 over all held-out rows pooled: {number(pooled)}"
    return table(rows)


def _thresholds(summary: Summary) -> str:
    if not summary.thresholds:
        return ""
    rows = [["threshold", "flagged", "precision", "recall", "lift"]]
    for row in summary.thresholds[1::2]:
        shares = (percent(row[key]) for key in ("flagged", "precision", "recall"))
        rows.append([f"{row['threshold']:g}", *shares, number(row["lift"])])
    title = f"Predicting {summary.positive!r} (the model's threshold is {summary.threshold:.3g}):"
    return f"{wrapped(title)}\n{table(rows)}"
