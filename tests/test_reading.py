"""Ordinary files read as their authors meant, and doubtful ones get a message."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from shared_data import locate

from costructure.errors import DataError
from costructure.tables import column_names, data_sheets, match_name, read_table, read_with_report
from costructure.tables.cells import ABOVE, BELOW, MISSING, NUMBER, TEXT, read_cell, read_cells

NAN = np.nan
BODY = "a,1.5,2,3\nb,2.5,4,5\nc,3.5,6,8\n"
CLEAN = pd.DataFrame(
    {"x": [1.5, 2.5, 3.5], "y": [2, 4, 6], "z": [3, 5, 8]}, pd.Index([*"abc"], name="id")
)


@pytest.fixture
def read(tmp_path):
    """Reads some text, and checks that the reported options give the same table again."""

    def reading(content, id="id", encoding="utf-8", **options):
        path = tmp_path / "study.csv"
        path.write_bytes(content.encode(encoding))
        found = read_with_report(path, id, **options)
        pd.testing.assert_frame_equal(read_table(path, **found.options), found.frame)
        return found

    return reading


def workbook(path, merge=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("cells", "number", "kind"),
    [
        (["−1.5", " -1.5 ", "-15E-1", "－１.５", "-150%", -1.5], -1.5, NUMBER),
        (["inf", "Infinity", "∞"], np.inf, NUMBER),
        (["", "N/A", "n.a.", "#DIV/0!", "#N/A", "—", None, NAN, pd.NA, pd.NaT], NAN, MISSING),
        (["BLQ", "BLOQ", "<LOD", "< LLOQ", "n.d.", "ND", "bdl", "not detected"], NAN, BELOW),
        (["<0.05", "≤ 0.05", "< LOD (0.05)", "<0.05 (LOQ)", "ND (<0.05)", "<5%"], 0.05, BELOW),
        (["> ULOQ", "ALQ"], NAN, ABOVE),
        (["≥100", "> ULOQ (100)"], 100, ABOVE),
        (["12,3 mg", "1_000", "10³", "1,5", "<b>", "1 2"], NAN, TEXT),
    ],
)
def test_spellings_of_a_cell(cells, number, kind):
    for cell in cells:
        np.testing.assert_equal(read_cell(cell), (number, kind), err_msg=repr(cell))


def test_a_column_decides_its_doubtful_cells():
    assert list(read_cells(pd.Series(["None", "ND", "SD", "NA"])).kinds) == [TEXT] * 3 + [MISSING]
    assert list(read_cells(pd.Series(["None", "ND", 2])).kinds) == [MISSING, BELOW, NUMBER]
    assert list(read_cells(pd.Series([12, "13%"])).kinds) == [NUMBER, TEXT]


@pytest.mark.parametrize(
    "content",
    [
        "Report, May\n\nid,x,y,z\n" + BODY,
        "# by: lab\nOperator,A,Run\n\nid,x,y,z,\n" + BODY,
        "id,x,y,z\n,mg/L,%,-\n" + BODY,
        "id,x,y,z\nUnit,points,stars,AU\n" + BODY,
        "id,x,y,z\nUnits,-,-,-\n" + BODY,
        '"id", "x", "y", "z"\n' + BODY.replace("2.5", ' "2.5"'),
        "id,x,y,z\n\n" + BODY + ",,,\n\nMeasured in May\n",
        "id,x,y,z\n" + BODY + "Total,7.5,12,16\nMean,2.5,4,5.33\n",
        "id,x,y,z\n" + BODY.replace("b,", "id,x,y,z\nb,"),
        ",,,,\n,id,x,y,z\n," + BODY.replace("\n", "\n,"),
        "sep=;\nid;x;y;z\n" + BODY.replace(",", ";").replace(".", ","),
        "id  x y z\n" + BODY.replace(",", "  ").replace(".", ","),
        " id , x ,y,z\r" + BODY.replace(",", " , ").replace("\n", "\r"),
        "id,x,y,z\n" + BODY.replace(".5", ".5 mg/L"),
    ],
)
def test_untidy_files_give_the_clean_table(read, content):
    pd.testing.assert_frame_equal(read(content).frame, CLEAN)


def test_the_report(read):
    found = read("Trial\nid;x;é\n;mg;°C\na;1,5;2\nb;1.234,5;3\n", encoding="cp1252")
    assert found.options == {
        **{"id": "id", "separator": ";", "decimal": ",", "thousands": "."},
        **{"encoding": "cp1252", "header": 2, "skip": [3]},
    }
    assert found.units == {"x": "mg", "é": "°C"}
    assert "Left out row 3: units." in found.notes
    assert found.frame.attrs == {"source": "study.csv", "notes": tuple(found.notes)}


def test_column_types(read):
    frame = read(
        "id;low;stray;level;gaps;code\n"
        "a;< 0,05;1,5; None ;-999;01\nb;0,5;12,3 mg;ND;#N/A;02\nc;NA;2;high;1,5;1\n",
        missing=[-999],
        text="Code",
    ).frame
    np.testing.assert_equal(frame["low"].tolist(), ["< 0.05", 0.5, NAN])
    assert frame["stray"].tolist() == [1.5, "12,3 mg", 2.0]
    assert frame["level"].tolist() == ["None", "ND", "high"]
    np.testing.assert_array_equal(frame["gaps"], [NAN, NAN, 1.5])
    assert frame["code"].tolist() == ["01", "02", "1"]


def test_a_unit_in_every_cell(read):
    found = read("id,x\na,5 mg/L\nb,<LOD\nc,<0.1 mg/L\n")
    assert found.frame["x"].tolist() == [5, "<LOD", "<0.1"] and found.units == {"x": "mg/L"}


def test_late_labels_that_look_like_numbers_stay_as_typed(read):
    labels = ["first", *(f"{row:07}" for row in range(300_000)), "NA"]
    content = "id,x\n" + "".join(f"{label},1\n" for label in labels)
    assert read(content).frame.index.tolist() == labels


def test_utf8_is_not_taken_for_cp1252(read):
    assert read("id,x\na,−0.5\nb,−2.75\n").frame["x"].tolist() == [-0.5, -2.75]


def test_levels_that_differ_by_case_are_pointed_out(read):
    assert "'Gala', 'GALA' are kept apart" in read("id,v,x\na,Gala,1\nb,GALA,2\n").notes[0]


def test_doubtful_numbers_need_an_option_or_a_telling_cell(read):
    content = "id;x\na;1,234\nb;2,500\n"
    with pytest.raises(DataError, match="column 'x'.*decimal=','"):
        read(content)
    assert read(content, decimal=",").frame["x"].tolist() == [1.234, 2.5]
    assert read(content, thousands=",").frame["x"].tolist() == [1234, 2500]
    assert read(content + "c;0,5\n").frame["x"].tolist() == [1.234, 2.5, 0.5]
    assert read(content + "c;0.5\n").frame["x"].tolist() == [1234, 2500, 0.5]
    with pytest.raises(DataError, match="'1.234'"):
        read("id;x\na;950\nb;1.234\n")


def test_what_comes_late_in_a_long_file(read):
    start = "id;x;y\n" + "".join(f"r{row};1.234;7\n" for row in range(30_000))
    frame = read(start + "Mâcon;0,5;<LOD\n", encoding="cp1252").frame
    assert frame.iloc[0].tolist() == [1234, 7]
    assert frame.loc["Mâcon"].tolist() == [0.5, "<LOD"]
    with pytest.raises(DataError, match="row 30002 has 2 cells"):
        read(start + "cut;1")


def test_variables_in_rows(read):
    found = read(
        "Title\nname,unit,theme,a,b,c\nx,g,p,1.5,2.5,3.5\ny,g,p,2,4,6\nz,%,q,3,5,8\n",
        transpose=True,
    )
    pd.testing.assert_frame_equal(found.frame, CLEAN)
    assert found.themes == {"p": ["x", "y"], "q": ["z"]}


def test_filter_on_rows(read):
    content = "id,kind,run,x\na,Sample ,1,1\nb,QC,1,failed\nc,sample,2,3\nd,sample,3,4\n"
    frame = read(content, rows={"Kind": "SAMPLE", "run": ["1", 2.0]}).frame
    assert frame["x"].to_dict() == {"a": 1, "c": 3} and frame["x"].dtype == "int64"
    with pytest.raises(DataError, match="no row is left with 'blank'.*'QC'"):
        read(content, rows={"kind": "blank"})


@pytest.mark.parametrize(
    ("content", "theme_row"),
    [
        ("id,x,y,z\nrole,p,p,q\n" + BODY, "Role"),
        ("id,x,y,z\n,p,p,q\n" + BODY, 2),
        ("id,x,y,z\n" + BODY + "role,p,p,q\n", 5),
        ("id,x,y,z\ntheme,p,p,q\n" + BODY, None),
        (",p,,q\nid,x,y,z\n" + BODY, 1),
        ("role,p,p,q\nid,x,y,z\n" + BODY, "role"),
    ],
)
def test_a_row_of_themes(read, content, theme_row):
    found = read(content, theme_row=theme_row)
    assert found.themes == {"p": ["x", "y"], "q": ["z"]}
    pd.testing.assert_frame_equal(found.frame, CLEAN)


def test_allocation_rows_of_the_r_package(read):
    content = "id,x,y,z\nVBA_one,1,NA,2\n" + BODY + "VBA_two,2,2,1\n"
    assert read(content).themes == read(content, id=None).themes == {"1": ["x"], "2": ["z"]}
    assert read(content, theme_row="VBA_two").themes == {"2": ["x", "y"], "1": ["z"]}
    pd.testing.assert_frame_equal(read(content).frame, CLEAN)


def test_sheets_and_merged_cells(tmp_path):
    rows = [[None, "p", None, "q"], ["id", *"xyz"], *CLEAN.reset_index().to_numpy().tolist()]
    path = workbook(tmp_path / "a.xlsx", ["B1:C1"], notes=[["Read me"], ["Made in May"]], data=rows)
    found = read_with_report(path, "id")
    pd.testing.assert_frame_equal(found.frame, CLEAN)
    assert found.themes == {"p": ["x", "y"], "q": ["z"]}
    assert found.frame.attrs["source"] == "a.xlsx, sheet 'data'"
    assert column_names(path) == ["id", *"xyz"]
    path = workbook(path, data=rows, design=[["id", "soil"], ["a", "clay"], ["b", "sand"]])
    assert data_sheets(path) == ["data", "design"]
    with pytest.raises(DataError, match="no sheet 'desing'. Did you mean 'design'"):
        read_table(path, sheet="desing")


def test_names_match_only_where_one_fits():
    assert match_name(" dry  MASS", ["Dry mass", "pH"]) == "Dry mass"
    assert match_name("ph", ["pH", "PH"]) is None
    assert match_name("PH ", ["pH", "PH"]) == "PH"


@pytest.mark.parametrize(
    ("name", "column", "first"),
    [
        ("azodyn.csv", "Rdt", 45.19),
        ("azodyn.csv", "Variété", "L"),
        ("orange.csv", "Intensité odeur", 2.82),
        ("compote.txt", "O pom crue", 4),
    ],
)
def test_public_text_files(name, column, first):
    assert read_table(locate("files", name))[column][0] == first


def test_public_workbooks():
    path = locate("files", "SD2_dataset_blueberry.xlsx")
    with pytest.raises(DataError, match="sheets: 'SD2_Original_Data', 'SD2_Imputed_Scaled'"):
        read_table(path)
    assert len(read_table(path, sheet="SD2_Original_Data")) == 244
    path = locate("files", "small_biocrates_example.xlsx")
    assert len(read_table(path)) == 43
    samples = read_table(path, rows={"Sample Type": "Sample"})
    assert len(samples) == 31
    assert all(TEXT not in read_cells(cells).kinds for _, cells in samples.loc[:, "C0":].items())
