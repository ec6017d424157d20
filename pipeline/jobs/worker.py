"""The worker process. It runs the jobs that arrive on stdin, and ends when stdin does."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from pipeline.jobs.events import Advanced, Event, Finished, Started
from pipeline.jobs.process import send
from pipeline.portable.errors import PipelineError, TrainingError
from pipeline.startup import collector_paused

if TYPE_CHECKING:
    from pipeline.config.schema import Config
    from pipeline.load.source import Source
    from pipeline.result import Result

_SECONDS_BETWEEN_PROGRESS = 0.1


def serve() -> None:
    # Whatever libraries or the user's code print goes to the log, not into our messages.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sending = threading.Lock()

    def tell(event: Event) -> None:
        with sending:
            send(event, pipe)

    with collector_paused():
        import pipeline.stages  # noqa: F401
        from pipeline.build.building import start_for

    # The runner decides how many jobs are in hand at once.
    threads = ThreadPoolExecutor(64)
    try:
        while True:
            match pickle.loads(pickle.load(sys.stdin.buffer)):
                case ("warm", config):
                    threads.submit(start_for, config.model)
                case ("run", index, config, source, user_code):
                    threads.submit(_run_job, index, config, source, user_code, tell)
    except EOFError:
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def attempt(
    config: Config, source: Source, on_progress: Callable[[float], None]
) -> Result | Exception:
    """The result, or an error that any process can unpickle and show."""
    from pipeline import stages

    try:
        return stages.run(config, source, on_progress)
    except PipelineError as error:
        return type(error)(str(error))
    except BaseException as error:
        if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
            return TrainingError("Out of memory. Use a smaller network, batch or table.")
        return TrainingError(f"The run crashed:\n{traceback.format_exc().strip()}")


def _run_job(
    index: int, config: Config, source: Source, user_code: bytes, tell: Callable[[Event], None]
) -> None:
    last_told = 0.0

    def on_progress(share: float) -> None:
        nonlocal last_told
        if time.monotonic() - last_told > _SECONDS_BETWEEN_PROGRESS:
            last_told = time.monotonic()
            tell(Advanced(index, share))

    try:
        tell(Started(index))
        if (config.model.target or "").startswith("__main__"):
            vars(sys.modules["__main__"]).update(pickle.loads(user_code))
        tell(Finished(index, attempt(config, source, on_progress)))
    except BaseException:
        # The runner waits for this job, and only the end of the process tells it otherwise.
        traceback.print_exc()
        os._exit(1)
