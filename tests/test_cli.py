import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import shared_data
from command_line import in_an_empty_folder, run

from costructure import THEME, load, study
from costructure.examples import simulated_study
from costructure.selection import backward_selection, cross_validate

__all__ = ["in_an_empty_folder", "run"]

STUDY = simulated_study()
THEMES = {name: STUDY.themes[name] for name in ("paper", "filter", "intense")}
EQUATIONS = {"intense": ["paper", "filter"]}


@pytest.fixture
def model_file(tmp_path):
    """Write a study into a folder of its own, so that its paths are relative to the file."""

    def write(settings="", top="", data=STUDY.data, themes=THEMES):
        folder = tmp_path / "study"
        folder.mkdir(exist_ok=True)
        data.to_csv(folder / "data.csv")
        lines = ['data = "data.csv"', 'id = "product"', top, "[themes]"]
        lines += [f"{name} = {columns}" for name, columns in themes.items()]
        lines += ["[equations]", f"intense = {EQUATIONS['intense']}", "[settings]", settings]
        (folder / "model.toml").write_text("\n".join(lines), encoding="utf-8")
        return folder / "model.toml"

    return write


def result(name, **options):
    return pd.read_csv(f"results/{name}.csv", **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def modules_loaded_by(*arguments):
    script = "import sys; from costructure.cli import main; assert main() == 0; print(*sys.modules)"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize(("example", "label"), [([], "Simulated"), (["diabetes"], "Real")])
def test_the_demo_says_what_its_data_are_and_saves_its_summary(run, tmp_path, example, label):
    status, out, err = run("demo", *example)
    assert (status, "Warning" in err) == (0, False)
    assert out.startswith(f"{label} data")
    assert out.startswith((tmp_path / "demo-results/summary.txt").read_text(encoding="utf-8"))


def test_fit_selects_from_three_components_as_python_does(run, model_file):
    assert run("fit", model_file())[0] == 0
    expected = backward_selection(THEME(THEMES, EQUATIONS, 3), STUDY.data)
    path = result("selection", index_col="model")
    assert list(path.index) == list(expected.path.index)
    np.testing.assert_allclose(path["error"], expected.path["error"])
    assert load("results/model.costructure").n_components_ == expected.best_model.n_components_


def test_given_settings_groups_and_weights_reach_the_model(run, model_file):
    data = STUDY.data.assign(batch=np.arange(19) % 6, mass=np.arange(19) + 1)
    settings = "n_components = 2\nstrength = { paper = 0.5 }\nshrinkage = 0.2\ncv = 3"
    assert run("fit", model_file(settings, 'groups = "batch"\nweights = "mass"', data))[0] == 0
    model = THEME(THEMES, EQUATIONS, 2, strength={"paper": 0.5}, shrinkage=0.2)
    expected = cross_validate(model, data, cv=3, groups="batch", sample_weight="mass")
    np.testing.assert_allclose(result("validation")["q2"], expected.q2)
    model.fit(data, sample_weight=data["mass"])
    np.testing.assert_allclose(load("results/model.costructure").predict(data), model.predict(data))


def test_selection_from_given_counts_on_a_test_table(run, model_file):
    train, test = STUDY.data[:13], STUDY.data[13:]
    file = model_file('n_components = 2\nby = "structure"\ntest = "test.csv"', data=train)
    test.to_csv(file.parent / "test.csv")
    assert run("fit", file)[0] == 0
    expected = backward_selection(THEME(THEMES, EQUATIONS, 2), train, by="structure", test=test)
    np.testing.assert_allclose(result("selection")["error"], expected.path["error"])


def test_the_written_coefficients_reproduce_predict(run, model_file, tmp_path):
    run("fit", model_file("n_components = 1"))
    STUDY.data.drop(columns=THEMES["intense"]).to_csv("new.csv")
    status, out, err = run("predict", "results/model.costructure", "new.csv")
    assert (status, err) == (0, "")
    predicted = pd.read_csv(io.StringIO(out), index_col="product")
    slopes = result("coefficients").pivot(index="predictor", columns="response")["coefficient"]
    intercepts = result("responses", index_col="response")["intercept"]
    expected = STUDY.data[slopes.index] @ slopes + intercepts
    pd.testing.assert_frame_equal(predicted, expected[THEMES["intense"]], check_names=False)

    assert run("predict", "results/model.costructure", "new.csv", "--out", "p.csv") == (0, "", "")
    assert (tmp_path / "p.csv").read_text() == out


def test_predict_needs_no_labels_and_spares_its_input(run, model_file):
    run("fit", model_file("n_components = 1"))
    STUDY.data.to_csv("new.csv", index=False)
    status, _, err = run("predict", "results/model.costructure", "new.csv", "--out", "new.csv")
    assert status == 2 and "is an input" in err
    _, out, _ = run("predict", "results/model.costructure", "new.csv")
    assert list(pd.read_csv(io.StringIO(out))) == THEMES["intense"]

    STUDY.data.drop(columns="chalk").to_csv("new.csv")
    status, out, err = run("predict", "results/model.costructure", "new.csv")
    assert (status, out) == (2, "")
    assert "new.csv" in err and "chalk" in err


def test_odd_names_stay_text(run, model_file):
    names = ["[/bold]", "[red]é,<b>", "=SUM(A1)"]
    data = STUDY.data.rename(columns=dict(zip(THEMES["intense"], names, strict=False)))
    status, out, _ = run("fit", model_file(data=data, themes=THEMES | {"intense": names}))
    assert status == 0 and all(name in out for name in names)
    assert list(result("responses")["response"]) == [*names[:2], "'=SUM(A1)"]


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
        ({"settings": 'n_components = 1\ntest = "../study/data.csv"'}, ["model.toml", "fixes"]),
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
    run("fit", model_file("n_components = 1"))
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

    monkeypatch.setattr(study, "backward_selection", interrupted)
    assert run("demo") == (130, "", "Stopped.\n")
    assert contents(tmp_path) == {}


def test_help_loads_no_numpy():
    loaded = modules_loaded_by("--help")
    assert "cyclopts" in loaded and "numpy" not in loaded


def test_predict_loads_neither_scikit_learn_nor_numba(run, model_file):
    run("fit", model_file("n_components = 1"))
    loaded = modules_loaded_by("predict", "results/model.costructure", "study/data.csv")
    assert "pandas" in loaded and not {"sklearn", "numba"} & set(loaded)


@pytest.mark.parametrize(
    "name", shared_data.COMPLETE + ("nutrimouse", "chemyield", "blueberry", "beer")
)
def test_fit_selects_a_model_for_real_data(run, name):
    status, _, err = run("fit", shared_data.locate("data", name, "model.toml"))
    assert status == 0, err
    path = result("selection")
    assert list(path[path["chosen"]]["error"]) == [path["error"].min()]
    assert path["error"].min() < 1, "no better than predicting the mean"
