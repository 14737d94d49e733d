"""The interaction screen: its mathematics, its arguments, and benchmarks/screening.py in brief."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import shared_data
from scipy.stats import binom, truncnorm

from costructure.errors import Cancelled, InputError
from costructure.interactions.screening import screen_interactions
from costructure.products import screen_statistics
from costructure.products.screen_additive import fit_additive
from costructure.products.screen_filling import _under, filled, standardised
from costructure.products.screening import screen
from costructure.resampling.progress import Watcher, watched

ROOT = Path(__file__).resolve().parents[1]
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "benchmarks")
    study = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks/screening.py")))


def simulated(rows=120, seed=0):
    """Six columns, of which `a` and `d` interact."""
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(rows, 6)), columns=list("abcdef"))
    y = x["a"] + x["b"] ** 2 + x["a"] * x["d"] + 0.5 * random.normal(size=rows)
    return x, y.rename("taste")


def pairs_in(result):
    return list(zip(result.findings["left"], result.findings["right"], strict=True))


def assert_level_holds(found):
    """A test of exactly 5% fails this once in a thousand seeds."""
    assert found.sum() <= binom.ppf(0.999, len(found), 0.05)


def test_blocks_give_the_statistics_of_one_regression_per_pair(monkeypatch):
    monkeypatch.setattr(screen_statistics, "BLOCK_CELLS", 1)
    random = np.random.default_rng(1)
    z = standardised(study.compounds(random, 50, 10))
    y = 2 * z[:, 0] + random.normal(size=50)
    fit = fit_additive(y, np.ones((50, 1)), np.column_stack([z, z**2]))
    signs, (left, right) = random.choice([-1, 1], (20, 50)), np.triu_indices(10, 1)
    scan = screen_statistics.scan(screen_statistics.Products(z, fit), left, right, signs, int)

    free = np.eye(50) - fit.design @ np.linalg.pinv(fit.design)
    errors = [free @ y, *(signs * (free @ y) / np.sqrt(np.diag(free))) @ free]
    expected = []
    for a, b in zip(z.T[left], z.T[right], strict=True):
        others = np.column_stack([fit.design, a, b, a**2, b**2])
        w = a * b - others @ np.linalg.lstsq(others, a * b, rcond=1e-10)[0]
        w /= np.linalg.norm(w)
        expected.append([(w @ e) ** 2 / np.sum((w * (e - (w @ e) * w)) ** 2) for e in errors])
    np.testing.assert_allclose(scan.statistics, np.array(expected)[:, 0], rtol=1e-8)
    np.testing.assert_allclose(scan.maxima, np.max(expected, axis=0)[1:], rtol=1e-4)


def test_a_value_under_a_limit_has_the_moments_of_a_truncated_normal():
    limits = np.array([-30.0, -1.0, 2.0, 90.0])
    expected = truncnorm.stats(-np.inf, (limits - 1) / 2, loc=1, scale=2)
    np.testing.assert_allclose(_under(limits, np.ones(4), 2.0), expected, rtol=1e-6)


def test_filling_gives_the_expectations_of_the_true_distribution():
    true = np.random.default_rng(2).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    below = true < [-0.5, -np.inf]
    x = np.where(below, -1.2, true)
    x[:200, 0] = np.nan
    result, mean, changed = filled(x, below), 0.8 * true[:, 1], below | np.isnan(x)
    expected = truncnorm.mean(-np.inf, (-0.5 - mean) / 0.6, loc=mean, scale=0.6)
    expected[:200] = mean[:200]
    assert np.array_equal(result[~changed], true[~changed])
    assert np.abs(result[:, 0] - expected)[changed[:, 0]].mean() < 0.03


@pytest.mark.parametrize("case", study.CASES)
def test_the_level_holds(case):
    assert_level_holds(study.false_findings(case, 60, 20, 60, draws=99))


def test_the_level_holds_with_non_detects():
    assert_level_holds(study.with_non_detects(250, 20, 30, draws=99))


@pytest.mark.parametrize("name", ["tomato", "blueberry"])
def test_the_level_holds_on_real_compounds(name):
    shared_data.locate("data", name)
    assert_level_holds(study.false_on_real(name, "curved", 15, draws=39))


def test_an_effect_of_one_noise_sd_is_mostly_found_in_60_rows():
    assert study.power(60, 20, 1.0, 80, draws=199).sum() >= binom.ppf(0.001, 80, 0.62)


def test_the_detectable_effect_is_found_about_four_times_in_five():
    found = study.power_at_detectable(lambda random: study.compounds(random, 150, 10), 50, 199)
    assert binom.ppf(0.001, 50, 0.8) <= found[:, 0].sum() <= binom.ppf(0.999, 50, 0.8)


def test_a_finding_has_its_size_and_leaves_the_closest_pairs():
    x, y = simulated(600)
    result = screen_interactions(x, 10 * y)
    [finding] = result.findings.itertuples()
    assert (finding.response, finding.left, finding.right) == ("taste", "a", "d")
    assert finding.coefficient == pytest.approx(10 * x["a"].std() * x["d"].std(), rel=0.07)
    assert finding.effect == pytest.approx(2, rel=0.15)
    assert (finding.p_value, finding.look_alikes, finding.censored) == (0.001, [], False)
    assert result.closest["p_value"].min() > 0.05


def test_each_response_gets_its_own_findings_in_spite_of_gaps():
    x, y = simulated(200)
    other = x["b"] * x["c"] - x["e"] * x["f"] + np.random.default_rng(3).normal(0, 0.5, 200)
    x.iloc[::17, 0], other.iloc[::5] = np.nan, np.nan
    result = screen_interactions(x, pd.DataFrame({"taste": y, "smell": other, "flat": 0.1}))
    found = set(result.findings[["response", "left", "right"]].itertuples(index=False, name=None))
    assert found == {("taste", "a", "d"), ("smell", "b", "c"), ("smell", "e", "f")}
    assert result.detectable["rows"].tolist() == [200, 160, 200]
    assert "'flat' was not screened: the response is constant." in result.notices


def test_a_near_copy_of_a_parent_is_a_look_alike():
    x, y = simulated()
    x["f"] = x["d"] + np.random.default_rng(4).normal(0, 0.01, len(x))
    result = screen_interactions(x, y)
    assert {*pairs_in(result), *result.findings["look_alikes"][0]} == {("a", "d"), ("a", "f")}
    assert "could also be" in result.summary()


def test_rows_are_matched_by_label_and_replicates_count_once():
    x, y = simulated()
    plain = screen_interactions(x, y)
    pd.testing.assert_frame_equal(screen_interactions(x, y[::-1]).closest, plain.closest)
    thrice = x.assign(taste=y, sample=x.index).loc[x.index.repeat(3)].reset_index(drop=True)
    result = screen_interactions(thrice, "taste", groups="sample")
    pd.testing.assert_frame_equal(result.findings, plain.findings)
    np.testing.assert_allclose(result.values, x)


def test_a_factor_as_covariate_removes_what_its_batches_mimic():
    x, _ = simulated(200)
    same = x["a"] * x["b"] > 0
    y = 3.0 * same + np.random.default_rng(5).normal(size=200)
    assert ("a", "b") in pairs_in(screen_interactions(x, y))
    batch = same.map({True: "spring", False: "autumn"})
    assert screen_interactions(x, y, covariates=batch[::-1]).findings.empty


@pytest.mark.parametrize(
    ("pairs", "count", "found"),
    [("all", 15, True), ("within", 3, False), ("across", 12, True), ([("v", "u")], 4, True)],
)
def test_themes_restrict_the_pairs(pairs, count, found):
    x, y = simulated()
    themes = {"w": ["e", "f"], "u": ["a", "b"], "v": ["c", "d"]}
    result = screen_interactions(x, y, themes=themes, pairs=pairs)
    assert (result.n_pairs, ("a", "d") in pairs_in(result)) == (count, found)


@pytest.mark.parametrize("cell", ["<LOD", 0])
def test_a_parent_with_non_detects_is_marked(cell):
    x, y = simulated(200)
    raw = np.exp(x).astype(object)
    raw.loc[x["d"] < -1, "d"] = cell
    result = screen_interactions(raw, y, transform="log")
    assert pairs_in(result) == [("a", "d")]
    assert result.findings["censored"].all()
    assert result.values["d"][x["d"] < -1].max() < -0.9


def test_finding_nothing_is_not_called_absence():
    random = np.random.default_rng(6)
    result = screen_interactions(study.compounds(random, 30, 20), random.normal(size=30))
    assert result.findings.empty
    assert result.findings.dtypes.equals(screen_interactions(*simulated()).findings.dtypes)
    assert "does not show that there is none" in result.summary()
    assert any("finding nothing says little" in notice for notice in result.notices)


@pytest.mark.parametrize("rows", [0, 1, 12])
def test_too_few_rows_give_a_reason(rows):
    x, y = simulated()
    result = screen(x.to_numpy()[:rows], y.to_numpy()[:rows])
    assert (result.findings, result.closest) == ([], [])
    assert "needs at least 16" in result.reason


@pytest.mark.filterwarnings("error")
def test_degenerate_tables_say_why_nothing_was_tested():
    x, y = simulated()
    assert "four corners" in screen_interactions(x[["a"]].assign(b=x["a"]), y).summary()
    assert "the fit is exact" in screen_interactions(x, x["a"] + x["b"]).summary()
    assert "says nothing" in screen_interactions(x, y, covariates=np.eye(120)).summary()
    assert pairs_in(screen_interactions(x.assign(g=np.nan, h=1.0), y)) == [("a", "d")]
    assert pairs_in(screen_interactions(x, x["a"] * x["d"])) == [("a", "d")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 5}, "between 0 and 1"),
        ({"n_draws": 9}, "at least 19"),
        ({"n_draws": 10**7}, "fewer draws"),
        ({"min_per_corner": 0}, "whole number"),
        ({"random_state": -1}, "whole number"),
        ({"pairs": "across"}, "needs `themes`"),
        ({"pairs": [("x", "z")]}, "not a theme"),
        ({"pairs": ["a", "b"]}, "pairs of themes"),
        ({"themes": {"u": ["a", "b"], "v": ["b"]}}, "listed twice"),
        ({"themes": {"u": ["a", "q"]}}, "does not have"),
        ({"transform": "log"}, "negative"),
        ({"groups": [1, 2]}, "one value for each"),
        ({"groups": [None] + [1] * 119}, "has no group"),
        ({"covariates": np.ones(7)}, "7 rows"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        screen_interactions(*simulated(), **settings)


def test_too_many_pairs_are_refused():
    with pytest.raises(InputError, match="at most 5,000,000"):
        screen_interactions(np.zeros((20, 4000)), np.arange(20))


def test_progress_ends_at_its_total_and_the_screen_can_be_cancelled():
    x, y = simulated()
    steps = []
    screen(x.to_numpy(), y.to_numpy(), step=lambda *step: steps.append(step))
    assert steps == [(1, 1), (2, 2)]
    with watched(Watcher()) as watcher, pytest.raises(Cancelled):
        watcher.show = watcher.cancel
        screen_interactions(x, y)


def test_the_manual_runs_and_states_the_tomato_finding():
    page = (ROOT / "docs/interactions.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert pairs_in(names["screen"]) == [("sugar", "ester")]
    shared_data.locate("data", "tomato")
    data, themes, ratings, groups = study.public("tomato")
    result = screen_interactions(data, ratings, themes=themes, groups=groups)
    [(left, right)] = pairs_in(result)
    assert f"{left} × {right}" in page
