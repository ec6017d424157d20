"""What every command shares: Hydra's entry, signals, short errors and a quick exit."""

import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

import hydra
from omegaconf import DictConfig

from pipeline.config.compose import CONF, config_errors
from pipeline.config.quoting import requote
from pipeline.config.schema import Section
from pipeline.portable.errors import PipelineError
from pipeline.report.text import printable


class _Terminated(KeyboardInterrupt):
    pass


def run_command(task: Callable[[DictConfig], None], config_name: str, kind: type[Section]) -> int:
    """Run `task` on the composed config, and return the exit status."""
    sweeping = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(sys.argv))
    sys.argv[1:] = [requote(argument, sweeping) for argument in sys.argv[1:]]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us
    logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # we report its failures ourselves
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every letter
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    # Imports make most of a command's objects, and collecting during them takes a fifth longer.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    failures: list[Exception] = []

    def job(composed: DictConfig) -> None:
        # For a job that raises, Hydra would print the overrides, passwords included.
        try:
            task(composed)
        except (PipelineError, OSError) as error:
            failures.append(error)

    try:
        with config_errors(kind):
            hydra.main(str(CONF), config_name, version_base="1.3")(job)()
        if failures:
            raise failures[0]
    except PipelineError as error:
        return _report(f"Error: {error}", 1)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        return _report(f"Error: {error.strerror or error}{place}", 1)
    except KeyboardInterrupt as stop:
        return _report("Stopped.", 143 if isinstance(stop, _Terminated) else 130)
    return 0


def leave(status: int) -> NoReturn:
    """Everything is written by now, and unloading the libraries would take a second."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _interrupt(number: int, _: object) -> NoReturn:
    raise _Terminated if number == signal.SIGTERM else KeyboardInterrupt


def _report(message: str, status: int) -> int:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return status
