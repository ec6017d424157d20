"""Runs jobs through a Hydra launcher, such as Ray's. Results come back to be recorded here."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, flag_override

from pipeline.config.compose import to_settings
from pipeline.config.quoting import spell
from pipeline.config.schema import Config
from pipeline.config.validate import parse_config
from pipeline.job import Job
from pipeline.jobs.events import Event, Finished, Started
from pipeline.jobs.worker import attempt
from pipeline.load.source import locate
from pipeline.portable.errors import DataError, PipelineError, TrainingError

if TYPE_CHECKING:
    from pipeline.result import Result

# A launcher returns only when all of its jobs have, so this bounds what a kill can lose.
_BATCH = 64


class LauncherRunner:
    def __init__(self, context: HydraContext, master: DictConfig) -> None:
        # Ray's launcher would ask for a 79 MB store: an error on a cluster that is already running.
        memory = "hydra.launcher.ray.init.object_store_memory"
        if "ray" in master.hydra.launcher and OmegaConf.select(master, memory) is None:
            with flag_override(master.hydra, "readonly", False):
                OmegaConf.update(master, memory, None, force_add=True)
        self._launcher = Plugins.instance().instantiate_launcher(context, _run_remotely, master)

    def warm(self, config: Config) -> None:
        """The launcher's workers are not ours to start."""

    def close(self) -> None:
        """Nor to stop."""

    def run(self, jobs: Sequence[Job]) -> Iterator[Event]:
        for start in range(0, len(jobs), _BATCH):
            batch = jobs[start : start + _BATCH]
            yield from map(Started, range(start, start + len(batch)))
            for index, outcome in enumerate(self._launch(batch), start):
                yield Finished(index, _checked(jobs[index], outcome))

    def _launch(self, jobs: Sequence[Job]) -> list[Result | Exception]:
        try:
            returns = self._launcher.launch(list(map(_overrides, jobs)), int(jobs[0].folder.name))
            return [each.return_value for each in returns]
        except ConnectionError as error:
            raise PipelineError(f"The launcher cannot reach its cluster: {error}") from None
        except Exception as error:
            if len(jobs) == 1:
                return [TrainingError(f"The launcher failed: {error}")]
            # One job that kills its workers loses the whole batch, so find it by halves.
            return self._launch(jobs[: len(jobs) // 2]) + self._launch(jobs[len(jobs) // 2 :])


def _overrides(job: Job) -> list[str]:
    """Workers start in other folders, so local paths are made absolute."""
    dataset = job.config.dataset
    paths = {
        "path": (dataset.path, job.source.data),
        "test_path": (dataset.test_path, job.source.test),
    }
    return [
        *(override for override in job.overrides if not override.startswith("--")),
        *(
            spell(f"dataset.{key}", str(found))
            for key, (given, found) in paths.items()
            if given and "://" not in given
        ),
    ]


def _run_remotely(composed: DictConfig) -> Result | Exception:
    # Ray states a task's share of the machine in this variable.
    if share := os.environ.get("OMP_NUM_THREADS"):
        os.environ.setdefault("LOKY_MAX_CPU_COUNT", share)
    try:
        config = parse_config(to_settings(composed))
        return attempt(config, locate(config.dataset), lambda _: None)
    except PipelineError as error:
        return type(error)(f"On a worker: {error}")


def _checked(job: Job, outcome: Result | Exception) -> Result | Exception:
    if isinstance(outcome, Exception) or outcome.summary.data_hash == job.source.digest:
        return outcome
    return DataError(f"A worker's copy of {job.config.dataset.path} differs from this machine's.")
