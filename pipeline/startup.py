"""Imports the large libraries quickly and quietly."""

import gc
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pipeline import cores

# Keras imports these if it can, for features that we never use. They double its import time.
_UNUSED = {"matplotlib", "scipy", "sklearn", "tensorboard"}
_importing = threading.Lock()


class _HideUnused:
    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in _UNUSED and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name, name=name)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A big import makes a million lasting objects, which the collector would scan many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


@contextmanager
def native_log_hidden() -> Iterator[None]:
    """Hide what native code writes to stderr, unless it fails."""
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except ImportError:
            log.seek(0)
            os.write(original, log.read())
            raise
        finally:
            os.dup2(original, 2)
            os.close(original)


def start_tensorflow(rewrite_graphs: bool) -> None:
    """Only for processes that we own. Rewriting pays for convolutions, not for dense layers."""
    with _importing:
        if "keras" in sys.modules:
            return
        os.environ["KERAS_BACKEND"] = "tensorflow"
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")
        finder = _HideUnused()
        sys.meta_path.insert(0, finder)
        try:
            with collector_paused(), native_log_hidden():
                import keras  # noqa: F401
                import tensorflow as tf
        finally:
            sys.meta_path.remove(finder)
        tf.get_logger().setLevel("ERROR")
        # XLA runs every program on this one pool, so a smaller one makes stacks wait in turn.
        tf.config.threading.set_intra_op_parallelism_threads(cores.count())
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": not rewrite_graphs})


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    """Set variables for a block, but for those that the user has set."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
