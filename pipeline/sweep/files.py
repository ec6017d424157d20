"""Writes `leaderboard.json` and its page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pipeline.publishing import REPORT, publishing, write_json
from pipeline.ranking.leaderboard import Board, Entry, Failure
from pipeline.report.leaderboard import leaderboard_page
from pipeline.report.wording import rerun_command

LEADERBOARD = "leaderboard.json"


def write_leaderboard(
    boards: Sequence[Board], failures: Sequence[Failure], folder: Path
) -> list[Path]:
    groups = [_group(board) for board in boards]
    runs = [_run(entry, at) for at, board in enumerate(boards) for entry in board.entries]
    top = groups[0] if groups else dict.fromkeys(("metric", "best", "best_corrected"))
    content = {**top, "runs": [*runs, *map(_failed, failures)], "groups": groups}
    with publishing(folder) as staging:
        write_json(content, staging / LEADERBOARD)
        (staging / REPORT).write_text(leaderboard_page(boards, failures), encoding="utf-8")
    return [folder / LEADERBOARD, folder / REPORT]


def _group(board: Board) -> dict[str, Any]:
    return {
        "metric": board.metric,
        "best": board.best.run_id,
        "best_corrected": board.best_corrected,
        "dataset": board.best.dataset,
        "target": board.best.target,
        "baselines": board.baselines,
        "command": rerun_command(board.entries[0].trials[0].overrides),
    }


def _run(entry: Entry, group: int) -> dict[str, Any]:
    return {
        "run_id": entry.trials[0].summary.run_id,
        "overrides": entry.overrides,
        "status": "finished",
        "reused": all(trial.reused for trial in entry.trials),
        "mean": entry.mean,
        "std": entry.std,
        "p_value": entry.p_value,
        "tied": entry.tied,
        "interval": entry.interval,
        "group": group,
        "seeds": {trial.summary.config["seed"]: trial.summary.run_id for trial in entry.trials},
    }


def _failed(failure: Failure) -> dict[str, Any]:
    return {
        "run_id": failure.run_id,
        "overrides": failure.overrides,
        "status": "failed",
        "reused": False,
        **dict.fromkeys(("mean", "std", "p_value")),
        "tied": False,
        "error": failure.error,
    }
