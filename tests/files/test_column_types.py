"""The type that each column gets, and how saved columns parse later values."""

import dataclasses
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from pipeline.files import ReadOptions, read_table
from pipeline.portable.columns import MISSING, UNSEEN, Column, parse
from pipeline.portable.errors import ConfigError, DataError

NAN = np.nan
MANY = [str(number) for number in range(30)]


@pytest.fixture
def read(tmp_path):
    """The column and values of `x`, in a file of semicolons that has `other` beside it."""

    def read(cells, other="a", **options):
        path = tmp_path / "table.csv"
        path.write_text("x;other\n" + "".join(f"{cell};{other}\n" for cell in cells), "utf-8")
        table = read_table(path, ReadOptions(header=True, **options))
        return table.columns["x"], table.values["x"]

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "1\xa0000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1,230", "987"], [1230, 987]),
        (["$1,200", "-$5", "($7)"], [1200, -5, -7]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["45%", "7.5 %"], [45, 7.5]),
        (["−3", "１２", "1e3"], [-3, 12, 1000]),
        (["01", "02", "31"], [1, 2, 31]),
        (["1", "?", "NA", "", "#DIV/0!", "inf", "None", "2"], [1, *[NAN] * 6, 2]),
        ([*MANY, "about 5"], [*range(30), NAN]),
        ([f"{number} kg" for number in MANY], list(range(30))),
    ],
)
def test_numbers(read, cells, expected):
    column, values = read(cells)
    np.testing.assert_array_equal(values, expected)
    saved = Column.from_dict(json.loads(json.dumps(dataclasses.asdict(column))))
    assert saved == column
    for copies in (1, 40):
        np.testing.assert_array_equal(parse(pd.Series(cells * copies), saved), expected * copies)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "2,345"], r"'1,234' on line 2.*dataset\.decimal"),
        (["1.234", "2.345"], r"'1.234' on line 2.*dataset\.decimal"),
        (["1.5", "2,5"], r"'1.5' on line 2 and '2,5' on line 3"),
        (["$5", "6 €"], "mixes units"),
        (["45%", "0.45"], "mixes units"),
        (["03/04/2020", "05/06/2020"], r"'03/04/2020' on line 2.*dataset\.date_format"),
        (["13/04/2020", "04/13/2020"], "mixes dates"),
        ([*map(str, range(200)), *"abcdfg"], r"line 202: 'a'.*dataset\.missing"),
    ],
)
def test_ambiguity_stops_the_read_unless_the_column_is_dropped(read, cells, message):
    with pytest.raises(DataError, match=message):
        read(cells)
    assert read(cells, drop=["x"])[0].type == "text"


def test_keys_and_other_columns_settle_ambiguity(read):
    assert read(["1,234"], decimal=",")[1].tolist() == [1.234]
    assert read(["1,234"], decimal="point")[1].tolist() == [1234]
    assert read(["1.234"], other="0,5")[1].tolist() == [1234]
    assert read(["1.234"], other="0.5")[1].tolist() == [1.234]
    april = [datetime(2020, 4, 3)]
    assert read(["03/04/2020"], date_format="day-first")[1].tolist() == april
    assert read(["04/03/2020"], date_format="%m/%d/%Y")[1].tolist() == april
    assert read(["20200403"], date_format="%Y%m%d")[1].tolist() == april
    assert read(["03/04/2020"], other="25/12/2020")[1].tolist() == april
    with pytest.raises(ConfigError, match=r"dataset\.date_format"):
        ReadOptions(date_format="dd/mm/yyyy")


@pytest.mark.parametrize(
    ("cell", "hour"),
    [
        *[(day, 0) for day in ("2024-01-31", "2024/1/31", "31.01.2024", "1/31/24", "31-Jan-24")],
        ("Wednesday, January 31st, 2024", 0),
        ("31/01/2024 2:00 PM", 14),
        ("2024-01-31T15:00:00.250+01:00", 14),
    ],
)
def test_dates(read, cell, hour):
    assert read([cell, "NA"])[1].tolist() == [datetime(2024, 1, 31, hour), None]


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["Yes", " yes ", "Yes", "No", "NA", "?"], ("No", "Yes")),
        (["US", "NA", "DE"], ("DE", "NA", "US")),
        (["Attached", "None", "Detached", ""], ("Attached", "Detached", "None")),
        (["007", "120", "007"], ("007", "120")),
        (["0", "1", "2", "3+"] * 9, ("0", "1", "2", "3+")),
        (["+", "-"], ("+", "-")),
        (["1.2.10", "1.3.11"], ("1.2.10", "1.3.11")),
        (["90071992547409931", "90071992547409932"], ("90071992547409931", "90071992547409932")),
    ],
)
def test_categories(read, cells, categories):
    assert read(cells)[0].categories == categories


def test_na_is_a_gap_where_numeric_columns_use_it_so(read):
    assert read(["MALE", "NA", "FEMALE"], other="NA")[0].categories == ("FEMALE", "MALE")
    assert read(["US", "NA"], other="NA")[0].categories == ("NA", "US")


def test_only_mostly_unique_words_are_text(read):
    assert read([f"P{i}" for i in range(100)])[0].type == "text"
    assert read([f"P{i}" for i in range(1000)] * 3)[0].type == "categorical"


def test_a_marker_matches_by_value(read):
    np.testing.assert_array_equal(read(["-200,0", "1,5"], missing=["-200"])[1], [NAN, 1.5])
    np.testing.assert_array_equal(read(["0", "1"], missing={"x": ["0"]})[1], [NAN, 1])


def test_the_target_decides_the_task(read):
    column, codes = read(["10", "2", "2.0", "NA", "2", "10"], target="x")
    assert (column.categories, codes.tolist()) == (("2", "10"), [1, 0, 0, MISSING, 0, 1])
    assert read(MANY, target="x")[0].type == "numeric"
    assert read(MANY, target="x", task="multiclass")[0].categories == tuple(MANY)
    assert read(["0", "1"] * 5, target="x", task="regression")[0].type == "numeric"
    with pytest.raises(DataError, match="'a' is not a number"):
        read(["a", "b"], target="x", task="regression")


@pytest.mark.parametrize("numbers", [MANY, ["0", "1"] * 15, ["1.5", "2.5"] * 15])
def test_a_stray_word_in_a_numeric_target_is_refused(read, numbers):
    with pytest.raises(DataError, match=r"line 32: 'oops'.*dataset\.missing"):
        read([*numbers, "oops"], target="x")
    assert "oops" not in read([*numbers, "oops"], target="x", missing=["oops"])[0].categories


@pytest.mark.parametrize("copies", [1, 40])
@pytest.mark.parametrize(
    ("trained", "served", "codes"),
    [
        (["007", "012"], [7, 12, 5], [0, 1, UNSEEN]),
        (["007", "012"], [7.0, NAN], [0, MISSING]),
        (["007", "07"], [7], [UNSEEN]),
        (["FALSE", "TRUE"], [True, False], [1, 0]),
        (["NA", "US"], [None, "us", "", "FR"], [0, 1, MISSING, UNSEEN]),
        (["NA", "US", ""], [None, "NA"], [MISSING, 0]),
    ],
)
def test_served_values_map_back_to_their_labels(read, trained, served, codes, copies):
    assert parse(pd.Series(served * copies), read(trained)[0]).tolist() == codes * copies


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("kind", ["numeric", "datetime"])
def test_parse_names_the_column_value_and_row(kind, rows):
    with pytest.raises(DataError, match=f"'x', row {rows + 1}: '1,5'"):
        parse(pd.Series([""] * rows + ["1,5"]), Column("x", kind))


@pytest.mark.parametrize("copies", [1, 40])
def test_typed_numbers_ignore_the_decimal_mark(copies):
    values = parse(pd.Series([1.234, "1.234"] * copies), Column("x", "numeric", decimal=","))
    assert values.tolist() == [1.234, 1234] * copies


def test_a_query_keeps_rows_and_their_categories():
    frame = pd.DataFrame({"home town": list("abcb"), "age": [9, 20, 30, 40], "y": [0, 1, 1, 0]})
    table = read_table(frame, ReadOptions("y", query="`home town` != 'a' and (y == 1 or age > 35)"))
    assert table.rows.tolist() == [1, 2, 3]
    assert table.columns["home town"].categories == ("b", "c")
    assert table.values["home town"].tolist() == [0, 1, 0]
    for query, error, message in [
        ("agee > 1", DataError, "Did you mean 'age'"),
        ("age > 99", DataError, "none"),
        ("age + 1", ConfigError, "condition"),
        ("age >", ConfigError, "failed"),
        ("age.to_csv('x')", ConfigError, "may use only"),
    ]:
        with pytest.raises(error, match=message):
            read_table(frame, ReadOptions(query=query))
