"""Themes and rows from wherever users keep them, through `init`, `fit` and `predict`."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shared_data
from command_line import in_an_empty_folder, result, run

from costructure import THEME, load
from costructure.model_file import read_model_file

__all__ = ["in_an_empty_folder", "run"]

THEMES = {"nir": ["NIR_1", "NIR_2", "NIR_3"], "lab": ["lab pH", "lab fat"], "y": ["y1", "y2"]}
EQUATIONS = {"y": ["nir", "lab"]}
DATA = pd.DataFrame(
    np.random.default_rng(0).normal(size=(12, 7)).round(4),
    pd.Index([f"S{number}" for number in range(12)], name="sample"),
    sum(THEMES.values(), []),
)
LISTS = "\n".join(f"{theme} = {columns}" for theme, columns in THEMES.items())
FILES = "\n".join(f'{theme} = {{ data = "{theme}.csv" }}' for theme in THEMES)
SHEETS = "\n".join(f'{theme} = {{ sheet = "{theme}" }}' for theme in THEMES)
QUICK = "n_components = 1\nstrength = 1\nshrinkage = 0\nn_permutations = 0\nn_resamples = 0\n"
MODEL = "results/model.costructure"


def fit(run, top, themes, settings=""):
    lines = ['id = "sample"', top, "[themes]", themes, '[equations]\ny = ["nir", "lab"]']
    Path("model.toml").write_text("\n".join([*lines, "[settings]", QUICK, settings]))
    return run("fit", "model.toml")


def shuffled_tables(data=DATA):
    return {
        theme: data[columns].sample(frac=1, random_state=seed)
        for seed, (theme, columns) in enumerate(THEMES.items())
    }


def write_files(**changed):
    for theme, table in (shuffled_tables() | changed).items():
        table.to_csv(f"{theme}.csv")


def write_book(tables):
    with pd.ExcelWriter("book.xlsx") as book:
        for name, table in tables.items():
            table.to_excel(book, sheet_name=name)


def write_with_theme_row(label, cells):
    header, *lines = DATA.assign(spare=1).to_csv().splitlines()
    Path("data.csv").write_text("\n".join([header, f"{label},{cells}", *lines]))


def expected(data=DATA, themes=THEMES, **settings):
    return THEME(themes, EQUATIONS, 1, **settings).fit(data).predict(data)


def assert_fitted_as(outcome, data=DATA, **settings):
    assert outcome[0] == 0, outcome[2]
    np.testing.assert_allclose(load(MODEL).predict(data), expected(data, **settings), atol=1e-6)


def predicted(outcome):
    assert outcome[0] == 0, outcome[2]
    return pd.read_csv(io.StringIO(outcome[1]), index_col="sample")[THEMES["y"]]


def assert_refused(outcome, *words):
    status, out, err = outcome
    assert (status, out, len(err.splitlines())) == (2, "", 1), err
    assert all(word in err for word in words), err


def fit_draft(run, path=Path("model.toml")):
    """Switch on the draft's own equation, and fit it."""
    text = re.sub(r"(take no part\.\n)# ", r"\1", path.read_text())
    path.write_text(f"{text}{QUICK}cv = 3")
    status, _, err = run("fit", path)
    assert status == 0, err
    return load(MODEL)


def test_patterns_and_loosely_typed_names_find_their_columns(run):
    DATA.to_csv("data.csv", sep=";", decimal=",")
    outcome = fit(
        run, 'data = "data.csv"', 'nir = ["NIR_*"]\nlab = [" LAB ph", "lab*"]\ny = ["y?"]'
    )
    assert_fitted_as(outcome)
    assert re.search(r"Reading\n- data.csv: .*semicolon", outcome[1])


@pytest.mark.filterwarnings("ignore:1 cell empty")
def test_read_options_rows_and_preprocessing_reach_the_model(run):
    data = DATA.assign(kind=["QC", "QC", *["sample"] * 10])
    data.iloc[4, 0] = -999
    data.to_csv("data.csv")
    top = 'data = "data.csv"\nrows = { kind = "sample" }\n[read]\nmissing = [-999]'
    outcome = fit(run, top, LISTS, '[settings.preprocess]\nfill = "mean"')
    assert_fitted_as(outcome, data[2:].replace(-999, np.nan), preprocess={"fill": "mean"})


def test_the_marks_of_missing_cells_are_kept_with_the_model_theme_by_theme(run):
    write_files()
    own = FILES.replace('"lab.csv"', '"lab.csv", read = { missing = [0] }')
    assert fit(run, "[read]\nmissing = [-999]", own)[0] == 0
    new = DATA[:2].assign(NIR_1=[-999, 0], **{"lab pH": [1, 0]})
    new.to_csv("new.csv")
    with pytest.warns(UserWarning, match="2 cells empty"):
        want = load(MODEL).predict(new.assign(NIR_1=[np.nan, 0], **{"lab pH": [1, np.nan]}))
    np.testing.assert_allclose(predicted(run("predict", MODEL, "new.csv")), want)


def test_the_training_decimal_mark_settles_only_an_unclear_file(run):
    new = DATA[:1] * 0 + 1.125
    new.to_csv("commas.csv", sep=";", decimal=",")
    new.to_csv("points.csv")
    DATA.to_csv("data.csv")
    fit(run, 'data = "data.csv"', LISTS)
    assert_refused(run("predict", MODEL, "commas.csv"), "decimals or thousands")
    DATA.to_csv("data.csv", sep=";", decimal=",")
    fit(run, 'data = "data.csv"', LISTS)
    for file in ("commas.csv", "points.csv"):
        outcome = run("predict", MODEL, file)
        np.testing.assert_allclose(predicted(outcome), load(MODEL).predict(new))
        assert ("as in training" in outcome[2]) == (file == "commas.csv")


def test_files_and_sheets_are_joined_on_the_id_in_fit_and_predict(run):
    write_files()
    write_book(shuffled_tables())
    assert_fitted_as(fit(run, "", FILES))
    assert_fitted_as(fit(run, 'data = "book.xlsx"', SHEETS))
    for files in (["lab.csv", "nir.csv"], ["book.xlsx"]):
        got = predicted(run("predict", MODEL, *files))
        np.testing.assert_allclose(got.loc[DATA.index], expected(), atol=1e-6)


def test_a_filter_on_the_main_table_holds_for_a_theme_apart(run):
    write_files()
    DATA.drop(columns=THEMES["nir"]).assign(year=[1] * 9 + [2] * 3).to_csv("data.csv")
    themes = 'nir = { data = "nir.csv" }\nlab = ["lab*"]\ny = ["y?"]'
    outcome = fit(run, 'data = "data.csv"\nrows = { year = 1 }', themes)
    assert_fitted_as(outcome, DATA[:9])
    assert "'S11'" in outcome[1]


@pytest.mark.parametrize(
    ("rename", "words"),
    [
        ({"S3": "S33"}, ["lab.csv lacks 1 row ('S3')", "nir.csv lacks 1 row ('S33')", "unmatched"]),
        ({"S3": "S4"}, ["lab.csv repeats the id 'S4'"]),
        ({"S3": ""}, ["lab.csv", "no id"]),
        (lambda name: name[1:], ["No id is in every table"]),
    ],
)
def test_ids_that_cannot_be_matched_are_named(run, rename, words):
    write_files(lab=DATA[THEMES["lab"]].rename(index=rename))
    assert_refused(fit(run, "", FILES), *words)


def test_an_absent_row_is_dropped_or_lacks_its_theme_only_when_asked(run):
    write_files(lab=DATA[THEMES["lab"]][1:])
    assert_fitted_as(fit(run, 'unmatched = "drop"', FILES), DATA[1:])
    gappy = DATA.copy()
    gappy.loc["S0", THEMES["lab"]] = np.nan
    assert fit(run, 'unmatched = "keep"', FILES)[0] == 0
    assert_refused(run("predict", MODEL, "nir.csv", "lab.csv"), "'S0'")
    outcome = run("predict", MODEL, "nir.csv", "lab.csv", "--unmatched", "keep")
    with pytest.warns(UserWarning, match="S0"):
        np.testing.assert_allclose(predicted(outcome).loc[DATA.index], expected(gappy), atol=1e-6)
    assert re.search("Warning: .*S0", outcome[2])


def test_tables_may_use_the_same_names_and_share_their_groups(run):
    batch = pd.Series(np.arange(12) % 4, DATA.index)
    tables = shuffled_tables()
    for theme in ("nir", "lab"):
        tables[theme].columns = ["400", "402", "404"][: len(THEMES[theme])]
    write_files(**{theme: table.assign(batch=batch) for theme, table in tables.items()})
    status, out, _ = fit(run, 'groups = "Batch"', FILES)
    assert status == 0 and "leave-one-group-out" in out
    assert list(load(MODEL).coef_["y"].index) == ["nir.400", "nir.402", "404", "lab.400", "lab.402"]
    Path("nir.csv").rename("new.csv")
    got = predicted(run("predict", MODEL, "lab.csv", "new.csv"))
    np.testing.assert_allclose(got.loc[DATA.index], expected(), atol=1e-6)
    assert_refused(run("predict", MODEL, "new.csv"), "lab.400")


def test_a_row_names_the_themes(run):
    write_with_theme_row("block", "nir,nir,nir,lab,lab,y,y,")
    assert_fitted_as(fit(run, 'data = "data.csv"\n[read]\ntheme_row = "block"', ""))


def test_held_out_rows_may_be_part_of_the_main_table(run):
    DATA.assign(set=["a"] * 8 + ["b"] * 4).to_csv("data.csv")
    settings = 'validation = { rows = { set = "b" } }'
    assert fit(run, 'data = "data.csv"\nrows = { set = "a" }', LISTS, settings)[0] == 0
    by_filter = result("validation").to_csv()
    assert_refused(fit(run, 'data = "data.csv"', LISTS, settings), "includes the training rows")
    DATA[:8].to_csv("data.csv")
    DATA[8:].rename(columns=str.upper).to_csv("test.csv")
    assert fit(run, 'data = "data.csv"', LISTS, 'validation = "test.csv"')[0] == 0
    assert result("validation").to_csv() == by_filter


@pytest.mark.parametrize(
    ("top", "themes", "words"),
    [
        ("", LISTS, ["model.toml", "'data' is missing"]),
        ('data = "y.csv"', "", ["model.toml", "no themes"]),
        ("", FILES.replace('"y.csv"', '"y.csv", columns = ["y11"]'), ["y.csv", "mean 'y1'"]),
    ],
)
def test_an_incomplete_model_file_is_explained(run, top, themes, words):
    write_files()
    assert_refused(fit(run, top, themes), *words)


def test_predict_reads_as_forgivingly_as_fit(run):
    DATA.to_csv("data.csv")
    fit(run, 'data = "data.csv"', LISTS)
    new = DATA.iloc[:2, ::-1].set_axis(pd.Index(["007", "NA"], name="SAMPLE"))
    text = new.rename(columns=lambda name: f" {name.swapcase()} ").to_csv(sep=";", decimal=",")
    Path("new.csv").write_text("New batch\n\n" + text, encoding="utf-16")
    _, *rows = (line.split(",") for line in run("predict", MODEL, "new.csv")[1].splitlines())
    assert [row[0] for row in rows] == ["007", "NA"]
    np.testing.assert_allclose(
        np.array([row[1:3] for row in rows]).astype(float), expected()[:2], atol=1e-6
    )
    assert_refused(run("predict", MODEL, "data.csv", "data.csv"), "side by side")


@pytest.mark.parametrize(
    ("levels", "typed"), [(["1.1", "1.10", "A"], ["1.1", "1.10"]), ([1, 2, 3], ["01", "2.0"])]
)
def test_levels_that_look_like_numbers_keep_their_meaning(run, levels, typed):
    data = DATA.assign(**{"lab fat": levels * 4})
    data.to_csv("data.csv")
    fit(run, 'data = "data.csv"', LISTS, 'preprocess = { factors = ["Lab Fat"] }')
    data[:2].assign(**{"lab fat": typed}).to_csv("new.csv")
    outcome = run("predict", MODEL, "new.csv")
    want = expected(data, preprocess={"factors": ["lab fat"]})[:2]
    np.testing.assert_allclose(predicted(outcome), want, atol=1e-6)
    assert "Warning" not in outcome[2]


def test_init_guesses_the_id_and_themes_and_never_overwrites(run):
    DATA.assign(site=["north", "south"] * 6, remark=list("abcdefghijkl")).to_csv("data.csv")
    path = Path("models/draft.toml")
    assert run("init", "data.csv", "--out", path)[0] == 0
    draft = read_model_file(path)
    assert (draft.data, draft.id) == ("../data.csv", "sample")
    assert draft.themes == {"factors": ["site"], "NIR": ["NIR_*"]} | {
        theme: THEMES[theme] for theme in ("lab", "y")
    }
    assert_refused(run("fit", path), "no equations")
    assert list(fit_draft(run, path).r2_.index) == THEMES["y"]
    before = path.read_text()
    assert_refused(run("init", "data.csv", "--out", path), "already exists")
    assert path.read_text() == before


@pytest.mark.parametrize(
    "arguments",
    [["nir.csv", "lab.csv", "y.csv"], ["book.xlsx"], ["data.csv"], ["data.csv", "--theme-row", 2]],
)
def test_a_draft_from_files_sheets_or_a_theme_row_fits(run, arguments):
    write_files()
    write_book(shuffled_tables())
    write_with_theme_row("theme" if 2 in arguments else "VBA_1", "1,1,1,2,2,3,3,NA")
    assert run("init", *arguments)[0] == 0
    model = fit_draft(run)
    assert [list(own.index) for own in model.weights_.values()] == list(THEMES.values())
    assert set(model.scores_[next(iter(model.scores_))].index) == set(DATA.index)


def test_init_takes_the_row_names_that_r_writes_as_the_id(run):
    DATA.set_axis(range(1, 13)).to_csv("data.csv")
    assert run("init", "data.csv")[0] == 0
    assert list(fit_draft(run).scores_["y"].index) == list(range(1, 13))


def test_init_asks_which_of_two_versions_to_use(run):
    write_book({"raw": DATA, "scaled": DATA * 2})
    assert_refused(run("init", "book.xlsx"), "'raw', 'scaled'", "--sheet")
    assert not Path("model.toml").exists()
    assert run("init", "book.xlsx", "--sheet", "raw")[0] == 0
    assert read_model_file(Path("model.toml")).sheet == "raw"


@pytest.mark.parametrize(
    "arguments",
    [
        ["azodyn.csv"],
        ["orange.csv"],
        ["compote.txt"],
        ["small_biocrates_example.xlsx", "--rows", "Sample Type=Sample"],
    ],
)
def test_the_draft_of_a_real_file_fits(run, arguments):
    assert run("init", shared_data.locate("files", arguments[0]), *arguments[1:])[0] == 0
    assert fit_draft(run).converged_
