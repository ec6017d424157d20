"""Reads a dataset, settles its task, and chooses its rows and features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.config.quoting import spell
from pipeline.config.schema import DatasetConfig, Task
from pipeline.files import Parsed, ReadOptions, read_chunks, read_table, require_columns
from pipeline.load.screening import reasons_to_drop
from pipeline.load.source import Source
from pipeline.load.table import Array, Table
from pipeline.portable.columns import UNSEEN, Column, parse
from pipeline.portable.errors import ConfigError, DataError
from pipeline.portable.values import is_missing, parse_columns

MAX_CLASSES = 1000
# Outside this range, errors and their squares no longer fit the floats that models work in.
MIN_TARGET, MAX_TARGET = 1e-30, 1e30


def load(config: DatasetConfig, source: Source) -> Table:
    return make_table(config, source, read(config, source))


def read(config: DatasetConfig, source: Source) -> Parsed:
    return read_table(source.data, _read_options(config))


def make_table(config: DatasetConfig, source: Source, parsed: Parsed) -> Table:
    if parsed.target is None:
        names = list(parsed.columns)
        shown = ", ".join(names if len(names) <= 30 else [*names[:15], "...", *names[-15:]])
        raise ConfigError(f"Name the column to predict with dataset.target=NAME. Columns: {shown}")
    target = parsed.columns[parsed.target]
    values, rows, notes = _with_target(parsed.values, parsed.rows, target, "rows")
    task = _task(config, target, values[target.name])
    columns = dict(parsed.columns)

    dropped = _dropped(config, parsed, values)
    features = tuple(name for name in columns if name not in dropped and name != target.name)
    for name in features:
        if columns[name].type == "text":
            columns[name], values[name] = _as_categories(columns[name], values[name])

    table = Table(
        name=source.name,
        digest=source.digest,
        columns=columns,
        values=values,
        rows=rows,
        test_rows=0,
        target=target.name,
        task=task,
        positive=_positive(config, task, target, values[target.name]),
        features=features,
        dropped=dropped,
        image_shape=parsed.image_shape if not dropped else None,
        notes=(*parsed.notes, *notes, *_task_notes(config, task, target)),
    )
    return _with_test_rows(table, config, source) if source.test else table


def _read_options(config: DatasetConfig) -> ReadOptions:
    return ReadOptions(
        target=config.target,
        task=config.task,
        header=config.header,
        separator=config.separator,
        sheet=config.sheet,
        decimal=config.decimal,
        date_format=config.date_format,
        missing=config.missing or (),
        categorical=config.categorical,
        drop=config.drop,
        query=config.query,
    )


def _with_target(
    values: dict[str, Array], rows: Array, target: Column, what: str
) -> tuple[dict[str, Array], Array, list[str]]:
    known = ~is_missing(values[target.name], target)
    if not known.any():
        raise DataError(f"None of the {len(rows)} {what} has a value for {target.name!r}.")
    if target.type == "numeric":
        _require_usable_size(values[target.name][known], target.name)
    if known.all():
        return dict(values), rows, []
    note = f"Left out {np.sum(~known):,} {what} with no value for {target.name!r}."
    return {name: column[known] for name, column in values.items()}, rows[known], [note]


def _require_usable_size(truth: Array, name: str) -> None:
    largest = truth[np.abs(truth).argmax()]
    if abs(largest) > MAX_TARGET:
        raise DataError(
            f"The target {name!r} holds {largest}, and the limit is {MAX_TARGET}. Use larger "
            "units, or list the value in dataset.missing if it marks a gap."
        )
    if 0 < abs(largest) < MIN_TARGET:
        raise DataError(f"The target {name!r} stays below {MIN_TARGET}. Use smaller units.")


def _task(config: DatasetConfig, target: Column, truth: Array) -> Task:
    if target.type not in ("numeric", "categorical"):
        raise DataError(
            f"The target {target.name!r} holds {target.type} values, such as "
            f"{str(truth[0])[:40]!r}. Choose numbers or labels, or set dataset.task=multiclass."
        )
    if (truth == truth[0]).all():
        value = target.categories[truth[0]] if target.categories else truth[0].item()
        raise DataError(
            f"The target {target.name!r} has only one value, {value!r}, in {len(truth):,} "
            f"row{'s' * (len(truth) > 1)}. There is nothing to learn."
        )
    if target.type == "numeric":
        return "regression"
    count = len(target.categories)
    if count > MAX_CLASSES:
        raise DataError(
            f"The target {target.name!r} has {count:,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is a quantity, set dataset.task=regression."
        )
    if config.task == "binary" and count > 2:
        raise DataError(
            f"dataset.task=binary, but {target.name!r} has {count} classes: "
            f"{', '.join(target.categories[:10])}. Set dataset.task=multiclass."
        )
    return "binary" if count == 2 else "multiclass"


def _task_notes(config: DatasetConfig, task: Task, target: Column) -> list[str]:
    numbered = all(label.lstrip("+-").replace(".", "").isdecimal() for label in target.categories)
    if config.task == "auto" and task == "multiclass" and numbered:
        return [
            f"{target.name!r} holds {len(target.categories)} whole numbers, taken as classes. "
            "If it is a quantity, set dataset.task=regression."
        ]
    return []


def _positive(config: DatasetConfig, task: Task, target: Column, truth: Array) -> int | None:
    if task != "binary":
        if config.positive is not None:
            raise ConfigError(f"dataset.positive is for two classes, and this task is {task}.")
        return None
    if config.positive is None:
        return int(truth.mean() <= 0.5)
    code = int(parse(pd.Series([config.positive]), target)[0])
    if code < 0:
        raise DataError(
            f"dataset.positive={config.positive} is not a class of {target.name!r}. "
            f"Use one of: {', '.join(target.categories)}."
        )
    return code


def _dropped(config: DatasetConfig, parsed: Parsed, values: dict[str, Array]) -> dict[str, str]:
    target = str(parsed.target)
    for key, names in (("features", config.features), ("keep", config.keep), ("drop", config.drop)):
        require_columns(names or (), parsed.columns, f"dataset.{key}")
        if target in (names or ()):
            raise ConfigError(f"{spell(f'dataset.{key}', names)} holds the target, {target!r}.")
    dropped = dict.fromkeys(config.drop, "listed in dataset.drop")
    others = [name for name in parsed.columns if name not in (target, *config.keep, *dropped)]
    if config.features is not None:
        unlisted = set(others).difference(config.features)
        dropped.update(dict.fromkeys(unlisted, "not in dataset.features"))
    elif parsed.image_shape is None:
        dropped.update(reasons_to_drop(others, parsed.columns, values, target))
    return {name: dropped[name] for name in parsed.columns if name in dropped}


def _as_categories(column: Column, values: Array) -> tuple[Column, Array]:
    text = pd.Series(values)
    labels = tuple(sorted(text.dropna().unique()))
    column = replace(column, type="categorical", categories=labels)
    return column, parse(text, column)


def _with_test_rows(table: Table, config: DatasetConfig, source: Source) -> Table:
    """Append the test file, parsed by the training file's types."""
    assert source.test is not None
    target = table.columns[table.target]
    used = [table.columns[name] for name in (*table.features, table.target)]
    options = replace(_read_options(config), target=table.target)
    parts = []
    for chunk in read_chunks(source.test, table.columns, options):
        require_columns((column.name for column in used), chunk.columns, "dataset.test_path")
        parts.append(parse_columns(chunk, used))
        if target.type == "categorical" and (new := parts[-1][target.name] == UNSEEN).any():
            raise DataError(
                f"dataset.test_path has the class {chunk[target.name][new].iloc[0]!r}, which the "
                f"training file lacks. Its classes are: {', '.join(target.categories[:20])}."
            )
    if not parts:
        raise DataError(f"dataset.test_path={config.test_path} has no rows.")
    test = {column.name: np.concatenate([part[column.name] for part in parts]) for column in used}
    test, rows, notes = _with_target(test, np.arange(len(test[target.name])), target, "test rows")
    values = {
        name: np.concatenate([column, test[name]]) if name in test else column
        for name, column in table.values.items()
    }
    table = replace(table, values=values, rows=np.append(table.rows, rows), test_rows=len(rows))
    return table.noting(*notes)
