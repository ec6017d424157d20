"""Tables whose cells already have types: DataFrames, Parquet and JSON."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.portable.cells import to_arrow
from pipeline.portable.errors import DataError

from .content import Content
from .limits import check_cells, check_columns, check_size
from .names import unique_names
from .source import Batch, Source

_BATCH_CELLS = 2_000_000
_BETWEEN_RECORDS = re.compile(r"(?:[\s,]+|(?://|```).*)+")


def open_frame(frame: pd.DataFrame) -> Source:
    names = unique_names(frame.columns)
    kinds = zip(names, frame.dtypes, strict=True)
    return Source(
        names=names,
        batches=lambda: iter([[to_arrow(cells) for _, cells in frame.items()]]),
        categorical=frozenset(name for name, kind in kinds if kind.name == "category"),
    )


def open_parquet(content: Content, known: Sequence[str]) -> Source:
    import pyarrow.parquet

    with content.path.open("rb") as stored:
        packed = stored.read(4) != b"PAR1"
    data = io.BytesIO(b"".join(content.blocks())) if packed else content.path
    metadata = pyarrow.parquet.read_metadata(data)
    check_columns(metadata.num_columns)
    size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    check_size(size, size, content.limit)
    if not known:
        check_cells(metadata.num_rows * metadata.num_columns)
    # pandas stores an unnamed index under a name of this kind.
    schema = metadata.schema.to_arrow_schema()
    kept = [i for i, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    names = unique_names([schema.names[i] for i in kept], known)

    def batches() -> Iterator[Batch]:
        with pyarrow.parquet.ParquetFile(data, pre_buffer=False, buffer_size=2**16) as file:
            for batch in file.iter_batches(max(1, _BATCH_CELLS // len(schema))):
                yield [batch.column(i) for i in kept]

    kinds = zip(names, (schema.types[i] for i in kept), strict=True)
    labelled = frozenset(name for name, kind in kinds if pa.types.is_dictionary(kind))
    return Source(names, batches, categorical=labelled)


def open_json(content: Content, known: Sequence[str]) -> Source:
    """JSON Lines, or one JSON list of the same objects."""
    columns: dict[str, list[Any]] = {}
    places = []
    for row, (place, record) in enumerate(_json_records(content)):
        if not isinstance(record, dict):
            raise DataError(f'The JSON at {place} is not an object such as {{"age": 41}}.')
        places.append(place)
        for key, value in _flattened(record).items():
            cells = columns.setdefault(key, [])
            cells += [None] * (row - len(cells))
            cells.append(json.dumps(value) if isinstance(value, list) else value)
        check_columns(len(columns))
        check_cells(len(columns) * row)
    batch = [to_arrow(cells + [None] * (len(places) - len(cells))) for cells in columns.values()]
    return Source(unique_names(columns, known), lambda: iter([batch]), places.__getitem__)


def _json_records(content: Content) -> Iterator[tuple[str, Any]]:
    with content.open_text() as file:
        text = file.read()
    decoder = json.JSONDecoder()
    position, line = 0, 1
    while True:
        start = gap.end() if (gap := _BETWEEN_RECORDS.match(text, position)) else position
        if start == len(text):
            return
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise DataError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from error
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start, position)


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat
