"""Product terms as a theme of a model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold

from costructure import THEME, THEMECV, load
from costructure.errors import ModelError
from costructure.inference import bootstrap, permutation_test
from costructure.selection import cross_validate

pytestmark = pytest.mark.filterwarnings("ignore::costructure.errors.CostructureWarning")

THEMES = {"x": list("abcdef"), "y": ["y"]}
EQUATIONS = {"y": ["x", "synergy"]}
PAIRS = {"synergy": [("a", "b"), ("c", "c")]}


def study(rows=80, interaction=1.0, seed=0):
    """Simulated: y follows a, b and their product, and z follows y and y times c."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(rows, 6)), columns=list("abcdef"))
    y = data.a + data.b + interaction * data.a * data.b + 0.5 * random.normal(size=rows)
    return (3 * data + 20).assign(y=y, z=y + y * data.c + random.normal(size=rows))


def with_terms(data, training):
    z = (data - training.mean()) / training.std(ddof=0)
    return data.assign(a_x_b=z.a * z.b, c_x_c=z.c**2)


def test_declared_products_equal_columns_built_by_hand(tmp_path):
    data, new = study(), study(20, seed=1)
    THEME(THEMES, EQUATIONS, products=PAIRS).fit(data).save(tmp_path / "model")
    model = load(tmp_path / "model")
    by_hand = THEME(THEMES | {"synergy": ["a_x_b", "c_x_c"]}, EQUATIONS).fit(with_terms(data, data))
    pd.testing.assert_frame_equal(model.coef_["y"], by_hand.coef_["y"], atol=1e-7)
    assert_allclose(model.predict(new), by_hand.predict(with_terms(new, data)), atol=1e-7)
    assert_allclose(model.transform(new), by_hand.transform(with_terms(new, data)), atol=1e-7)


@pytest.mark.parametrize("products", [PAIRS, {"synergy": "screen"}])
def test_each_fold_builds_and_screens_its_own_terms(products):
    data, splitter = study(60, 0.35), KFold(6)
    data.loc[::7, "a"] = np.nan
    model, parts, chosen = THEME(THEMES, EQUATIONS, products=products), [], set()
    for train, test in splitter.split(data):
        parts.append(model.fit(data.iloc[train]).predict(data.iloc[test]))
        chosen.add(tuple(model.weights_["synergy"].index))
    assert (len(chosen) > 1) == (products is not PAIRS), "the folds' screens must disagree"
    assert_allclose(
        cross_validate(model, data, cv=splitter).predictions, pd.concat(parts), atol=1e-6
    )


def test_a_product_of_a_predicted_theme_is_rebuilt_in_a_chain():
    themes, equations = THEMES | {"z": ["z"]}, {"z": ["synergy", "y", "x"], "y": ["x"]}
    model = THEME(themes, equations, products={"synergy": [("y", "c")]}).fit(study())
    new = study(10, seed=2).drop(columns=["y", "z"])
    chained = model.predict(new)
    assert_allclose(chained, model.predict(new.assign(y=chained["y"])))


@pytest.mark.parametrize(("interaction", "pairs"), [(1.0, [("a", "b")]), (0.0, [])])
def test_a_tuned_model_screens_validates_and_saves(tmp_path, interaction, pairs):
    data = study(interaction=interaction)
    model = THEMECV(THEMES, EQUATIONS, products={"synergy": "screen"}, cv=4).fit(data)
    assert model.best_params_["products"] == {"synergy": pairs}
    assert model.validation_.q2["y"] > 0.8
    model.save(tmp_path / "model")
    lower, upper = load(tmp_path / "model").predict_interval(study(300, interaction, seed=3))
    assert 0.8 < study(300, interaction, seed=3).y.between(lower.y, upper.y).mean() < 0.98
    test = permutation_test(model, data, n_permutations=39)
    assert test.p_values.isna().tolist() == [False, True]
    assert test.contributions.loc[("y", "synergy"), "unique"] > 0.1 * interaction - 1e-6
    assert (
        bootstrap(model, data, n_resamples=10).coef_lower["y"].index.equals(model.coef_["y"].index)
    )


@pytest.mark.parametrize(
    ("products", "message"),
    [
        ({"synergy": [("a", "bb")]}, "'bb', which is in no predictor theme. Did you mean 'b'"),
        ({"synergy": [("a", "y")]}, "'y', which is in no predictor theme"),
        ({"synergy": [("a", "b"), ("b", "a")]}, "twice"),
        ({"synergy": ["a", "b"]}, "list of pairs"),
        ({"synergy": {"screen": ["w"]}}, "'w', which is not a theme"),
    ],
)
def test_wrong_products_are_named(products, message):
    with pytest.raises(ModelError, match=message):
        THEME(THEMES, EQUATIONS, products=products).fit(study())


def test_a_theme_cannot_be_explained_by_its_own_product():
    themes, equations = THEMES | {"z": ["z"]}, {"y": ["x", "synergy"], "z": ["y"]}
    with pytest.raises(ModelError, match="cycle"):
        THEME(themes, equations, products={"synergy": [("y", "a")]}).fit(study())
