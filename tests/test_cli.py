import io
import subprocess
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shared_data
from command_line import in_an_empty_folder, result, run

from costructure import THEME, THEMECV, load, study
from costructure.errors import Cancelled
from costructure.examples import simulated_study
from costructure.inference import bootstrap, permutation_test
from costructure.model_file import Settings, read_model_file
from costructure.resampling import Watcher, watched
from costructure.selection import cross_validate, validate
from costructure.selection.procedure import Procedure

__all__ = ["in_an_empty_folder", "run"]

STUDY = simulated_study()
THEMES = {name: STUDY.themes[name] for name in ("paper", "filter", "intense")}
EQUATIONS = {"intense": ["paper", "filter"]}
FIXED = {"n_components": 1, "strength": 1, "shrinkage": 0}
QUICK = FIXED | {"n_permutations": 0, "n_resamples": 0}
MODEL = "results/model.costructure"


@pytest.fixture
def model_file(tmp_path):
    """Write a study into a folder of its own, so that its paths are relative to the file."""

    def write(settings="", top="", data=STUDY.data, themes=THEMES, usual=QUICK):
        folder = tmp_path / "study"
        folder.mkdir(exist_ok=True)
        data.to_csv(folder / "data.csv")
        lines = ['data = "data.csv"', 'id = "product"', top, "[themes]"]
        lines += [f"{name} = {columns}" for name, columns in themes.items()]
        lines += ["[equations]", f"intense = {EQUATIONS['intense']}", "[settings]", settings]
        lines += [f"{k} = {v}" for k, v in usual.items() if k not in tomllib.loads(settings)]
        (folder / "model.toml").write_text("\n".join(lines), encoding="utf-8")
        return folder / "model.toml"

    return write


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def modules_loaded_by(*arguments):
    script = "import sys; from costructure.cli import main; assert main() == 0; print(*sys.modules)"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize(("example", "label"), [([], "Simulated"), (["diabetes"], "Real")])
def test_the_demo_opens_with_findings_and_says_what_its_data_are(
    run, tmp_path, monkeypatch, example, label
):
    monkeypatch.setattr(
        study.analysis, "Settings", lambda n_jobs: Settings(**QUICK, cv=3, n_jobs=n_jobs)
    )
    status, out, err = run("demo", *example, "--n-jobs", 1)
    assert (status, "Warning" in err) == (0, False)
    findings, description, *_ = out.split("\n\n")
    assert findings.startswith("Honest error") and description.startswith(f"{label} data")
    assert out.startswith((tmp_path / "demo-results/summary.txt").read_text(encoding="utf-8"))
    assert load("demo-results/model.costructure").n_jobs == 1


def test_fit_tunes_validates_and_tests_as_python_does(run, model_file, tmp_path):
    settings = "max_components = 2\nstrength = [1, 0.3]\nshrinkage = [0, 0.1]\ncv = 3"
    top = '[limits]\nTAR_intense = "10%"\nco_intense = 1'
    file = model_file(settings, top, usual={"n_permutations": 19, "n_resamples": 10})
    status, out, _ = run("fit", file)
    assert status == 0 and "within_limit" in out
    written = {path.name for path in (tmp_path / "results").glob("[!.]*")}
    assert written == {"report.html", "results.xlsx", "model.costructure", "summary.txt"}
    assert all(name in out for name in written)

    data, model = STUDY.data, THEMECV(THEMES, EQUATIONS, **tomllib.loads(settings))
    model.fit(data)
    np.testing.assert_allclose(result("selection")["error"], model.path_["error"])
    honest = 1 - model.validation_.error
    assert f"honest Q² {honest:.2f}" in out and honest != 1 - model.path_["error"].min()
    errors = (result("held_out_predictions", index_col=0) - data).abs()
    shares = result("validation", index_col=0)["within_limit"].dropna()
    assert shares.to_dict() == pytest.approx(
        {
            "tar_intense": (errors["tar_intense"] <= data["tar_intense"] / 10).mean(),
            "co_intense": (errors["co_intense"] <= 1).mean(),
        }
    )
    test = permutation_test(model, data, n_permutations=19, cv=3)
    np.testing.assert_allclose(result("themes", index_col=[0, 1]), test.contributions)
    p_values = test.component_p_values["intense"].stack()
    np.testing.assert_allclose(result("component_coefficients")["p_value"], p_values)
    lower = bootstrap(model, data, n_resamples=10).coef_lower["intense"].stack()
    np.testing.assert_allclose(result("coefficients")["lower"], lower)


def test_given_settings_groups_and_weights_reach_the_model(run, model_file):
    data = STUDY.data.assign(batch=np.arange(19) % 6, mass=np.arange(19) + 1)
    strength = "strength = { paper = 0.5, filter = 1, intense = 1 }"
    settings = f"n_components = 2\n{strength}\nshrinkage = 0.2\ncv = 3"
    assert run("fit", model_file(settings, 'groups = "batch"\nweights = "mass"', data))[0] == 0
    model = THEME(THEMES, EQUATIONS, 2, strength={"paper": 0.5}, shrinkage=0.2)
    model.set_params(preprocess={"cap": 0.5})
    expected = cross_validate(model, data, cv=3, groups="batch", sample_weight="mass")
    np.testing.assert_allclose(result("validation")["q2"], expected.q2)
    model.fit(data, sample_weight=data["mass"])
    np.testing.assert_allclose(load("results/model.costructure").predict(data), model.predict(data))


def test_a_validation_table_needs_no_second_tuning(run, model_file, monkeypatch):
    file = model_file('shrinkage = [0, 1]\nvalidation = "last.csv"', data=STUDY.data[:15])
    STUDY.data[15:].to_csv(file.parent / "last.csv")
    sizes, choose = [], Procedure.choose

    def noting(self, rows, *more):
        sizes.append(len(rows))
        return choose(self, rows, *more)

    monkeypatch.setattr(Procedure, "choose", noting)
    assert run("fit", file)[0] == 0
    assert sizes.count(15) == 1


def test_a_test_table_tunes_and_a_validation_table_judges(run, model_file):
    train, test, last = STUDY.data[:10], STUDY.data[10:15], STUDY.data[15:]
    settings = 'shrinkage = [0, 1]\ntest = "test.csv"\nvalidation = "last.csv"'
    file = model_file(settings, data=train)
    test.to_csv(file.parent / "test.csv")
    last.to_csv(file.parent / "last.csv")
    status, out, _ = run("fit", file)
    assert status == 0 and out.startswith("Honest error, by the validation table")
    model = THEMECV(THEMES, EQUATIONS, 1, strength=1, shrinkage=[0, 1]).fit(train, test=test)
    np.testing.assert_allclose(result("selection")["error"], model.path_["error"])
    np.testing.assert_allclose(
        result("validation")["q2"], validate(model, train, last, test=test).q2
    )
    np.testing.assert_allclose(
        result("held_out_predictions", index_col=0), load(MODEL).predict(last)
    )
    assert "fixes them all" in run("fit", model_file('test = "test.csv"', data=train))[2]


@pytest.mark.parametrize("key", ["test", "validation"])
def test_held_out_tables_may_share_no_row_and_no_group(run, model_file, key):
    data = STUDY.data.assign(batch=np.arange(19) // 2)
    file = model_file(f'shrinkage = [0, 1]\n{key} = "more.csv"', 'groups = "batch"', data[:11])
    for more, words in ((data[10:], "row 'P11'"), (data[11:], "group '5'")):
        more.to_csv(file.parent / "more.csv")
        status, _, err = run("fit", file)
        assert status == 2 and f"'{key}' shares {words}" in err
    data[12:].set_axis(data.index[:7]).to_csv(file.parent / "more.csv")  # Only labels repeat.
    assert run("fit", file)[0] == 0


@pytest.mark.parametrize(("rows", "groups"), [(4, 4), (12, 2)])
def test_too_few_rows_leave_parts_out_with_the_reason(run, model_file, rows, groups):
    data = STUDY.data[:rows].assign(batch=np.arange(rows) % groups)
    status, out, err = run("fit", model_file("", 'groups = "batch"', data, usual={}))
    assert status == 0, err
    assert "bootstrap needs" in " ".join(out.split()) and "is predicted" not in out
    status, out, err = run("predict", MODEL, "study/data.csv")
    assert (status, err.count("left out")) == (0, 1)
    assert list(pd.read_csv(io.StringIO(out))) == ["product", *THEMES["intense"], "flags"]


def test_an_analysis_shows_its_stages_and_can_be_cancelled_in_each():
    class Stopper(Watcher):
        def __init__(self, at=None):
            super().__init__()
            self.at, self.seen = at, set()

        def show(self):
            self.seen.add(self.label)
            if self.label == self.at:
                self.cancel()

    settings = Settings(**FIXED, cv=3, n_permutations=19, n_resamples=5)
    small = study.Study("", STUDY.data, THEMES, EQUATIONS, settings)
    with watched(Stopper()) as watcher:
        study.analyse(small)
    assert {"Validating", "Testing components", "Bootstrapping"} <= watcher.seen
    for label in watcher.seen:
        with pytest.raises(Cancelled), watched(Stopper(label)):
            study.analyse(small)


def test_predict_adds_intervals_and_flags_under_names_that_are_free(run, model_file):
    names = ["flags", "y", "y_lower"]
    data = STUDY.data.rename(columns=dict(zip(THEMES["intense"], names, strict=False)))
    run("fit", model_file(data=data, themes=THEMES | {"intense": names}))
    data.loc["P02", "chalk"] += 1000
    data.loc["P03", "y"] += 1000  # No prediction rests on a response.
    data.to_csv("new.csv")
    _, out, _ = run("predict", MODEL, "new.csv", "--level", 0.8)
    got = pd.read_csv(io.StringIO(out), index_col="product")
    with pytest.warns(UserWarning, match="capped"):
        np.testing.assert_allclose(got[names], load(MODEL).predict(data))
    lower, upper = load(MODEL).predict_interval(data, 0.8)
    np.testing.assert_allclose(got[["flags_lower", "y_lower_", "y_lower_lower"]], lower)
    np.testing.assert_allclose(got["y_upper"], upper["y"])
    assert list(got["flags_"].dropna().index) == ["P02"]
    assert "capped: 'chalk'" in got.loc["P02", "flags_"] and "'paper'" in got.loc["P02", "flags_"]
    assert run("predict", MODEL, "new.csv", "--level", 90)[0] == 2


def test_the_written_coefficients_reproduce_predict(run, model_file, tmp_path):
    run("fit", model_file())
    STUDY.data.drop(columns=THEMES["intense"]).to_csv("new.csv")
    status, out, err = run("predict", "results/model.costructure", "new.csv")
    assert (status, err) == (0, "")
    predicted = pd.read_csv(io.StringIO(out), index_col="product")[THEMES["intense"]]
    slopes = result("coefficients").pivot(index="predictor", columns="response")["coefficient"]
    intercepts = result("responses", index_col="response")["intercept"]
    expected = STUDY.data[slopes.index] @ slopes + intercepts
    pd.testing.assert_frame_equal(predicted, expected[THEMES["intense"]], check_names=False)

    assert run("predict", "results/model.costructure", "new.csv", "--out", "p.csv") == (0, "", "")
    assert (tmp_path / "p.csv").read_text() == out


def test_predict_needs_no_labels_and_spares_its_input(run, model_file):
    run("fit", model_file())
    STUDY.data.to_csv("new.csv", index=False)
    status, _, err = run("predict", "results/model.costructure", "new.csv", "--out", "new.csv")
    assert status == 2 and "is an input" in err
    _, out, _ = run("predict", "results/model.costructure", "new.csv")
    assert list(pd.read_csv(io.StringIO(out)))[:9] == THEMES["intense"]

    STUDY.data.drop(columns="chalk").to_csv("new.csv")
    status, out, err = run("predict", "results/model.costructure", "new.csv")
    assert (status, out) == (2, "")
    assert "new.csv" in err and "chalk" in err


def test_odd_names_stay_text(run, model_file):
    names = ["[/bold]", "[red]é,<b>", "=SUM(A1)"]
    data = STUDY.data.rename(columns=dict(zip(THEMES["intense"], names, strict=False)))
    status, out, _ = run("fit", model_file(data=data, themes=THEMES | {"intense": names}))
    assert status == 0 and all(name in out for name in names)
    assert list(result("responses")["response"]) == names
    assert "'=SUM(A1)" in run("predict", MODEL, "study/data.csv")[1]


def test_a_warning_is_one_plain_line(run, model_file):
    status, _, err = run("fit", model_file("n_components = 4"))
    assert status == 0
    [line] = err.splitlines()
    assert line.startswith("Warning: ") and "filter" in line


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"settings": "strenght = 1"}, ["model.toml", "'strength'"]),
        ({"settings": 'solver = "[/bold]"'}, ["model.toml", "[/bold]"]),
        ({"settings": 'by = "luck"'}, ["model.toml", "luck"]),
        ({"settings": 'test = "absent.csv"'}, ["absent.csv"]),
        ({"settings": 'test = "data.csv"'}, ["model.toml", "training rows"]),
        ({"settings": 'validation = "../study/data.csv"'}, ["model.toml", "shares row 'P01'"]),
        ({"settings": "n_resamples = 1"}, ["model.toml", "n_resamples"]),
        ({"settings": "n_jobs = 0"}, ["model.toml", "n_jobs"]),
        ({"top": "[limits]\ntar_intens = 1"}, ["model.toml", "mean 'tar_intense'"]),
        ({"top": '[limits]\ntar_intense = "ten%"'}, ["model.toml", "tar_intense"]),
        ({"top": 'groups = "batch"'}, ["batch"]),
        ({"themes": THEMES | {"paper": ["porosty"]}}, ["porosty", "'porosity'"]),
        (
            {"data": STUDY.data.assign(chalk=["12,3 mg", *range(18)])},
            ["data.csv", "P01", "chalk", "12,3 mg"],
        ),
    ],
)
def test_bad_input_gets_one_message_and_keeps_earlier_results(
    run, model_file, tmp_path, mistake, words
):
    run("fit", model_file())
    before = contents(tmp_path / "results")
    status, out, err = run("fit", model_file(**mistake))
    assert (status, out) == (2, "")
    [line] = err.splitlines()
    assert all(word in line for word in words), line
    assert contents(tmp_path / "results") == before


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["fit", "absent.toml"], "absent.toml"),
        (["fit", "notes.txt", "--out", "notes.txt"], "not a folder"),
        (["predict", "notes.txt", "notes.txt"], "notes.txt"),
        (["demo", "--outt", "x"], "--outt"),
        (["[/bold]"], "[/bold]"),
    ],
)
def test_a_bad_command_exits_with_2(run, tmp_path, arguments, word):
    (tmp_path / "notes.txt").write_text("mine")
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert err.startswith("Error: ") and word in err


def test_ctrl_c_exits_with_130_and_writes_nothing(run, tmp_path, monkeypatch):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(THEMECV, "fit", interrupted)
    assert run("demo") == (130, "", "Stopped.\n")
    assert contents(tmp_path) == {}


def test_help_loads_no_numpy():
    loaded = modules_loaded_by("--help")
    assert "cyclopts" in loaded and "numpy" not in loaded


def test_predict_loads_neither_scikit_learn_nor_numba(run, model_file):
    run("fit", model_file())
    loaded = modules_loaded_by("predict", "results/model.costructure", "study/data.csv")
    assert "pandas" in loaded and not {"sklearn", "numba"} & set(loaded)


@pytest.mark.parametrize(
    "name", shared_data.COMPLETE + ("nutrimouse", "chemyield", "blueberry", "beer")
)
def test_fit_runs_on_real_data(name):
    path = shared_data.locate("data", name, "model.toml")
    real = study.study_of(read_model_file(path), path)
    analysis = study.analyse(replace(real, settings=Settings(**QUICK, cv=3)))
    assert analysis.tables()["equations"]["q2"].notna().all()
    assert all(f"'{theme}'" in analysis.summary().split("\n\n")[0] for theme in real.equations)
