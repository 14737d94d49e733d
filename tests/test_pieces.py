"""What differs from one piece of a large file to the next does not change how it is read."""

import errno
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from costructure.errors import DataError
from costructure.joining import Part, join
from costructure.tables import disk, pieces, read_with_report

ROWS, LATE = 900, 700
EARLY = np.arange(ROWS) < LATE


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "LARGE_BYTES", 1000)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 5000)
    monkeypatch.setattr(disk, "WINDOW_CELLS", 1000)


def table(**more):
    values = np.random.default_rng(0).normal(5, 1, size=(ROWS, 3)).round(2)
    index = pd.Index([f"s{row}" for row in range(ROWS)], name="id")
    return pd.DataFrame(values, index, ["a", "b", "c"]).assign(**more)


def turning(early, late):
    """A column that changes after several pieces."""
    return np.where(EARLY, np.resize(early, ROWS).astype(str), np.resize(late, ROWS).astype(str))


def with_lines(lines, text=None):
    rows = (text or table().to_csv()).splitlines()
    for place, line in lines.items():
        rows.insert(place, line)
    return "\n".join(rows) + "\n"


def read(path, chunked, options):
    """All that a reading holds, with its columns in memory; or its refusal."""
    try:
        found = read_with_report(path, chunked=chunked, **{"id": "id"} | options)
    except DataError as error:
        return str(error)
    assert ("in chunks" in "".join(found.notes)) == chunked
    frame = pd.concat(disk.in_parts(found.frame))
    frame = frame.astype({name: float for name in frame if frame[name].dtype.kind == "i"})
    notes = {note for note in found.notes if "in chunks" not in note}
    return frame, found.options, notes, found.themes, found.units


def assert_read_alike(path, **options):
    whole, chunked = read(path, False, options), read(path, True, options)
    if isinstance(whole, str) or isinstance(chunked, str):
        assert chunked == whole
    else:
        pd.testing.assert_frame_equal(chunked[0], whole[0], rtol=1e-14)
        assert chunked[1:] == whole[1:]


TEXTS = {
    "late padded ids": (table(id=turning(range(ROWS), ["007", "08"])).to_csv(index=False), {}),
    "late text ids": (table(id=turning(range(ROWS), ["QC"])).to_csv(index=False), {}),
    "empty, then numbers": (table(d=turning([""], [1.5, 2])).to_csv(), {}),
    "empty, then words": (table(d=turning(["", "None"], ["red", "blue"])).to_csv(), {}),
    "whole, then decimals": (table(d=turning(range(ROWS), [1.5])).to_csv(), {}),
    "levels like numbers": (table(d=turning(["01", "x", "y"], ["01", "1.10"])).to_csv(), {}),
    "late levels": (table(d=["01"] * 300 + ["x", "y"] * 300).to_csv(), {}),
    "declared levels": (table(d=turning(["1.1"], ["1.10"])).to_csv(), {"text": ["d"]}),
    "minus before plus": (table(d=turning(["-", "o"], ["+"])).to_csv(), {}),
    "late non-detects": (table(d=turning([1.5], ["<0.1", "ND"])).to_csv(), {}),
    "late stray text": (table(d=turning([1.5], ["broken"])).to_csv(), {}),
    "another unit": (table(d=turning(["5 mg", "6 mg"], ["5 g"])).to_csv(), {}),
    "late unit": (table(d=turning([""], ["5 mg"])).to_csv(), {}),
    "late per cents": (table(d=turning([12, 13], ["12%"])).to_csv(), {}),
    "late commas": (
        table(a=1, b=2, c=turning([3], ["1,5"]), d=turning([1, 2], ["1,234"])).to_csv(sep=";"),
        {},
    ),
    "doubt before commas": (
        table(a=1, b=2, c=turning([3], ["1,5"]), d=turning(["1.234"], [7])).to_csv(sep=";"),
        {},
    ),
    "doubt alone": (table(a=1, b=2, c=turning([3], ["1,234"])).to_csv(sep=";"), {}),
    "unnamed, filled late": (table(**{"": turning([""], [2.5])}, d=1).to_csv(), {}),
    "unnamed and empty": (table(**{"": ""}, d=1).to_csv(), {}),
    "units": (with_lines({1: ",mg,g/L,%"}), {}),
    "themes under": (with_lines({1: "theme,x,x,y"}), {}),
    "themes above": (with_lines({0: ",x,,y"}), {"theme_row": 1}),
    "themes last": (with_lines({500: "VBA_one,1,1,2", 902: "VBA_two,1,2,2"}), {}),
    "blank rows and a footer": (with_lines({300: "", 600: ",,,", 990: "\nMade today"}), {}),
    "the header again": (with_lines({400: "id,a,b,c", 800: "id,a,b,c"}), {}),
    "totals": (with_lines({990: "Total,4500,4500,4500", 991: "Mean,5,5,5"}), {}),
    "a name on two lines": (table(**{"d\n(mg)": 1.5}).to_csv(), {}),
    "skip after breaks": (table(d="x\ny").to_csv(), {"skip": [5, *range(300, 420), 850]}),
    "windows": (table(d=turning(["x"], ["é°"])).to_csv(lineterminator="\r\n"), {}),
    "filter": (table(d=turning([1, 2], [3]), e=turning([1], ["x"])).to_csv(), {"rows": {"d": 2}}),
    "late filter": (table(d=turning(["x", "007"], ["7"])).to_csv(), {"rows": {"d": "7"}}),
    "empty filter": (table(d=turning(["x"], ["y"])).to_csv(), {"rows": {"d": "z"}}),
    "no id": (table().to_csv(index=False), {"id": None}),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_is_read_as_it_is_whole(name):
    text, options = TEXTS[name]
    Path("data.csv").write_bytes(text.encode("cp1252"))
    assert_read_alike("data.csv", **options)


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(5, 5 + 2 * ROWS, 2, name="id"), pd.date_range("2020", periods=ROWS, name="id")],
)
def test_parquet_is_read_as_it_is_whole(index):
    table(
        flag=EARLY,
        maybe=pd.array(np.where(EARLY, True, None), "boolean"),
        count=pd.array(np.where(EARLY, 3, None), "Int64"),
        short=np.float32(0.1),
        level=pd.Categorical(turning(["01"], ["x"])),
    ).set_axis(index).to_parquet("data.parquet")
    assert_read_alike("data.parquet", skip=[800])


def test_long_whole_numbers_and_labels_stay_exact():
    data = table(lot=2**60 + np.arange(ROWS) // 2, run=np.arange(ROWS))
    data.to_csv("data.csv")
    frame = read_with_report("data.csv", "id", chunked=True).frame
    assert frame[["lot", "run"]].equals(data[["lot", "run"]])


def test_joined_tables_stay_on_disk():
    left, right = table(), table().add_suffix("2").sample(frac=0.9, random_state=0)
    left.to_csv("left.csv"), right.to_csv("right.csv")
    names = "left.csv", "right.csv"
    parts = [Part(name, read_with_report(name, "id", chunked=True).frame) for name in names]
    joined, _ = join(parts, "keep")
    assert set(map(type, joined.dtypes)) == {disk.OnDisk}
    assert pd.concat(disk.in_parts(joined)).equals(left.join(right))


def test_a_full_disk_is_named(monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    table().to_csv("data.csv")
    monkeypatch.setattr(disk, "TemporaryFile", Full)
    with pytest.raises(DataError, match="No space left.*TMPDIR"):
        read_with_report("data.csv", chunked=True)
