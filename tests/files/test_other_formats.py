"""Excel, Parquet, JSON, ARFF, IDX and DataFrames, and the public files that people saved."""

import gzip
import json
import struct

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pipeline.files import ReadOptions, read_chunks, read_table, source_files
from pipeline.portable.columns import MISSING, parse
from pipeline.portable.errors import DataError

FRAME = pd.DataFrame(
    {
        "size": [1.234, np.inf, 3.0],
        "count": pd.array([1, None, 3], "Int64"),
        "code": pd.Categorical(["007", "012", None]),
        "day": pd.to_datetime(["2024-01-31", None, "2024-03-01"]),
        "sold": [True, False, True],
    }
)
SAVERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda path: FRAME.set_axis([5, 9, 2]).to_parquet(path),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda path: FRAME.to_json(path, orient="records", indent=2, date_format="iso"),
}


@pytest.mark.parametrize("suffix", [*SAVERS, "frame"])
def test_typed_formats_agree(tmp_path, suffix):
    source = FRAME.copy() if suffix == "frame" else tmp_path / f"table.{suffix}"
    SAVERS.get(suffix, id)(source)
    table = read_table(source, ReadOptions("sold"))
    expected = {
        "size": [1.234, np.nan, 3],
        "count": [1, np.nan, 3],
        "code": [0, 1, MISSING],
        "day": FRAME["day"].to_numpy("M8[s]"),
        "sold": [1, 0, 1],
    }
    assert list(table.columns) == list(expected)
    assert table.columns["sold"].categories == ("False", "True")
    (chunk,) = read_chunks(source, table.columns, ReadOptions("sold"))
    for name, values in expected.items():
        np.testing.assert_array_equal(table.values[name], values)
        np.testing.assert_array_equal(parse(chunk[name], table.columns[name]), values)
    if suffix == "frame":
        pd.testing.assert_frame_equal(source, FRAME)


def test_the_sheet_is_found_by_its_target_or_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me first"])
    for title, names in {"2023": ["x", "y"], "2024": ["x", "y"], "Other": ["x", "z"]}.items():
        sheet = book.create_sheet(title)
        for row in (names, [len(book.worksheets), 1], [0, 0]):
            sheet.append(row)
    book.save(path)
    assert read_table(path, ReadOptions("z")).values["x"][0] == 4
    assert read_table(path, ReadOptions("y", sheet=2024)).values["x"][0] == 3
    assert read_table(path, ReadOptions("y", sheet=1)).values["x"][0] == 2
    with pytest.raises(DataError, match=r"'2023', '2024'.*dataset\.sheet"):
        read_table(path, ReadOptions("y"))


def test_arff(tmp_path):
    path = tmp_path / "table.arff"
    path.write_text(
        "% A comment\n@RELATION r\n@attribute 'the size' numeric\n@attribute grade {1,2}\n"
        "@attribute city {'São Paulo', 'a,b'}\n@data\n1.5, 2, 'a,b' % why\n?,1,'São Paulo'\n"
        "{2 'a,b'}\n",
        "utf-8",
    )
    table = read_table(path, ReadOptions())
    np.testing.assert_array_equal(table.values["the size"], [1.5, np.nan, 0])
    assert table.values["grade"].tolist() == [1, 0, 0]
    assert table.columns["city"].categories == ("São Paulo", "a,b")


def test_idx_images_with_their_labels(tmp_path):
    images, labels = tmp_path / "a-images-idx3-ubyte.gz", tmp_path / "a-labels-idx1-ubyte"
    images.write_bytes(gzip.compress(struct.pack(">4I", 0x803, 3, 2, 2) + bytes(range(12))))
    with pytest.raises(DataError, match="labels file"):
        read_table(images, ReadOptions())
    labels.write_bytes(struct.pack(">2I", 0x801, 3) + bytes([7, 2, 7]))
    table = read_table(images, ReadOptions())
    assert (table.image_shape, table.target) == ((2, 2), "4")
    assert (table.values["1"].dtype, table.values["1"].tolist()) == (np.uint8, [1, 5, 9])
    assert table.columns["4"].categories == ("2", "7")
    assert source_files(images) == [images, labels]
    (chunk,) = read_chunks(images, table.columns, ReadOptions("4"))
    assert chunk.iloc[1].tolist() == [4, 5, 6, 7, 2]


def test_messy_public_files(data_dir):
    for line in (data_dir / "messy" / "expected.jsonl").read_text("utf-8").splitlines():
        expected = json.loads(line)
        path = data_dir / "messy" / expected["file"]
        options = ReadOptions(expected["target"], missing=["-200"] * ("overrides" in expected))
        if expected.get("refused"):
            with pytest.raises(DataError, match="decimal comma"):
                read_table(path, options)
            continue
        table = read_table(path, options)
        values = table.values[expected["column"]]
        assert (len(values), np.isnan(values).sum()) == (expected["rows"], expected["missing"])
        assert np.nanmean(values) == pytest.approx(expected["mean"], rel=1e-5)
        assert list(table.columns[table.target].categories) == expected.get("classes", [])
