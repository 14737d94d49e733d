"""The figures of results show the results' own numbers, at any size and under any names."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from result_figures import chain_study, close, records, subtitle, words

from costructure import THEME, plots, read_table
from costructure.errors import InputError
from costructure.inference import bootstrap
from costructure.interactions import pair_coverage, stable_set
from costructure.plots.offline import spec_json
from costructure.selection import backward_selection, cross_validate

HOSTILE = ["</script>", "=SUM(A1)", "a.b[1]", 'é "q" \\']
LARGEST_SPEC = 150_000


@pytest.fixture(scope="module")
def study():
    themes = {"a": ["a1", "a2", "a3"], "b": ["b1", "b2", "b3"], "m": ["m1", "m2"]}
    return chain_study(themes | {"end": ["y1", "y2"]}, [f"r{k}" for k in range(40)])


@pytest.fixture(scope="module")
def hostile():
    themes = {
        "<b>'t'": HOSTILE[:3],
        "x.y": [HOSTILE[3], 7, "datum.x"],
        "m[0]\\": ["<i>\\'", "constructor"],
        '"end"': ['y"]', 12],
    }
    rows = pd.MultiIndex.from_arrays([["<u>"] * 40, np.arange(40) // 2], names=["level", "left"])
    return chain_study(themes, rows)


@pytest.mark.parametrize("level", ["overall", "equation", "response"])
def test_the_path_shows_each_models_measures(study, level):
    selection = study.selection
    table = {"equation": selection.by_equation, "response": selection.by_column}.get(level)
    chart = plots.path(selection, level, ["error", "q2", "r2", "relative_error"])
    shown = records(chart, "series")
    true = selection.path.loc[shown["model"]] if table is None else table
    if table is not None:
        assert list(zip(shown["model"], shown["series"], strict=True)) == table.index.tolist()
    close(shown[["error", "r2"]], true[["error", "r2"]])
    close(shown["q2"], 1 - true["error"])
    close(shown["relative_error"], 100 * true["relative_error"])


def test_the_path_marks_the_choice_and_spells_out_names(study):
    selection = study.selection
    other = selection.path.index[-1]
    chart = plots.path(selection, highlight=other)
    assert other != selection.chosen
    assert {f"chosen: {selection.chosen}", f"shown: {other}", *selection.path.index} <= {
        *words(chart)
    }
    assert ", ".join(selection.counts.columns) in subtitle(chart)
    counts = records(chart, "count").groupby("model")["count"]
    assert all("_".join(map(str, own)) == name for name, own in counts)


def test_predictions_are_the_held_out_ones(study):
    validation, asked = study.validation, ["y2", "m1"]
    chart = plots.predictions(validation, asked)
    points = records(chart, "measured")
    for panel, name in enumerate(asked):
        own = points[points["panel"] == panel]
        assert own["row"].tolist() == study.training.index.tolist()
        close(own["measured"], study.training[name])
        close(own["predicted"], validation.predictions[name])
    headings = records(chart, "title")
    assert headings["title"].tolist() == asked
    assert headings["remark"].tolist() == [f"Q² = {validation.q2[name]:.2f}" for name in asked]


def test_limits_in_units_and_in_per_cent_share_one_axis(study):
    validation = study.validation
    limits = {"m1": "50%", "y2": validation.rmse["y2"] / 4}
    chart = plots.relative_errors(validation, limits)
    shown = records(chart, "verdict").set_index("name")
    close(shown["error"], 100 * validation.relative_error)
    close(shown["limit"].dropna(), [50, 100 * limits["y2"] / study.training["y2"].mean()])
    assert shown["verdict"].str[:2].tolist() == ["be", "no", "no", "ab"]
    share = validation.within(limits)["y2"]
    assert f"{share:.0%} of rows" in records(chart, "remark").set_index("name")["remark"]["y2"]
    assert "limit" not in subtitle(plots.relative_errors(validation))


def test_per_cent_of_a_centred_response_is_called_into_doubt(study):
    centred = study.training.assign(y1=study.training["y1"] - study.training["y1"].mean())
    chart = plots.relative_errors(cross_validate(study.model, centred, cv=3))
    remarks = records(chart, "remark").set_index("name")["remark"]
    assert remarks.index[remarks.str.contains("†")].tolist() == ["y1"]


def test_the_component_table_has_the_tests_marks(study):
    shown = records(plots.component_table(study.model, "m", study.test), "text")
    close(shown["value"], study.model.component_coef_["m"].T.to_numpy().ravel())
    marked = study.test.marked_coefficients["m"].T.to_numpy().ravel()
    assert shown["text"].str.count(r"\*").tolist() == [own.count("*") for own in marked]
    assert shown["text"].str.contains("*", regex=False).any()
    assert not records(plots.component_table(study.model, "m"), "text")["p"].notna().any()


def test_coefficients_and_their_intervals_are_standardised(study):
    chart = plots.coefficients(study.model, "end", "y2", study.draws)
    shown = records(chart, "lower").set_index("name")
    factor = study.training.std() / study.training["y2"].std()
    tables = study.model.coef_, study.draws.coef_lower, study.draws.coef_upper
    assert sorted(shown.index) == sorted(tables[0]["end"].index)
    for field, table in zip(["value", "lower", "upper"], tables, strict=True):
        close(shown[field], (table["end"]["y2"] * factor)[shown.index])
    best = study.model.r2_[["y1", "y2"]].idxmax()
    assert plots.coefficients(study.model, "end")["title"]["text"].endswith(best)


def test_contributions_and_effects_are_the_results(study):
    table = study.test.contributions
    close(records(plots.contributions(study.test), "unique")[table.columns], table)
    effects, routes = study.model.effects(), ["direct", "indirect", "total"]
    close(records(plots.effects(effects), "total")[routes], effects.themes)
    close(records(plots.effects(effects, "end"), "total")[routes], effects.themes.loc["end"])
    shown = records(plots.effects(effects, response="y1"), "total").set_index("name")
    factor = study.training.std() / study.training["y1"].std()
    assert len(shown) == 8
    for route in routes:
        close(shown[route], (getattr(effects, route)["end"]["y1"] * factor)[shown.index])


def test_the_diagnosis_labels_and_explains_flagged_rows(study):
    diagnosis = study.model.diagnose(study.data)
    chart = plots.diagnosis(diagnosis, "a")
    shown = records(chart, "row").set_index("row").loc[study.data.index]
    close(shown["t2"], diagnosis.t2["a"])
    close(shown["distance"], diagnosis.distance["a"])
    rules = records(chart, "t2_end")
    for k, measure in enumerate(["t2", "distance"]):
        close(rules.loc[k, [measure, f"{measure}_end"]], diagnosis.limits.loc["a", measure])
    assert (shown["causes"] != "-").equals(diagnosis.flagged["a"])
    assert "a1" in shown["causes"]["r7"]
    assert "r7" in words(chart)


def test_corners_count_as_pair_coverage_with_ties_gaps_and_non_detects(tmp_path):
    lines = ["<0.5,1,3", "<0.5,2,4", "1,1,5", "1,2,9", "1,,2", "2,1,6", "3,2,12", "4,2,", "5,2,14"]
    (file := tmp_path / "pair.csv").write_text("\n".join(["u,v,y", *lines]))
    data = read_table(file)
    detail = pair_coverage(data["u"], data["v"], 2)[1]
    shown = records(plots.corners(data, "u", "v", 2), "corner")
    assert len(shown) == 4
    for corner, label in zip(shown["corner"], shown["label"], strict=True):
        assert f": {detail[corner]} row" in label
        assert ("too few" in label) == (detail[corner] < 2)
    means = records(plots.interaction(data, "y", "u", "v"), "rows")
    assert means["response"].tolist() == [6.5, 13, 4, 6]
    assert means["rows"].tolist() == [2, 2, 2, 1]
    close(means["upper"], [6.5 + 12.706 * 2.5, 13 + 12.706, 4 + 12.706, np.nan])


def test_an_interactions_response_is_matched_by_label(study):
    data = study.data
    charts = [
        plots.interaction(data, "m1", "a1", "b1"),
        plots.interaction(data, data["m1"][::-1], "a1", "b1"),
        plots.interaction(data, data[["m1", "m2"]], "a1", "b1", response="m1"),
    ]
    assert len({json.dumps(own.to_dict(validate=False)["datasets"]) for own in charts}) == 1


def test_frequencies_show_the_stable_set_and_its_bound(study):
    chart, kept = plots.frequencies(study.picks, 0.6), stable_set(study.picks, cutoff=0.6)
    shown = records(chart, "frequency")
    close(shown["frequency"], study.picks["selection_frequency"])
    assert shown["name"][shown["verdict"] == "stable"].tolist() == kept.names != []
    assert f"at most {kept.bound:.2g}" in subtitle(chart)
    assert subtitle(plots.frequencies(study.picks, kept)) == subtitle(chart)
    assert "at most" not in subtitle(plots.frequencies(study.picks, 0.3))


RESPONSES = ["<i>\\'", "constructor", 'y"]', "12"]
FIGURES = {
    "path": (lambda s: plots.path(s.selection, "response"), [*RESPONSES, "<b>'t'"]),
    "predictions": (lambda s: plots.predictions(s.validation), RESPONSES),
    "errors": (lambda s: plots.relative_errors(s.validation, {12: "5%"}), RESPONSES),
    "table": (lambda s: plots.component_table(s.model, "m[0]\\", s.test), ["<b>'t'_1", "<i>\\'"]),
    "coefficients": (lambda s: plots.coefficients(s.model, "m[0]\\", None, s.draws), HOSTILE),
    "contributions": (lambda s: plots.contributions(s.test), ["<b>'t'", 'Predicting "end"']),
    "themes": (lambda s: plots.effects(s.model.effects()), ["x.y", "m[0]\\"]),
    "variables": (lambda s: plots.effects(s.model.effects(), response=12), HOSTILE),
    "diagnosis": (lambda s: plots.diagnosis(s.model.diagnose(s.data)), ["<u>, 3", "<b>'t'"]),
    "corners": (lambda s: plots.corners(s.data, *HOSTILE[2:]), HOSTILE[2:]),
    "interaction": (lambda s: plots.interaction(s.data, *HOSTILE[1:]), HOSTILE[1:]),
    "frequencies": (lambda s: plots.frequencies(s.picks), [*HOSTILE, "7"]),
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_is_valid_and_shows_names_as_typed(hostile, name):
    draw, names = FIGURES[name]
    chart = draw(hostile)
    assert '"tooltip"' in json.dumps(chart.to_dict(validate=True))
    assert set(names) <= set(words(chart))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda s: plots.path(None), "needs the result of `backward_selection`"),
        (lambda s: plots.path(s.selection, "responses"), "Did you mean 'response'"),
        (lambda s: plots.path(s.selection, measure="eror"), "Did you mean 'error'"),
        (lambda s: plots.path(s.selection, highlight="9"), "not a model on this path"),
        (lambda s: plots.predictions(s.validation, "a1"), "'a1' is not a response"),
        (lambda s: plots.predictions(s.validation, []), "empty"),
        (lambda s: plots.relative_errors(s.validation, {"zz": 1}), "not a response"),
        (lambda s: plots.component_table(s.model, "a"), "Choose from 'm', 'end'"),
        (lambda s: plots.component_table(THEME(), "m"), "Call `fit` first"),
        (lambda s: plots.coefficients(s.model, "m", "y1"), "not a response of 'm'"),
        (lambda s: plots.coefficients(s.model, "m", None, s.test), "not a PermutationTest"),
        (lambda s: plots.effects(s.model.effects(), "m", "y1"), "not a response of 'm'"),
        (lambda s: plots.diagnosis(s.model.diagnose(s.data), "zz"), "'zz' is not a theme"),
        (lambda s: plots.corners(s.data, "a1", "a1"), "two columns"),
        (lambda s: plots.corners(s.data.assign(a1=np.nan), "a1", "a2"), "No row has a value"),
        (lambda s: plots.interaction(s.data, s.data, "a1", "a2"), "Name one as `response`"),
        (lambda s: plots.frequencies(s.picks, 75), "at most 1"),
        (lambda s: plots.frequencies(s.data), "`stability_selection`"),
    ],
)
def test_mistakes_are_named(study, draw, message):
    with pytest.raises(InputError, match=message):
        draw(study)


def test_a_test_of_another_model_is_refused(study):
    other = THEME(study.model.themes, study.model.equations, 1).fit(study.training)
    with pytest.raises(InputError, match="another model"):
        plots.component_table(other, "m", study.test)


def test_wide_data_with_many_responses_stays_small_and_says_what_is_shown():
    rng = np.random.default_rng(0)
    latent, along = rng.normal(size=(15, 3)), np.linspace(0, 9, 3000)
    blocks = {
        "nir": pd.DataFrame(latent @ np.sin(np.outer([1, 2, 3], along))).add_prefix("nm_"),
        "genes": pd.DataFrame(rng.normal(size=(15, 3000))).add_prefix("gene_"),
        "taste": pd.DataFrame(latent @ rng.normal(size=(3, 60)) + rng.normal(size=(15, 60))),
    }
    model = THEME(equations={"taste": ["nir", "genes"]}).fit(blocks)
    validation, draws = cross_validate(model, blocks, cv=3), bootstrap(model, blocks, n_resamples=4)
    charts = {
        "30 largest of 3,000": plots.coefficients(model, "taste", 5, draws),
        "30 largest of 6,000": plots.effects(model.effects(), response=5),
        "12 of 60": plots.predictions(validation),
        "50 of 60 responses:": plots.relative_errors(validation),
        "50 of 60 responses with": plots.component_table(model, "taste"),
        "7 of 60": plots.path(backward_selection(model, blocks, cv=3), "response"),
    }
    for said, chart in charts.items():
        assert said in subtitle(chart)
        assert len(spec_json(chart)) < LARGEST_SPEC
    true = (model.coef_["taste"][5] * pd.concat(blocks.values(), axis=1).std()).dropna()
    chart = charts["30 largest of 3,000"]
    assert {*records(chart, "verdict")["name"]} == {
        *true.filter(like="gene").abs().nlargest(30).index
    }
    assert true.filter(like="nm_").abs().idxmax() in {*records(chart, "at", "upper")["name"]}
    titles = records(charts["12 of 60"], "title")["title"].tolist()
    assert [titles[0], titles[-1]] == [str(validation.q2.idxmax()), str(validation.q2.idxmin())]


def test_a_long_path_stays_small(study):
    selection, names = study.selection, [f"{k}_2_2_2" for k in range(150, 0, -1)]
    index = pd.MultiIndex.from_product([names, range(49)])
    values = np.random.default_rng(0).random((len(index), 3))
    long = replace(
        selection,
        path=selection.path.iloc[[0] * 150].set_axis(names).assign(chosen=np.arange(150) == 70),
        counts=selection.counts.iloc[[0] * 150].set_axis(names).assign(a=range(150, 0, -1)),
        by_column=pd.DataFrame(values, index, ["error", "r2", "relative_error"]),
    )
    chart = plots.path(long, "response")
    assert len(spec_json(chart)) < LARGEST_SPEC
    assert records(chart, "series")["model"].nunique() == 150


def test_tall_data_is_thinned_but_counted_in_full():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(100_000, 4)), columns=list("abcy"))
    data["y"] += data["a"]
    model = THEME({"x": list("abc"), "y": ["y"]}, {"y": ["x"]}, 1).fit(data)
    corners = plots.corners(data, "a", "b")
    charts = [
        plots.predictions(cross_validate(model, data, cv=2)),
        plots.diagnosis(model.diagnose(data + 9)),
        plots.interaction(data, "y", "a", "b"),
        corners,
    ]
    for chart in charts:
        assert "of 100,000 rows" in subtitle(chart)
        assert len(spec_json(chart)) < LARGEST_SPEC
    count = pair_coverage(data["a"], data["b"])[1]["low_low"]
    assert f"low, low: {count:,} rows" in records(corners, "corner")["label"].tolist()
