"""The sentences that the terminal and the pages share."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from pipeline.config.metrics import direction
from pipeline.report.text import number, some
from pipeline.result import Summary

_BASELINES = {
    "constant": "a constant guess",
    "linear": "the linear model",
    "boosting": "gradient boosting",
}


def task_of(summary: Summary) -> str:
    if summary.classes is None:
        return "regression"
    if summary.positive is not None:
        return f"binary; the positive class is {summary.positive!r}"
    return f"{len(summary.classes)} classes"


def evaluation_of(summary: Summary) -> str:
    config = summary.config["evaluation"]
    text = {
        "kfold": f"{config['folds']}-fold cross-validation",
        "holdout": f"a {config['test_size']:.0%} holdout",
        "group": f"{config['folds']} folds grouped by {config['column']!r}",
        "time": f"{config['folds']} folds in the order of {config['column']!r}",
        "test": "the test file",
        "train": "its own training rows (not a held-out score)",
    }[summary.evaluation]
    return text + (f", {config['repeats']} repeats" if config["repeats"] > 1 else "")


def network_of(summary: Summary) -> str:
    members = summary.config["model"]["ensemble"]
    return summary.network + (f", an ensemble of {members}" if members > 1 else "")


def headline(summary: Summary) -> str:
    score = summary.scores[summary.metric]
    return number(score["mean"]) + (f" ± {number(score['std'])}" if len(score["folds"]) > 1 else "")


def columns_by_type(types: Mapping[str, str]) -> str:
    return "; ".join(
        f"{count:,} {kind} ({some((name for name in types if types[name] == kind), 6)})"
        for kind, count in Counter(types.values()).items()
    )


def left_out(dropped: Mapping[str, str]) -> str:
    reasons = dict.fromkeys(dropped.values())
    parts = [f"{some(name for name in dropped if dropped[name] == why)} ({why})" for why in reasons]
    by_us = any("dataset." not in why for why in reasons)
    return "; ".join(parts) + (". dataset.keep=[NAME] brings one back." if by_us else ".")


def verdict(
    metric: str, mean: float | None, baselines: Mapping[str, Mapping[str, float | None]]
) -> str | None:
    """Says so where a baseline does as well as the network."""
    better = [
        f"{_BASELINES[name]} ({number(value)})"
        for name, scores in baselines.items()
        if mean is not None
        and (value := scores[metric]) is not None
        and direction(metric) * (value - mean) >= 0
    ]
    if not better:
        return None
    return f"The network ({metric} {number(mean)}) does not beat {' or '.join(better)}."


def warnings_of(summary: Summary) -> list[str]:
    score = summary.scores[summary.metric]
    found = [*summary.warnings, verdict(summary.metric, score["mean"], summary.baselines)]
    if score["undefined"]:
        found.append(
            f"{summary.metric} is undefined on {len(score['undefined'])} of the folds, which are "
            "left out of its mean."
        )
    return [warning for warning in found if warning]


def rerun_command(overrides: Sequence[str]) -> str:
    flags_last = sorted(overrides, key=lambda item: item.startswith("--"))
    return " ".join(["python -m pipeline", *map(_for_shell, flags_last)])


def _for_shell(argument: str) -> str:
    """`shlex` is right for any text, but spells each inner quote with five characters."""
    if "'" in argument and not set(argument) & set('"$`!\\'):
        return f'"{argument}"'
    return shlex.quote(argument)
