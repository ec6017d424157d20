"""The handle on a worker process. It imports little, so that a command can start one first."""

import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any

_START = "import sys; sys.path[:] = sys.argv[1:]; from pipeline.jobs.worker import serve; serve()"
# The worker spreads whole folds over the cores, so its libraries keep to one thread each.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def send(message: Any, pipe: IO[bytes]) -> None:
    # Pickled twice, so that a listening thread takes bytes and imports nothing.
    pickle.dump(pickle.dumps(message, pickle.HIGHEST_PROTOCOL), pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


class WorkerProcess:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **_ONE_THREAD},
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        self._messages: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Any) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `receive` reports the worker's end
            send(message, self._process.stdin)

    def receive(self) -> Any:
        """The next message, or None once the worker has ended."""
        message = self._messages.get()
        return None if message is None else pickle.loads(message)

    def obituary(self) -> str:
        status = self._process.wait()
        if status == -9:
            return "The training process was killed, most likely for lack of memory."
        self._log.seek(0)
        last_words = self._log.read()[-2000:].decode(errors="replace").strip()
        return f"The training process ended with status {status}.\n{last_words}".strip()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(pipe))
        self._messages.put(None)


_spares: list[WorkerProcess] = []


def start_spare() -> None:
    _spares.append(WorkerProcess())


def take_worker() -> WorkerProcess:
    return _spares.pop() if _spares else WorkerProcess()
