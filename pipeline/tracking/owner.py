"""Marks runs with the process that has them open, to tell abandoned runs from live ones."""

import json
import os
import socket
import uuid
from contextlib import suppress
from pathlib import Path

import psutil


def new_owner() -> str:
    return json.dumps([_machine(), os.getpid(), _started(os.getpid()), uuid.uuid4().hex])


def is_gone(owner: str) -> bool:
    """Whether the owner has certainly ended. One on another machine may well be alive."""
    machine, pid, started, _ = json.loads(owner)
    if machine != _machine():
        return False
    try:
        return bool(psutil.Process(pid).status() == "zombie" or abs(_started(pid) - started) > 2)
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _started(pid: int) -> float:
    """Seconds after boot, which a change of the clock does not move."""
    return float(psutil.Process(pid).create_time() - psutil.boot_time())


def _machine() -> str:
    # Containers may share a host name, but each numbers its own processes.
    with suppress(OSError):
        return f"{socket.gethostname()} {Path('/proc/self/ns/pid').readlink()}"
    return socket.gethostname()
