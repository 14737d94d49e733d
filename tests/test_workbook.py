"""results.xlsx holds every table, and text in it stays text."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from command_line import in_an_empty_folder, result, run

from costructure import study
from costructure.examples import simulated_study
from costructure.model_file import Settings
from costructure.outputs import write_results
from costructure.report import workbook, workbook_bytes

__all__ = ["in_an_empty_folder", "run"]

TEXTS = [
    "=SUM(A1)", "{=A1}", "+1", "007", "1e5", "https://example.org", "mailto:a@example.org",
    "<script>", "<r><t>a</t></r>", "<r>&</r>", "a.b[1]", " é\\\"' ",
]  # fmt: skip


def opened(tables, *more):
    return openpyxl.load_workbook(io.BytesIO(workbook_bytes(tables, *more)))


def test_text_stays_text_in_labels_headers_and_cells():
    table = pd.DataFrame([TEXTS] * len(TEXTS), pd.Index(TEXTS, name="=id"), TEXTS)
    sheet = opened({"odd": table})["odd"]
    assert list(sheet.values) == [("=id", *TEXTS), *((label, *TEXTS) for label in TEXTS)]
    assert {(cell.data_type, cell.hyperlink) for row in sheet for cell in row} == {("s", None)}
    assert sheet.freeze_panes == "B2"


def test_numbers_keep_their_digits_and_what_is_not_finite_is_empty():
    table = pd.DataFrame({"x": [1 / 3, 2e-9, np.nan, -np.inf], "n": range(4), "ok": True})
    sheet = opened({"numbers": table})["numbers"]
    assert list(sheet.values)[1:] == [
        (1, 1 / 3, 0, True), (2, 2e-9, 1, True), (3, None, 2, True), (4, None, 3, True),
    ]  # fmt: skip
    assert [sheet[cell].number_format for cell in ("B2", "B3")] == ["0.000", "0.00E+00"]


def test_labels_of_any_kind_and_names_that_no_sheet_may_have():
    dates = pd.date_range("2024-01-01", periods=2, tz="UTC")
    index = pd.MultiIndex.from_arrays([dates, [10**17 + 1] * 2], names=["x", None])
    table = pd.DataFrame([[1, 2]] * 2, index, ["x", 5])
    book = opened({"Contents": table, "a/b" * 20: table.iloc[:0]})
    assert book.sheetnames == ["contents", "Contents 2", ("a_b" * 20)[:31]]
    header, first, _ = book["Contents 2"].values
    assert header == ("x", "row", "x", "5")
    assert first == ("2024-01-01 00:00:00+00:00", "100000000000000001", 1, 2)


def test_a_table_past_the_limits_of_excel_is_cut_and_says_so():
    tables = {"long": pd.DataFrame(np.ones((1_100_000, 9))), "wide": pd.DataFrame([range(17_000)])}
    book = opened(tables, {"long": "long.csv"})
    assert book.sheetnames == ["contents", "long (part)", "wide (part)"]
    long, wide = (row[2] for row in list(book["contents"].values)[-2:])
    assert f"first {book['long (part)'].max_row - 1:,} of 1,100,000 rows" in long
    assert "long.csv" in long and "16,384 of 17,001 columns" in wide and "tables()" in wide


def test_every_table_is_explained_and_a_large_one_goes_whole_into_a_file(run, monkeypatch):
    example = simulated_study()
    settings = Settings(n_components=1, strength=1, shrinkage=[0, 1], cv=3, n_jobs=1)
    settings = settings.model_copy(update={"n_permutations": 3, "n_resamples": 2})
    analysis = study.analyse(
        study.Study("", example.data, example.themes, example.equations, settings)
    )
    tables, large = analysis.tables(), Path("results/results-effects.csv")
    with monkeypatch.context() as patch:
        patch.setattr(workbook, "MOST_ROWS", len(tables["effects"]) - 1)
        write_results(analysis, Path("results"))
    np.testing.assert_allclose(pd.read_csv(large)["total"], tables["effects"]["total"])
    assert large.name in result("contents", header=3, index_col=0).loc["effects (part)"].iloc[1]

    write_results(analysis, Path("results"))
    assert not large.exists()
    contents = result("contents", header=3, index_col=0)
    assert contents["rows"].to_dict() == {name: len(table) for name, table in tables.items()}
    assert contents["what it holds"].notna().all()
