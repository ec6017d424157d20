"""Runs a list of jobs, and records each on disk and in MLflow. A single run is a list of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from pipeline.config.schema import Config
from pipeline.job import Job, run_name
from pipeline.jobs.events import Advanced, Event, Finished, Started
from pipeline.portable.errors import PipelineError, TrackingError

if TYPE_CHECKING:
    from pipeline.result import Result, Summary
    from pipeline.tracking.tracker import Tracker


class Runner(Protocol):
    def warm(self, config: Config) -> None: ...

    def close(self) -> None: ...

    def run(self, jobs: Sequence[Job]) -> Iterator[Event]: ...


@dataclass(frozen=True, eq=False)
class Record:
    """How a job ended: with a summary, or with an error."""

    job: Job
    run_id: str | None
    summary: Summary | None = None
    error: Exception | None = None
    reused: bool = False


def run_one(job: Job, runner: Runner, on_progress: Callable[[float], None]) -> tuple[Summary, str]:
    """The run's summary, and a line on its registration. A failure is raised."""
    # Training starts first, so that the worker imports TensorFlow while we import MLflow.
    events = runner.run([job])
    from pipeline.tracking.tracker import Tracker

    with Tracker(job.config.tracking.uri) as tracker:
        tracker.prepare(job.experiment)
        [record] = follow([job], events, tracker, on_progress)
        if record.error:
            raise record.error
        assert record.summary
        tracker.require_complete(job.folder)
        return record.summary, tracker.register(job.config.tracking.register_as, record.run_id)


def follow(
    jobs: Sequence[Job],
    events: Iterator[Event],
    tracker: Tracker,
    on_progress: Callable[[float], None],
) -> Iterator[Record]:
    """Record each job as it ends. `on_progress` is told how many jobs' worth has been done."""
    # Imported while the worker is busy, and not after it has finished.
    import pipeline.outputs  # noqa: F401

    run_ids: dict[int, str | None] = {}
    shares = [0.0] * len(jobs)
    on_progress(0.0)
    for event in events:
        job = jobs[event.job]
        if event.job not in run_ids:
            run_ids[event.job] = tracker.start(job)
        if isinstance(event, Started):
            continue
        shares[event.job] = event.share if isinstance(event, Advanced) else 1.0
        on_progress(sum(shares))
        if isinstance(event, Finished):
            yield _record(job, run_ids[event.job], event.outcome, tracker)


def reuse(job: Job, tracker: Tracker) -> Record | None:
    """Fill the job's folder from a finished run of the same job, if the store has one."""
    from pipeline.publishing import RESULT, publishing
    from pipeline.result import Summary

    run_id = tracker.find_finished(job)
    if run_id is None:
        return None
    try:
        with publishing(job.folder) as staging:
            tracker.download(run_id, staging)
            summary = Summary.read(staging / RESULT)
    except (OSError, ValueError, TrackingError):
        return None  # its files are gone, so train it again
    tracker.adopt(run_id, job, run_name(job.source, summary.overrides))
    return Record(job, run_id, summary, reused=True)


def _record(job: Job, run_id: str | None, outcome: Result | Exception, tracker: Tracker) -> Record:
    from pipeline.outputs import write_outputs

    if not isinstance(outcome, Exception):
        summary = replace(outcome.summary, run_id=run_id, overrides=job.overrides)
        result = replace(outcome, summary=summary)
        try:
            files = write_outputs(result, job.folder)
        except OSError as error:
            outcome = PipelineError(f"Cannot write to {job.folder}: {error.strerror or error}.")
        else:
            tracker.finish(run_id, job, result, files)
            return Record(job, run_id, summary)
    tracker.fail(run_id, str(outcome))
    return Record(job, run_id, error=outcome)
