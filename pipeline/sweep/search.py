"""Chooses configurations with Optuna."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from pipeline.config.compose import CONF
from pipeline.config.metrics import direction
from pipeline.config.quoting import spell
from pipeline.config.schema import SearchConfig
from pipeline.jobs.session import Record
from pipeline.portable.errors import ConfigError

# Trials are asked for in rounds of a fixed size, and told in order. The same command therefore
# proposes the same trials on any machine, which is how a search resumes from reused runs.
_ROUND = 4


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False


Space = dict[str, Range | list[Any]]


def search_space(config: SearchConfig, fixed: Collection[str]) -> Space:
    """The user's space, or else the default one without the keys that they have set."""
    if config.space is None:
        default = yaml.safe_load((CONF / "search_space.yaml").read_text(encoding="utf-8"))
        space = _parse({key: values for key, values in default.items() if key not in fixed})
    else:
        space = _parse(config.space)
    if both := [key for key in space if key in fixed]:
        raise ConfigError(f"{both[0]} is both set and in search.space. Remove one.")
    if not space:
        raise ConfigError("search.space has no key left to search.")
    return space


def corners(space: Space) -> list[str]:
    """An override for each choice and each end of a range, to check before any trial runs."""
    return [
        spell(key, value)
        for key, values in space.items()
        for value in ((values.low, values.high) if isinstance(values, Range) else values)
    ]


def search(
    config: SearchConfig,
    space: Space,
    seed: int,
    run: Callable[[Sequence[list[str]]], Sequence[Record]],
) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = (
        optuna.samplers.TPESampler(seed=seed, multivariate=True, constant_liar=True)
        if config.sampler == "tpe"
        else optuna.samplers.RandomSampler(seed)
    )
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for start in range(0, config.trials, _ROUND):
        trials = [study.ask() for _ in range(min(_ROUND, config.trials - start))]
        records = run([[_suggest(trial, *item) for item in space.items()] for trial in trials])
        for trial, record in zip(trials, records, strict=True):
            found = record.summary
            if found and (mean := found.scores[found.metric]["mean"]) is not None:
                study.tell(trial, direction(found.metric) * mean)
            else:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)


def _suggest(trial: Any, key: str, values: Range | list[Any]) -> str:
    if isinstance(values, list):
        return str(trial.suggest_categorical(key, [spell(key, value) for value in values]))
    if isinstance(values.low, int) and isinstance(values.high, int):
        return spell(key, trial.suggest_int(key, values.low, values.high, log=values.log))
    rounded = float(f"{trial.suggest_float(key, values.low, values.high, log=values.log):.3g}")
    return spell(key, min(max(rounded, values.low), values.high))


def _parse(space: dict[str, Any], prefix: str = "") -> Space:
    parsed: Space = {}
    for name, values in space.items():
        key = prefix + name
        if isinstance(values, list) and values:
            parsed[key] = values
        elif isinstance(values, dict) and "." not in key:
            parsed.update(_parse(values, f"{key}."))
        elif _is_range(values):
            parsed[key] = Range(**values)
        else:
            raise ConfigError(
                f"search.space gives {values!r} for {key}. Give a list of choices, or a range such "
                "as {low: 0.0001, high: 0.01, log: true}, with low below high and above 0 for log."
            )
    return parsed


def _is_range(values: Any) -> bool:
    try:
        found = Range(**values)
        return bool(found.high - found.low > 0 and (found.low > 0 or not found.log))
    except TypeError:
        return False
