"""The two ways to read a table: whole and typed, or in chunks of raw cells."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.portable.columns import Column
from pipeline.portable.errors import DataError

from .content import Content
from .formats import explaining_failures, open_source
from .idx import is_idx, read_images
from .infer import Inference
from .limits import MAX_LOADED_BYTES, MAX_STREAMED_BYTES, check_columns
from .names import require_columns, tidy_name, unique_names
from .options import ReadOptions
from .query import matching_rows, take_rows
from .source import Source
from .typed import open_frame


@dataclass(frozen=True)
class Parsed:
    columns: dict[str, Column]
    values: dict[str, np.ndarray]  # as `parse` gives them, but pixels keep their own type
    rows: np.ndarray  # each kept row's position among the file's data rows
    target: str | None
    has_header: bool
    image_shape: tuple[int, ...] | None
    notes: tuple[str, ...]  # what was skipped or assumed


def read_table(source: Path | pd.DataFrame, options: ReadOptions) -> Parsed:
    """Read a whole table, and decide the type of each column."""
    if options.target is not None:
        options = replace(options, target=tidy_name(options.target))
    with explaining_failures(_name(source)):
        if isinstance(source, pd.DataFrame):
            table = _typed(open_frame(source), options)
        elif is_idx((content := Content(source, MAX_LOADED_BYTES)).head):
            table = _images(content, options)
        else:
            table = _typed(open_source(content, options), options)
    return _filtered(table, options.query) if options.query else table


def read_chunks(
    source: Path | pd.DataFrame,
    known: Mapping[str, Column],
    options: ReadOptions,
    rows: int = 100_000,
) -> Iterator[pd.DataFrame]:
    """Raw cells, at most `rows` rows at a time, indexed by position among the data rows."""
    done = 0
    with explaining_failures(_name(source)):
        for frame in _frames(source, list(known), options, rows):
            for start in range(0, len(frame), rows):
                chunk = frame.iloc[start : start + rows]
                yield chunk.set_axis(pd.RangeIndex(done, done + len(chunk)))
                done += len(chunk)
    if not done:
        raise DataError(f"{_name(source)} has no rows of data.")


def _name(source: Path | pd.DataFrame) -> str:
    return "The DataFrame" if isinstance(source, pd.DataFrame) else source.name


def _typed(source: Source, options: ReadOptions) -> Parsed:
    names = source.names
    if not names:
        raise DataError("The table has no columns.")
    check_columns(len(names))
    target = options.target or (None if source.has_header else names[-1])
    _require_named_columns(source, options)
    inference = Inference(source, options, target)
    typed = {name: inference.column(name) for name in names}
    values = {name: each for name, (_, each) in typed.items()}
    return Parsed(
        columns={name: column for name, (column, _) in typed.items()},
        values=values,
        rows=np.arange(len(values[names[0]])),
        target=target,
        has_header=source.has_header,
        image_shape=None,
        notes=tuple(source.notes),
    )


def _require_named_columns(source: Source, options: ReadOptions) -> None:
    by_column = options.missing if isinstance(options.missing, Mapping) else ()
    named: dict[str, Iterable[str]] = {
        "dataset.target": [options.target] if options.target else [],
        "dataset.categorical": options.categorical,
        "dataset.missing": by_column,
    }
    try:
        for key, names in named.items():
            require_columns(names, source.names, key)
    except DataError as error:
        if len(source.names) == 1 and source.separator:
            raise DataError(f"{error} If it has more, set dataset.separator.") from None
        if not source.has_header:
            raise DataError(f"{error} If the file has a header, set dataset.header=true.") from None
        raise


def _images(content: Content, options: ReadOptions) -> Parsed:
    images, labels = read_images(content)
    if labels is None:
        raise DataError(
            f"{content.path.name} has no labels file beside it. For train-images-idx3-ubyte, "
            "that is train-labels-idx1-ubyte."
        )
    pixels = images.reshape(len(images), -1)
    target = str(pixels.shape[1])
    require_columns([options.target or target], [target], "dataset.target")
    task = "multiclass" if options.task == "auto" and labels.dtype.kind != "f" else options.task
    label_options = ReadOptions(target, task, missing=options.markers(target))
    table = _typed(open_frame(pd.DataFrame({target: labels})), label_options)
    # Copied, as every later step reads one column at a time.
    views = {str(index): column for index, column in enumerate(pixels.T.copy())}
    return replace(
        table,
        columns={name: Column(name, "numeric") for name in views} | table.columns,
        values=views | table.values,
        has_header=False,
        image_shape=images.shape[1:],
    )


def _filtered(table: Parsed, query: str) -> Parsed:
    rows = matching_rows(query, table.columns, table.values)
    columns, values = {}, {}
    for name, column in table.columns.items():
        columns[name], values[name] = take_rows(column, table.values[name], rows)
    return replace(table, columns=columns, values=values, rows=rows)


def _frames(
    source: Path | pd.DataFrame, known: list[str], options: ReadOptions, rows: int
) -> Iterator[pd.DataFrame]:
    if isinstance(source, pd.DataFrame):
        yield source.set_axis(unique_names(source.columns, known), axis="columns")
    elif is_idx((content := Content(source, MAX_STREAMED_BYTES)).head):
        images, labels = read_images(replace(content, limit=MAX_LOADED_BYTES))
        frame = pd.DataFrame(images.reshape(len(images), -1), copy=False).rename(columns=str)
        if str(frame.shape[1] - 1) not in known or str(frame.shape[1] + 1) in known:
            raise DataError(f"Images of shape {images.shape[1:]} do not fit the model's columns.")
        yield frame if labels is None else frame.assign(**{str(frame.shape[1]): labels})
    else:
        for table in _tables(open_source(content, options, known), rows):
            yield table.to_pandas(types_mapper=_pandas_type)


def _pandas_type(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Types that NumPy would change, such as whole numbers with gaps, stay Arrow's."""
    usual = kind in (pa.string(), pa.large_string()) or pa.types.is_floating(kind)
    return None if usual else pd.ArrowDtype(kind)


def _tables(source: Source, rows: int) -> Iterator[pa.Table]:
    """The source's batches, regrouped to `rows` rows."""
    held: list[pa.Table] = []
    for batch in source.batches():
        held.append(pa.table(batch, names=source.names))
        if sum(map(len, held)) >= rows:
            table = pa.concat_tables(held)
            whole = len(table) - len(table) % rows
            held = [table.slice(whole)]
            yield table.slice(0, whole)
    if held:
        yield pa.concat_tables(held)
