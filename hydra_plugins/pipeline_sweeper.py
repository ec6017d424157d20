"""Hands --multirun to `pipeline`. Hydra finds sweepers only under `hydra_plugins`."""

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class PipelineSweeper(Sweeper):
    def __init__(self, params: dict[str, str] | None = None) -> None:
        # Values to sweep from a config file, as Hydra's own sweeper takes them.
        self._params = [f"{key}={values}" for key, values in (params or {}).items()]

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self._context, self._master = hydra_context, config

    def sweep(self, arguments: list[str]) -> None:
        # Every Hydra app on the machine imports this module, so ours is imported only here.
        from pipeline.sweep.command import run_sweep

        run_sweep(self._context, self._master, [*self._params, *arguments])
