"""Product themes in the model file, and the `interactions` command."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import in_an_empty_folder, result, run
from numpy.testing import assert_allclose

from costructure import load, study
from costructure.interactions.screening import screen_interactions
from costructure.model_file import ModelFile, read_model_file
from costructure.model_text import model_text

__all__ = ["in_an_empty_folder", "run"]

MODEL = """
data = "data.csv"
id = "id"
{top}
[themes]
sugars = ["a", "b", "c"]
acids = ["d", "e"]
design = ["batch"]
taste = ["y"]
liking = ["z"]
[equations]
{equations}
{more}
[settings]
n_components = 2
strength = 1
shrinkage = 0
cv = 4
n_permutations = 19
n_resamples = 10
n_jobs = 1
{settings}
"""
SCREEN = "interaction-results"
PLAIN = 'taste = ["sugars", "acids"]'
WITH_PRODUCTS = 'taste = ["sugars", "acids", "synergy"]'


def simulated(rows=100, seed=0):
    """y follows a, b and their product."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    y = data.a + data.b + 1.5 * data.a * data.b + 0.5 * random.normal(size=rows)
    data = (data + 20).assign(y=y, z=y + random.normal(size=rows), batch=np.arange(rows) % 3)
    return data.set_axis(pd.Index([f"s{seed}_{i}" for i in range(rows)], name="id"))


def write(more="", equations=PLAIN, settings="", top="", data=None):
    (simulated() if data is None else data).to_csv("data.csv")
    text = MODEL.format(more=more, equations=equations, settings=settings, top=top)
    Path("model.toml").write_text(text, encoding="utf-8")
    return "model.toml"


def found():
    table = result("findings", SCREEN)
    return table[["equation", "response", "left", "right"]].to_numpy().tolist()


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("products", "settings"),
    [
        ('[["A", " b"]]', 'validation = "held.csv"'),
        ('"screen"', ""),
        ('{ screen = ["Sugars"], alpha = 0.01 }', 'validation = "held.csv"'),
    ],
)
def test_a_product_theme_is_fitted_judged_and_predicted_from_its_parents(run, products, settings):
    held = simulated(30, seed=1)
    held.to_csv("held.csv")
    new = held[list("abcde")].copy()
    new.iloc[0, :2] += 2.5 - (new.iloc[0, :2] - 20)  # Odd as a product, though neither parent is.
    new.to_csv("new.csv")
    status, _, error = run(
        "fit", write(f"[products]\nsynergy = {products}", WITH_PRODUCTS, settings)
    )
    assert status == 0, error
    assert "a_x_b" in result("coefficients")["predictor"].tolist()
    assert result("validation")["q2"][0] > 0.8
    assert run("predict", "results/model.costructure", "new.csv", "--out", "new_y.csv")[0] == 0
    predicted = pd.read_csv("new_y.csv")
    assert_allclose(predicted["y"], load("results/model.costructure").predict(new)["y"])
    assert "synergy" in predicted["flags"][0]


def test_a_test_table_tunes_a_model_with_products(run):
    simulated(30, seed=1).to_csv("held.csv")
    path = Path(write('[products]\nsynergy = "screen"', WITH_PRODUCTS, 'test = "held.csv"'))
    path.write_text(path.read_text().replace("n_components = 2", ""))
    assert run("fit", path)[0] == 0
    assert "a_x_b" in load("results/model.costructure").coef_["taste"].index


def test_the_screen_and_the_fit_never_replace_each_other(run, monkeypatch):
    assert run("fit", write())[0] == 0
    fitted = files_in("results")
    status, printed, _ = run("interactions", "model.toml")
    assert status == 0 and "each equation" not in printed
    assert found() == [["taste", "y", "a", "b"]]
    assert run("interactions", "model.toml")[0] == 0
    screened = files_in(SCREEN)
    assert screened["summary.txt"].decode() in printed
    assert b"Interaction screen" in screened["report.html"]

    for long_work in ("analyse_file", "screen_file"):
        monkeypatch.setattr(study, long_work, lambda *_: pytest.fail("It was not refused in time."))
    status, _, error = run("interactions", "model.toml", "--out", "results")
    assert status == 2 and "results of a fit" in error
    status, _, error = run("fit", "model.toml", "--out", SCREEN)
    assert status == 2 and "results of an interaction screen" in error
    assert (files_in("results"), files_in(SCREEN)) == (fitted, screened)

    Path(SCREEN, "results.xlsx").write_text("mine")
    assert run("interactions", "model.toml")[0] == 2
    assert Path(SCREEN, "results.xlsx").read_text() == "mine"


def test_an_emptied_folder_may_serve_the_other_command(run):
    assert run("interactions", write())[0] == 0
    for path in Path(SCREEN).glob("[!.]*"):
        path.unlink()
    assert run("fit", "model.toml", "--out", SCREEN)[0] == 0


@pytest.mark.parametrize(
    ("pairs", "count"),
    [('"within"', 1), ('"across"', 0), ('[["Sugars", "sugars"]]', 1), ('[["sugars", "acids"]]', 0)],
)
def test_pairs_narrow_the_search(run, pairs, count):
    assert run("interactions", write(f"[interactions]\npairs = {pairs}\nalpha = 0.01"))[0] == 0
    assert len(found()) == count


def test_each_equation_is_screened_or_left_out_with_its_reason(run):
    equations = f'{PLAIN}\nliking = ["sugars"]\nacids = ["design"]'
    status, printed, _ = run("interactions", write(equations=equations))
    assert status == 0
    assert found() == [["taste", "y", "a", "b"], ["liking", "z", "a", "b"]]
    assert "holds for each equation" in printed and "'acids' cannot be screened" in printed
    assert run("interactions", write('[interactions]\nequations = ["Liking"]', equations))[0] == 0
    assert found() == [["liking", "z", "a", "b"]]


def test_too_wide_an_equation_is_left_out_or_refused(run):
    data = simulated(20)
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 3300)), data.index)
    for equations, expected in ((f'{PLAIN}\nliking = ["design"]', 0), ('liking = ["design"]', 2)):
        path = Path(write(equations=equations, data=data.join(wide.add_prefix("nir"))))
        path.write_text(path.read_text().replace('"batch"', '"nir*"'))
        status, *said = run("interactions", path)
        assert status == expected
        assert "'liking' cannot be screened. 5,443,350 pairs" in "".join(said)


def test_a_factor_coded_in_numbers_is_a_covariate_with_levels(run):
    data = simulated()
    data["y"] += 100 * (data["batch"] == 1)  # Hides the product, unless each level has its effect.
    equations, factor = 'taste = ["sugars", "design"]', 'preprocess = { factors = ["batch"] }'
    status, printed, _ = run("interactions", write("", equations, factor, data=data))
    assert status == 0 and "form no pair: 'batch'" in printed
    assert found() == [["taste", "y", "a", "b"]]


def test_the_files_groups_covariates_seed_and_options_reach_the_screen(run):
    data = simulated().assign(lot=np.arange(100) // 2)
    options = {"alpha": 0.1, "n_draws": 199, "transform": "none", "min_per_corner": 3}
    more = "\n".join(["[interactions]", *(f"{key} = {own!r}" for key, own in options.items())])
    path = write(more, PLAIN, 'covariates = ["acids"]\nrandom_state = 7', 'groups = "lot"', data)
    direct = screen_interactions(
        data[list("abc")], data[["y"]], groups=data["lot"], covariates=data[list("de")],
        themes={"sugars": list("abc")}, random_state=7, **options,
    )  # fmt: skip
    assert direct.summary() in run("interactions", path)[1]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('[products]\ns = ["a", "b"]', "'s' under [products] must be pairs of columns"),
        ("[products]\ns = { alfa = 0.1 }", "'alfa' under [products.s]. Did you mean 'alpha'"),
        ('[products]\ns = { screen = "acids" }', "'screen' under [products.s] must be a list"),
        ('[interactions]\npairs = ["sugars", "acids"]', "'pairs' under [interactions] must be"),
        ('[interactions]\npairs = [["sugar", "acids"]]', "Did you mean 'sugars'"),
        ('[interactions]\nequations = ["acids"]', "'acids', which is not a dependent theme"),
        ("[interactions]\nalpha = 5", "alpha"),
        ("[interactions]\nrandom_state = 5", "It belongs under [settings]"),
    ],
)
def test_a_wrong_entry_is_named_and_nothing_is_written(run, more, message):
    status, _, error = run("interactions", write(more))
    assert status == 2 and "model.toml" in error and message in error
    assert not Path(SCREEN).exists()


def test_products_and_interactions_are_written_back_as_they_were_read():
    more = '[products]\np = [["a", "b"]]\nq = "screen"\nr = { screen = ["acids"], alpha = 0.1 }\n'
    described = read_model_file(Path(write(more + '[interactions]\npairs = "within"')))
    assert ModelFile.model_validate(tomllib.loads(model_text(described))) == described
