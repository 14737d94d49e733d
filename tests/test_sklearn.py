"""THEME and THEMECV as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from simulated import planted
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from costructure import THEME, THEMECV
from costructure.selection import cross_validate

# Each check that cannot apply, with the reason.
CANNOT_APPLY = {
    THEME: {},
    THEMECV: {
        "check_sample_weight_equivalence_on_dense_data": (
            "Weights are relative, but repeated rows count as more evidence among near-best models."
        )
    },
}

# The default of two components is more than a single response has.
pytestmark = pytest.mark.filterwarnings("ignore::costructure.errors.RankWarning")


@parametrize_with_checks(
    [THEME(), THEMECV(max_components=2, cv=3)],
    expected_failed_checks=lambda estimator: CANNOT_APPLY[type(estimator)],
    xfail_strict=True,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def study():
    data, themes, equations = planted()
    return data.drop(columns=themes["taste"]), data[themes["taste"]], themes, equations


def test_without_themes_x_is_one_theme_and_y_the_other(study):
    x, y, _, _ = study
    named = THEME({"x": list(x), "y": list(y)}, {"y": ["x"]}).fit(x.join(y))
    from_arrays = THEME().fit(x.to_numpy(), y.to_numpy())
    predicted = from_arrays.predict(x.to_numpy())
    assert isinstance(predicted, np.ndarray)
    assert isinstance(from_arrays.transform(x.to_numpy()), np.ndarray)
    assert_allclose(predicted, named.predict(x), atol=1e-6)


def test_predictions_have_the_shape_of_y(study):
    x, y, themes, equations = study
    response = y["taste0"]
    for target in (response, response.to_frame(), response.to_numpy(), y.to_numpy()[:, :1]):
        assert THEME().fit(x, target).predict(x).shape == target.shape

    reordered = y.iloc[:, ::-1]
    model = THEME(themes, equations).fit(x, reordered)
    expected = THEME(themes, equations).fit(x.join(y)).predict(x)[reordered.columns]
    pd.testing.assert_frame_equal(model.predict(x), expected)
    assert model.score(x, reordered) == pytest.approx(r2_score(reordered, expected))


def test_a_pipeline_that_rescales_columns_changes_nothing(study):
    x, y, themes, equations = study
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, THEME(themes, equations)).fit(x, y)
    assert_allclose(pipeline.predict(x), THEME(themes, equations).fit(x, y).predict(x), atol=1e-6)


def test_cross_val_predict_agrees_with_cross_validate(study):
    x, y, themes, equations = study
    model = THEME(themes, equations)
    ours = cross_validate(model, x, y, cv=KFold(5)).predictions[y.columns]
    assert_allclose(cross_val_predict(model, x, y, cv=KFold(5)), ours, atol=1e-6)


def test_grid_search_finds_that_one_component_is_too_few():
    data, themes, equations = planted({"x": 8, "y": 5}, {"y": ["x"]}, rows=80, noise=0.1)
    grid = {"n_components": [1, {"x": 3, "y": 2}], "strength": [0.5, 2.0]}
    search = GridSearchCV(THEME(themes, equations), grid, cv=4, error_score="raise")
    search.fit(data[themes["x"]], data[themes["y"]])
    assert search.best_estimator_.n_components_ == {"x": 3, "y": 2}
    assert search.best_score_ > 0.8
