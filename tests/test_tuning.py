"""What THEMECV chooses, and that it copes with ordinary awkward inputs."""

import numpy as np
import pandas as pd
import pytest
from compare import assert_same_predictions, assert_same_scores
from numpy.testing import assert_allclose
from simulated import planted, pure_noise
from sklearn.model_selection import KFold

from costructure import THEME, THEMECV, load
from costructure.errors import DataError, DataWarning, ExtrapolationWarning, ModelError
from costructure.resampling import workers

DATA, THEMES, EQUATIONS = planted()


def tuned(data=DATA, themes=THEMES, equations=EQUATIONS, *, fit=None, **settings):
    settings = {"cv": 4, "max_components": 3} | settings
    return THEMECV(themes, equations, **settings).fit(data, **fit or {})


@pytest.fixture(scope="module")
def model():
    return tuned()


def test_the_averaged_coefficients_reproduce_predict(model):
    assert model.model_.tuning.averaged > 1
    for theme, slopes in model.coef_.items():
        expected = DATA[slopes.index] @ slopes + model.intercept_[theme]
        assert_same_predictions(model.predict(DATA), expected, atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [{}, {"covariates": ["filter"]}, {"strength": {"blend": 2.0}}, {"ridge": 0.5, "shrinkage": 0}],
)
def test_best_params_repeat_the_components_and_the_unaveraged_predictions(settings):
    model = tuned(average=False, **settings)
    again = THEME(THEMES, EQUATIONS, **model.best_params_).fit(DATA)
    assert_same_scores(tuned(**settings), again)
    assert_same_predictions(model.predict(DATA), again.predict(DATA))


def test_what_is_given_stays_as_given():
    model = tuned(n_components={"blend": 4}, strength=0.7, shrinkage=[0.02, 0.5], max_components=1)
    assert model.n_components_["blend"] == 4
    assert max(model.n_components_[theme] for theme in ("filter", "smoke", "taste")) == 1
    assert model.best_params_["strength"] == 0.7
    assert model.best_params_["shrinkage"] in (0.02, 0.5)


def test_with_nothing_open_it_is_theme():
    settings = {"n_components": 2, "strength": 1.0, "shrinkage": 0.0}
    model = tuned(**settings)
    assert model.path_.empty
    expected = THEME(THEMES, EQUATIONS, **settings).fit(DATA).predict(DATA)
    assert_same_predictions(model.predict(DATA), expected)


def test_skewed_predictors_are_logged_only_where_that_helps():
    rng = np.random.default_rng(0)
    logs = 1.5 * rng.normal(size=(80, 3))
    x, noise = np.exp(logs), 0.1 * rng.normal(size=80)
    assert THEMECV(cv=4).fit(x, logs.sum(axis=1) + noise).score(x, logs.sum(axis=1)) > 0.98
    assert THEMECV(cv=4).fit(x, x.sum(axis=1) + noise).score(x, x.sum(axis=1)) > 0.98


def test_a_far_cell_is_capped_and_named(model):
    far, edge = DATA[:1].copy(), DATA[:1].copy()
    far["blend0"] = 1e6
    edge["blend0"] = DATA["blend0"].max() + 0.4999999 * np.ptp(DATA["blend0"])
    with pytest.warns(ExtrapolationWarning, match="blend0"):
        predicted = model.predict(far)
    assert_allclose(predicted, model.predict(edge), rtol=1e-5)


@pytest.mark.parametrize(
    ("column", "factor", "offset"), [("taste0", 1e6, 0), ("smoke1", 1e-9, 0), ("blend0", 1, 1e9)]
)
def test_units_change_nothing(model, column, factor, offset):
    other = DATA.assign(**{column: DATA[column] * factor + offset})
    changed = tuned(other)
    assert changed.best_params_ == model.best_params_
    expected = model.predict(DATA)
    if column in expected:
        expected[column] *= factor
    assert_same_predictions(changed.predict(other), expected, atol=1e-4)


def test_the_order_of_themes_and_equations_changes_nothing(model):
    equations = {theme: own[::-1] for theme, own in reversed(EQUATIONS.items())}
    other = tuned(DATA, dict(reversed(THEMES.items())), equations)
    assert_same_predictions(other.predict(DATA), model.predict(DATA))


def test_two_workers_give_the_same_as_one(model, monkeypatch):
    monkeypatch.setattr(workers, "HEAD_START_SECONDS", 1e-6)
    monkeypatch.setattr(workers, "LEAST_TASK_SECONDS", 0)
    other = tuned(n_jobs=2)
    pd.testing.assert_frame_equal(other.predict(DATA), model.predict(DATA), check_exact=True)
    pd.testing.assert_frame_equal(other.assess().table, model.assess().table, check_exact=True)


def test_constant_and_duplicated_columns():
    data = DATA.assign(taste2=7.0, blend4=0.1, blend1=DATA["blend0"])
    model = tuned(data)
    slopes = model.coef_["smoke"]
    assert (slopes.loc["blend4"] == 0).all()
    assert_allclose(slopes.loc["blend0"], slopes.loc["blend1"])
    for end in (model.predict(data), *model.predict_interval(data)):
        assert_allclose(end["taste2"], 7.0)
    q2 = model.validation_.q2
    assert np.isnan(q2["taste2"])
    assert model.assess().table.loc["taste", "q2"] == pytest.approx(q2[["taste0", "taste1"]].mean())


def test_a_response_that_is_one_factor_of_a_design_is_fitted_exactly():
    x = np.array(np.meshgrid(*[[-1.0, 1.0]] * 4)).reshape(4, -1).T
    slopes = THEMECV().fit(x, x[:, 2]).coef_
    assert_allclose(next(iter(slopes.values())).iloc[:, 0], [0, 0, 1, 0], atol=0.01)


def test_rows_of_no_weight_count_nowhere(model):
    wild = pd.concat([DATA, DATA[:3] * 50], ignore_index=True)
    other = tuned(wild, fit={"sample_weight": np.r_[np.ones(30), np.zeros(3)]})
    assert_same_predictions(other.predict(DATA), model.predict(DATA))
    assert_allclose(other.assess().table, model.assess().table, atol=1e-6)
    assert_allclose(other.predict_interval(DATA), model.predict_interval(DATA), rtol=1e-6)


def test_a_weight_of_two_is_a_repeated_row_in_one_group():
    times = np.arange(30) % 2 + 1
    repeated = DATA.loc[DATA.index.repeat(times)]
    expected = tuned(repeated, average=False, fit={"groups": repeated.index.to_numpy()})
    weighted = tuned(average=False, fit={"sample_weight": times})
    assert_same_predictions(weighted.predict(DATA), expected.predict(DATA))


def test_factors_gaps_and_missing_themes():
    data = DATA.assign(kind=["rare"] + ["a", "b"] * 14 + ["a"]).set_axis(list("abcdefghij") * 3)
    data.iloc[[2, 9], 0] = data.iloc[[4, 11], -2] = np.nan
    data.iloc[6, data.columns.get_indexer(THEMES["smoke"])] = np.nan
    model = tuned(data, THEMES | {"filter": [*THEMES["filter"], "kind"]})
    assert model.validation_.predictions.notna().all(axis=None)
    assert list(model.validation_.predictions.index) == list(data.index)
    assert model.assess().is_predicted("taste")
    with pytest.warns(DataWarning) as caught:
        predicted = model.predict(data.assign(kind="new"))
    assert any("'kind'" in str(warning.message) for warning in caught)
    lower, upper = model.predict_interval(data.assign(kind="new"))
    assert ((lower < predicted) & (predicted < upper)).all(axis=None)


@pytest.mark.parametrize("cv", [None, 10])
@pytest.mark.parametrize("rows", [3, 4, 5])
def test_a_handful_of_rows_is_fitted_summarised_and_saved(rows, cv, tmp_path):
    data = pure_noise(rows=rows)[0]
    model = tuned(data, cv=cv)
    assert "is predicted" not in model.summary()
    model.save(tmp_path / "model")
    assert_same_predictions(load(tmp_path / "model").predict(data), model.predict(data))


def test_two_groups_can_tune_but_not_validate(tmp_path):
    model = tuned(fit={"groups": np.arange(30) % 2})
    assert "could not be judged" in model.summary()
    model.save(tmp_path / "model")
    with pytest.raises(DataError, match="at least 3 groups"):
        model.predict_interval(DATA)
    with pytest.raises(ModelError, match="saved without intervals"):
        load(tmp_path / "model").predict_interval(DATA)


def test_one_group_is_refused():
    with pytest.raises(DataError, match="at least 2 groups"):
        tuned(fit={"groups": np.zeros(30)})


def test_a_test_table_tunes_the_model_and_is_not_fitted():
    train, test = DATA[:20], DATA[20:]
    model = tuned(train, average=False, fit={"test": test})
    again = THEME(THEMES, EQUATIONS, **model.best_params_).fit(train)
    assert_same_predictions(model.predict(train), again.predict(train))
    chosen = model.path_.query("chosen")["error"].item()
    assert chosen == pytest.approx(1 - again.score(test), abs=2e-3)  # The search fits roughly.


@pytest.mark.parametrize(
    "setting", [{"strength": []}, {"shrinkage": -1}, {"max_components": 0}, {"by": "luck"}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(ModelError):
        tuned(**setting)


def test_a_list_of_splits_numbers_the_rows_as_given(model):
    folds = list(KFold(4, shuffle=True, random_state=0).split(DATA))
    shifted = [(np.r_[0, train + 1], test + 1) for train, test in folds]
    data = pd.concat([DATA[:1] * 50, DATA], ignore_index=True)
    other = tuned(data, cv=shifted, fit={"sample_weight": np.r_[0, np.ones(30)]})
    assert_same_predictions(other.predict(DATA), model.predict(DATA))
    with pytest.raises(ModelError, match="positions below 30"):
        tuned(cv=shifted)
