"""A text file as people save it reads as the clean one does, or is refused with its line."""

import bz2
import gzip
import zipfile

import numpy as np
import pytest

from pipeline.files import ReadOptions, blocks, read_table
from pipeline.portable.errors import ConfigError, DataError

HEADER = "city,size,price,sold\n"
ROWS = "Zürich,1.5,10,yes\nNew York,2.25,20,no\nZürich,3,30,no\nNew York,4,45,yes\n"
CLEAN = HEADER + ROWS
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read


def assert_clean(table, copies=1):
    city, size, price, sold = table.columns
    assert table.columns[city].categories == ("New York", "Zürich")
    assert table.values[city].tolist() == [1, 0, 1, 0] * copies
    assert table.values[size].tolist() == [1.5, 2.25, 3, 4] * copies
    assert table.values[price].tolist() == [10, 20, 30, 45] * copies
    assert table.values[sold].tolist() == [1, 0, 0, 1] * copies


SAME = {
    "clean": CLEAN,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,\nRows,4,,\n,,,\n" + CLEAN,
    "comments": "# made by hand, in 2024\n# second line\n" + CLEAN + "# the end\n",
    "sep line": "sep=;\n" + SEMICOLONS,
    "group names": "Place,Offer,,\n" + CLEAN,
    "units": HEADER + ",m2,EUR,\n" + ROWS,
    "dashes for units": HEADER + ",-,-,\n" + ROWS,
    "total": CLEAN + "Total,10.75,105,\n",
    "footer": CLEAN + ",,,\nSource: survey,,,\n",
    "margins": ",,,,,\n" + "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing comma on the header": HEADER.replace("\n", ",\n") + ROWS,
    "trailing comma on the rows": HEADER + ROWS.replace("\n", ",\n"),
    "space before quotes": CLEAN.replace(",", ", ").replace("yes", '"yes"'),
    "single quotes": CLEAN.replace("New York", "'New York'"),
    "quoted and aligned": CLEAN.replace(",", " ").replace("New York", '"New York"'),
    "widely aligned": CLEAN.replace(",", "   "),
    "Markdown": (HEADER + "---,--:,--:,:-:\n" + ROWS).replace(",", " | "),
    "code fence": f"```csv\n{CLEAN}```\n",
    "NumPy's header": "# " + CLEAN,
}


@pytest.mark.parametrize("target", ["sold", None])
@pytest.mark.parametrize("name", SAME)
def test_saved_forms_read_as_the_clean_file(read, name, target):
    table = read(SAME[name], target=target)
    assert list(table.columns) == ["city", "size", "price", "sold"]
    assert_clean(table)


@pytest.mark.parametrize("above", ["", "Sales\n", "Sales,,,\n"])
def test_without_a_header_the_last_column_is_the_target(read, above):
    table = read(above + ROWS)
    assert (table.has_header, table.target, list(table.columns)) == (False, "3", list("0123"))
    assert_clean(table)


def test_appended_files_read_as_one(read):
    assert_clean(read(f"{CLEAN}\nSecond part\n\ufeff{CLEAN}"), copies=2)


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("0,1,2\n0.5,1.5,1\n0.25,2.5,0\n", True),
        ("0,1\n1,1\n0,0\n", False),
        ("1,2,3\n4,5,6\n", False),
        ("city,2019,2020,2021\nOslo,5,6,7\nRome,8,9,3\n", True),
        ("cap,smell\nx,a\nb,n\nx,n\n", True),
        ("x,a\nb,n\nx,n\nb,a\n", False),
        ("?,2,a\n1,3,b\n4,5,a\n", False),
        ("name\nAda\nAlan\n", True),
    ],
)
def test_header_detection(read, text, has_header):
    assert read(text).has_header == has_header
    assert read(text, header=not has_header).has_header != has_header


def test_blank_and_repeated_names(read):
    assert list(read(", a ,a,a.1\n1,2,3,4\n5,6,7,8\n").columns) == ["Unnamed: 0", "a", "a.2", "a.1"]


def test_row_names_from_r_get_their_own_column(read):
    table = read('"a","b"\n"1",5,6\n"2",7,8\n')
    assert table.values["b"].tolist() == [6, 8]


def test_quoted_cells_hold_separators_and_lines(read):
    table = read('a,note,b\n1,"one, two\nthree, ""four""",2\n3,plain,4\n', categorical=["note"])
    assert table.columns["note"].categories == ('one, two three, "four"', "plain")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "Bern,1,5,10,no\n", "Line 6 has 5 values.*decimal comma"),
        ("Title\n\n" + CLEAN + "Bern,1", "Line 8 has 2 values.*cut off"),
        ("a,b,\n1,4,1\n2,6,6\n", "Line 2.*decimal comma"),
        ("a,b\n1,4,1\n2,6,6\n3,7,2\n", "Line 2 has 3 values"),
        (HEADER + 'Bern,1,2,"no\n' + ROWS, "Line 2 opens a quote"),
        (HEADER + ROWS + 'Bern,"1,2,no\n' + ROWS, "Line 6 opens a quote"),
        (CLEAN + "city,price,size,sold\n" + ROWS, "second header on line 6"),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "Line 3 has 2 values"),
        ('a,y\n1,"x\n2,z\n', "Line 2 opens a quote"),
        ('a,t,y\n1,"one,b\n2,x,a\n3,two",a\n4,x,b\n5,q,a\n', "Line 2 opens a quote"),
        ("", "empty"),
        (HEADER, "no rows"),
        ("<!DOCTYPE html><html></html>", "web page"),
        (gzip.compress(CLEAN.encode())[:-12], "cut off"),
        (bytes(range(256)) * 8, "CSV"),
        (",".join(["1"] * 30_000), "30,000 columns"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_a_misspelt_target_lists_near_names(read):
    with pytest.raises(DataError, match=r"dataset\.target.*'prise'.*Did you mean 'price'"):
        read(CLEAN, target="prise")


def test_an_unusual_separator_needs_its_key(read):
    with pytest.raises(DataError, match=r"dataset\.separator"):
        read(CLEAN.replace(",", "~"), target="sold")
    assert_clean(read(CLEAN.replace(",", "~"), separator="~"))
    with pytest.raises(ConfigError, match=r"dataset\.separator"):
        read(CLEAN, separator="::")


def test_a_zip_must_hold_one_table(tmp_path):
    path = tmp_path / "table.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("a.csv", "__MACOSX/._a.csv", "README.txt"):
            archive.writestr(name, CLEAN)
    assert_clean(read_table(path, ReadOptions()))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(DataError, match=r"'a\.csv', 'b\.csv'"):
        read_table(path, ReadOptions())


def test_a_file_that_unpacks_without_end_is_refused(read):
    with pytest.raises(DataError, match="limit"):
        read(gzip.compress(b"1,2\n" * 2**18) * 400)


@pytest.mark.parametrize(
    ("late", "a", "b"),
    [
        ("oops,7,x\n", [np.nan], [7]),
        ("NA,,x\n", [np.nan], [np.nan]),
        ('"1,234.5",7,"x\ny"\n', [1234.5], [7]),
        ('0.5, "7",x\n', [0.5], [7]),
        (",,\n  \nPart two\na,b,c\n", [], []),
    ],
)
def test_what_comes_after_many_plain_blocks_is_still_read_right(read, monkeypatch, late, a, b):
    monkeypatch.setattr(blocks, "_BLOCK_CHARACTERS", 500)
    rows = "".join(f"{i}.5,{i},x\n" for i in range(1100))
    table = read("a,b,c\n" + rows + late + rows)
    counted = np.arange(1100)
    np.testing.assert_array_equal(table.values["a"], [*counted + 0.5, *a, *counted + 0.5])
    np.testing.assert_array_equal(table.values["b"], [*counted, *b, *counted])


def test_the_first_accent_may_come_late(read):
    table = read(("a,b\n" + "1,plain\n" * 150_000 + "2,café\n").encode("cp1252"))
    assert table.columns["b"].categories == ("café", "plain")


def test_the_first_leading_zero_may_come_late(read, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CHARACTERS", 500)
    table = read("zip,b\n" + "90210,1\n" * 1100 + "02134,2\n")
    assert table.columns["zip"].categories == ("02134", "90210")
