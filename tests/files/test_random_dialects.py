"""Write a random table in a random dialect, and read the same table back."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from pipeline.files import ReadOptions, read_chunks, read_table
from pipeline.portable.columns import parse
from pipeline.portable.errors import DataError

LABELS = ["red", "São Paulo", "a, b", "x;y", 'the "best"', "it's", "<=50K", "None", "Größe"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M"]


def random_column(rng, kind, rows, decimal):
    """The values, and their spellings."""
    if kind == "label":
        labels = rng.sample(LABELS, 3)
        values = [labels[row % 3] for row in range(rows)]
        return values, [value + rng.choice(["", "", " "]) for value in values]
    if kind == "date":
        values = [datetime(2021, 1, 13) + timedelta(days=5 * row) for row in range(rows)]
        spelling = rng.choice(DATE_FORMATS)
        return values, [value.strftime(spelling) for value in values]
    digits = 2 if kind == "amount" else 0
    values = [round(rng.uniform(-5000, 50_000), digits) for _ in range(rows)]
    spelling = rng.choice(["{:.2f}", "{:,.2f}", "{:,.2f} €", "{:.2f}%"]) if digits else "{:.0f}"
    marks = str.maketrans(".,", ",." if decimal == "," else ".,")
    cells = [spelling.format(value).translate(marks) for value in values]
    gap = rng.randrange(rows)
    values[gap], cells[gap] = np.nan, rng.choice(["", "?", "NA", "n/a"])
    return values, cells


def random_file(rng):
    """A file's bytes, and the values of each of its columns."""
    size, decimal = rng.randint(8, 40), rng.choice(".,")
    kinds = ["amount", *rng.choices(["amount", "count", "label", "date"], k=rng.randint(1, 5))]
    rng.shuffle(kinds)
    kinds.append("label")
    columns = [random_column(rng, kind, size, decimal) for kind in kinds]
    rows = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    names = [str(index) for index in range(len(kinds))]
    if rng.random() < 0.8:
        names = [f"{kind} ({index})" for index, kind in enumerate(kinds)]
        if rng.random() < 0.3:
            rows.insert(rng.randrange(size), names)
        rows.insert(0, names)
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), rng.choice([[], [""] * len(kinds)]))
    if rng.random() < 0.3:
        rows = [["Quarterly report"] + [""] * rng.choice([0, len(kinds) - 1]), [], *rows]
    if rng.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rows)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    expected = {name: values for name, (values, _) in zip(names, columns, strict=True)}
    return gzip.compress(data, mtime=0) if rng.random() < 0.2 else data, expected


@pytest.mark.parametrize("seed", range(150))
def test_round_trip(tmp_path, seed):
    data, expected = random_file(random.Random(seed))
    path = tmp_path / "table.txt"
    path.write_bytes(data)
    table = read_table(path, ReadOptions())
    assert list(table.columns) == list(expected)
    chunks = list(read_chunks(path, table.columns, ReadOptions(), rows=35))
    for name, column in table.columns.items():
        values = table.values[name]
        again = np.concatenate([parse(chunk[name], column) for chunk in chunks])
        np.testing.assert_array_equal(again, values)
        found = np.array(column.categories)[values] if column.categories else values
        np.testing.assert_equal(found.tolist(), expected[name])


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, seed):
    rng = random.Random(seed)
    data = bytearray(random_file(rng)[0])
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data))
        data[at : at + rng.randint(0, 9)] = rng.choice([b"", b'"', b"\n", b",", b"\0", b"\xff"])
    path = tmp_path / "table.txt"
    path.write_bytes(data)
    try:
        table = read_table(path, ReadOptions())
    except DataError:
        return
    assert {len(values) for values in table.values.values()} == {len(table.rows)}
