"""Ordinary but awkward numbers, through fitting, cross-validation and selection."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from compare import assert_same_predictions, assert_same_scores
from numpy.testing import assert_allclose
from simulated import CHAIN_WIDTHS, columns_of, planted, pure_noise
from sklearn.model_selection import KFold

from costructure import THEME
from costructure.errors import InputError, RankWarning
from costructure.selection import backward_selection, cross_validate

FOLDS = KFold(5)


@pytest.fixture(params=[(20, 40), (30, 5), (400, 5)], ids=["wide", "small", "tall"])
def study(request):
    rows, width = request.param
    return planted({**CHAIN_WIDTHS, "blend": width}, rows=rows)


def with_column(themes, theme, column):
    return {**themes, theme: [*themes[theme], column]}


def test_coefficients_reproduce_predictions_in_mixed_units(study):
    data, themes, equations = study
    data = data * np.where(np.arange(data.shape[1]) % 2, 1000, 1)
    model = THEME(themes, equations, shrinkage=0.1).fit(data)
    for dependent in equations:
        coef = model.coef_[dependent]
        by_hand = data[coef.index] @ coef + model.intercept_[dependent]
        assert_same_predictions(model.predict(data), by_hand, atol=1e-10)


@pytest.mark.parametrize(
    ("column", "factor", "offset"),
    [("smoke0", 1e6, 0), ("taste0", 1e-9, 0), ("blend0", 1, 1e9), ("smoke1", 1, 1e9)],
)
def test_units_and_offsets_change_neither_components_nor_selection(study, column, factor, offset):
    data, themes, equations = study
    changed = data.assign(**{column: data[column] * factor + offset})
    model = THEME(themes, equations)
    assert_same_scores(THEME(themes, equations).fit(changed), model.fit(data), atol=1e-5)
    before, after = (backward_selection(model, table, cv=FOLDS) for table in (data, changed))
    assert list(after.path.index) == list(before.path.index)
    assert_allclose(after.path["error"], before.path["error"], atol=1e-6)
    assert after.best_model.n_components_ == before.best_model.n_components_


@pytest.mark.parametrize("factor", [1e3, 1e9])
def test_a_wild_held_out_row_leaves_its_folds_model_unchanged(study, factor):
    data, themes, equations = study
    wild = data.copy()
    wild.iloc[0] *= factor
    model, neighbours = THEME(themes, equations), slice(1, len(data) // 5)
    before, after = (cross_validate(model, table, cv=FOLDS).predictions for table in (data, wild))
    assert not np.allclose(before.iloc[-1], after.iloc[-1], rtol=1e-3)
    assert_same_predictions(after.iloc[neighbours], before.iloc[neighbours])


@pytest.mark.parametrize("value", [0.0, 0.1, 7.0, 1e9 + 0.1])
@pytest.mark.parametrize("focus", [None, 2])
def test_a_constant_predictor_has_no_weight_and_changes_nothing(study, value, focus):
    data, themes, equations = study
    padded = data.assign(flat=value)
    plain = THEME(themes, equations, focus=focus).fit(data)
    model = THEME(with_column(themes, "blend", "flat"), equations, focus=focus).fit(padded)
    assert (model.weights_["blend"].loc["flat"] == 0).all()
    assert (model.coef_["smoke"].loc["flat"] == 0).all()
    assert np.isfinite(model.correlations_["blend"]).all(axis=None)
    assert_same_scores(model, plain)
    assert_same_predictions(model.predict(padded.assign(flat=5.0)), plain.predict(data))
    assert_same_predictions(
        cross_validate(model, padded, cv=FOLDS).predictions,
        cross_validate(plain, data, cv=FOLDS).predictions,
    )


@pytest.mark.parametrize("value", [0.0, 0.1])
def test_a_predictor_that_is_constant_within_a_fold_is_left_out_of_it(study, value):
    data, themes, equations = study
    padded = data.assign(rare=value)
    padded.loc[0, "rare"] = 3.0
    model = THEME(with_column(themes, "blend", "rare"), equations)
    got = cross_validate(model, padded, cv=FOLDS).predictions
    expected = cross_validate(THEME(themes, equations), data, cv=FOLDS).predictions
    assert np.isfinite(got).all(axis=None)
    assert_same_predictions(got.iloc[: len(data) // 5], expected.iloc[: len(data) // 5])


@pytest.mark.filterwarnings("ignore::costructure.errors.RankWarning")
def test_a_whole_theme_that_is_constant_within_a_fold_is_left_out_of_it():
    data, themes, _ = planted()
    data["rare"] = (data.index == 0).astype(float)
    themes = {**themes, "event": ["rare"]}
    got = cross_validate(THEME(themes, {"smoke": ["blend", "event"]}, 1), data, cv=FOLDS)
    expected = cross_validate(THEME(themes, {"smoke": ["blend"]}, 1), data, cv=FOLDS)
    assert_same_predictions(got.predictions.iloc[:6], expected.predictions.iloc[:6])


@pytest.mark.parametrize("value", [0.0, 0.1])
def test_a_constant_response_is_predicted_and_left_out_of_the_error(study, value):
    data, themes, equations = study
    padded = data.assign(flat=value)
    model = THEME(with_column(themes, "taste", "flat"), equations).fit(padded)
    assert_allclose(model.predict(padded)["flat"], value, rtol=1e-12)
    got = cross_validate(model, padded, cv=FOLDS)
    expected = cross_validate(THEME(themes, equations), data, cv=FOLDS)
    assert_allclose(got.predictions["flat"], value, rtol=1e-12)
    assert np.isnan(got.q2["flat"])
    assert got.error == pytest.approx(expected.error)
    assert_allclose(got.by_equation["q2"], expected.by_equation["q2"])
    path = backward_selection(model, padded, cv=FOLDS).path
    assert path["error"].iloc[0] == pytest.approx(expected.error)


def test_duplicated_columns_get_equal_weights(study):
    data, themes, equations = study
    model = THEME(with_column(themes, "filter", "copy"), equations)
    model.fit(data.assign(copy=data["filter0"]))
    for table in (model.weights_["filter"], model.coef_["smoke"], model.coef_["taste"]):
        assert table.loc["copy"].abs().max() > 1e-3
        assert_allclose(table.loc["copy"], table.loc["filter0"], atol=1e-10)


def test_a_mixture_that_sums_to_100_loses_one_dimension():
    data, themes, equations = planted()
    shares = data[themes["filter"]].abs()
    data[themes["filter"]] = 100 * shares.div(shares.sum(axis=1), axis=0)
    with pytest.warns(RankWarning, match="filter"):
        model = THEME(themes, equations, 3).fit(data)
    assert model.converged_
    assert model.n_components_ == {"blend": 3, "filter": 2, "smoke": 3, "taste": 3}
    assert model.weights_["filter"].abs().max(axis=None) < 100

    # As covariates, the three shares say no more than any two of them.
    full = THEME(themes, equations, covariates=["filter"]).fit(data)
    two = THEME({**themes, "filter": themes["filter"][:2]}, equations, covariates=["filter"])
    assert_same_predictions(full.predict(data), two.fit(data).predict(data))


@pytest.mark.parametrize("solver", ["newton", "fixed-point", "wolfe", "lbfgs"])
@pytest.mark.parametrize("options", [{}, {"focus": 2}, {"ridge": 0.0}])
@pytest.mark.parametrize("count", [1, 2])
def test_any_factor_of_a_factorial_design_is_found(solver, options, count):
    design = pd.DataFrame(product([-1.0, 1.0], repeat=4), columns=list("abcd"))
    themes, counts = {"design": list("abcd"), "result": ["y"]}, {"design": count, "result": 1}
    for factor in design:
        data = design.assign(y=design[factor])
        model, again = (
            THEME(themes, {"result": ["design"]}, counts, solver=solver, **options).fit(data)
            for _ in range(2)
        )
        assert model.converged_
        assert_allclose(model.scores_["design"]["design_1"], design[factor], atol=1e-6)
        assert_allclose(model.predict(design)["y"], design[factor], atol=1e-6)
        assert_same_scores(model, again, atol=0)


@pytest.mark.parametrize("width", [1, 3])
def test_equally_wide_themes_with_all_their_components_give_least_squares(width):
    data, themes, equations = planted(dict.fromkeys(CHAIN_WIDTHS, width))
    model = THEME(themes, equations, width).fit(data)
    design = data[columns_of(themes, equations["smoke"])].assign(intercept=1.0)
    fitted = design.to_numpy() @ np.linalg.lstsq(design, data[themes["smoke"]])[0]
    assert model.converged_
    assert_allclose(model.predict(data)[themes["smoke"]], fitted, atol=1e-8)
    assert backward_selection(model, data, cv=FOLDS).path["error"].min() < 0.5


def test_more_components_than_the_rank_are_capped_with_a_notice():
    data, themes, equations = planted({**CHAIN_WIDTHS, "blend": 20}, rows=8)
    counts = {"blend": 12, "filter": 5, "smoke": 2, "taste": 1}
    with pytest.warns(RankWarning):
        model = THEME(themes, equations, counts).fit(data)
    assert model.n_components_ == {"blend": 7, "filter": 3, "smoke": 2, "taste": 1}
    assert model.scores_["blend"].shape == (8, 7)
    notices = " ".join(model.notices_)
    assert "blend" in notices
    assert "filter" in notices
    assert all(notice in model.summary() for notice in model.notices_)


@pytest.mark.filterwarnings("ignore::costructure.errors.RankWarning")
def test_components_are_capped_again_within_each_fold():
    data, themes, equations = planted({"x": 20, "y": 2}, {"y": ["x"]}, rows=8)
    model = THEME(themes, equations, {"x": 7, "y": 1})
    got = cross_validate(model, data, cv="loo").predictions
    capped = cross_validate(THEME(themes, equations, {"x": 6, "y": 1}), data, cv="loo")
    assert_same_predictions(got, capped.predictions)


@pytest.mark.parametrize("ridge", [0.0, 0.1])
def test_a_response_that_is_fitted_exactly(ridge):
    data, themes, _ = planted()
    data["exact"] = data[themes["filter"]] @ [1.0, -2.0, 0.5] + 4
    counts = {"blend": 2, "filter": 3, "result": 1}
    model = THEME({**themes, "result": ["exact"]}, {"result": ["blend", "filter"]}, counts)
    model.set_params(ridge=ridge).fit(data)
    assert model.converged_
    assert model.r2_["exact"] == pytest.approx(1)
    assert_allclose(model.coef_["result"].loc[themes["filter"], "exact"], [1, -2, 0.5])
    assert cross_validate(model, data, cv=FOLDS).q2["exact"] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_validation_finds_nothing_in_wide_noise(seed):
    data, themes, equations = pure_noise({"x": 500, "y": 3}, {"y": ["x"]}, rows=20, seed=seed)
    model = THEME(themes, equations).fit(data)
    assert model.r2_.mean() > 0.5
    assert cross_validate(model, data).q2.mean() < 0.05


@pytest.mark.parametrize("value", [np.inf, -np.inf])
@pytest.mark.parametrize("run", [THEME.fit, cross_validate, backward_selection])
def test_an_infinite_cell_is_refused_by_row_and_column(run, value):
    data, themes, equations = planted()
    data.loc[17, "blend2"] = value
    with pytest.raises(InputError, match="blend2") as refusal:
        run(THEME(themes, equations), data)
    assert "17" in str(refusal.value)


@pytest.mark.parametrize(
    "weights", [[-1.0] + [1.0] * 29, [np.nan] + [1.0] * 29, [0.0] * 30, [1.0] * 29]
)
def test_unusable_row_weights_are_refused(weights):
    data, themes, equations = planted()
    with pytest.raises(InputError, match="weight"):
        THEME(themes, equations).fit(data, sample_weight=weights)
