"""The edge where Hydra's configs become plain settings, and its errors become ours."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from pipeline.config.quoting import requote
from pipeline.config.schema import Config, Section
from pipeline.config.validate import Settings, unknown_key
from pipeline.portable.errors import ConfigError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds `conf` inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def compose(overrides: Sequence[str], config_dir: Path | None = None) -> DictConfig:
    """Compose without Hydra's global state, so that it also works inside another Hydra app."""
    setup_globals()
    search_path = create_config_search_path(str(CONF))
    if config_dir is not None:
        search_path.append("command-line", f"file://{config_dir.resolve()}")
    with config_errors(Config):
        return ConfigLoaderImpl(search_path).load_configuration(
            "config", [requote(item) for item in overrides], RunMode.RUN, from_shell=False
        )


def to_settings(composed: DictConfig) -> Settings:
    keys = [str(key) for key in composed if key != "hydra"]
    with config_errors(Config):
        plain = OmegaConf.to_container(OmegaConf.masked_copy(composed, keys), resolve=True)
    return cast(Settings, plain)


def config_dir_flags(runtime: Any) -> list[str]:
    """The flags that name the user's own config folders, from `hydra.runtime`."""
    folders = [each.path for each in runtime.config_sources if each.provider == "command-line"]
    # Hydra silently prefers our file to a user's file of the same name.
    for folder in folders:
        for group, choice in runtime.choices.items():
            theirs, ours = Path(folder, f"{group}/{choice}.yaml"), CONF / f"{group}/{choice}.yaml"
            if theirs.is_file() and ours.is_file() and not theirs.samefile(ours):
                raise ConfigError(
                    f"{theirs} has the name of the built-in {group}={choice}, which would be used "
                    "instead. Rename the file."
                )
    return [f"--config-dir={folder}" for folder in folders]


@contextmanager
def config_errors(kind: type[Section]) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise ConfigError(_explain(error, kind)) from None


def _explain(error: Exception, kind: type[Section]) -> str:
    text = str(error)
    if isinstance(error, OverrideParseException):
        key, equals, value = error.override.partition("=")
        if not equals:
            return f"{key} is not an override. Write KEY=VALUE, in quotes if it has spaces."
        return f"Cannot read {error.override}. If its value is text, write: \"{key}='{value}'\""
    missing = re.search(r"Could not find '(.+)/(.+?)'", text)
    if isinstance(error, MissingConfigException) and missing and error.options:
        group, choice = missing.groups()
        if (group, choice) == ("hydra/launcher", "ray"):
            return "hydra/launcher=ray needs the ray extra: pip install hydra-ray-launcher"
        return f"{group}={choice} is not a choice. Use one of: {', '.join(error.options)}."
    if unknown := re.match(r"Could not override '(?!hydra)(.+?)'", text):
        return unknown_key(unknown[1], kind)
    if ambiguous := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"{ambiguous[1]} has several values. Add --multirun to try each, or write [a,b]."
    return text.split("\n\nConfig search path")[0].split("\n    full_key")[0].strip()
