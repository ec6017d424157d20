"""`python -m pipeline.serve`: `mlflow models serve` for any RUN, on loopback."""

from omegaconf import DictConfig

from pipeline.commands import leave, run_command
from pipeline.config.compose import to_settings
from pipeline.config.schema import ServeConfig
from pipeline.config.validate import parse_section
from pipeline.portable.errors import ConfigError


def serve(composed: DictConfig) -> None:
    config = parse_section(ServeConfig, to_settings(composed))
    if not config.run:
        raise ConfigError("run is missing. Give run=RUN, or with make, RUN=RUN.")

    from pipeline.scoring.loading import model_folder
    from pipeline.tracking.serving import run_server

    with model_folder(config.run, config.tracking.uri) as folder:
        run_server(folder, config.port)


if __name__ == "__main__":
    leave(run_command(serve, "serve", ServeConfig))
