"""A simulated table, written in any supported form, reads back equal."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from costructure.tables import read_table

IDS = [["007", "7", "NA", "1.10", "é 1", "a,b", "x;y", "8"], [5, 3, 10, 1, 8, 2, 40, 7]]
NAMES = ["Variété", "a.b[1]", "dry mass, %", "<b>", "T (°C)", "n;k", 'say "x"']


def simulate(rng):
    count = rng.integers(3, 9)
    gaps = rng.normal(size=count).round(4)
    gaps[rng.integers(1, count)] = np.nan
    censored = rng.random(count).round(4).astype(object)
    censored[rng.integers(count)] = str(rng.choice(["< 0.05", "<LOD", "n.d."]))
    columns = [
        np.append(0.25, (rng.normal(size=count - 1) * 10.0 ** rng.integers(-2, 7)).round(3)),
        rng.integers(-5, 5000, count),
        gaps,
        censored,
        ["Côte d'Or", *rng.choice(["None", "ND", "red, dry"], count - 1).tolist()],
    ]
    order = rng.permutation(len(columns))
    names = rng.permutation(NAMES).tolist()
    index = pd.Index(IDS[rng.integers(2)][:count], name="id")
    return pd.DataFrame({names[at]: columns[at] for at in order}, index)


def grid(table, rng, transpose):
    gap = str(rng.choice(["", "NA", "n/a", "#N/A"]))
    cells = table.reset_index().astype(object).fillna(gap).to_numpy().tolist()
    rows = [["id", *table.columns], *cells]
    if rng.random() < 0.4:
        rows.insert(1, ["", *("" if kind == "str" else "mg/L" for kind in table.dtypes)])
    if transpose:
        rows = [list(row) for row in zip(*rows, strict=True)]
    if rng.random() < 0.4:
        rows.insert(3, [])
    return [["Simulated trial, 2"], []] * rng.integers(2) + rows


def write_text(path, rows, rng):
    decimal, end = rng.choice([".", ","]), [""] * rng.integers(2)

    def typed(cell):
        is_number = isinstance(cell, float) or cell == "< 0.05"
        return str(cell).replace(".", decimal) if is_number else cell

    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(
            file,
            delimiter=rng.choice([",", ";", "\t"]),
            lineterminator=rng.choice(["\n", "\r\n", "\r"]),
            quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        ).writerows([*map(typed, row), *end] for row in rows)


def write_xlsx(path, rows, rng):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def write_xls(path, rows, rng):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            sheet.write(number, at, cell)
    book.save(path)


def write_ods(path, rows, rng):
    rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
    pd.DataFrame(rows, dtype=object).to_excel(path, header=False, index=False, engine="odf")


@pytest.mark.parametrize(
    ("suffix", "write", "count"),
    [("csv", write_text, 120), ("xlsx", write_xlsx, 15), ("xls", write_xls, 15)]
    + [("ods", write_ods, 10)],
)
def test_round_trip(tmp_path, suffix, write, count):
    path = tmp_path / f"simulated.{suffix}"
    for seed in range(count):
        rng = np.random.default_rng(seed)
        table, transpose = simulate(rng), rng.random() < 0.25
        write(path, grid(table, rng, transpose), rng)
        found = read_table(path, "id", transpose=transpose)
        pd.testing.assert_frame_equal(found, table, check_exact=True, obj=f"seed {seed}")


def test_parquet_round_trip(tmp_path):
    path = tmp_path / "simulated.parquet"
    for seed in range(10):
        table = simulate(np.random.default_rng(seed))
        mixed = [name for name, dtype in table.dtypes.items() if dtype == np.dtype(object)]
        table.astype(dict.fromkeys(mixed, "str")).to_parquet(path)
        pd.testing.assert_frame_equal(read_table(path, "id"), table, check_exact=True)


def test_parquet_types(tmp_path):
    path = tmp_path / "simulated.parquet"
    stored = {"n": pd.array([1, None]), "c": pd.Categorical(["1", "2"]), "b": [True, False]}
    pd.DataFrame(stored).to_parquet(path)
    expected = pd.DataFrame({"n": [1, np.nan], "c": ["1", "2"], "b": ["TRUE", "FALSE"]})
    pd.testing.assert_frame_equal(read_table(path), expected)
