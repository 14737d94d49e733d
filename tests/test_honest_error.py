"""Nested validation, the baselines beside it, and what the summary claims."""

import numpy as np
import pandas as pd
import pytest
from compare import assert_same_predictions
from numpy.testing import assert_allclose
from simulated import columns_of, planted, pure_noise
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from costructure import THEMECV, load
from costructure.core.baselines import PENALTIES, Baseline, pls, ridge
from costructure.errors import ModelError
from costructure.fitted.tuning import Verdict
from costructure.selection import cross_validate, validate

pytestmark = pytest.mark.filterwarnings("ignore::costructure.errors.ExtrapolationWarning")

DATA, THEMES, EQUATIONS = planted(rows=36)
MODEL = THEMECV(THEMES, EQUATIONS, cv=3, max_components=3)
FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture(scope="module")
def model():
    return clone(MODEL).fit(DATA)


def test_nested_validation_is_a_loop_of_whole_fits(model):
    fits = [(clone(MODEL).fit(DATA.iloc[a]), DATA.iloc[b]) for a, b in FOLDS.split(DATA)]
    for validation, hidden in (
        (model.validation_, []),
        (model.validation_.end_to_end, THEMES["smoke"]),
        (cross_validate(MODEL, DATA, cv=FOLDS), []),
    ):
        expected = pd.concat(
            own.predict(new.drop(columns=hidden)) for own, new in fits
        ).sort_index()
        assert_same_predictions(validation.predictions, expected)
        q2 = r2_score(DATA[expected.columns], expected, multioutput="raw_values")
        assert_allclose(validation.q2, q2)


def test_a_held_out_row_has_no_say_in_its_own_model(model):
    first, *others = next(FOLDS.split(DATA))[1]
    wild = DATA.copy()
    wild.iloc[first] *= 1000
    got = cross_validate(MODEL, wild, cv=FOLDS).predictions.iloc[others]
    assert_same_predictions(got, model.validation_.predictions.iloc[others])


def test_three_tables():
    train, test, new = DATA[:16], DATA[16:26], DATA[26:]
    model, validation = clone(MODEL).fit(train, test=test), validate(MODEL, train, new, test=test)
    assert_same_predictions(validation.predictions, model.predict(new))
    verdict = model.assess(validation)
    assert verdict.table["q2"].mean() == pytest.approx(model.score(new))
    assert "by the validation table" in model.summary()


def test_a_test_table_may_not_repeat_a_training_row():
    data = DATA.rename_axis("id")
    with pytest.raises(ModelError, match="'test' shares row"):
        clone(MODEL).fit(data[:20], test=data[19:])


def test_a_list_of_splits_tunes_but_cannot_be_nested():
    model = clone(MODEL).set_params(cv=list(FOLDS.split(DATA))).fit(DATA)
    assert_same_predictions(model.predict(DATA), clone(MODEL).fit(DATA).predict(DATA))
    assert "list of splits" in model.summary()


@pytest.mark.parametrize("balance", [False, True])
def test_tuned_baselines_are_scikit_learns(balance):
    model = THEMECV(THEMES, {"smoke": ["blend", "filter"]}, cv=3, preprocess={"cap": False})
    model.set_params(n_components=1, strength=1.0, shrinkage=0.0)
    x, y = DATA[columns_of(THEMES, ["blend", "filter"])].to_numpy(), DATA[THEMES["smoke"]]
    sizes = np.repeat([5, 3], [5, 3]) ** -0.5 if balance else 1.0
    scaled = [StandardScaler(), FunctionTransformer(lambda values: values * sizes)]

    def predict(method, train, test):
        own = StandardScaler().fit(y.iloc[train])
        fitted = make_pipeline(*scaled, method(len(train)))
        fitted.fit(x[train], own.transform(y.iloc[train]))
        return own.inverse_transform(fitted.predict(x[test]))

    def error(method, rows):
        parts = [(rows[b], predict(method, rows[a], rows[b])) for a, b in FOLDS.split(rows)]
        held_out, predicted = map(np.concatenate, zip(*parts, strict=True))
        return -r2_score(y.iloc[held_out], predicted)

    exact = {"scale": False, "tol": 1e-18, "max_iter": 5000}
    options = {
        pls: [lambda _, k=k: PLSRegression(k, **exact) for k in range(1, 9)],
        ridge: [lambda n, penalty=penalty: Ridge(n * penalty) for penalty in PENALTIES],
    }
    validation, train = validate(model, DATA[:27], DATA[27:]), np.arange(27)
    for method, own in options.items():
        expected = predict(min(own, key=lambda option: error(option, train)), train, range(27, 36))
        got = validation.rivals({"peer": Baseline(method, balance)})["peer"].predictions
        assert_allclose(got, expected, rtol=1e-6)


def test_the_share_within_a_limit(model):
    validation = model.validation_
    errors = (validation.predictions - DATA).abs()
    shares = validation.within({"taste0": 1.0, "smoke1": "10%"})
    assert shares["taste0"] == pytest.approx((errors["taste0"] <= 1).mean())
    assert shares["smoke1"] == pytest.approx((errors["smoke1"] <= DATA["smoke1"].abs() / 10).mean())
    assert shares.between(0.05, 0.95).all()
    with pytest.raises(ModelError, match="Did you mean 'taste0'"):
        validation.within({"tastee0": 1.0})


def test_the_headline_is_the_nested_error_and_is_saved(model, tmp_path):
    q2 = model.validation_.by_equation.loc["taste", "q2"]
    assert f"'taste' is predicted: honest Q² {q2:.2f}" in model.summary()
    assert "nested 3-fold" in model.summary()
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").summary() == model.summary()


@pytest.mark.parametrize(
    ("q2", "p", "claimed"),
    [(0.3, 0.05, True), (0.3, 0.051, False), (0, 0.001, False), (0.9, np.nan, False),
     (np.nan, 0.001, False)],
)  # fmt: skip
def test_a_claim_needs_a_positive_q2_and_to_beat_chance(q2, p, claimed):
    verdict = Verdict(pd.DataFrame({"q2": q2, "p_value": p}, ["y"]), "", [])
    assert ("is predicted" in verdict.sentence("y")) == claimed


def test_wide_noise_is_not_predicted():
    data, themes, equations = pure_noise({"x": 500, "y": 2}, {"y": ["x"]}, rows=20)
    model = THEMECV(themes, equations, cv=5).fit(data)
    assert model.validation_.error > 1
    assert "no evidence that 'y' can be predicted" in model.summary()


def test_replicates_flatter_a_model_unless_they_are_grouped():
    products, themes, equations = pure_noise({"x": 15, "y": 2}, {"y": ["x"]}, rows=10)
    data = products.loc[products.index.repeat(4)].rename_axis("product").reset_index()
    data[themes["x"]] += 0.02 * np.random.default_rng(1).normal(size=(40, 15))
    model = THEMECV(themes, equations, cv=5, max_components=5)
    assert model.fit(data).validation_.error < 0.3
    assert model.fit(data, groups="product").validation_.error > 0.9
    assert "is predicted" not in model.summary()


def test_scikit_learn_nests_it_the_same_way(model):
    y = DATA[THEMES["taste"]]
    predicted = cross_val_predict(MODEL, DATA.drop(columns=y.columns), y, cv=FOLDS)
    assert_allclose(predicted, model.validation_.predictions[y.columns], rtol=1e-6)
