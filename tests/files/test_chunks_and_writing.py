"""Reading files to predict on, and writing the results."""

import openpyxl
import pandas as pd
import pytest

from pipeline.files import ReadOptions, read_chunks, write_table
from pipeline.portable.columns import Column
from pipeline.portable.errors import ConfigError, DataError


def chunks_of(tmp_path, text, names, rows=100):
    path = tmp_path / "new.csv"
    path.write_text(text)
    known = {name: Column(name, "numeric") for name in names}
    return list(read_chunks(path, known, ReadOptions(target=names[-1]), rows))


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("b, A ,id\n007,NA,x\n", "aby", {"b": "007", "a": "NA", "id": "x"}),
        ("1,2,3\n", "aby", {"a": "1", "b": "2", "y": "3"}),
        ("1,\n", "aby", {"a": "1", "b": ""}),
        (",2\n", "aby", {"a": "", "b": "2"}),
        ("red,big\n", "aby", {"a": "red", "b": "big"}),
        ("red,,,\n", "abcdy", {"a": "red", "b": "", "c": "", "d": ""}),
        ("1,5;2,5\n", "aby", {"a": "1,5", "b": "2,5"}),
        ("1,0\n5,6\n", "012", {"1": "5", "0": "6"}),
        ("1,1\n", "012", {"0": "1", "1": "1"}),
        ("a\nNew York\n", "ay", {"a": "New York"}),
        ("New York\n", "ay", {"a": "New York"}),
        ("a\n1,5\n", "ay", {"a": "1,5"}),
    ],
)
def test_one_row_is_matched_by_name_or_position(tmp_path, text, names, expected):
    (chunk,) = chunks_of(tmp_path, text, names)
    assert chunk.to_dict("records") == [expected]


def test_a_row_of_the_wrong_length_is_refused(tmp_path):
    with pytest.raises(DataError, match="4 values where 2 are needed"):
        chunks_of(tmp_path, "1,2,3,4\n", "aby")


def test_chunks_are_numbered_by_data_row(tmp_path):
    chunks = chunks_of(tmp_path, "a,b\n1,2\n\n3,4\na,b\n5,6\n", "aby", rows=2)
    assert [chunk["a"].to_dict() for chunk in chunks] == [{0: "1", 1: "3"}, {2: "5"}]


def test_csv_is_quoted_only_where_needed(tmp_path):
    frame = pd.DataFrame({"a,b": ["x", 'say "hi"', None], "n": [0.1, None, 2.5], "k": [1, 2, 3]})
    assert write_table([frame[:1], frame[1:]], tmp_path / "out.csv") == 3
    assert (tmp_path / "out.csv").read_text() == '"a,b",n,k\nx,0.1,1\n"say ""hi""",,2\n,2.5,3\n'


def test_formulas_stay_text_and_labels_stay_as_they_are(tmp_path):
    labels = ["+", "-", "-1", "+1", "<=50K", "-1.5e+07", "+ve", "=", "007", "A+"]
    formulas = ["=1+1", "@SUM(A1)", "+cmd|x!A0", "-2+3"]
    frame = pd.DataFrame({"=A1": labels + formulas})
    write_table([frame], tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=A1", *labels, *(f"'{text}" for text in formulas)]
    write_table([frame], tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [str(cell.value) for cell in cells] == ["=A1", *labels, *formulas]
    assert "f" not in {cell.data_type for cell in cells}


def test_parquet_keeps_types(tmp_path):
    frame = pd.DataFrame({"text": ["007", "=1"], "number": [0.5, None], "count": [1, 2]})
    write_table([frame[:1], frame[1:]], tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, suffix):
    def failing():
        yield pd.DataFrame({"a": [1]})
        raise DataError("a bad row")

    path = tmp_path / f"out.{suffix}"
    path.write_text("earlier")
    with pytest.raises(DataError, match="a bad row"):
        write_table(failing(), path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"\.parquet"):
        write_table([], tmp_path / "out.doc")
