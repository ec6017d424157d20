"""Runs jobs in a worker process on this machine."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

import psutil

from pipeline import cores
from pipeline.config.schema import Config
from pipeline.job import Job
from pipeline.jobs.events import Event, Finished
from pipeline.jobs.process import WorkerProcess, take_worker
from pipeline.portable.errors import TrainingError

# Each compiled program keeps memory that only the end of the process frees.
_MAX_GROWTH = 300e6
# Beyond this, jobs only wait for each other's Python code. One job can still use every core.
_MAX_AT_ONCE = 8
_BUILT_IN = "built-in"


class LocalRunner:
    def __init__(self) -> None:
        self._worker: WorkerProcess | None = None
        self._serves: Hashable = None
        self._settled_size: int | None = None

    def warm(self, config: Config) -> None:
        """Start importing TensorFlow now, for jobs that are likely to follow."""
        if config.model.target is None:
            self._worker_for(_BUILT_IN).send(("warm", config))

    def run(self, jobs: Sequence[Job]) -> Iterator[Event]:
        """The first jobs are under way when this returns."""
        waiting, running = deque(range(len(jobs))), set[int]()
        # Jobs that shared a worker when it died. Each runs again alone, to find the culprit.
        suspects: set[int] = set()

        def dispatch() -> None:
            while waiting and (not running or may_join(waiting[0])):
                job = jobs[index := waiting.popleft()]
                if not running and self._has_grown():
                    self.close()
                self._worker_for(_needs(job)).send(
                    ("run", index, job.config, job.source, job.user_code)
                )
                running.add(index)

        def may_join(index: int) -> bool:
            return (
                len(running) < min(cores.count() + 1, _MAX_AT_ONCE)
                and not suspects & {index, *running}
                and _needs(jobs[index]) == self._serves
                and not self._has_grown()
            )

        def events() -> Iterator[Event]:
            while running:
                assert self._worker
                event = self._worker.receive()
                if event is None and len(running) > 1:
                    suspects.update(running)
                    waiting.extendleft(sorted(running, reverse=True))
                    running.clear()
                    self.close()
                elif event is None:
                    event = Finished(running.pop(), TrainingError(self._worker.obituary()))
                    self.close()
                elif isinstance(event, Finished):
                    running.remove(event.job)
                    if not isinstance(event.outcome, Exception):
                        self._settled_size = self._settled_size or self._size()
                dispatch()
                if event is not None:
                    yield event

        dispatch()
        return events()

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker, self._serves, self._settled_size = None, None, None

    def _worker_for(self, needs: Hashable) -> WorkerProcess:
        if self._worker and (self._serves not in (None, needs) or not self._worker.alive):
            self.close()
        self._worker, self._serves = self._worker or take_worker(), needs
        return self._worker

    def _size(self) -> int:
        try:
            return int(psutil.Process(self._worker.pid).memory_info().rss) if self._worker else 0
        except psutil.NoSuchProcess:
            return 0

    def _has_grown(self) -> bool:
        return bool(self._settled_size and self._size() > self._settled_size + _MAX_GROWTH)


def _needs(job: Job) -> Hashable:
    """A worker imports the user's code, and sets TensorFlow up for it, only once."""
    if job.config.model.target is None:
        return _BUILT_IN
    return job.user_code, Path.cwd(), tuple(sys.path)
