"""A single run from the command line. For --multirun, Hydra calls `sweep.command` instead."""

from contextlib import closing
from pathlib import Path
from typing import NoReturn

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from pipeline.commands import leave, run_command
from pipeline.config.compose import config_dir_flags, to_settings
from pipeline.config.schema import Config
from pipeline.config.validate import parse_config
from pipeline.job import Job, run_name, shareable
from pipeline.jobs.local import LocalRunner
from pipeline.jobs.session import run_one
from pipeline.load.source import locate
from pipeline.portable.errors import ConfigError
from pipeline.report.progress import progress_bar


def train(composed: DictConfig) -> None:
    hydra = HydraConfig.get()
    config = parse_config(to_settings(composed))
    if config.search.sampler:
        raise ConfigError("search.sampler needs --multirun.")
    overrides = [*shareable(hydra.overrides.task), *config_dir_flags(hydra.runtime)]
    source = locate(config.dataset)
    job = Job(
        config, source, overrides, run_name(source, overrides), Path(hydra.runtime.output_dir)
    )
    with closing(LocalRunner()) as runner, progress_bar(1) as on_progress:
        summary, registered = run_one(job, runner, on_progress)

    from pipeline.report.run_text import run_text

    print(run_text(summary, job.folder, config.tracking.uri, registered))


def main() -> NoReturn:
    leave(run_command(train, "config", Config))
