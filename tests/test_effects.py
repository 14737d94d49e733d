"""Effects through chains, against finite differences of `predict`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulated import columns_of, planted

from costructure import THEME, THEMECV, load

WIDTHS = {"a": 4, "b": 3, "c": 3, "d": 3, "e": 2}
DATA, THEMES, EQUATIONS = planted(WIDTHS, {"e": ["d", "c", "b"], "c": ["a", "b"], "d": ["c"]})
CENTRE = DATA.mean().to_frame().T


@pytest.fixture(scope="module", params=[THEME, THEMECV])
def model(request):
    return request.param(THEMES, EQUATIONS, 2).fit(DATA)


def slopes(model, theme, given):
    """How `e` moves with each column of a theme, when only the `given` themes are measured."""
    row = CENTRE[columns_of(THEMES, given)]
    moved = [row.assign(**{column: row[column] + 0.5}) for column in THEMES[theme]]
    return np.vstack(
        [(model.predict(own) - model.predict(row))[THEMES["e"]] / 0.5 for own in moved]
    )


@pytest.mark.parametrize("theme", "abcd")
def test_effects_are_the_slopes_of_predict(model, theme):
    effects, columns = model.effects(), THEMES[theme]
    direct, total = slopes(model, theme, "abcd"), slopes(model, theme, {"a", "b", theme})
    assert np.abs(total).max() > 1e-3
    assert_allclose(effects.direct["e"].loc[columns], direct, atol=1e-9)
    assert_allclose(effects.total["e"].loc[columns], total, atol=1e-9)
    assert_allclose(effects.indirect["e"].loc[columns], total - direct, atol=1e-9)


def test_a_size_is_the_spread_of_what_a_theme_contributes(model):
    effects = model.effects()
    assert set(effects.themes.loc["e"].index) == set("abcd")
    for (dependent, theme), sizes in effects.themes.iterrows():
        for kind, size in sizes.items():
            added = DATA[THEMES[theme]] @ getattr(effects, kind)[dependent].loc[THEMES[theme]]
            shares = added.var() / DATA[THEMES[dependent]].var()
            assert size == pytest.approx(np.sqrt(shares.mean()), abs=1e-9)


def test_a_saved_model_gives_the_same_effects(model, tmp_path):
    model.save(tmp_path / "model")
    assert_allclose(load(tmp_path / "model").effects().themes, model.effects().themes)
