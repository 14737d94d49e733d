"""A bad file gets one message that names it, and a huge one is refused before it is loaded."""

import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from costructure.errors import DataError
from costructure.tables import limits, read_table

TABLE = pd.DataFrame({"x": [1.5, 2.5], "y": [3, 4]})
CAPPED = """
import resource, sys
from costructure.errors import DataError
from costructure.tables import read_table
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
for path in sys.argv[1:]:
    try:
        read_table(path)
    except DataError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", b"\n \n", {}, "is empty"),
        ("a.csv", b"id,x,y\n,,\n", {}, "no rows"),
        ("a.csv", b"id,x, x \na,1,2\n", {}, "several columns named 'x'"),
        ("a.csv", b"id,x,y\na,1,2\nb,1\nc,1,2,3\n", {}, "row 3 has 2 cells"),
        ("a.csv", b"id,x,y\na,1,2\nb,1,2,3\nc,1\n", {}, "row 3 has 4 cells"),
        ("a.csv", b"id,x,\na,1,\nb,1,5\n", {}, "row 3 has 3 cells"),
        ("a.csv", b'id,x\n"a,1\nb,2\n"c,3\nd,4\n', {}, "row 2 opens a quotation"),
        ("a.csv", b"a,2.5,1.5,3.5\nb,1,2,3\n", {}, "row 1 holds numbers.*header=1"),
        ("a.csv", b"id,x,y,z\nrole,in,in,out\na,1,2,3\n", {}, r"skip=\[2\].*theme_row=2"),
        ("a.csv", bytes(range(256)), {}, "not text"),
        ("a.csv", b"id,\xe9\na,1\n", {"encoding": "utf-8"}, "not utf-8"),
        ("a.csv", b"id,x\na,1\n", {"header": 0}, "from 1 up"),
        ("a.csv", b"id,x\na,1\n", {"theme_row": "role"}, "does not point to one row"),
        ("a.csv", b"PK\3\4....", {}, "wrong extension.*workbook"),
        ("a.xls", b"id\tx\na\t1\n", {}, "wrong extension.*text"),
        ("a.pdf", b"%PDF", {}, "not read"),
        ("a.xlsx", b"PK\3\4....", {}, "damaged"),
        ("a.parquet", b"PAR1\x15....", {}, "damaged"),
    ],
)
def test_one_clear_message(tmp_path, name, content, options, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=f"{name}: .*{message}"):
        read_table(tmp_path / name, **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match="a.csv.*Check the path"):
        read_table(tmp_path / "a.csv")


def test_a_protected_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", b"\x9c\x01 ciphertext")
        archive.writestr(
            "META-INF/manifest.xml",
            "<manifest:manifest><manifest:file-entry><manifest:encryption-data/>"
            "</manifest:file-entry></manifest:manifest>",
        )
    with pytest.raises(DataError, match="protected by a password"):
        read_table(tmp_path / "a.ods")


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "parquet"])
def test_damage_never_gives_another_error(tmp_path, suffix):
    path, rng, refused = tmp_path / f"a.{suffix}", np.random.default_rng(0), 0
    TABLE.to_parquet(path) if suffix == "parquet" else TABLE.to_excel(path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(60):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=3)] = rng.integers(256, size=3)
        path.write_bytes(damaged.tobytes())
        try:
            read_table(path)
        except DataError:
            refused += 1
    assert refused > 10


def test_parquet_names_its_extra(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"\.\[parquet\]"):
        read_table(tmp_path / "a.parquet")


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_limits_hold_under_a_memory_cap(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(limits.MOST_FILE_BYTES + 1)
    with open(tmp_path / "line.csv", "wb") as file:
        file.truncate(limits.MOST_FILE_BYTES)
    (tmp_path / "wide.csv").write_text("x," * limits.MOST_COLUMNS + "x\n1\n")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(tmp_path / "sparse.xlsx")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = limits.MOST_UNPACKED_BYTES + 1
    with zipfile.ZipFile(tmp_path / "repeated.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="1000000">'
            '<table:table-cell table:number-columns-repeated="1000" office:value-type="float"/>'
            "</table:table-row></table:table>",
        )
    paths = sorted(tmp_path.iterdir())
    printed = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True)
    for path, message in zip(paths, printed.splitlines(), strict=True):
        assert message.startswith(str(path)) and "the limit" in message
