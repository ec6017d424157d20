"""A run's `report.html`."""

from markupsafe import Markup

from pipeline.config.validate import flatten
from pipeline.evaluate.importance import importance_metric
from pipeline.report.pages import render
from pipeline.report.run_plots import MATRIX_CLASSES
from pipeline.result import Result


def run_page(result: Result, plots: dict[str, Markup]) -> str:
    summary = result.summary
    return render(
        "run",
        run=summary,
        plots=plots,
        matrix_classes=MATRIX_CLASSES,
        importance_metric=importance_metric(summary.task),
        network_file=result.manifest.network_file,
        settings=flatten(summary.config),
    )
