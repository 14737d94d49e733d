"""Hotelling's T² and the residual distance, against their textbook forms."""

import numpy as np
import pytest
import shared_data
from numpy.testing import assert_allclose
from scipy import stats
from simulated import planted

from costructure import THEME, THEMECV, load
from costructure.errors import ModelError

ALL, THEMES, EQUATIONS = planted(rows=60)
DATA, NEW = ALL[:40], ALL[40:]


@pytest.fixture(scope="module")
def model():
    return THEME(THEMES, EQUATIONS).fit(DATA)


@pytest.mark.parametrize("theme", THEMES)
def test_the_measures_and_the_limit_of_t2(model, theme):
    diagnosis, train = model.diagnose(NEW, 0.95), model.scores_[theme].to_numpy()
    scores = model.transform(NEW)[model.scores_[theme].columns].to_numpy()
    t2 = (scores @ np.linalg.inv(np.cov(train.T, ddof=0)) * scores).sum(axis=1)
    assert_allclose(diagnosis.t2[theme], t2)
    # The usual limit for a new row, with variances divided by n in place of n - 1.
    n, k = train.shape
    limit = k * (n * n - 1) / (n * (n - k)) * stats.f.ppf(0.95, k, n - k) * n / (n - 1)
    assert diagnosis.limits.loc[theme, "t2"] == pytest.approx(limit)

    standard = ((ALL - DATA.mean()) / DATA.std(ddof=0))[THEMES[theme]].to_numpy()
    residuals = standard[40:] - scores @ np.linalg.lstsq(train, standard[:40], rcond=None)[0]
    assert_allclose(diagnosis.distance[theme], np.linalg.norm(residuals, axis=1))
    assert_allclose(diagnosis.contributions(theme), residuals**2, atol=1e-10)
    assert_allclose(diagnosis.contributions(theme, "t2").sum(axis=1), t2)


@pytest.mark.parametrize(("rows", "width"), [(20, 8), (20, 100), (100, 8)])
def test_false_alarms_come_at_about_the_stated_rate(rows, width):
    rates = []
    for seed in range(40):
        data, *system = planted({"x": width, "y": 4}, {"y": ["x"]}, rows=rows + 300, seed=seed)
        found = THEME(*system).fit(data[:rows]).diagnose(data[rows:], 0.95)
        rates.append([(getattr(found, m)["x"] > found.limits[m]["x"]).mean() for m in found.limits])
    assert_allclose(np.mean(rates, axis=0), 0.05, atol=0.03)


def test_a_wild_cell_is_named_even_where_predictions_cap_it(tmp_path):
    model, new = THEMECV(THEMES, EQUATIONS, 2, cv=3).fit(DATA), DATA.mean().to_frame().T
    assert model.diagnose(new).flags().item() == ""
    near, far = (model.diagnose(new.assign(blend3=value)) for value in (1e3, 1e4))
    assert far.distance["blend"].item() > 9 * near.distance["blend"].item()
    assert "unusual in 'blend': 'blend3'" in far.flags().item()
    assert list(far.flagged.columns[far.flagged.iloc[0]]) == ["blend"]
    model.save(tmp_path / "model")
    assert repr(load(tmp_path / "model").diagnose(new.assign(blend3=1e4))) == repr(far)


def test_a_theme_that_a_row_lacks_is_not_judged(model):
    new = NEW.drop(columns=THEMES["taste"])
    new.loc[40, THEMES["blend"]] = np.nan
    diagnosis = model.diagnose(new)
    assert "taste" not in diagnosis.t2
    assert np.isnan(diagnosis.t2.loc[40, "blend"])
    assert not diagnosis.flagged.loc[40, "blend"]


def test_a_theme_with_all_its_components_has_no_residual():
    model = THEME(THEMES, EQUATIONS, 3).fit(DATA)
    diagnosis = model.diagnose(NEW)
    assert (diagnosis.distance["filter"] < diagnosis.limits.loc["filter", "distance"]).all()


@pytest.mark.parametrize("arguments", [("blnd",), ("blend", "t3")])
def test_an_unknown_theme_or_measure_is_refused(model, arguments):
    with pytest.raises(ModelError, match="'blend'|'t2'"):
        model.diagnose(NEW).contributions(*arguments)


@pytest.mark.filterwarnings("ignore::costructure.errors.RankWarning")
@pytest.mark.parametrize("estimator", [THEME, THEMECV])
def test_the_developing_fault_in_ldpe_is_flagged(estimator):
    data, themes, equations, _ = shared_data.load("ldpe")
    process = data.drop(columns=themes["quality"])
    diagnosis = estimator(themes, equations).fit(data[:50]).diagnose(process)
    flagged = diagnosis.flagged.any(axis=1)
    assert flagged.iloc[[52, 53]].all()
    assert flagged.iloc[:50].sum() <= 3
    assert "z2" in diagnosis.flags().iloc[53]
