"""Agreement with values computed elsewhere, on public data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from shared_data import load, reference
from twin import Twin

from costructure import THEME

CASES = [
    "chickenk_covariates",
    "cocktail_near_singular",
    "ldpe_weights_and_shrinkage",
    "mobile_focus_1",
    "tomato_many_themes",
    "wine_defaults",
    "wine_focus_3",
    "wine_no_ridge",
    "wine_three_components",
]


@pytest.mark.parametrize("solver", ["newton", "fixed-point", "wolfe", "lbfgs"])
@pytest.mark.parametrize("name", CASES)
def test_scores_and_fitted_values(name, solver):
    case = reference(name)
    data, themes, equations, _ = load(case["data"])
    model = THEME(themes, equations, solver=solver, **case["settings"])
    model.fit(data, sample_weight=case["sample_weight"])
    assert model.converged_
    for theme, scores in case["scores"].items():
        assert_allclose(model.scores_[theme], scores, rtol=0, atol=1e-5, err_msg=theme)
    predicted = model.predict(data)
    for theme, fitted in case["fitted"].items():
        columns = themes[theme]
        assert_allclose((predicted[columns] - np.array(fitted)) / data[columns].std(), 0, atol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_the_twin_gives_the_expected_scores_too(name):
    case = reference(name)
    study = load(case["data"])[:3]
    twin = Twin(*study, **case["settings"], sample_weight=case["sample_weight"]).fit()
    for theme, scores in case["scores"].items():
        assert_allclose(twin.scores(theme), scores, rtol=0, atol=1e-5, err_msg=theme)


@pytest.mark.parametrize("name", ["r_package_chickenk", "r_package_wine"])
def test_scores_follow_the_r_package_of_bry_and_verron(name):
    case = reference(name)
    data, themes, equations, _ = load(case["data"])
    model = THEME(themes, equations, **case["settings"]).fit(data)
    for theme, scores in case["scores"].items():
        # The R package has no sign rule, and a slightly different norm constraint.
        assert abs(np.corrcoef(model.scores_[theme].iloc[:, 0], np.ravel(scores))[0, 1]) > 0.999
