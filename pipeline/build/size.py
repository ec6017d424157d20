"""Refuses a network that is too large, before any memory is spent on it."""

from itertools import pairwise

from pipeline.config.schema import ModelConfig
from pipeline.portable.errors import ConfigError

MAX_PARAMETERS = 100_000_000


def check_dense_size(config: ModelConfig, inputs: int, numbers: int, outputs: int) -> None:
    widths = [inputs + 2 * numbers * config.embedding, *config.units, outputs]
    count = sum((before + 1) * after for before, after in pairwise(widths))
    check_parameters(count * config.ensemble, f"model.units={config.units} on {inputs:,} inputs")


def check_parameters(count: int, cause: str) -> None:
    if count > MAX_PARAMETERS:
        raise ConfigError(
            f"{cause} makes {count:,} weights over the ensemble, and the limit is "
            f"{MAX_PARAMETERS:,}. Use fewer or narrower layers."
        )
