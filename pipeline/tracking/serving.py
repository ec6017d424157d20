"""Starts MLflow's scoring server."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pipeline.portable.errors import PipelineError


def run_server(folder: Path, port: int) -> None:
    command = [sys.executable, "-m", "mlflow", "models", "serve", "--env-manager", "local"]
    command += [
        "--model-uri",
        folder.resolve().as_uri(),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    # MLflow starts its web server by name, so this environment's must be found first.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    variables = {"TF_CPP_MIN_LOG_LEVEL": "3", **os.environ, "PATH": path}
    with subprocess.Popen(command, env=variables, start_new_session=True) as server:
        try:
            status = server.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
    if status:
        raise PipelineError(f"The server stopped with status {status}. Is port={port} free?")
