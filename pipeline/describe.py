"""`python -m pipeline.describe`: a table's statistics and findings, without training."""

import dataclasses
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from pipeline.commands import leave, run_command
from pipeline.config.compose import config_dir_flags, to_settings
from pipeline.config.schema import Config
from pipeline.config.validate import parse_config
from pipeline.load.source import locate


def describe_table(composed: DictConfig) -> None:
    hydra = HydraConfig.get()
    config_dir_flags(hydra.runtime)
    config = parse_config(to_settings(composed))
    source = locate(config.dataset)

    from pipeline.load.description import describe
    from pipeline.publishing import publishing, write_json
    from pipeline.report.description import description_page, description_text

    found, folder = describe(config, source), Path(hydra.runtime.output_dir)
    with publishing(folder) as staging:
        write_json(dataclasses.asdict(found), staging / "describe.json")
        (staging / "report.html").write_text(description_page(found), encoding="utf-8")
    print(description_text(found, folder))


if __name__ == "__main__":
    leave(run_command(describe_table, "config", Config))
