"""Plain settings to a typed config and back, with errors that name the key."""

import copy
import difflib
import importlib.util
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from pipeline.config.metrics import check_metric
from pipeline.config.schema import Config, ModelConfig, Section
from pipeline.portable.errors import ConfigError

Settings = dict[str, Any]
SectionT = TypeVar("SectionT", bound=Section)

# The keys that accept `auto`, each with a valid value that stands in until it is decided.
_STAND_INS: Settings = {
    "model.units": [1],
    "model.dropout": 0.0,
    "model.activation": "relu",
    "trainer.learning_rate": 0.001,
    "model.embedding": 0,
    "model.embedding_scale": 1.0,
    "model.spikes": 0,
    "trainer.weight_decay": 0.0,
    "model.ensemble": 1,
    "trainer.regression_loss": "squared",
    "trainer.epochs": 1,
    "trainer.batch_size": 1,
    "trainer.patience": None,
    "evaluation.method": "kfold",
    "evaluation.folds": 10,
    "evaluation.metric": "log_loss",
}


def parse_config(settings: Settings) -> Config:
    undecided = frozenset(key for key in _STAND_INS if _get(settings, key) == "auto")
    settings = with_values(settings, {key: _STAND_INS[key] for key in undecided})
    if _get(settings, "model._target_"):
        model = settings["model"]
        ours = _keys_of(ModelConfig)
        model["arguments"] = {key: model.pop(key) for key in list(model) if key not in ours}
    config = parse_section(Config, {**settings, "undecided": undecided})
    _check_combinations(config)
    return config


def parse_section(kind: type[SectionT], settings: Settings) -> SectionT:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise ConfigError(_explain(kind, error)) from None


def as_settings(config: Config) -> Settings:
    settings = config.model_dump(by_alias=True)
    settings["model"].update(config.model.arguments)
    return with_values(settings, dict.fromkeys(config.undecided, "auto"))


def decide(config: Config, choices: Settings) -> Config:
    """Settle the keys that were given as `auto`. Explicit keys keep their values."""
    open_choices = {key: value for key, value in choices.items() if key in config.undecided}
    return parse_config(with_values(as_settings(config), open_choices))


def with_values(settings: Settings, values: Mapping[str, Any]) -> Settings:
    changed = copy.deepcopy(settings)
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (changed[section] if section else changed)[name] = value
    return changed


def flatten(settings: Settings) -> Settings:
    """Dotted keys, one level deep: deeper keys are users' column names and labels."""
    flat: Settings = {}
    for section, value in settings.items():
        if isinstance(value, dict):
            flat.update({f"{section}.{key}": item for key, item in value.items()})
        else:
            flat[section] = value
    return flat


def unknown_key(key: str, kind: type[Section]) -> str:
    section, _, name = key.rpartition(".")
    field = kind.model_fields.get(section)
    owner = field.annotation if field else kind
    known = _keys_of(owner) if isinstance(owner, type) and issubclass(owner, Section) else []
    prefix = f"{section}." if field else ""
    if near := difflib.get_close_matches(name, known, n=1):
        return f"{key} is not a config key. Did you mean {prefix}{near[0]}?"
    return f"{key} is not a config key. Use one of: {', '.join(prefix + k for k in known)}."


def _keys_of(kind: type[Section]) -> list[str]:
    return [
        field.alias or name
        for name, field in kind.model_fields.items()
        if name not in ("arguments", "undecided")
    ]


def _get(settings: Settings, key: str) -> Any:
    section, name = key.split(".")
    return settings[section].get(name) if isinstance(settings.get(section), dict) else None


def _explain(kind: type[Section], error: ValidationError) -> str:
    problems = error.errors()
    first = problems[0]
    place = first["loc"][:2]
    key = ".".join(map(str, place))
    if first["type"] == "extra_forbidden":
        return unknown_key(key, kind)
    if first["type"] == "missing":
        return f"{key} is missing from the config."
    # A key that takes several kinds of value has one complaint for each.
    wanted = _distinct(
        problem["msg"].removeprefix("Input ") for problem in problems if problem["loc"][:2] == place
    )
    return f"{key}={first['input']!r} is not valid: it {', or '.join(wanted)}."


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def _check_combinations(config: Config) -> None:
    evaluation = config.evaluation
    check_metric(evaluation.metric)
    if evaluation.method in ("group", "time") and evaluation.column is None:
        raise ConfigError(
            f"evaluation={evaluation.method} needs evaluation.column=NAME, the column that holds "
            f"each row's {evaluation.method}."
        )
    if evaluation.column is not None and evaluation.method not in ("group", "time"):
        raise ConfigError(
            f"evaluation.column={evaluation.column} needs evaluation=group or evaluation=time."
        )
    if evaluation.method == "test" and config.dataset.test_path is None:
        raise ConfigError("evaluation=test needs dataset.test_path=FILE, the rows to score on.")
    if evaluation.repeats > 1 and not evaluation.shuffle:
        raise ConfigError(
            f"evaluation.repeats={evaluation.repeats} would score the same folds each time. "
            "Set evaluation.shuffle=true, or sweep over seed."
        )
    if config.trainer.tensorboard and importlib.util.find_spec("tensorboard") is None:
        raise ConfigError("trainer.tensorboard=true needs TensorBoard: pip install tensorboard")
