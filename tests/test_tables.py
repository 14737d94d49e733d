import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costructure.errors import DataError
from costructure.tables import csv_bytes, read_table


def read(tmp_path, content, **options):
    path = tmp_path / "study.csv"
    path.write_bytes(content)
    return read_table(path, **options)


def cells(table):
    return list(csv.reader(io.StringIO(csv_bytes(table).decode(), newline="")))


def test_reads_numbers_and_labels(tmp_path):
    table = read(tmp_path, '\ufeffid,a.b[1],"é, %"\n3,1.5,2\n1,-4,5\n'.encode(), id="id")
    expected = pd.DataFrame({"a.b[1]": [1.5, -4], "é, %": [2, 5]}, pd.Index([3, 1], name="id"))
    pd.testing.assert_frame_equal(table, expected)


@pytest.mark.parametrize("labels", [["007", "8"], ["NA", "null"], ["1.10", "1.1"], ["a", "a"]])
def test_labels_stay_as_typed(tmp_path, labels):
    content = "id,x\n" + "".join(f"{label},1\n" for label in labels)
    assert list(read(tmp_path, content.encode(), id="id").index) == labels


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"sample,x\n", "no rows"),
        (b"sample,x,x\n1,2,3\n", "several columns named 'x'"),
        (b"sample,x\n1,2,3\n2,3,4\n", "row 2 has 3 cells"),
        (b"sample,x\n1,2\n2,3,4\n", "row 3 has 3 cells"),
        (b"Samples,x\n1,2\n", "Did you mean 'Samples'"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    with pytest.raises(DataError, match=f"study.csv.*{message}"):
        read(tmp_path, content, id="sample")


@pytest.mark.parametrize("text", ["=SUM(A1)", "+a", "-2+3", "@x", "\tx", "\rx", " =1", "-inf"])
def test_formulas_become_text_in_cells_labels_and_names(text):
    table = pd.DataFrame({text: [text]}, index=pd.Index([text], name=text))
    assert cells(table) == [[f"'{text}"] * 2] * 2


def test_numbers_and_plain_text_are_left_alone():
    table = pd.DataFrame({"-20": [-1.5, None], "mixed": [-3, "-1e-5"], "text": ["a=b", "<b>\r=1"]})
    assert cells(table) == [
        ["-20", "mixed", "text"],
        ["-1.5", "-3", "a=b"],
        ["", "-1e-5", "<b>\r=1"],
    ]


@settings(max_examples=40)
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_numbers_are_written_exactly(values):
    assert [float(cell) for [cell] in cells(pd.DataFrame({"x": values}))[1:]] == values
