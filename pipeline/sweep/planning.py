"""Turns a sweep's overrides into jobs, and checks every one before any is trained."""

import copy
import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, OverrideType
from omegaconf import DictConfig, OmegaConf

from pipeline.config.compose import config_dir_flags, to_settings
from pipeline.config.schema import Config
from pipeline.config.validate import parse_config
from pipeline.job import Job, run_name, shareable, short_name
from pipeline.load.source import Source, locate
from pipeline.portable.errors import ConfigError
from pipeline.sweep.search import Space, corners, search_space

MAX_JOBS = 10_000


class Planner:
    """Each point of the grid is a job or, with `search=`, a search whose jobs come later."""

    def __init__(self, loader: ConfigLoader, master: DictConfig, arguments: list[str]) -> None:
        self.folder = Path(master.hydra.sweep.dir).absolute()
        self._loader, self._master = loader, master
        self._parser = OverridesParser.create(loader)
        self._parsed: dict[str, Override] = {}
        self._composed: dict[tuple[str, ...], tuple[DictConfig, list[str]]] = {}
        self._sources: dict[tuple[str | None, ...], Source] = {}
        self._count = 0

        grid = _grid(self._parser.parse_overrides(arguments))
        self._shared = set.intersection(*map(set, grid))
        if any(o.startswith(("tracking.uri", "search=")) for o in set(grid[0]) - self._shared):
            raise ConfigError("tracking.uri and search cannot be swept. Give each one value.")
        self.first, _ = self._compose(grid[0])
        searching = self.first.search.sampler is not None
        self.jobs = [] if searching else [self.plan(point) for point in grid]
        self.searches = [self._search(point) for point in grid] if searching else []
        self.total = len(self.jobs) + sum(config.search.trials for _, config, _ in self.searches)

    def plan(self, overrides: Sequence[str]) -> Job:
        """The next job, named by the overrides that set it apart."""
        config, flags = self._compose(overrides)
        place = (config.dataset.name, config.dataset.path, config.dataset.test_path)
        if place not in self._sources:
            self._sources[place] = locate(config.dataset)
        source, recorded = self._sources[place], shareable(overrides)
        own = shareable(override for override in overrides if override not in self._shared)
        name = short_name(own) or run_name(source, recorded)
        self._count += 1
        return Job(config, source, [*recorded, *flags], name, self.folder / str(self._count - 1))

    def _search(self, point: list[str]) -> tuple[list[str], Config, Space]:
        config, _ = self._compose(point)
        space = search_space(config.search, [override.partition("=")[0] for override in point])
        for override in corners(space):
            self._compose([*point, override])
        return point, config, space

    def _compose(self, overrides: Sequence[str]) -> tuple[Config, list[str]]:
        """Hydra takes a tenth of a second to compose, so plain values are set on a shared copy."""
        for text in set(overrides).difference(self._parsed):
            self._parsed[text] = self._parser.parse_override(text)
        plain = [text for text in overrides if self._sets_a_value(self._parsed[text])]
        rest = tuple(text for text in overrides if text not in plain)
        if rest not in self._composed:
            whole = self._loader.load_sweep_config(self._master, list(rest))
            own = OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"])
            self._composed[rest] = own, config_dir_flags(whole.hydra.runtime)
        shared, flags = self._composed[rest]
        composed = copy.deepcopy(shared)
        for override in map(self._parsed.__getitem__, plain):
            OmegaConf.update(composed, override.key_or_group, override.value())
        return parse_config(to_settings(composed)), flags

    def _sets_a_value(self, override: Override) -> bool:
        section, _, key = override.key_or_group.partition(".")
        exists = section in Config.model_fields and key and key in self._master.get(section, {})
        is_change = override.type == OverrideType.CHANGE and not isinstance(override.value(), dict)
        return is_change and (bool(exists) or override.key_or_group == "seed")


def _grid(overrides: list[Override]) -> list[list[str]]:
    swept = [override for override in overrides if override.is_sweep_override()]
    for override in swept:
        if not override.is_discrete_sweep():
            raise ConfigError(
                f"{override.input_line} is not a list of values. To search a range, use search=tpe "
                "with search.space."
            )
    sizes = (len(list(islice(each.sweep_string_iterator(), MAX_JOBS + 1))) for each in swept)
    if not 0 < math.prod(sizes) <= MAX_JOBS:
        raise ConfigError(f"A sweep must have from 1 to {MAX_JOBS:,} configurations.")
    return BasicSweeper.split_arguments(overrides, max_batch_size=None)[0]
