"""Settings at which THEME must equal a method that is already known."""

import numpy as np
import pandas as pd
import pytest
from compare import assert_same_predictions, assert_same_scores
from numpy.testing import assert_allclose
from simulated import CHAIN_WIDTHS, columns_of, name_columns, planted, pure_noise
from sklearn.cross_decomposition import PLSSVD, PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.preprocessing import scale
from twin import Twin

from costructure import THEME

SOLVERS = ["newton", "fixed-point", "wolfe", "lbfgs"]


def as_scores(components, block):
    """Components at variance 1, each positively correlated with its closest column."""
    scores = scale(components)
    covariances = scale(block).T @ scores
    closest = np.abs(covariances).argmax(axis=0)
    return scores * np.sign(covariances[closest, np.arange(scores.shape[1])])


def principal_scores(block, count):
    return as_scores(PCA(count).fit_transform(scale(block)), block)


@pytest.mark.parametrize("ridge", [0.0, 0.1])
def test_one_component_a_side_is_the_first_pls_component(ridge):
    data, themes, equations = pure_noise({"x": 6, "y": 4}, {"y": ["x"]})
    x, y = data[themes["x"]], data[themes["y"]]
    model = THEME(themes, equations, 1, ridge=ridge).fit(data)
    x_scores, y_scores = PLSSVD(1).fit_transform(x, y)
    assert not np.allclose(as_scores(x_scores, x), principal_scores(x, 1), atol=0.1)
    assert_allclose(model.scores_["x"], as_scores(x_scores, x), atol=1e-6)
    assert_allclose(model.scores_["y"], as_scores(y_scores, y), atol=1e-6)
    pls = PLSRegression(1, tol=1e-20, max_iter=10_000).fit(x, y)
    assert_allclose(model.predict(data), pls.predict(x), atol=1e-6)


def test_a_large_strength_gives_principal_components():
    data, themes, equations = planted()
    strong = THEME(themes, equations, strength=1e7).fit(data)
    usual = THEME(themes, equations).fit(data)
    for theme, columns in themes.items():
        expected = principal_scores(data[columns], 2)
        assert not np.allclose(usual.scores_[theme], expected, atol=1e-3)
        assert_allclose(strong.scores_[theme], expected, atol=1e-5)


def test_strength_acts_on_its_own_theme():
    data, themes, equations = pure_noise()
    strength = {**dict.fromkeys(themes, 1.0), "blend": 1e7}
    scores = THEME(themes, equations, strength=strength).fit(data).scores_
    assert_allclose(scores["blend"], principal_scores(data[themes["blend"]], 2), atol=1e-4)
    assert not np.allclose(scores["smoke"], principal_scores(data[themes["smoke"]], 2), atol=0.1)


@pytest.mark.parametrize("covariates", [[], ["filter"]])
def test_all_components_give_weighted_least_squares(covariates):
    data, themes, equations = planted()
    weights = np.random.default_rng(1).uniform(0.2, 3, len(data))
    counts = {theme: width for theme, width in CHAIN_WIDTHS.items() if theme not in covariates}
    model = THEME(themes, equations, counts, covariates=covariates)
    model.fit(data, sample_weight=weights)
    for dependent, predictors in equations.items():
        x, y = data[columns_of(themes, predictors)], data[themes[dependent]]
        ols = LinearRegression().fit(x, y, sample_weight=weights)
        assert_allclose(model.coef_[dependent].loc[x.columns, y.columns], ols.coef_.T, atol=1e-8)
        assert_allclose(model.intercept_[dependent][y.columns], ols.intercept_, atol=1e-7)
        r2 = r2_score(y, ols.predict(x), sample_weight=weights, multioutput="raw_values")
        assert_allclose(model.r2_[y.columns], r2)


def test_component_coefficients_are_a_regression_on_the_scores():
    data, themes, equations = planted()
    model = THEME(themes, equations).fit(data)
    for dependent, predictors in equations.items():
        scores = pd.concat([model.scores_[theme] for theme in predictors], axis=1)
        ols = LinearRegression().fit(scores, scale(data[themes[dependent]]))
        assert_allclose(model.component_coef_[dependent].loc[scores.columns], ols.coef_.T)


def test_scores_are_standard_uncorrelated_and_given_by_the_weights():
    data, themes, equations = planted()
    model = THEME(themes, equations, 3).fit(data)
    transformed = model.transform(data)
    for theme, columns in themes.items():
        scores = model.scores_[theme]
        assert list(scores.columns) == [f"{theme}_1", f"{theme}_2", f"{theme}_3"]
        assert_allclose(scores.mean(), 0, atol=1e-10)
        assert_allclose(scores.cov(ddof=0), np.eye(3), atol=1e-10)
        assert_allclose(scale(data[columns]) @ model.weights_[theme], scores, atol=1e-10)
        assert_allclose(transformed[scores.columns], scores, atol=1e-10)


@pytest.mark.parametrize("blend_width", [5, 60])
@pytest.mark.parametrize("options", [{}, {"focus": 2, "shrinkage": 0.2}])
def test_whole_number_weights_equal_repeated_rows(blend_width, options):
    data, themes, equations = planted({**CHAIN_WIDTHS, "blend": blend_width})
    repeats = np.arange(len(data)) % 4  # a quarter of the rows have weight 0
    weighted = THEME(themes, equations, **options).fit(data, sample_weight=repeats)
    repeated = THEME(themes, equations, **options).fit(data.loc[data.index.repeat(repeats)])
    assert weighted.criterion_ == pytest.approx(repeated.criterion_)
    assert_allclose(weighted.r2_, repeated.r2_, atol=1e-7)
    assert_same_predictions(weighted.predict(data), repeated.predict(data))
    for theme, scores in weighted.scores_.items():
        assert_allclose(scores, repeated.transform(data)[scores.columns], atol=1e-6, err_msg=theme)


@pytest.mark.filterwarnings("ignore::costructure.errors.ConvergenceWarning")
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("options", [{}, {"strength": 0.1}, {"focus": 3, "ridge": 0.0}])
def test_with_one_component_a_theme_the_criterion_never_falls(solver, options):
    for seed in range(3):
        data, themes, equations = pure_noise(seed=seed)
        path = [Twin(data, themes, equations, 1, **options).criterion()]
        for sweeps in range(1, 13):
            model = THEME(themes, equations, 1, solver=solver, max_sweeps=sweeps, **options)
            path.append(model.fit(data).criterion_)
        assert path[-1] > path[1] > path[0]
        assert np.diff(path).min() > -1e-10


@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize("blend_width", [5, 60])
@pytest.mark.parametrize(
    "options", [{}, {"strength": 0.3, "ridge": 0.0}, {"focus": 2}, {"covariates": ["filter"]}]
)
def test_the_published_solvers_agree_with_newton(solver, blend_width, options):
    data, themes, equations = planted({**CHAIN_WIDTHS, "blend": blend_width}, rows=50)
    model = THEME(themes, equations, solver=solver, **options).fit(data)
    assert model.converged_
    assert_same_scores(model, THEME(themes, equations, **options).fit(data), atol=1e-5)


def two_bundles(seed):
    """Two equal bundles of columns that correlate at 0.4, and a response that follows both."""
    rng = np.random.default_rng(seed)
    bundles = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], size=300)
    signal = np.column_stack([np.repeat(bundles, 4, axis=1), bundles.sum(axis=1)])
    themes = name_columns({"x": 8, "y": 1})
    values = signal + 0.2 * rng.normal(size=signal.shape)
    return pd.DataFrame(values, columns=columns_of(themes, themes)), themes, bundles


@pytest.mark.parametrize("seed", range(3))
def test_a_larger_focus_moves_the_component_onto_one_bundle(seed):
    data, themes, bundles = two_bundles(seed)

    def correlations(focus):
        model = THEME(themes, {"y": ["x"]}, 1, focus=focus).fit(data)
        return np.sort(np.corrcoef(model.scores_["x"].T, bundles.T)[0, 1:])

    assert correlations(None) == pytest.approx([0.83, 0.83], abs=0.05)
    assert correlations(1) == pytest.approx([0.83, 0.83], abs=0.05)
    # In the limit the weights are one column's correlations: one bundle, plus 0.4 of the other.
    assert correlations(20) == pytest.approx(np.array([0.8, 1.16]) / np.sqrt(1.48), abs=0.03)


def test_extra_starts_keep_the_best_criterion_and_follow_their_seed():
    gains = []
    for seed in range(8):
        data, themes, equations = pure_noise(seed=seed)
        single = THEME(themes, equations, 1, focus=6).fit(data)
        several = THEME(themes, equations, 1, focus=6, n_starts=8).fit(data)
        again = THEME(themes, equations, 1, focus=6, n_starts=8).fit(data)
        assert_same_scores(several, again, atol=1e-12)
        twin = Twin(data, themes, equations, 1, focus=6).move_to(several.scores_)
        assert several.criterion_ == pytest.approx(twin.criterion())
        gains.append(several.criterion_ - single.criterion_)
    assert min(gains) > -1e-9
    assert max(gains) > 0.01
