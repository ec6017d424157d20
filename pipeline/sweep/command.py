"""`python -m pipeline --multirun`."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from hydra.core.hydra_config import HydraConfig
from hydra.types import HydraContext
from omegaconf import DictConfig

from pipeline.jobs.launched import LauncherRunner
from pipeline.jobs.local import LocalRunner
from pipeline.jobs.session import Record, Runner
from pipeline.portable.errors import ConfigError, TrainingError
from pipeline.report.progress import progress_bar
from pipeline.sweep.planning import Planner
from pipeline.sweep.search import search


def run_sweep(context: HydraContext, master: DictConfig, arguments: list[str]) -> None:
    HydraConfig.instance().set_config(master)
    planner = Planner(context.config_loader, master, arguments)
    local = master.hydra.launcher._target_.endswith(".BasicLauncher")
    runner: Runner = LocalRunner() if local else LauncherRunner(context, master)
    with closing(runner):
        runner.warm(planner.first)
        _run(planner, runner, arguments)


def _run(planner: Planner, runner: Runner, arguments: list[str]) -> None:
    # Imported only now, while the worker imports TensorFlow.
    from pipeline.report.leaderboard import leaderboard_text
    from pipeline.sweep.running import Sweep
    from pipeline.tracking.tracker import Tracker

    def run_trials(point: list[str], trials: Sequence[list[str]]) -> list[Record]:
        return sweep.run([planner.plan([*point, *trial]) for trial in trials])

    tracking, folder = planner.first.tracking, planner.folder
    with Tracker(tracking.uri) as tracker:
        with progress_bar(planner.total) as on_progress:
            sweep = Sweep(arguments, runner, tracker, on_progress)
            sweep.run(planner.jobs)
            for point, config, space in planner.searches:
                search(config.search, space, config.seed, partial(run_trials, point))
        boards, failures = sweep.conclude(folder)
        print(leaderboard_text(boards, failures, folder, tracking.uri))
        tracker.require_complete(folder)
        if tracking.register_as and len(boards) > 1:
            raise ConfigError("Nothing was registered, as these runs have no single best.")
        if tracking.register_as and boards:
            uri = tracker.register(tracking.register_as, boards[0].best.run_id)
            print(f"  The best is registered as {uri}")
    if failures:
        raise TrainingError(f"{len(failures)} of {planner.total} configurations failed.")
