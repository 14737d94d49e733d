"""Row labels, names and their order, through fitting, cross-validation and selection."""

import numpy as np
import pandas as pd
import pytest
from compare import assert_same_predictions, assert_same_scores
from numpy.testing import assert_allclose
from simulated import CHAIN, planted

from costructure import THEME
from costructure.errors import InputError
from costructure.selection import backward_selection, cross_validate

every_entry_point = pytest.mark.parametrize("run", [THEME.fit, cross_validate, backward_selection])


@pytest.fixture
def study():
    data, themes, equations = planted(rows=20)
    return data.rename(index="lot {}".format), themes, equations


def shuffled(table, seed=0):
    return table.sample(frac=1, random_state=seed)


def backwards(mapping):
    return dict(reversed(mapping.items()))


def test_tables_by_theme_are_aligned_by_label(study):
    data, themes, equations = study
    tables = {theme: shuffled(data[themes[theme]], seed) for seed, theme in enumerate(themes)}
    model, expected = THEME(equations=equations).fit(tables), THEME(themes, equations).fit(data)
    for theme in themes:
        assert_allclose(model.scores_[theme].loc[data.index], expected.scores_[theme], atol=1e-6)
    assert_same_predictions(model.predict(tables).loc[data.index], expected.predict(data))
    assert_same_predictions(
        cross_validate(model, tables).predictions.loc[data.index],
        cross_validate(expected, data).predictions,
    )
    assert_allclose(
        backward_selection(model, tables).path["error"],
        backward_selection(expected, data).path["error"],
        atol=1e-6,
    )


def test_responses_weights_and_groups_are_aligned_by_label(study):
    data, themes, equations = study
    x, y = data.drop(columns=themes["taste"]), shuffled(data[themes["taste"]])
    weights = pd.Series(np.arange(1.0, 21), index=data.index)
    groups = pd.Series(np.arange(20) // 4, index=data.index)
    model = THEME(themes, equations).fit(x, y, sample_weight=shuffled(weights, 1))
    expected = THEME(themes, equations).fit(data, sample_weight=weights.to_numpy())
    assert_same_scores(model, expected)
    got = cross_validate(
        model, x, y, groups=shuffled(groups, 2), sample_weight=shuffled(weights, 3)
    )
    in_order = cross_validate(
        expected, data, groups=groups.to_numpy(), sample_weight=weights.to_numpy()
    )
    assert_same_predictions(got.predictions, in_order.predictions)


@every_entry_point
@pytest.mark.parametrize("label", ["stray", "lot 4"], ids=["differs", "repeats"])
def test_rows_that_cannot_be_matched_are_named(study, run, label):
    data, themes, equations = study
    tables = {theme: data[columns] for theme, columns in themes.items()}
    tables["taste"] = tables["taste"].rename(index={"lot 3": label})
    with pytest.raises(InputError, match=label):
        run(THEME(equations=equations), tables)
    with pytest.raises(InputError, match=label):
        run(THEME(themes, equations), data.drop(columns=themes["taste"]), tables["taste"])
    with pytest.raises(InputError, match=label):
        run(THEME(themes, equations), data, sample_weight=pd.Series(1.0, tables["taste"].index))


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([f"é {row}" for row in range(20)], name="sample"),
        pd.Index(range(100, 0, -5)),
        pd.Index(list("abcde") * 4),
        pd.MultiIndex.from_product([list("abcde"), range(4)]),
    ],
    ids=["text", "gaps", "repeats", "two levels"],
)
def test_row_labels_come_back_on_the_results(study, labels):
    data, themes, equations = study
    labelled = data.set_axis(labels)
    model, plain = THEME(themes, equations).fit(labelled), THEME(themes, equations).fit(data)
    for got, expected in [
        (model.scores_["blend"], plain.scores_["blend"]),
        (model.transform(labelled), plain.transform(data)),
        (model.predict(labelled), plain.predict(data)),
        (cross_validate(model, labelled).predictions, cross_validate(plain, data).predictions),
        (
            backward_selection(model, labelled).best_model.scores_["taste"],
            backward_selection(plain, data).best_model.scores_["taste"],
        ),
    ]:
        pd.testing.assert_frame_equal(got, expected.set_axis(labels))


def test_the_order_of_themes_equations_and_settings_does_not_matter(study):
    data, themes, equations = study
    options = {
        "n_components": {"blend": 3, "filter": 1, "smoke": 2, "taste": 1},
        "strength": {"blend": 0.5, "filter": 1.0, "smoke": 2.0, "taste": 3.0},
        "focus": {"blend": 2, "filter": None, "smoke": 1, "taste": None},
    }
    model = THEME(themes, equations, **options).fit(data)
    other = THEME(
        backwards(themes),
        {theme: predictors[::-1] for theme, predictors in backwards(equations).items()},
        **{name: backwards(setting) for name, setting in options.items()},
    ).fit(data)
    assert_same_scores(model, other, atol=1e-10)
    assert_same_predictions(other.predict(data), model.predict(data), atol=1e-10)
    first, second = backward_selection(model, data), backward_selection(other, data)
    assert first.counts.to_dict("records") == second.counts.to_dict("records")
    assert_allclose(first.path["error"], second.path["error"])


def test_a_tie_for_the_sign_goes_to_the_first_column_by_name(study):
    data, themes, _ = study
    data = data.assign(up=data["blend0"], down=-data["blend0"])
    for pair in (["up", "down"], ["down", "up"]):
        model = THEME({**themes, "pair": pair}, {"smoke": ["pair"]}, 1).fit(data)
        assert model.correlations_["pair"].loc["down", "pair_1"] == pytest.approx(1)


def test_new_data_may_have_its_columns_reordered_or_extra_ones(study):
    data, themes, equations = study
    model = THEME(themes, equations).fit(data)
    new = data.iloc[:, ::-1].assign(comment="fine", empty=np.nan)
    pd.testing.assert_frame_equal(model.predict(new), model.predict(data))
    pd.testing.assert_frame_equal(model.transform(new), model.transform(data))
    pd.testing.assert_frame_equal(
        backward_selection(model, data, test=new).path,
        backward_selection(model, data, test=data).path,
    )


@every_entry_point
@pytest.mark.parametrize(
    "options",
    [
        {"equations": {"smoke": ["blend", "filtre"]}},
        {"equations": {"filtre": ["blend"]}},
        {"covariates": ["filtre"]},
        {"n_components": {"filtre": 1}},
        {"strength": {"filtre": 2.0}},
        {"focus": {"filtre": 2}},
    ],
)
def test_a_misspelt_theme_gets_a_suggestion(study, run, options):
    data, themes, equations = study
    with pytest.raises(InputError, match=r"'filtre'.*Did you mean 'filter'"):
        run(THEME(themes, equations).set_params(**options), data)


@every_entry_point
def test_a_misspelt_column_gets_a_suggestion(study, run):
    data, themes, equations = study
    with pytest.raises(InputError, match=r"'nicotin'.*Did you mean 'nicotine'"):
        run(THEME({**themes, "taste": ["nicotin"]}, equations, 1), data.assign(nicotine=range(20)))


@pytest.mark.parametrize("column", ["blend2", "smoke2"])
def test_a_misspelt_column_of_new_data_gets_a_suggestion(study, column):
    data, themes, equations = study
    model = THEME(themes, equations).fit(data)
    with pytest.raises(InputError, match=rf"'{column}'.*Did you mean '{column.title()}'"):
        model.predict(data.rename(columns={column: column.title()}))


def test_a_misspelt_column_of_groups_gets_a_suggestion(study):
    data, themes, equations = study
    with pytest.raises(InputError, match=r"'bacth'.*Did you mean 'batch'"):
        cross_validate(THEME(themes, equations), data.assign(batch=range(20)), groups="bacth")


@every_entry_point
@pytest.mark.parametrize(
    ("equations", "named"),
    [
        ({**CHAIN, "blend": ["taste"]}, ["blend", "smoke", "taste"]),
        ({"smoke": ["smoke"]}, ["smoke"]),
    ],
)
def test_a_cycle_is_named(study, run, equations, named):
    data, themes, _ = study
    with pytest.raises(InputError) as refusal:
        run(THEME(themes, equations), data)
    assert all(theme in str(refusal.value) for theme in named)


@every_entry_point
def test_a_column_in_two_themes_is_named_with_both(study, run):
    data, themes, equations = study
    with pytest.raises(InputError) as refusal:
        run(THEME({**themes, "filter": ["filter0", "blend1"]}, equations), data)
    assert all(name in str(refusal.value) for name in ["'blend1'", "'blend'", "'filter'"])


@every_entry_point
def test_a_column_name_that_the_table_repeats_is_named(study, run):
    data, themes, equations = study
    with pytest.raises(InputError, match="blend1"):
        run(THEME(themes, equations), pd.concat([data, data["blend1"] ** 2], axis=1))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"n_components": -1}, "n_components"),
        ({"n_components": 1.5}, "n_components"),
        ({"n_components": {"blend": 1, "filter": 1, "smoke": 0, "taste": 1}}, "smoke"),
        ({"n_components": {"blend": 0, "filter": 0, "smoke": 1, "taste": 1}}, "smoke"),
        ({"covariates": ["smoke"]}, "smoke"),
        ({"strength": -1.0}, "strength"),
        ({"strength": np.nan}, "strength"),
        ({"focus": 0.5}, "focus"),
        ({"ridge": -0.1}, "ridge"),
        ({"shrinkage": -0.1}, "shrinkage"),
        ({"solver": "newtn"}, "newton"),
        ({"n_starts": 0}, "n_starts"),
        ({"max_sweeps": 0}, "max_sweeps"),
    ],
)
def test_an_impossible_setting_is_named(study, options, named):
    data, themes, equations = study
    with pytest.raises(InputError, match=named):
        THEME(themes, equations, **options).fit(data)


def test_unusual_names_are_shown_as_typed():
    data, _, _ = planted({"x": 3, "y": 3}, {"y": ["x"]})
    inputs, outputs = ["a.b", "c[0]", "1,2-diol"], ["[bold]é[/bold]", "<b>tar</b>", "=1+1"]
    data.columns = inputs + outputs
    source, target = "[red]in.put", "=<i>fumée"
    model = THEME({source: inputs, target: outputs}, {target: [source]}).fit(data)
    validation, selection = cross_validate(model, data), backward_selection(model, data)
    assert list(model.weights_[source].columns) == [f"{source}_1", f"{source}_2"]
    assert list(model.weights_[source].index) == list(model.coef_[target].index) == inputs
    assert list(model.predict(data).columns) == list(validation.q2.index) == outputs
    assert set(selection.counts.columns) == {source, target}
    assert set(selection.by_column.index.get_level_values(1)) == set(outputs)
    assert all(name in model.summary() for name in [source, target, *outputs])
    assert all(name in validation.summary() for name in [target, *outputs])
    assert source in selection.summary()


def test_the_users_table_and_settings_are_left_as_they_were(study):
    data, themes, equations = study
    original, model = data.copy(), THEME(themes, equations)
    backward_selection(model, data)
    cross_validate(model, data)
    assert not hasattr(model, "scores_")
    model.fit(data).predict(data)
    pd.testing.assert_frame_equal(data, original)
    assert (model.themes, model.equations) == planted()[1:]
