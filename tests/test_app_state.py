"""The app's rules, with no browser."""

import io
import tomllib
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from app_studies import EQUATIONS, QUICK, semicolon_file, study, workbook
from test_chunks import in_pieces

from costructure.app.state import results
from costructure.app.state.mistakes import Mistake
from costructure.app.state.plan import Plan, find_columns
from costructure.app.state.request import request_of
from costructure.app.state.table import read_upload, upload_of
from costructure.app.state.uploads import NO_ID, Upload, safe_name
from costructure.app.state.workspace import Workspace
from costructure.errors import DataWarning
from costructure.examples import simulated_study
from costructure.report import findings, workbook_bytes
from costructure.study import analyse_file
from costructure.tables.disk import OnDisk

__all__ = ["in_pieces"]


@pytest.fixture
def table(tmp_path):
    data = study().assign(batch=np.arange(24) % 4, colour=["red", "white"] * 12)
    return read_upload(Upload(semicolon_file(tmp_path / "study.csv", data)))


@pytest.fixture
def plan(table):
    themes = {theme: list(table.frame.filter(like=theme)) for theme in ("sugar", "acid", "taste")}
    return Plan(themes, EQUATIONS, settings=QUICK)


def refusal(work, *arguments):
    with pytest.raises(Mistake) as caught:
        work(*arguments)
    return caught.value.control, str(caught.value)


def from_the_command_line(request):
    path = request.table.upload.path.with_name("model.toml")
    path.write_text(request.text(), encoding="utf-8")
    return analyse_file(path)


def assert_same_tables(ours, theirs):
    ours, theirs = ours.tables(), theirs.tables()
    assert ours.keys() == theirs.keys()
    for name in ours:
        pd.testing.assert_frame_equal(ours[name], theirs[name], check_exact=True)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Variété 2.csv", "Variété 2.csv"),
        ("../../up.csv", "up.csv"),
        ("C:\\data\\a.xlsx", "a.xlsx"),
        ("..", "data.csv"),
        ("a\0<b>.csv", "a__b_.csv"),
        ("NUL.csv", "_NUL.csv"),
        ("é" * 300 + ".csv", "é" * 98 + ".csv"),
    ],
)
def test_an_upload_keeps_only_a_safe_base_name(given, kept):
    assert safe_name(given) == kept


@pytest.mark.parametrize(
    ("content", "control", "answer", "first"),
    [
        ("a\tb\n1,234\t2,345\n3,456\t4,567\n5,678\t1,111\n", "decimal", ",", 1.234),
        ("0.7,0.2\n1.5,2.5\n3.5,4.5\n5.5,1.5\n", "header", "1", 1.5),
    ],
)
def test_an_ambiguous_file_leads_to_the_control_that_settles_it(
    tmp_path, content, control, answer, first
):
    path = tmp_path / "a.csv"
    path.write_text(content)
    at_fault, message = refusal(read_upload, Upload(path))
    assert at_fault == control
    assert "=" not in message and str(tmp_path) not in message
    assert read_upload(Upload(path, {control: answer})).frame.iloc[0, 0] == first


def test_sheets_that_are_versions_of_one_table_ask_for_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"raw": study(), "clean": study(20)})
    control, message = refusal(read_upload, Upload(path))
    assert control == "sheet" and "--sheet" not in message
    assert len(read_upload(Upload(path, {"sheet": ["clean"]})).frame) == 20


def test_sheets_with_different_rows_ask_what_to_do(tmp_path):
    sheets = {"x": study().filter(like="sugar"), "y": study().filter(like="taste")[2:]}
    path = workbook(tmp_path / "a.xlsx", sheets)
    assert refusal(read_upload, Upload(path))[0] == "unmatched"
    table = read_upload(Upload(path, {"unmatched": "drop"}))
    assert len(request_of(table, Plan.suggested(table)).study().data) == 22


def test_the_answers_reach_the_reader(table):
    answers = {"id": NO_ID, "skip": "2, 3", "filter": "colour", "kept": "red"}
    frame = read_upload(Upload(table.upload.path, answers)).frame
    assert list(frame["sample"]) == [f"S{k:03}" for k in range(2, 24, 2)]
    assert refusal(read_upload, Upload(table.upload.path, {"skip": "two"}))[0] == "skip"


def test_a_row_of_themes_is_taken_up(tmp_path):
    lines = study().iloc[:, [0, 3, 6]].to_csv().splitlines()
    (path := tmp_path / "a.csv").write_text("\n".join([lines[0], "theme,x,x,y", *lines[1:]]))
    table = read_upload(Upload(path, {"theme_row": "2"}))
    assert table.themes == {"x": ["sugar_1", "acid_1"], "y": ["taste_1"]}


def test_a_guessed_id_does_not_turn_notes_into_samples(tmp_path):
    rows = [f"blank,t{k},{k}.5,{k % 3}.25" for k in range(8)]
    (path := tmp_path / "a.csv").write_text(
        "\n".join(["type,time,a,b", ",Class,sugars,acids", ",LOD,0.1,0.2", *rows])
    )
    assert len(read_upload(Upload(path)).frame) == 8


def test_columns_are_found_by_text_pattern_or_range():
    columns = ["Sta.", "a.b[1]", *(f"NIR_{400 + 2 * k}" for k in range(3000)), "ash"]
    assert find_columns("B[1", columns) == ["a.b[1]"]
    assert find_columns("nir_*", columns) == columns[2:-1]
    assert find_columns("NIR_404 .. NIR_400", columns) == columns[2:5]
    assert find_columns("Sta...NIR_400", columns) == columns[:3]
    assert find_columns("Sta...nothing", columns) == []


def test_a_theme_that_loses_its_columns_leaves_the_equations(table, plan):
    merged = plan.assigning(plan.themes["sugar"], "acid", table)
    assert merged.themes["acid"] == [*plan.themes["sugar"], *plan.themes["acid"]]
    assert merged.equations == {"taste": ["acid"]}


def test_renaming_carries_the_equations_and_settings(table, plan):
    plan = plan.with_setting("n_components", "1", "sugar").renaming("sugar", "sweet")
    described = request_of(table, plan).described
    assert described.equations == {"taste": ["sweet", "acid"]}
    assert described.settings.n_components == {"sweet": 1}


def test_each_mistake_names_its_control(table, plan):
    assert refusal(plan.with_link, "sugar", "taste", True)[0] == "equations"
    assert refusal(plan.with_covariate, "taste", True)[0] == "themes"
    assert refusal(plan.renaming, "sugar", "acid")[0] == "themes"
    assert refusal(plan.assigning, ["batch"], " ", table)[0] == "theme"
    assert refusal(plan.with_role, "weights", "colour", table)[0] == "weights"
    assert refusal(plan.with_limit, "taste_1", "-1")[0] == "limits"
    assert refusal(request_of, table, plan.with_setting("cv", "1"))[0] == "cv"
    no_response = plan.with_setting("n_components", "0", "taste")
    assert refusal(request_of, table, no_response)[0] == "n_components"


def test_work_survives_a_misreading_and_can_be_undone(table, plan):
    start = Workspace().with_table(table)
    edited = start.with_plan(plan)
    misread = edited.with_table(read_upload(Upload(table.upload.path, {"header": "3"})))
    assert "sugar" not in misread.plan.themes
    assert misread.with_table(table).plan == plan
    assert edited.undone().plan == start.plan != plan


def test_an_example_runs_from_its_own_file(tmp_path):
    example = simulated_study()
    table = read_upload(upload_of(example, tmp_path))
    own = request_of(table, Plan.suggested(table)).study()
    pd.testing.assert_frame_equal(own.data, example.data)
    assert (own.themes, own.equations) == (example.themes, example.equations)
    assert own.description.startswith("Simulated")


def test_joined_sheets_may_share_names_and_split_into_themes(tmp_path):
    sheets = {theme: study().filter(like=theme) for theme in ("sugar", "taste")}
    sheets["taste"] = sheets["taste"].rename(columns={"taste_1": "sugar_1"})
    table = read_upload(Upload(workbook(tmp_path / "a.xlsx", sheets), {"sheet": list(sheets)}))
    plan = Plan.suggested(table).renaming("taste", "y").with_limit("taste.sugar_1", "5%")
    assert refusal(plan.assigning, ["sugar_2"], "y", table)[0] == "theme"
    own = request_of(table, plan.assigning(["sugar_2"], "apart", table)).study()
    assert own.themes["y"] == ["y.sugar_1", "taste_2"] and own.themes["apart"] == ["sugar_2"]
    assert own.limits == {"y.sugar_1": "5%"}


def test_the_model_file_repeats_the_run_with_every_kind_of_setting(table, plan):
    plan = plan.assigning(["batch"], "lot", table).with_factors(["batch"], True)
    plan = plan.with_covariate("lot", True).with_link("taste", "lot", True)
    plan = plan.with_setting("scale", "pareto", "acid").with_setting("random_state", "7")
    request = request_of(
        table, plan.with_limit("taste_1", "0,5").with_role("groups", "sample", table)
    )
    written = tomllib.loads(request.text())
    assert written["settings"]["preprocess"] == {"scale": {"acid": "pareto"}, "factors": ["batch"]}
    assert (written["limits"], written["groups"]) == ({"taste_1": 0.5}, "sample")
    assert_same_tables(results.run(request).analysis, from_the_command_line(request))


def test_a_model_picked_by_eye_is_that_of_the_path_and_says_so(table, plan):
    tuned = results.run(request_of(table, plan))
    selection = tuned.analysis.model.selection_
    name = next(own for own in selection.path.index if own != selection.chosen)
    request = results.by_eye(tuned, name)
    picked = results.run(request)
    assert picked.analysis.model.n_components_ == selection.counts.loc[name].to_dict()
    q2 = picked.analysis.verdict.table.loc["taste", "q2"]
    assert 1 - q2 == pytest.approx(selection.path.loc[name, "error"], abs=0.01)
    said = " ".join(line for part in findings(picked.analysis) for line in part.lines)
    assert "optimistic Q²" in said and "honest Q²" not in said
    assert picked.reloaded.verdict.optimistic and "picked by eye" in request.text()
    assert_same_tables(picked.analysis, from_the_command_line(request))
    assert "honest" not in picked.analysis.model.summary().replace("the honest fig", "").lower()
    contents = pd.read_excel(io.BytesIO(workbook_bytes(picked.tables)), engine="calamine")
    assert "honest" not in contents.to_csv()


def test_a_parquet_file_kept_on_disk_gives_the_same_results(tmp_path, plan, in_pieces):
    study(60).to_parquet(path := tmp_path / "study.parquet")
    whole = results.run(request_of(read_upload(Upload(path)), plan))
    expected = results.predict(whole, Upload(path), 0.9).table
    in_pieces()
    table = read_upload(Upload(path))
    assert isinstance(table.frame["acid_1"].dtype, OnDisk) and table.kinds["acid_1"] == "number"
    result = results.run(request_of(table, plan))
    pd.testing.assert_frame_equal(result.tables["validation"], whole.tables["validation"])
    pd.testing.assert_frame_equal(results.predict(result, Upload(path), 0.9).table, expected)


def test_large_tables_come_whole_and_a_missing_interval_is_explained(tmp_path, plan, monkeypatch):
    upload = Upload(semicolon_file(tmp_path / "few.csv", study(12)))
    result = results.run(request_of(read_upload(upload), plan))
    with pytest.warns(DataWarning, match="95% interval needs"):
        assert "no 95% interval for 'taste_1'" in results.predict(result, upload, 0.95).notes[-1]
    assert "interval" not in " ".join(results.predict(result, upload, 0.8).notes)

    monkeypatch.setattr("costructure.report.workbook.MOST_ROWS", 11)
    with ZipFile(io.BytesIO(results.large_tables(result))) as archive:
        scores = pd.read_csv(archive.open("results-scores.csv"), index_col=0)
    pd.testing.assert_frame_equal(scores, result.tables["scores"])
