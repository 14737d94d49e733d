"""The app as its users meet it. A console error or an outside request fails a test."""

import re
import threading

import pandas as pd
import pytest
from app_server import PATIENCE, address  # noqa: F401
from app_studies import QUICK, semicolon_file, study, workbook
from browser import chromium, open_tab  # noqa: F401

from costructure.app.state import results
from costructure.cli import main
from costructure.errors import Cancelled


class User:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        page.set_default_timeout(1000 * PATIENCE)
        self.sees("There are no data yet", step="themes")
        self.go("data")

    def go(self, step):
        self.page.click(f"#step a[data-value={step}]")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def sees(self, text, within="body", step=None):
        if step:
            self.go(step)
        self.page.locator(within).get_by_text(text).locator("visible=true").first.wait_for()

    def upload(self, path, text):
        self.go("data")
        self.page.set_input_files("#upload_file", path)
        self.sees(text)

    def assign(self, query, theme):
        self.page.fill("#find", query)
        self.page.fill("[name=theme]", theme)
        self.press("Put in theme")

    def set(self, label, value):
        self.page.get_by_label(label).first.fill(value)
        self.page.keyboard.press("Tab")

    def start(self, **changes):
        self.go("run")
        self.page.click("text=Settings (optional)")
        for name, value in (QUICK | changes).items():
            self.page.fill(f"""[data-keys='["{name}"]']""", value)
        self.press("Run the analysis")

    def run(self):
        self.start()
        self.sees("How well the responses are predicted")

    def drawn(self, *figures):
        for name in figures:
            outcome = self.page.locator(f"#figure_{name} :is(.drawn, .not-drawn)")
            outcome.wait_for()
            assert outcome.locator("svg.marks").count(), outcome.inner_text()
        assert not self.page.locator(".shiny-output-error").all_inner_texts()

    def view(self, name, *figures):
        self.page.click(f"#view a[data-value={name}]")
        self.drawn(*figures)

    def download(self, id):
        with self.page.expect_download() as started:
            self.page.click(f"#{id}[href^=session]")
        started.value.save_as(path := self.folder / started.value.suggested_filename)
        return path


@pytest.fixture
def new_user(open_tab, address, tmp_path):  # noqa: F811
    return lambda: User(open_tab(f"http://{address}/"), tmp_path)


def assert_command_line_agrees(user):
    """The downloads land beside the data, where the model file expects to be."""
    user.go("downloads")
    out = user.folder / "results"
    assert main(["fit", str(user.download("get_model_file")), "--out", str(out)]) == 0
    ours = pd.read_excel(user.download("get_workbook"), sheet_name=None, engine="calamine")
    theirs = pd.read_excel(out / "results.xlsx", sheet_name=None, engine="calamine")
    assert ours.keys() == theirs.keys() and len(ours) > 10
    for name in ours:
        pd.testing.assert_frame_equal(ours[name], theirs[name], check_exact=True)
    return out


def test_from_a_semicolon_file_to_the_report_and_predictions(new_user, tmp_path):
    user = new_user()
    user.upload(semicolon_file(tmp_path / "étude 1.csv"), "24 rows, 8 columns")
    user.go("themes")
    user.assign("sugar_1..acid_1", "sweet")
    user.sees("4 columns", "#theme_list")
    user.go("equations")
    user.page.get_by_label("sweet").check()
    user.sees("sweet", "#figure_plan")
    user.run()
    user.drawn("diagram")
    user.view("prediction", "predictions", "relative_errors")
    user.view("effects", "coefficients", "component_table", "effects", "contributions")
    user.view("rows", "diagnosis")
    user.view("components", "circle", "observations", "weights")
    user.page.select_option("#colour", "taste_2")
    user.sees("taste_2", "#figure_observations")
    user.page.select_option("#extra", "focus")
    user.drawn("focus")

    out = assert_command_line_agrees(user)
    report = user.download("get_report").read_text(encoding="utf-8")
    q2 = re.search(r"honest Q² -?\d\.\d\d", (out / "summary.txt").read_text(encoding="utf-8"))[0]
    assert q2 in report and q2 in user.page.text_content("#view_findings")

    new, theirs = semicolon_file(tmp_path / "new.csv", study(5, 1).iloc[:, :6]), tmp_path / "p.csv"
    assert main(["predict", str(user.download("get_model")), str(new), "--out", str(theirs)]) == 0
    user.go("predict")
    user.page.set_input_files("#new_rows_file", new)
    assert user.download("predictions").read_bytes() == theirs.read_bytes()

    user.go("run")
    user.set("Seed", "5")
    user.sees("Out of date", step="downloads")
    assert "random_state" not in user.download("get_model_file").read_text(encoding="utf-8")


def test_from_a_workbook_to_a_model_picked_by_eye(new_user, tmp_path):
    user = new_user()
    user.upload(workbook(tmp_path / "lab.xlsx"), "24 rows, 8 columns")
    user.run()
    user.go("path")
    user.drawn("path", "its_circle")
    chosen = user.page.input_value("#candidate")
    user.press("Smaller ▶")
    user.press("Use this model")
    user.sees("picked by eye")
    picked = user.page.input_value("#candidate")
    assert picked != chosen
    user.sees("optimistic Q²", step="results")
    assert_command_line_agrees(user)
    assert f"Model {picked} was picked by eye" in user.download("get_report").read_text("utf-8")
    user.press("Use the automatic choice")
    user.sees("honest Q²", step="results")


@pytest.mark.parametrize("way", ["cancel", "close"])
def test_a_long_run_stops_and_leaves_the_page_responsive(new_user, tmp_path, monkeypatch, way):
    stopped, analyse = threading.Event(), results.analyse

    def noting_the_stop(study):
        try:
            return analyse(study)
        except Cancelled:
            stopped.set()
            raise

    monkeypatch.setattr(results, "analyse", noting_the_stop)
    user = new_user()
    user.upload(semicolon_file(tmp_path / "study.csv"), "24 rows")
    user.start(n_resamples="100000")
    user.sees("Bootstrapping", ".job")
    user.go("themes")
    user.page.fill("#find", "acid")
    user.sees("3 columns found")
    user.sees("Bootstrapping", ".job")
    if way == "close":
        user.page.close()
    else:
        user.press("Cancel")
        user.sees("Cancelled", "#mistake_run", step="run")
        user.set("Bootstrap draws", "0")
        user.press("Run the analysis")
        user.sees("How well the responses are predicted")
    assert stopped.wait(PATIENCE)


def test_mistakes_lose_no_work_and_tabs_stay_apart(new_user, tmp_path):
    user = new_user()
    (broken := tmp_path / "broken.xlsx").write_bytes(b"PK\3\4 not a workbook")
    user.upload(broken, "it is damaged")
    user.upload(semicolon_file(tmp_path / "study.csv"), "24 rows")
    user.go("themes")
    user.page.select_option("[name=columns]", ["sugar_1", "acid_2"])
    user.press("Put in theme")
    user.sees("Give the theme a name", "#mistake_theme")
    user.page.fill("[name=theme]", "mine")
    user.page.keyboard.press("Enter")
    user.sees("sugar_1, acid_2", "#theme_list")

    other = new_user()  # It finds no data.
    other.press("Simulated study")
    other.sees("19 rows")

    user.page.bring_to_front()
    user.upload(broken, "study.csv is still in use")
    user.upload(workbook(tmp_path / "two.xlsx", {"a": study(), "b": study(20)}), "Tick the sheets")
    user.sees("Tick the sheets", ".at-fault:has([name=sheet])")
    user.page.check("[name=sheet][value=b]")
    user.press("Read again")
    user.sees("two.xlsx: 20 rows")
    user.sees("sugar_1, acid_2", "#theme_list", step="themes")

    user.go("equations")
    user.page.get_by_label("Add an equation").select_option("acid")
    user.page.click("""[data-keys='["acid", "taste"]']""")
    user.sees("form a cycle", "#mistake_equations")
    user.start(cv="many")
    user.sees("whole number", "#mistake_cv")
    other.page.bring_to_front()
    other.sees("tobacco", "#column_list", step="themes")


def test_a_file_over_the_stated_limit_is_refused_beside_the_control(new_user, tmp_path):
    user = new_user()
    user.sees("up to 200 MB")
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(200 * 10**6 + 1)
    user.page.set_input_files("#upload_file", path)
    user.sees("larger than the limit of 200 MB", "#mistake_upload")


def test_names_stay_text_through_to_an_interaction(new_user, tmp_path):
    script, image = "</script><script>window.ran=1</script>", "<img src=x onerror=window.ran=1>"
    data = study(80).drop(columns="taste_2")
    parents = (data - data.mean()) / data.std()
    data["taste_1"] = parents["sugar_1"] * parents["acid_1"] + 0.1 * parents["taste_1"]
    data = data.rename(columns={"sugar_1": script, "acid_1": "a.b[1]", "taste_1": "=SUM(A1)"})
    data = data.rename(index={"S000": "=1+1"})
    user = new_user()
    user.upload(path := semicolon_file(tmp_path / "a&b'.csv", data), script)
    user.go("themes")
    user.press("Remove all")
    user.assign(f"{script}..acid_3", image)
    user.assign("=SUM", 'y"\\')
    user.go("equations")
    user.page.get_by_label("Add an equation").select_option('y"\\')
    user.page.get_by_label(image).check()
    user.drawn("plan")
    user.run()
    user.sees(image, "#view_findings")
    user.view("components", "circle", "observations", "weights")
    user.sees("a.b[1]", "#figure_weights")
    user.go("interactions")
    user.press("Screen for interactions")
    user.sees(f"'{script}' and 'a.b[1]'")
    user.drawn("interaction", "corners")
    assert user.download("screen_report").stat().st_size
    user.go("predict")
    user.page.set_input_files("#new_rows_file", path)
    header, first, *_ = user.download("predictions").read_text(encoding="utf-8").splitlines()
    assert header.startswith("sample,'=SUM(A1),") and first.startswith("'=1+1,")
    assert user.page.evaluate("window.ran") is None and not user.page.locator("img").count()
