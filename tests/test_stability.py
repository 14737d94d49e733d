"""Stability selection, its selectors and its error bounds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from process_improve import interactions as peer
from shared_data import locate
from sklearn.linear_model import lars_path

from costructure import THEME
from costructure.errors import InputError
from costructure.interactions import (
    ImportanceSelector,
    LassoSelector,
    ThemeSelector,
    selection_bound,
    selection_cutoff,
    stability_selection,
    stable_set,
)
from costructure.products.lasso import entry_penalties

ASSUMPTIONS = ["none", "unimodal", "r-concave"]


def study(rows=61, width=12, seed=0):
    """Simulated: y follows the first two columns."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, width)), [f"r{i}" for i in range(rows)]).add_prefix("c")
    return x, (x["c0"] - x["c1"] + 0.5 * rng.normal(size=rows)).rename("y")


def correlated(x, y):
    """A mask of the columns that follow y."""
    return np.abs(np.corrcoef(x.T, np.ravel(y))[-1, :-1]) > 0.25


def by_label(x, y):
    return list(x.columns[correlated(x, y)])


@pytest.mark.parametrize(("rows", "seed"), [(60, 0), (61, 7)])
def test_frequencies_equal_process_improves(rows, seed):
    x, y = study(rows)
    expected = peer.stability_selection(by_label, x, y.to_frame(), 15, seed)
    for given in (y.to_frame(), y, y.to_numpy(), y.tolist(), y[::-1]):
        assert_frame_equal(stability_selection(by_label, x, given, 15, seed), expected)


def test_masks_and_single_labels():
    x, y = study()
    expected = stability_selection(by_label, x, y, 5)
    for select in (correlated, lambda x, y: pd.Series(correlated(x, y), x.columns)[::-1]):
        assert_frame_equal(stability_selection(select, x, y, 5), expected)
    assert stability_selection(lambda x, y: "c11", x, y, 2).iloc[0].tolist() == ["c11", 4, 4, 1]
    numbered = stability_selection(lambda x, y: 3, x.to_numpy(), y, 2)
    assert numbered["name"].tolist() == [3, 0, 1, 2, *range(4, 12)]
    assert stable_set(stability_selection(lambda x, y: [], x, y, 2)).names == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"select": lambda x, y: None}, "returned None"),
        ({"select": lambda x, y: {"c0": 1}}, "returned a dict"),
        ({"select": lambda x, y: ["C0"]}, "'C0', which is not a column"),
        ({"select": lambda x, y: [True, False]}, "mask of 2"),
        ({"select": LassoSelector}, "must be a function"),
        ({"select": LassoSelector(0)}, "`q`"),
        ({"y": np.zeros(5)}, "61 rows, but `y` has 5"),
        ({"n_iter": 0}, "n_iter"),
        ({"x": np.eye(3), "y": np.ones(3)}, "at least 4 rows"),
        ({"groups": np.arange(61) % 3}, "at least 4 groups"),
    ],
)
def test_refusals(change, message):
    x, y = study()
    with pytest.raises(InputError, match=message):
        stability_selection(**{"select": by_label, "x": x, "y": y} | change)


def test_halves_are_disjoint_and_made_of_whole_groups():
    (x, y), seen = study(63), []
    batch = pd.Series(np.arange(63) % 21, x.index)

    def select(x, y):
        seen.append(batch[x.index].value_counts())
        return []

    result = stability_selection(select, x.assign(batch=batch), y, 4, groups="batch")
    assert set(result["name"]) == set(x)
    assert [own.tolist() for own in seen] == [[3] * 10] * 8
    assert all(set(seen[k].index).isdisjoint(seen[k + 1].index) for k in range(0, 8, 2))


def test_the_lasso_follows_scikit_learns_path():
    drops = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(30, 4)) @ rng.normal(size=(4, 40)) + 0.5 * rng.normal(size=(30, 40))
        x, y = x - x.mean(axis=0), x[:, :3].sum(axis=1) + rng.normal(size=30)
        penalties, _, path = lars_path(x, y - y.mean(), method="lasso")
        used = np.abs(path) > 1e-12
        expected = np.where(used.any(axis=1), penalties[used.argmax(axis=1) - 1], 0)
        last = np.sort(expected)[-15]
        drops += (used[:, :-1] & ~used[:, 1:])[:, penalties[1:] > last].sum()
        found = entry_penalties(x, y - y.mean(), 15)
        assert_allclose(found, np.where(expected >= last, expected, 0), rtol=1e-6)
    assert drops > 10  # Columns that leave again are what sets the lasso apart.


def test_the_lasso_on_awkward_columns():
    x, y = study()
    x = x.assign(flat=0.1, twin=x["c0"], empty=np.nan)
    x.iloc[3, 1] = y.iloc[5] = np.nan
    picked = LassoSelector(50)(x, y)
    assert len(picked) == 12 and {"flat", "empty"}.isdisjoint(picked)
    assert LassoSelector()(x, y * 0) == []
    assert set(LassoSelector(3)(x.iloc[:, :12], np.c_[y, 1e-6 * x["c7"]])) == {"c0", "c1", "c7"}


@pytest.mark.parametrize("select", [LassoSelector(), ImportanceSelector()])
def test_ready_selectors_find_the_true_columns(select):
    x, y = study(100, 32)
    result = stability_selection(select, x, y, 20)
    assert result.attrs["mean_selected"] == 4 and result.attrs["bound"] == pytest.approx(1)
    kept = stable_set(result, 0.6)
    assert (sorted(kept.names), kept.cutoff) == (["c0", "c1"], 0.925)
    assert kept.bound == pytest.approx(16 / 32 / 0.85)
    assert_frame_equal(stability_selection(select, x, y, 20, n_jobs=2), result)


def test_theme_selectors_choose_among_the_models_own_candidates():
    x, y = study(120)
    x["site"] = np.where(x["c0"] > 0, "north", "south")
    themes = {"a": ["c0", "c1"], "b": ["c2", "c3"], "c": ["c4", "site"], "fixed": ["c5"]}
    model = THEME(themes, n_components=1, covariates=["fixed"])
    columns = stability_selection(ImportanceSelector(model, 2), x, y, 3)
    assert set(columns["name"]) == {"c0", "c1", "c2", "c3", "c4", "site"}
    assert set(columns["name"][:2]) == {"c0", "c1"}
    groups = np.arange(120) // 2
    kept = stability_selection(ThemeSelector(model, cv=4), x, y, 5, groups=groups)
    frequency = kept.set_index("name")["selection_frequency"]
    assert set(frequency.index) == {"a", "b", "c"} and frequency["a"] == 1 > frequency["b"]


def test_bounds_equal_those_of_stabs():
    cases = pd.read_csv(locate("reference", "selection_bounds.csv"))
    found = [selection_bound(**case) for case in cases.drop(columns="bound").to_dict("records")]
    assert_allclose(found, cases["bound"], rtol=1e-6)


@pytest.mark.parametrize(
    "case",
    [
        (100, 0, 0.8, 50, "none"),
        (100, 101, 0.8, 50, "none"),
        (100, 5, 1.1, 50, "none"),
        (100, 5, 0.5, 50, "none"),
        (100, 58, 0.99, 50, "unimodal"),
        (100, 5, 0.51, 50, "unimodal"),
        (100, 40, 0.62, 50, "unimodal"),
        (100, 50, 0.9, 50, "r-concave"),
        (100, 20, 0.2, 50, "r-concave"),
        (100, 5, 0.8, 50, "normal"),
    ],
)
def test_input_outside_a_formula_is_refused(case):
    with pytest.raises(InputError):
        selection_bound(*case)


@pytest.mark.parametrize("assumption", ASSUMPTIONS)
def test_the_cutoff_is_the_lowest_that_suffices(assumption):
    cutoff = selection_cutoff(200, 10, 0.6, 50, assumption)
    at, below = (selection_bound(200, 10, own, 50, assumption) for own in (cutoff, cutoff - 0.01))
    assert at <= 0.6 < below
    with pytest.raises(InputError, match="even a cutoff of 1"):
        selection_cutoff(200, 60, 0.001, 50, assumption)


def test_bounds_hold_with_exchangeable_nulls():
    frequencies = []
    for seed in range(40):
        x = study(60, 41, seed)[0]
        result = stability_selection(LassoSelector(5), x.iloc[:, 1:], x["c0"], 25, seed)
        frequencies.append(result["selection_frequency"])
    for cutoff in (0.56, 0.7, 0.9):
        false = (np.array(frequencies) >= cutoff).sum(axis=1).mean()
        assert all(false <= selection_bound(40, 5, cutoff, 25, own) for own in ASSUMPTIONS)
    assert np.max(frequencies) > 0.7  # Some nulls do pass, so the bounds are put to work.
