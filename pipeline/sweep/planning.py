"""Turns a sweep's overrides into jobs."""

import copy
from collections.abc import Sequence
from pathlib import Path

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, OverrideType
from omegaconf import DictConfig, OmegaConf

from pipeline.config.compose import config_dir_flags, to_settings
from pipeline.config.schema import Config
from pipeline.config.validate import parse_config
from pipeline.jobs.job import Job, run_name, shareable, short_name
from pipeline.load.source import Source, locate


class Planner:
    """Numbers its jobs in the order that they are asked for."""

    def __init__(self, loader: ConfigLoader, master: DictConfig, folder: Path) -> None:
        self._loader, self._master, self._folder = loader, master, folder
        self._parser = OverridesParser.create()
        self._parsed: dict[str, Override] = {}
        self._composed: dict[tuple[str, ...], tuple[DictConfig, list[str]]] = {}
        self._sources: dict[tuple[str | None, ...], Source] = {}
        self._count = 0

    def plan(self, overrides: Sequence[str], shared: set[str]) -> Job:
        """The job is named by those of its overrides that are not `shared` by the sweep."""
        config, flags = self.compose(overrides)
        place = (config.dataset.name, config.dataset.path, config.dataset.test_path)
        if place not in self._sources:
            self._sources[place] = locate(config.dataset)
        source, recorded = self._sources[place], shareable(overrides)
        own = shareable(override for override in overrides if override not in shared)
        name = short_name(own) or run_name(source, recorded)
        self._count += 1
        return Job(config, source, [*recorded, *flags], name, self._folder / str(self._count - 1))

    def compose(self, overrides: Sequence[str]) -> tuple[Config, list[str]]:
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
