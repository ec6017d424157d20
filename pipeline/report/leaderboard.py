"""A leaderboard, as terminal text and as a page."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from markupsafe import Markup

from pipeline.job import short_name
from pipeline.ranking.leaderboard import Board, Failure
from pipeline.report import wording
from pipeline.report.leaderboard_plots import effect_plots, interval_plots
from pipeline.report.pages import render
from pipeline.report.run_text import mlflow_hint, nearby
from pipeline.report.text import number, some, table, wrapped

_ROWS_SHOWN = 30


class _View:
    """What the terminal and the page both say about a board."""

    def __init__(self, board: Board) -> None:
        self._board, entries, best = board, board.entries, board.best
        seeds = len(entries[0].trials)
        self.heading = (
            f"{best.dataset}: {board.metric} for {best.target!r}, on {wording.evaluation_of(best)}"
            + (f", over {seeds} seeds." if seeds > 1 else ".")
        )
        self.names = _names([entry.overrides for entry in entries])
        self.standings = ["best", *("tied" if entry.tied else "worse" for entry in entries[1:])]
        self.p_values = [_p_text(entry.p_value) for entry in entries]
        self.command = wording.rerun_command(entries[0].trials[0].overrides)
        verdict = wording.verdict(board.metric, board.best_corrected, board.baselines)
        self.warnings = [*best.warnings, *([verdict] if verdict else [])]
        self.conclusion = _conclusion(board)

    @cached_property
    def effects(self) -> dict[str, Markup]:
        return effect_plots(self._board)

    @cached_property
    def _scale(self) -> list[Markup]:
        return interval_plots(self._board)

    @property
    def axis(self) -> Markup:
        return self._scale[0]

    @property
    def intervals(self) -> list[Markup]:
        return self._scale[1:]


def leaderboard_page(boards: Sequence[Board], failures: Sequence[Failure]) -> str:
    title = some(dict.fromkeys(board.best.dataset for board in boards), 3) or "a failed sweep"
    views = [(board, _View(board)) for board in boards]
    return render("leaderboard", title=title, boards=views, failures=failures)


def leaderboard_text(
    boards: Sequence[Board], failures: Sequence[Failure], folder: Path, tracking_uri: str
) -> str:
    blocks = [_board_text(board) for board in boards]
    if len(boards) > 1:
        blocks.insert(0, wrapped(
            f"These runs used different data, folds or targets, so they form {len(boards)} "
            "rankings that cannot be compared with each other."
        ))  # fmt: skip
    finished = [entry.overrides for board in boards for entry in board.entries]
    names = _names([*(failure.overrides for failure in failures), *finished])
    blocks += [
        wrapped(f"Failed: {name}: {failure.error.splitlines()[-1]}")
        for name, failure in zip(names, failures, strict=False)
    ]
    onward = [
        ["Report", str(nearby(folder) / "report.html")],
        ["MLflow", mlflow_hint(tracking_uri)],
    ]
    return "\n\n".join([*blocks, table(onward, left=(0, 1))])


def _names(configurations: Sequence[Sequence[str]]) -> list[str]:
    """Each by the overrides that set it apart."""
    shared = set.intersection(*map(set, configurations)) if len(configurations) > 1 else set()
    return [
        short_name([override for override in overrides if override not in shared]) or "(defaults)"
        for overrides in configurations
    ]


def _board_text(board: Board) -> str:
    view = _View(board)
    rows = [["", "configuration", board.metric, "± sd", "p", ""]]
    for at, entry in enumerate(board.entries[:_ROWS_SHOWN]):
        reused = ", reused" if all(trial.reused for trial in entry.trials) else ""
        figures = [
            number(entry.mean),
            number(entry.std) if entry.folds > 1 else "",
            view.p_values[at],
        ]
        rows.append([str(at + 1), view.names[at], *figures, view.standings[at] + reused])
    if len(board.entries) > _ROWS_SHOWN:
        rows.append(["", f"and {len(board.entries) - _ROWS_SHOWN} more", "", "", "", ""])
    for name, scores in board.baselines.items():
        rows.append(["", f"{name} baseline", number(scores[board.metric]), "", "", ""])
    lines = [view.conclusion, *(f"Warning: {warning}" for warning in view.warnings)]
    return "\n\n".join([
        wrapped(view.heading),
        table(rows, left=(1, 5)),
        "\n".join(map(wrapped, lines)),
        table([["Run the best again", view.command]], left=(0, 1)),
    ])  # fmt: skip


def _conclusion(board: Board) -> str:
    others = len(board.entries) - 1
    if not others:
        return "There is no other configuration on these folds to compare it with."
    tied = sum(entry.tied for entry in board.entries[1:])
    standing = (
        f"{tied} of the other {others} cannot be told from the best."
        if tied
        else "The best is better than every other."
    )
    return (
        f"{standing} Allowing for its having been picked, expect {board.metric} "
        f"{number(board.best_corrected)} from the best on new data."
    )


def _p_text(p_value: float | None) -> str:
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
