"""The figures of a model's structure and themes, judged by what is drawn."""

import json
import pickle
from itertools import combinations

import altair as alt
import numpy as np
import pandas as pd
import pytest
from browser import chromium, open_tab  # noqa: F401
from drawn import records, subtitle, words
from simulated import planted, pure_noise
from test_docs import first_block

from costructure import THEME, THEMECV, load
from costructure.errors import DataError, ModelError
from costructure.inference import bootstrap, permutation_test
from costructure.plots import offline
from costructure.selection import cross_validate

ODD = ["<script>", "</script>", "=SUM(A1)", "a.b[1]", 'say "x"', "back\\", "it's é", "constructor"]
LEVELS = [*ODD[:4], "__proto__", "constructor", "back\\"]


@pytest.fixture(scope="module")
def study():
    data, themes, equations = planted()
    data.index = pd.Index([f"sample {k}" for k in range(len(data))], name="id")
    return data.assign(batch=list("abc") * 10), themes, equations


@pytest.fixture(scope="module")
def model(study):
    data, themes, equations = study
    return THEME(themes, equations, {"blend": 3, "filter": 1}).fit(data)


@pytest.fixture(scope="module")
def tuned(study):
    data, themes, equations = study
    fixed = {"blend": 2, "smoke": 2}
    return THEMECV(themes, equations, fixed, strength=1, shrinkage=0, cv=3).fit(data)


@pytest.fixture(scope="module")
def hostile():
    data, _, _ = planted({"x": 8, "y": 2}, {"y": ["x"]}, rows=8)
    data = data.set_axis([*ODD, 7, 8], axis=1).set_axis(ODD)
    themes = {'</script>"\\': ODD, "a.b[1]": [7, 8]}
    return THEME(themes, {"a.b[1]": ['</script>"\\']}).fit(data), data


@pytest.fixture(scope="module")
def wide():
    rng, nm = np.random.default_rng(0), np.arange(400, 3400)
    peaks = np.exp(-(((nm - np.array([[900], [1700], [2600]])) / 300) ** 2))
    amounts = rng.normal(size=(15, 3))
    tables = {
        "nir": pd.DataFrame(amounts @ peaks, columns=[f"NIR_{k}" for k in nm]),
        "genes": pd.DataFrame(rng.normal(size=(15, 3000))).add_prefix("transcript_"),
        "y": pd.DataFrame(amounts + rng.normal(size=(15, 3)) / 5, columns=list("abc")),
    }
    return THEME(equations={"y": ["nir", "genes"]}, n_components=3).fit(tables), tables


def test_a_circle_shows_the_correlations_of_columns_and_responses(model, study):
    drawn = records(model.plot.circle("blend", (3, 1), responses=True), "turn").set_index("name")
    assert set(drawn.index) == {*study[1]["blend"], *study[1]["smoke"]}
    for field, component in (("x", "blend_3"), ("y", "blend_1")):
        expected = study[0][drawn.index].corrwith(model.scores_["blend"][component])
        np.testing.assert_allclose(drawn[field], expected, atol=1e-3)


def test_one_component_gives_bars_and_scores_in_row_order(model):
    bars = records(model.plot.circle("filter"), "panel").set_index("name")["value"]
    expected = model.correlations_["filter"]["filter_1"]
    np.testing.assert_allclose(bars[expected.index], expected, atol=1e-3)
    rows = records(model.plot.observations("filter"), "row")
    assert rows["x"].tolist() == list(range(1, 31))
    np.testing.assert_allclose(rows["y"], model.scores_["filter"]["filter_1"], atol=1e-3)


def test_colours_follow_their_rows(model, tuned, study):
    data = study[0]
    longer = pd.concat([data, data.add_prefix("other ", axis=0)]).sample(frac=1, random_state=0)
    for chart in (
        model.plot.observations("blend", colour="batch", data=longer),
        model.plot.observations("blend", colour=data["batch"][::-1]),
        model.plot.observations("blend", colour=data["batch"].tolist()),
        tuned.plot.observations("blend", colour="batch"),
    ):
        assert records(chart, "colour").set_index("row")["colour"].to_dict() == dict(data["batch"])


@pytest.mark.parametrize(
    ("values", "grey", "shown"),
    [
        ([np.nan, *np.linspace(0, 100, 29)], 1, "Grey rows have no value."),
        ([f"level {k}" for k in range(30)], 16, "level 0"),
        ([2013, 2014, None] * 10, 10, "2014"),
        ([True, False] * 15, 0, "True"),
        (pd.date_range("2020-01-01", periods=30, freq="YS"), 0, "2030-01-01"),
        ([None] * 30, 30, "Grey rows have no value."),
    ],
)
def test_any_kind_of_column_colours_and_no_row_is_lost(model, values, grey, shown):
    chart = model.plot.observations("blend", colour=values)
    rows = records(chart, "row").reindex(columns=["colour"])
    assert (len(rows), rows["colour"].isna().sum()) == (30, grey)
    assert shown in words(chart)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda plot: plot.circle("blnd"), "Did you mean 'blend'"),
        (lambda plot: plot.circle("blend", (1, 4)), "3 components, so there is no component 4"),
        (lambda plot: plot.circle("blend", (0, 1)), "at least 1"),
        (lambda plot: plot.circle("blend", (1, 1)), "two different"),
        (lambda plot: plot.observations("blend", (1, 2, 3)), "two different"),
        (lambda plot: plot.observations("blend", colour="batch"), "`data=`"),
        (lambda plot: plot.observations("blend", colour=[1, 2]), "2 values for 30 rows"),
        (lambda plot: plot.observations("blend", colour=pd.Series({"z": 1})), "no row 'sample 0'"),
        (lambda plot: plot.diagram({"smoke": 0.5}), "lacks 'taste'"),
        (lambda plot: plot.focus("blend"), "`data=`"),
        (lambda plot: plot.path(), "backward_selection"),
        (lambda plot: plot.predictions(), "cross_validate"),
        (lambda plot: plot.contributions(), "permutation_test"),
        (lambda plot: plot.diagnosis(), "`data`"),
    ],
)
def test_a_mistake_says_what_to_do(model, draw, message):
    with pytest.raises((ModelError, DataError), match=message):
        draw(model.plot)


def test_a_theme_without_components_says_why(study):
    data, themes, _ = study
    equations = {"taste": ["blend", "filter"]}
    model = THEME(themes, equations, {"blend": 0}, covariates=["filter"]).fit(data)
    for theme, why in {"blend": "0 components", "filter": "covariate", "smoke": "no equ"}.items():
        with pytest.raises(ModelError, match=why):
            model.plot.weights(theme)
    assert {"5 columns, 0 components", "3 columns, covariate"} <= set(words(model.plot.diagram()))


def test_the_diagram_never_passes_training_r2_off_as_q2(model, tuned, study, tmp_path):
    r2 = model.r2_[study[1]["taste"]].mean()
    shown = words(model.plot.diagram())
    assert f"Training R² {r2:.2f}" in shown and not any("Q²" in text for text in shown)
    tuned.save(tmp_path / "model")
    q2 = tuned.assess().table["q2"]
    shown = words(load(tmp_path / "model").plot.diagram())
    assert {f"Q² {q2['smoke']:.2f}", f"Q² {q2['taste']:.2f}"} <= set(shown)


def test_focus_repeats_the_fits_with_signs_that_agree():
    data, themes, equations = pure_noise()
    tuned = THEMECV(themes, equations, 2, strength=[1, 4], cv=3).fit(data)
    chart = tuned.plot.focus("blend", values=(None, 6))
    before, after = (records(panel, "turn")[["x", "y"]].to_numpy() for panel in chart.concat)
    np.testing.assert_allclose(before, tuned.correlations_["blend"], atol=1e-3)
    refit = THEME(themes, equations, **tuned.best_params_, focus={"blend": 6}).fit(data)
    expected = refit.correlations_["blend"].to_numpy()
    assert np.abs(after - before).max() > 0.1
    np.testing.assert_allclose(after, expected * np.sign((expected * before).sum(0)), atol=1e-3)


def test_figures_of_wide_themes_stay_small(wide):
    model, tables = wide
    for theme in ("nir", "genes"):
        plot = model.plot
        for chart in (
            plot.circle(theme),
            plot.weights(theme),
            plot.focus(theme, tables, (None, 2)),
        ):
            assert len(offline.spec_json(chart)) < 150_000
    assert {"Position (NIR)", "2000"} <= set(words(model.plot.weights("nir")))
    assert "30 largest of 3,000" in subtitle(model.plot.weights("genes"))


def test_a_figure_of_many_rows_stays_small_and_keeps_the_outlier():
    data, themes, equations = planted(rows=100_000)
    data.loc[54_321, themes["blend"]] *= 9
    chart = THEME(themes, equations).fit(data).plot.observations("blend", colour=data["taste0"])
    assert len(offline.spec_json(chart)) < 150_000 and "of 100,000 rows" in subtitle(chart)
    assert "54322" in records(chart, "label")["label"].tolist()  # Counted from 1.


def test_names_appear_as_typed(hostile):
    model, data = hostile
    theme, plot = '</script>"\\', model.plot
    for chart in (plot.circle(theme), plot.weights(theme), plot.observations(theme)):
        assert set(ODD) <= set(words(chart)) and "<" not in offline.spec_json(chart)
        assert json.loads(offline.spec_json(chart)) == chart.to_dict()
    assert {theme, "a.b[1]"} <= set(words(plot.diagram()))
    colour = pd.Series([*LEVELS, None], data.index, name='a\\"b')
    assert {*LEVELS, 'a\\"b'} <= set(words(plot.observations(theme, colour=colour, labels=0)))


def test_rows_may_have_any_labels(study):
    data, themes, equations = study
    days = pd.date_range("2024-05-01", periods=15).repeat(2)
    index = pd.MultiIndex.from_arrays([days, ["A"] * 30], names=["day", "line"])
    model = THEME(themes, equations).fit(data.set_axis(index))
    rows = records(model.plot.observations("blend", colour="line"), "colour")
    assert rows["row"][:3].tolist() == ["2024-05-01, A", "2024-05-01, A", "2024-05-02, A"]


def test_a_figure_is_restyled_combined_and_exported(model, tmp_path):
    left, right = model.plot.circle("blend").interactive(), model.plot.observations("blend")
    both = (left | right.properties(title="Mine")).configure_axis(labelFontSize=17)
    axis = both.to_dict()["config"]["axis"]
    assert isinstance(both, alt.HConcatChart)
    assert axis["labelFontSize"] == 17 and axis["titleFontWeight"] == "normal"
    assert right.to_dict()["config"]["axis"]["labelFontSize"] == 11
    for suffix, start in {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}.items():
        both.save(tmp_path / f"figure.{suffix}")
        assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)
    assert ">Mine<" in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_a_notebook_shows_figures_offline(hostile, open_tab, tmp_path):  # noqa: F811
    model, _ = hostile
    theme = '</script>"\\'
    charts = [model.plot.weights(theme, 1).configure_axis(grid=False), model.plot.diagram()]
    outputs = "".join(chart._repr_mimebundle_()["text/html"] for chart in charts)
    (tmp_path / "cells.html").write_text(f'<meta charset="utf-8">{outputs}', encoding="utf-8")
    page = open_tab((tmp_path / "cells.html").as_uri())
    page.wait_for_function("document.querySelectorAll('svg.marks').length == 2")
    hovered = set()
    for bar in page.locator("svg.marks").first.locator(".mark-rect.role-mark path").all():
        bar.dispatch_event("pointermove")
        hovered.add(page.locator("#vg-tooltip-element .value").first.text_content())
    assert hovered == set(ODD)
    assert page.locator(".vega-actions a").all_text_contents() == ["Save as SVG", "Save as PNG"] * 2
    assert (alt.renderers.active, alt.theme.active) == ("default", "default")
    with alt.renderers.enable("json"):
        assert "application/json" in charts[0]._repr_mimebundle_()[0]


def test_labels_do_not_overlap_in_a_browser(wide, open_tab, tmp_path):  # noqa: F811
    data, _, _ = planted({"x": 30, "y": 6}, {"y": ["x"]}, rows=40, noise=0.1)
    stems = ["WMW mmm", "ethyl hexanoate", "β-Ionone é", "il"]
    data.columns = [f"{stems[k % 4]} {k}" for k in range(36)]
    data.index = [f"{stems[k % 4]} {k}" for k in range(40)]
    plot = THEME().fit(data.iloc[:, :30], data.iloc[:, 30:]).plot
    theme = next(iter(plot._model.scores_))
    crowded = plot.circle(theme, responses=True) | plot.observations(theme)
    (crowded & wide[0].plot.circle("genes")).save(tmp_path / "figure.html")
    page = open_tab((tmp_path / "figure.html").as_uri())
    page.wait_for_selector("svg.marks")
    boxes = page.locator(".mark-text.role-mark text").evaluate_all(
        "all => all.map(text => text.getBoundingClientRect())"
        ".map(box => [box.left, box.top, box.right, box.bottom])"
    )
    assert len(boxes) > 65
    for a, b in combinations(np.array(boxes), 2):
        assert (a[2:] <= b[:2]).any() or (b[2:] <= a[:2]).any()


def test_every_figure_is_offered_with_few_arguments(tuned, model, study):
    data, plot = study[0], tuned.plot
    test = permutation_test(model, data, n_permutations=19, cv=3)
    draws = bootstrap(model, data, n_resamples=20)
    charts = {name: getattr(plot, name)("blend") for name in ("circle", "observations", "weights")}
    for name in ("diagram", "path", "predictions", "relative_errors", "effects", "diagnosis"):
        charts[name] = getattr(plot, name)()
    charts["focus"] = plot.focus("blend", values=[2])
    charts["contributions"] = model.plot.contributions(test)
    charts["component_table"] = model.plot.component_table(test=test)
    charts["coefficients"] = model.plot.coefficients(response="smoke1", bootstrap=draws)
    assert set(charts) == {name for name in dir(plot) if not name.startswith("_")}
    assert all(f"  {name}(" in repr(plot) for name in charts)
    assert "smoke1" in json.dumps(charts["coefficients"].title)
    assert "taste" in json.dumps(charts["component_table"].title)
    given = model.plot.predictions("taste2", validation=cross_validate(model, data, cv=3))
    assert "taste2" in offline.spec_json(given)


def test_an_unfitted_model_draws_its_structure_and_nothing_else(study):
    model = pickle.loads(pickle.dumps(THEME(*study[1:])))
    assert hasattr(model, "plot") and "THEME" in model._repr_html_()
    assert "5 columns" in words(model.plot.diagram()) and "`fit`" in repr(model.plot)
    with pytest.raises(ModelError, match="`fit`"):
        model.plot.circle("blend")


def test_the_example_in_the_manual_saves_its_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(first_block("docs/plots.md", "python"), {})
    assert (tmp_path / "tobacco.pdf").read_bytes().startswith(b"%PDF")
