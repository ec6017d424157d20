"""A run's output folder."""

from pathlib import Path

import pandas as pd
import yaml

from pipeline.evaluate.held_out import HeldOut
from pipeline.files import write_table
from pipeline.portable.outputs import labels_of, prediction_columns
from pipeline.publishing import HELD_OUT, MODEL, REPORT, RESULT, publishing
from pipeline.report.run_page import run_page
from pipeline.report.run_plots import run_plots
from pipeline.result import Result
from pipeline.tracking.model_folder import write_model
from pipeline.tracking.tensorboard import write_tensorboard


def write_outputs(result: Result, folder: Path) -> list[Path]:
    """Write a run's files, and return the paths of those at the top of the folder."""
    classes = result.summary.classes or []
    with publishing(folder) as staging:
        result.summary.write(staging / RESULT)
        result.held_out.write(staging / HELD_OUT)
        write_table([predictions_frame(result.held_out, classes)], staging / "predictions.csv")
        config = yaml.safe_dump(result.summary.config, sort_keys=False, allow_unicode=True)
        (staging / "config.yaml").write_text(config, encoding="utf-8")
        write_model(result, staging / MODEL)
        plots = run_plots(result)
        (staging / "plots").mkdir()
        for name, svg in plots.items():
            (staging / "plots" / f"{name}.svg").write_text(svg, encoding="utf-8")
        (staging / REPORT).write_text(run_page(result, plots), encoding="utf-8")
        if result.summary.config["trainer"]["tensorboard"]:
            write_tensorboard(result.curves, staging / "tensorboard")
        return [folder / path.name for path in staging.iterdir()]


def predictions_frame(held_out: HeldOut, classes: list[str]) -> pd.DataFrame:
    return pd.DataFrame({
        "row": held_out.row,
        "repeat": held_out.repeat,
        "fold": held_out.fold,
        "truth": labels_of(held_out.truth, classes),
        **prediction_columns(held_out.outputs, held_out.decided, classes),
    })  # fmt: skip
