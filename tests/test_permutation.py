"""Permutation tests and the contributions of themes, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import t as student
from simulated import columns_of, planted, pure_noise
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from costructure import THEME, THEMECV
from costructure.errors import InputError
from costructure.inference import bootstrap, permutation_test, theme_contributions
from costructure.inference.components import partial_correlations
from costructure.resampling.permuting import Complement

ONE = {"y": ["a", "b"]}


@pytest.mark.parametrize(("rows", "removed"), [(8, 1), (20, 7), (30, 29)])
@pytest.mark.parametrize("indicators", [False, True])
def test_the_complement_is_orthonormal_and_invertible(rows, removed, indicators):
    random = np.random.default_rng(rows)
    basis = np.linalg.qr(random.normal(size=(rows, removed)))[0]
    if indicators:
        basis = np.eye(rows)[:, -removed:]
    complement = Complement(basis)
    axes = complement.into(np.eye(rows))
    assert_allclose(axes @ axes.T, np.eye(rows - removed), atol=1e-10)
    assert_allclose(axes @ basis, 0, atol=1e-10)
    assert_allclose(complement.back(np.eye(rows - removed)), axes.T, atol=1e-10)


def test_one_column_gets_the_p_value_of_least_squares():
    data, themes, _ = pure_noise({"a": 3, "b": 1, "y": 1}, rows=60)
    data["y0"] += data["a0"] + 0.15 * data["b0"]
    x = np.column_stack([np.ones(60), data.drop(columns="y0")])
    slopes, (squares,), *_ = np.linalg.lstsq(x, data["y0"])
    t = slopes[-1] / np.sqrt(squares / 55 * np.linalg.inv(x.T @ x)[-1, -1])
    test = permutation_test(THEME(themes, ONE, 1), data, n_permutations=9999)
    assert test.p_values["y", "b"] == pytest.approx(2 * student.sf(abs(t), 55), abs=0.02)


def test_partial_correlations_match_successive_regressions():
    values = np.random.default_rng(0).normal(size=(20, 4))
    scores, y = values[:, :3], values[:, 3:]
    left = np.array([(y * y).sum(), *(np.linalg.lstsq(scores[:, :k], y)[1][0] for k in (1, 2, 3))])
    assert_allclose(partial_correlations(scores, y)[:, 0], 1 - left[1:] / left[:-1])


def test_contributions_with_all_components_are_those_of_least_squares():
    data, themes, _ = planted({"a": 3, "b": 2, "y": 1}, ONE)
    y = data["y0"]

    def r2_and_q2(*names):
        x = data[columns_of(themes, names)]
        held_out = cross_val_predict(LinearRegression(), x, y, cv=LeaveOneOut())
        q2 = 1 - ((y - held_out) ** 2).mean() / y.var(ddof=0)
        return np.array([LinearRegression().fit(x, y).score(x, y), q2])

    table = theme_contributions(THEME(themes, ONE, {"a": 3, "b": 2, "y": 1}), data).loc["y"]
    for theme, other in ("ab", "ba"):
        unique, loss = r2_and_q2("a", "b") - r2_and_q2(other)
        assert_allclose(table.loc[theme], [unique, r2_and_q2(theme)[0] - unique, loss], atol=1e-6)


def test_only_the_component_that_acts_is_marked():
    data, themes, _ = pure_noise({"a": 4, "b": 3, "y": 1}, rows=80)
    data[themes["a"]] = data[themes["a"]].add(2 * data["y0"], axis=0)
    test = permutation_test(THEME(themes, ONE, {"y": 1}), data, n_permutations=199)
    assert [text.count("*") for text in test.marked_coefficients["y"]["y0"]] == [2, 0, 0, 0]


def test_workers_do_not_change_the_result():
    data, themes, equations = planted(noise=2)
    one, two = (
        permutation_test(THEME(themes, equations), data, n_permutations=99, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    assert_frame_equal(one.contributions, two.contributions)
    for dependent in equations:
        assert_frame_equal(one.component_p_values[dependent], two.component_p_values[dependent])


def test_copies_of_rows_add_no_evidence_when_grouped():
    data, themes, equations = planted(noise=2)
    model, copies = THEME(themes, equations), data.loc[data.index.repeat(3)]
    grouped = permutation_test(model, copies.reset_index(), groups="index", n_permutations=99)
    assert_allclose(grouped.p_values, permutation_test(model, data, n_permutations=99).p_values)


@pytest.mark.parametrize("count", [1, 5])
def test_too_few_groups_give_a_notice_and_no_p_value(count):
    data, themes, equations = planted()
    test = permutation_test(THEME(themes, equations), data, groups=np.arange(30) % count)
    assert test.p_values.isna().all() and test.equation_p_values.isna().all()
    assert test.component_p_values["smoke"].isna().all(axis=None)
    assert "too few for a permutation test" in test.summary()


def test_no_permutations_are_refused():
    data, themes, equations = planted()
    with pytest.raises(InputError, match="n_permutations"):
        permutation_test(THEME(themes, equations), data, n_permutations=0)


AWKWARD = {
    "factor": (lambda d: d.assign(b0=pd.qcut(d["b0"], 3, list("xyz"))), {}),
    "gaps": (lambda d: d.mask(np.random.default_rng(0).random(d.shape) < 0.05), {}),
    "logarithms": (lambda d: np.exp(d / d.std()), {"preprocess": {"transform": "log"}}),
    "centred only": (lambda d: d, {"preprocess": {"scale": "centre"}}),
    "covariate": (lambda d: d, {"covariates": ["b"]}),
    "no components": (lambda d: d, {"n_components": {"b": 0}}),
    "constant column": (lambda d: d.assign(a1=1.0), {}),
    "constant response": (lambda d: d.assign(y1=1.0), {}),
    "wide": (lambda d: d, {}),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_is_tested_and_bootstrapped(case):
    data, themes, _ = planted({"a": 90 if case == "wide" else 4, "b": 3, "y": 3}, ONE, rows=40)
    change, settings = AWKWARD[case]
    data = change(data)
    model = THEME(themes, ONE, **settings).fit(data)
    test = permutation_test(model, data, n_permutations=39)
    assert (test.p_values <= 0.05).all()
    assert np.isfinite(test.contributions).all(axis=None)
    p_values = test.component_p_values["y"]
    assert p_values.index.equals(model.component_coef_["y"].index)
    assert p_values["y0"].min() <= 0.05 and p_values.notna().all(axis=None)

    found, coefficients = bootstrap(model, data, n_resamples=30), model.coef_["y"]
    assert_allclose((found.coef_lower["y"] + found.coef_upper["y"]) / 2, coefficients, atol=1e-6)
    assert (found.coef_lower["y"] * found.coef_upper["y"] > 0).any(axis=None)
    assert found.stability.between(0.3, 1 + 1e-9).all()
    for theme, correlations in model.correlations_.items():
        assert (found.correlation_lower[theme] <= correlations + 1e-6).all(axis=None)
        assert (found.correlation_upper[theme] >= correlations - 1e-6).all(axis=None)


def test_tuning_has_no_say_in_a_themes_p_value():
    data, themes, _ = planted({"a": 4, "b": 3, "y": 2}, ONE, noise=2)
    fixed, unfitted, fitted = (
        permutation_test(model, data, n_permutations=39)
        for model in (THEME(themes, ONE), THEMECV(themes, ONE), THEMECV(themes, ONE).fit(data))
    )
    assert_allclose(fitted.p_values, fixed.p_values)
    assert_frame_equal(fitted.contributions, unfitted.contributions)
    assert_frame_equal(fitted.component_p_values["y"], unfitted.component_p_values["y"])
