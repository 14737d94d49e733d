"""Ordinary uses in which a quiet mistake would look like a result."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from costructure import THEME, THEMECV
from costructure.errors import DataError, DataWarning, ModelError
from costructure.inference import permutation_test
from costructure.selection import cross_validate, validate

THEMES = {"a": ["a0", "a1", "a2"], "b": ["b0", "b1"], "y": ["y0", "y1"]}
EQUATIONS = {"y": ["a", "b"]}
X_COLUMNS = THEMES["a"] + THEMES["b"]
FIXED = {"n_components": 1, "strength": 1.0, "shrinkage": 0.0}


def study(rows=40, seed=0):
    """Simulated: each predictor theme reads one factor, and y reads their sum."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows, 1))
    values = np.hstack([a, a, a, b, b, a + b, a + b]) + 0.3 * random.normal(size=(rows, 7))
    return pd.DataFrame(values + 10, columns=[*X_COLUMNS, *THEMES["y"]])


def lacking(data, theme, share):
    data = data.copy()
    data.loc[: int(share * len(data)) - 1, THEMES[theme]] = np.nan
    return data


def test_a_tuned_model_remembers_its_groups():
    data = study(10).assign(y0=np.arange(10) % 3, y1=np.arange(10) % 2)
    data = data.loc[data.index.repeat(4)].reset_index(names="product")
    model = THEMECV(THEMES, EQUATIONS, **FIXED).fit(data, groups="product")
    assert cross_validate(model, data).q2.equals(cross_validate(model, data, groups="product").q2)
    with_groups = permutation_test(model, data, groups="product")
    assert permutation_test(model, data).p_values.equals(with_groups.p_values)


def test_rows_that_lack_a_theme_raise_no_false_alarms():
    model = THEME(THEMES, EQUATIONS, 1).fit(lacking(study(200), "a", 0.6))
    assert model.diagnose(study(3000, seed=1)).flagged["a"].mean() < 0.05


@pytest.mark.parametrize("theme", ["a", "y"])
def test_gaps_do_not_change_the_size_of_an_effect(theme):
    whole, part = (
        THEME(THEMES, EQUATIONS, 1).fit(lacking(study(2000), theme, share)) for share in (0, 0.6)
    )
    assert_allclose(part.effects().themes, whole.effects().themes, atol=0.05)


def test_an_interval_widens_for_a_row_that_lacks_a_theme():
    model, new = THEMECV(THEMES, EQUATIONS, **FIXED).fit(study(150)), study(2000, seed=1)
    with pytest.warns(DataWarning, match="lack theme 'a'"):
        lower, upper = model.predict_interval(lacking(new, "a", 1.0))
    assert 0.85 < new["y0"].between(lower["y0"], upper["y0"]).mean() < 0.95


def test_score_matches_rows_and_columns_by_label():
    X, y = study()[X_COLUMNS], study()[THEMES["y"]] * [1, 5]
    model = THEME().fit(X, y)
    assert model.score(X, y.iloc[::-1, ::-1]) == pytest.approx(model.score(X, y.to_numpy()))
    assert model.score(X, y.mask(np.eye(40, 2, dtype=bool))) > 0.8


def test_labels_are_matched_although_the_first_table_is_an_array():
    data = study()
    X = {"a": data[THEMES["a"]].to_numpy(), "b": data[THEMES["b"]]}
    assert THEME().fit(X, data[THEMES["y"]].iloc[::-1]).r2_.min() > 0.8


def test_groups_and_weights_are_not_taken_for_predictors():
    X = study()[X_COLUMNS].assign(g=np.arange(40) // 2, w=1.0)
    model = THEMECV(**FIXED).fit(X, study()["y0"], groups="g", sample_weight="w")
    assert list(model.coef_["y"].index) == X_COLUMNS


def test_a_tall_model_is_validated_on_every_row():
    model = THEMECV(THEMES, EQUATIONS, cv=2, **FIXED).fit(study(4100))
    assert model.validation_.predictions.notna().all().all()


def test_a_pipeline_can_ask_for_data_frames():
    pipeline = make_pipeline(StandardScaler(), THEME()).set_output(transform="pandas")
    scores = pipeline.fit(study()[X_COLUMNS], study()["y0"]).transform(study()[X_COLUMNS])
    assert list(scores.columns) == ["X_1", "X_2"]


def test_a_misspelt_intermediate_theme_is_not_quietly_predicted():
    model = THEME(THEMES, {"b": ["a"], "y": ["b"]}).fit(study())
    with pytest.raises(DataError, match="Did you mean 'B0'"):
        model.predict(study().rename(columns={"b0": "B0", "b1": "B1"}))


def test_a_response_of_zeros_stays_zero_under_a_log():
    model = THEME(THEMES, EQUATIONS, 1, preprocess={"transform": "log"}).fit(study().assign(y1=0.0))
    assert (model.predict(study())["y1"] == 0).all()


def test_the_summary_names_odd_held_out_cells():
    data = study().assign(lot=["rare"] + ["usual", "other", "usual"] * 13)
    data.loc[5, "a1"] = 1e4
    text = cross_validate(THEME(THEMES | {"b": ["b0", "lot"]}, EQUATIONS), data).summary()
    assert "a1 in row 5" in text
    assert "lot in row 0" in text


def test_what_cannot_judge_a_model_is_refused():
    data, model = study(), THEMECV(THEMES, EQUATIONS)
    with pytest.raises(ModelError, match="shares row"):
        validate(model, data, data)
    with pytest.raises(DataError, match="No response varies"):
        model.fit(data, test=study(1, seed=1))
    with pytest.raises(DataError, match="has no group"):
        model.fit(data, groups=["a", "b", "c", np.nan] * 10)
