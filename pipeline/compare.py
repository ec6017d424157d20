"""`python -m pipeline.compare`: the leaderboard of an experiment's past runs."""

import tempfile
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from pipeline.commands import leave, run_command
from pipeline.config.compose import to_settings
from pipeline.config.metrics import check_metric
from pipeline.config.schema import CompareConfig
from pipeline.config.validate import parse_section
from pipeline.portable.errors import TrackingError


def compare(composed: DictConfig) -> None:
    config = parse_section(CompareConfig, to_settings(composed))
    metric, tracking = config.evaluation.metric, config.tracking
    if metric:
        check_metric(metric)

    from pipeline.publishing import HELD_OUT, RESULT
    from pipeline.ranking.leaderboard import Trial, make_boards
    from pipeline.report.leaderboard import leaderboard_text
    from pipeline.result import Summary
    from pipeline.sweep.files import write_leaderboard
    from pipeline.tracking.lookup import download_finished

    with tempfile.TemporaryDirectory() as scratch:
        trials = []
        runs = download_finished(
            tracking.uri, tracking.experiment, [RESULT, HELD_OUT], Path(scratch)
        )
        for run_id, files in runs:
            if files is None:
                print(f"Run {run_id} is left out, as its files are gone from the store.")
                continue
            summary = Summary.read(files / RESULT)
            trials.append(Trial(summary, summary.overrides, files, reused=False))
        if not trials:
            raise TrackingError("The experiment has no finished runs to compare.")
        boards = make_boards(trials, metric)
    if metric and not any(board.metric == metric for board in boards):
        check_metric(metric, boards[0].best.task)
    folder = Path(HydraConfig.get().runtime.output_dir)
    write_leaderboard(boards, [], folder)
    print(leaderboard_text(boards, [], folder, tracking.uri))


if __name__ == "__main__":
    leave(run_command(compare, "compare", CompareConfig))
