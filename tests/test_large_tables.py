"""Tables large enough to be read through views, in blocks."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from costructure import THEME
from costructure.core.moments import centre
from costructure.preprocessing import encoding, stack
from costructure.selection import cross_validate

THEMES = {"b": [0, 1, 2, 5], "a": [4, 3, 6], "y": [7, 8]}
EQUATIONS = {"y": ["a", "b"]}
FORMS = {
    "array": lambda values: values,
    "one block": pd.DataFrame,
    "a block a column": lambda values: pd.DataFrame(dict(enumerate(values.T)), copy=False),
}


def simulated():
    random = np.random.default_rng(0)
    return random.normal(size=(3000, 3)) @ random.normal(size=(3, 9)) + random.random((3000, 9))


@pytest.mark.parametrize("form", FORMS)
def test_views_give_the_same_fit_even_if_the_user_then_changes_the_data(monkeypatch, form):
    expected = THEME(THEMES, EQUATIONS).fit(simulated())
    for module in (stack, encoding):
        monkeypatch.setattr(module, "SMALL", 100)
    data = FORMS[form](simulated())
    model = THEME(THEMES, EQUATIONS).fit(data)
    (data if form == "array" else data.iloc)[:100] = 0.0
    assert_allclose(model.scores_["b"], expected.scores_["b"], atol=1e-9)
    assert_allclose(model.r2_, expected.r2_)


def test_a_pickled_model_does_not_carry_its_training_table():
    values = simulated()
    assert len(pickle.dumps(THEME(THEMES, EQUATIONS, 1).fit(values))) < values.nbytes / 2


def test_column_summaries_match_numpy():
    values = np.asfortranarray(np.column_stack([simulated(), -np.arange(3000.0)]))
    weights = np.random.default_rng(1).random(3000)
    mean, _, low, high, smallest = centre(values.copy("F"), weights)
    assert_allclose(mean, np.average(values, axis=0, weights=weights))
    assert (low == values.min(axis=0)).all()
    assert (high == values.max(axis=0)).all()
    assert (smallest == np.where(values > 0, values, np.inf).min(axis=0)).all()


@pytest.mark.parametrize("form", FORMS)
def test_views_give_the_same_cross_validation(monkeypatch, form):
    expected = cross_validate(THEME(THEMES, EQUATIONS), simulated(), cv=3)
    for module in (stack, encoding):
        monkeypatch.setattr(module, "SMALL", 100)
    found = cross_validate(THEME(THEMES, EQUATIONS), FORMS[form](simulated()), cv=3)
    assert_allclose(found.measured, simulated()[:, THEMES["y"]])
    assert_allclose(found.predictions, expected.predictions, atol=1e-9)
