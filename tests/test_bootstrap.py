"""Bootstrap intervals, the alignment of components and VIP, against independent answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal
from simulated import planted, pure_noise

from costructure import THEME, THEMECV
from costructure.errors import InputError
from costructure.inference import bootstrap
from costructure.inference.draws import align

ONE = {"y": ["a", "b"]}


def half_widths(found):
    return (found.coef_upper["y"] - found.coef_lower["y"]).to_numpy() / 2


def test_all_components_give_the_intervals_of_least_squares():
    data, themes, _ = planted({"a": 3, "b": 2, "y": 1}, ONE, rows=300)
    x = np.column_stack([np.ones(300), data.drop(columns="y0")])
    inverse = np.linalg.pinv(x)
    residuals = data["y0"].to_numpy() - x @ inverse @ data["y0"].to_numpy()
    sandwich = np.sqrt(inverse**2 @ residuals**2)[1:]
    found = bootstrap(THEME(themes, ONE, {"a": 3, "b": 2, "y": 1}), data, n_resamples=1000)
    assert_allclose(half_widths(found)[:, 0], 1.96 * sandwich, rtol=0.1)


def test_vip_follows_the_formula_of_pls():
    data, themes, equations = planted({"a": 6, "y": 1}, {"y": ["a"]})
    model = THEME(themes, equations, {"a": 3, "y": 1}).fit(data)
    explained = model.scores_["a"].corrwith(data["y0"]).to_numpy() ** 2
    weights = model.weights_["a"].to_numpy()
    squares = (weights / np.linalg.norm(weights, axis=0)) ** 2
    expected = np.sqrt(6 * squares @ explained / explained.sum())
    assert_allclose(bootstrap(model, data, n_resamples=2).importance["y"], expected, rtol=1e-6)


def test_swapped_and_flipped_components_are_put_back():
    random = np.random.default_rng(0)
    scores, correlations = np.linalg.qr(random.normal(size=(20, 3)))[0], random.normal(size=(5, 3))
    shuffle = np.eye(3)[:, [1, 2, 0]] * [1, -1, -1]
    agreement, aligned = align(scores, (scores @ shuffle)[None], (correlations @ shuffle)[None])
    assert_allclose(agreement, 1)
    assert_allclose(aligned[0], correlations)


def test_nearly_tied_components_are_matched_across_draws():
    """Two bundles of equal size trade places, which unmatched would halve their stability."""
    data, themes, equations = pure_noise({"a": 8, "y": 1}, {"y": ["a"]}, rows=100)
    factors = np.random.default_rng(1).normal(size=(100, 2))
    factors = 10 * np.linalg.qr(factors - factors.mean(axis=0))[0]
    data[themes["a"]] = 0.1 * data[themes["a"]] + factors.repeat(4, axis=1)
    data["y0"] += factors.sum(axis=1)
    model = THEME(themes, equations, {"a": 2, "y": 1}, focus=4, strength=10)
    found = bootstrap(model, data, n_resamples=100)
    assert found.stability.min() > 0.95
    clear = (found.correlation_lower["a"] > 0.8) | (found.correlation_upper["a"] < -0.8)
    assert clear.sum().tolist() == [4, 4]


def test_copies_of_rows_narrow_nothing_when_grouped():
    data, themes, _ = planted({"a": 4, "b": 3, "y": 2}, ONE)
    model, copies = THEME(themes, ONE), data.loc[data.index.repeat(3)].reset_index()
    grouped = bootstrap(model, copies, groups="index", n_resamples=50)
    plain = bootstrap(model, data, n_resamples=50)
    assert_allclose(half_widths(grouped), half_widths(plain), rtol=1e-4)


def test_rows_of_no_weight_are_not_drawn():
    data, themes, _ = planted({"a": 4, "b": 3, "y": 2}, ONE)
    model, weights = THEME(themes, ONE), 1.0 * (np.arange(30) < 20)
    weighted = bootstrap(model, data, sample_weight=weights, n_resamples=50)
    plain = bootstrap(model, data[:20], n_resamples=50)
    assert_allclose(half_widths(weighted), half_widths(plain), rtol=1e-4)


def test_workers_do_not_change_the_result():
    data, themes, equations = planted()
    one, two = (bootstrap(THEME(themes, equations), data, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert_frame_equal(one.coef_lower["taste"], two.coef_lower["taste"], check_exact=True)
    assert_series_equal(one.stability, two.stability, check_exact=True)


def test_a_tuned_model_is_resampled_around_its_own_coefficients():
    data, themes, _ = planted({"a": 4, "b": 3, "y": 2}, ONE)
    model = THEMECV(themes, ONE).fit(data)
    fitted, unfitted = (bootstrap(m, data, n_resamples=20) for m in (model, THEMECV(themes, ONE)))
    assert_allclose(fitted.coef_lower["y"] + half_widths(fitted), model.coef_["y"], atol=1e-8)
    assert_frame_equal(fitted.coef_lower["y"], unfitted.coef_lower["y"])


def test_too_few_groups_give_a_notice_and_no_interval():
    data, themes, equations = planted()
    found = bootstrap(THEME(themes, equations), data, groups=np.arange(30) % 5)
    assert found.coef_lower["smoke"].isna().all(axis=None) and found.stability.isna().all()
    assert "5 independent groups" in found.summary()
    assert "excludes 0" not in found.summary()


@pytest.mark.parametrize("bad", [{"level": 95}, {"level": "0.9"}, {"n_resamples": 1}])
def test_bad_arguments_are_named(bad):
    data, themes, equations = planted()
    with pytest.raises(InputError, match=next(iter(bad))):
        bootstrap(THEME(themes, equations), data, **bad)
