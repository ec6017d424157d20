"""`python -m pipeline --multirun`."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import HydraContext
from omegaconf import DictConfig

from pipeline.config.schema import Config
from pipeline.jobs.launched import LauncherRunner
from pipeline.jobs.local import LocalRunner
from pipeline.jobs.session import Record, Runner
from pipeline.portable.errors import ConfigError, TrainingError
from pipeline.report.progress import progress_bar
from pipeline.sweep.planning import Planner
from pipeline.sweep.search import Space, corners, search, search_space

MAX_JOBS = 10_000


def run_sweep(context: HydraContext, master: DictConfig, arguments: list[str]) -> None:
    HydraConfig.instance().set_config(master)
    folder = Path(master.hydra.sweep.dir).absolute()
    planner = Planner(context.config_loader, master, folder)
    grid = _grid(context, arguments)
    shared = set.intersection(*map(set, grid))

    # Every configuration is checked before any is trained.
    first, _ = planner.compose(grid[0])
    if first.search.sampler:
        searches = [(point, *_checked_search(planner, point)) for point in grid]
        jobs, total = [], sum(config.search.trials for _, config, _ in searches)
    else:
        searches, jobs, total = [], [planner.plan(point, shared) for point in grid], len(grid)
    if any(job.config.tracking.uri != first.tracking.uri for job in jobs):
        raise ConfigError("tracking.uri cannot be swept: a sweep logs to one store.")

    local = master.hydra.launcher._target_.endswith(".BasicLauncher")
    runner: Runner = LocalRunner() if local else LauncherRunner(context, master)
    with closing(runner):
        runner.warm(first)
        from pipeline.report.leaderboard import leaderboard_text
        from pipeline.sweep.running import Sweep
        from pipeline.tracking.tracker import Tracker

        with Tracker(first.tracking.uri) as tracker:
            with progress_bar(total) as on_progress:
                sweep = Sweep(arguments, runner, tracker, on_progress)
                sweep.run(jobs)
                for point, config, space in searches:

                    def run(trials: Sequence[list[str]], point: list[str] = point) -> list[Record]:
                        return sweep.run([planner.plan([*point, *own], shared) for own in trials])

                    search(config.search, space, config.seed, run)
            boards, failures = sweep.conclude(folder)
            print(leaderboard_text(boards, failures, folder, first.tracking.uri))
            tracker.require_complete(folder)
            if len(boards) == 1 and first.tracking.register_as:
                print(
                    f"  Registered the best as {tracker.register(first.tracking.register_as, boards[0].best.run_id)}"
                )
            elif first.tracking.register_as and boards:
                raise ConfigError("Nothing was registered: these runs have no single best.")
    if failures:
        raise TrainingError(f"{len(failures)} of {total} configurations failed.")


def _grid(context: HydraContext, arguments: list[str]) -> list[list[str]]:
    overrides = OverridesParser.create(context.config_loader).parse_overrides(arguments)
    size = 1
    for override in overrides:
        if override.is_sweep_override() and not override.is_discrete_sweep():
            raise ConfigError(
                f"{override.input_line} is not a list of values. To search a range, use search=tpe "
                "with search.space."
            )
        if override.is_sweep_override():
            values = override.sweep_string_iterator()
            size *= sum(1 for _ in zip(values, range(MAX_JOBS + 1), strict=False))
    if not 0 < size <= MAX_JOBS:
        raise ConfigError(f"A sweep must have from 1 to {MAX_JOBS:,} configurations.")
    return BasicSweeper.split_arguments(overrides, max_batch_size=None)[0]


def _checked_search(planner: Planner, point: list[str]) -> tuple[Config, Space]:
    config, _ = planner.compose(point)
    if config.search.sampler is None:
        raise ConfigError("A sweep either searches or does not: leave none out of search=.")
    space = search_space(config.search, [override.partition("=")[0] for override in point])
    for override in corners(space):
        planner.compose([*point, override])
    return config, space
