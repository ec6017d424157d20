"""One pool of threads for all heavy work, so that cores and memory are not oversubscribed."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import psutil

T = TypeVar("T")
R = TypeVar("R")

_memory = threading.Condition()
_reserved = 0


@cache
def count() -> int:
    """The cores that this process may use, container limits included."""
    from joblib import cpu_count

    return int(cpu_count())


def spread(work: Callable[[T], R], items: Iterable[T], bytes_each: int = 0) -> list[R]:
    """Do `work` on each item, in parallel. It should release the GIL, as XLA and NumPy do."""
    futures = [_pool().submit(_within_memory, work, item, bytes_each) for item in items]
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
        wait(futures)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count())


@cache
def _budget() -> int:
    return int(psutil.virtual_memory().available // 2)


def _within_memory(work: Callable[[T], R], item: T, size: int) -> R:
    global _reserved
    with _memory:
        _memory.wait_for(lambda: not _reserved or _reserved + size <= _budget())
        _reserved += size
    try:
        return work(item)
    finally:
        with _memory:
            _reserved -= size
            _memory.notify_all()
