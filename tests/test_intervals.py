"""CV+ intervals against their definition."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from simulated import planted
from sklearn.base import clone
from sklearn.model_selection import KFold

from costructure import THEMECV, load
from costructure.errors import DataWarning, ModelError

pytestmark = pytest.mark.filterwarnings("ignore::costructure.errors.DataWarning")

ALL, THEMES, EQUATIONS = planted(rows=640)
DATA, NEW = ALL[:30], ALL[600:]
MODEL = THEMECV(THEMES, EQUATIONS, cv=3, max_components=2)
FIXED = clone(MODEL).set_params(n_components=2, strength=1.0, shrinkage=0.0)


@pytest.fixture(scope="module")
def model():
    return clone(MODEL).fit(DATA)


def by_definition(model, data, level, hidden=()):
    """Equation 11 of Barber et al. (2021) for `taste0`, widened to hold the prediction."""
    new, lows, highs = NEW.drop(columns=list(hidden)), [], []
    for train, test in KFold(3, shuffle=True, random_state=0).split(data):
        fold, held_out = clone(model).fit(data.iloc[train]), data.iloc[test]
        predicted = fold.predict(held_out.drop(columns=list(hidden)))
        centre = fold.predict(new)["taste0"]
        for error in (predicted["taste0"] - held_out["taste0"]).abs().dropna():
            lows.append(centre - error)
            highs.append(centre + error)
    rank, own = math.ceil(level * (len(lows) + 1)), model.predict(new)["taste0"]
    lower, upper = np.sort(lows, axis=0)[-rank], np.sort(highs, axis=0)[rank - 1]
    return np.minimum(lower, own), np.maximum(upper, own)


@pytest.mark.parametrize("hidden", [[], THEMES["smoke"]], ids=["measured", "through the chain"])
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_equal_their_definition(model, level, hidden):
    ends = model.predict_interval(NEW.drop(columns=hidden), level)
    assert_allclose([end["taste0"] for end in ends], by_definition(model, DATA, level, hidden))


def test_a_missing_response_brings_no_error():
    data = DATA.assign(taste0=DATA["taste0"].mask(DATA.index % 5 == 0))
    model = clone(FIXED).fit(data)
    ends = [end["taste0"] for end in model.predict_interval(NEW)]
    assert_allclose(ends, by_definition(model, data, 0.9))


def test_each_row_gets_the_errors_of_its_own_kind(model):
    mixed = NEW.copy()
    mixed.loc[mixed.index[:7], THEMES["smoke"]] = np.nan
    parts = [NEW[:7].drop(columns=THEMES["smoke"]), NEW[7:]]
    expected = np.concatenate([model.predict_interval(part) for part in parts], axis=1)
    assert_allclose(model.predict_interval(mixed), expected)


def test_a_saved_model_gives_the_same_intervals(model, tmp_path):
    model.save(tmp_path / "model")
    for new in (NEW, NEW.drop(columns=THEMES["smoke"])):
        got = load(tmp_path / "model").predict_interval(new, 0.8)
        for end, expected in zip(got, model.predict_interval(new, 0.8), strict=True):
            pd.testing.assert_frame_equal(end, expected)


def test_with_many_rows_the_interval_is_a_quantile_of_the_errors():
    model = clone(FIXED).fit(ALL[:600])
    errors = (model.validation_.predictions - model.validation_.measured).abs()
    reach = np.sort(errors, axis=0)[math.ceil(0.9 * 601) - 1]
    centre = model.predict(NEW)
    assert_allclose(model.predict_interval(NEW), [centre - reach, centre + reach])


def test_ninety_percent_intervals_cover_about_that_share_of_new_rows():
    shares = []
    for seed in range(15):
        data = planted(rows=240, seed=seed)[0]
        lower, upper = clone(MODEL).set_params(cv=5).fit(data[:40]).predict_interval(data[40:])
        measured = data[40:][lower.columns]
        shares.append(((lower <= measured) & (measured <= upper)).mean(axis=None))
    assert 0.87 <= np.mean(shares) <= 0.96


def test_nine_rows_are_the_fewest_for_ninety_percent():
    assert np.isfinite(clone(FIXED).fit(DATA[:9]).predict_interval(NEW)).all()
    model = clone(FIXED).fit(DATA[:8])
    with pytest.warns(DataWarning, match="at least 9 measured training rows"):
        assert np.isnan(model.predict_interval(NEW)).all()
    assert np.isfinite(model.predict_interval(NEW, 0.8)).all()


def test_replicates_count_as_one():
    model = clone(FIXED).fit(DATA, groups=np.arange(30) % 6)
    with pytest.warns(DataWarning, match="at least 9 measured training groups"):
        assert np.isnan(model.predict_interval(NEW)).all()


@pytest.mark.parametrize("level", [0, 1, 90, np.nan])
def test_a_level_is_a_share(model, level):
    with pytest.raises(ModelError, match="between 0 and 1"):
        model.predict_interval(NEW, level)
