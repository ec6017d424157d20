"""Runs a sweep's jobs under one parent run, reusing what has finished, and ranks them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from pipeline.job import Job, shareable, short_name
from pipeline.jobs.session import Record, Runner, follow, reuse
from pipeline.ranking.leaderboard import Board, Failure, Trial, make_boards
from pipeline.sweep.files import write_leaderboard
from pipeline.tracking.tracker import Tracker


class Sweep:
    def __init__(
        self,
        arguments: Sequence[str],
        runner: Runner,
        tracker: Tracker,
        on_progress: Callable[[float], None],
    ) -> None:
        self._runner, self._tracker, self._on_progress = runner, tracker, on_progress
        defining = [*shareable(arguments), *(a for a in arguments if a.startswith("search"))]
        self._name = f"sweep {short_name([a for a in defining if not a.startswith('tracking.')])}"
        self._key = hashlib.sha256(repr(sorted(defining)).encode()).hexdigest()
        self._records: list[Record] = []

    def run(self, jobs: Sequence[Job]) -> list[Record]:
        """Each job's record, in the jobs' order."""
        for job in jobs:
            self._tracker.open_sweep(job.experiment, self._name, self._key, job.config.reuse)
        found = {job: reuse(job, self._tracker) if job.config.reuse else None for job in jobs}
        fresh = [job for job in jobs if found[job] is None]
        done = len(self._records) + len(jobs) - len(fresh)
        events = self._runner.run(fresh)
        for record in follow(fresh, events, self._tracker, lambda n: self._on_progress(done + n)):
            found[record.job] = record
        records = [record for record in found.values() if record]
        self._records += records
        return records

    def conclude(self, folder: Path) -> tuple[list[Board], list[Failure]]:
        """Write the leaderboard, and close the parent run."""
        trials = [
            Trial(record.summary, record.job.overrides, record.job.folder, record.reused)
            for record in self._records
            if record.summary
        ]
        failures = [
            Failure(record.run_id, record.job.overrides, str(record.error))
            for record in self._records
            if record.error
        ]
        boards = make_boards(trials)
        files = write_leaderboard(boards, failures, folder)
        scores = {}
        if len(boards) == 1:
            scores["best_corrected"] = boards[0].best_corrected
            scores[f"best_{boards[0].metric}"] = boards[0].entries[0].mean
        self._tracker.close_sweep(scores, files, ok=not failures)
        return boards, failures
