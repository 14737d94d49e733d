"""Coverage and product terms, beside process-improve and least squares."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from process_improve import interactions as peer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from costructure.errors import InputError
from costructure.interactions import (
    InteractionTerms,
    SpecificationWarning,
    coverage_table,
    interaction_terms,
    pair_coverage,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CORNERS = ["low_low", "low_high", "high_low", "high_high"]


def scaled(frame):
    return (frame - frame.mean()) / frame.std()


def columns(seed=0, rows=41, gaps=0.0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 5)) + rng.normal(size=(rows, 1)) * [0, 1, 3, 3, 0]
    values[:, 4] = values[:, 4].round()
    values[:, :3][rng.random((rows, 3)) < gaps] = np.nan
    return scaled(pd.DataFrame(values, [f"r{i}" for i in range(rows)], list("abcde")))


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("seed", range(3))
def test_coverage_equals_process_improves(seed, gaps):
    x = columns(seed, 40 + seed, gaps)
    table = coverage_table(x, 3).set_index(["left", "right"])
    assert table.index.tolist() == list(combinations(x, 2))
    for (a, b), row in table.iterrows():
        covered, detail = peer.pair_coverage(x[a], x[b], 3)
        assert pair_coverage(x[a], x[b], 3) == (covered, pytest.approx(detail))
        assert row["covered"] == covered == (row["reason"] == "")
        for key in (*CORNERS, "n", "correlation"):
            assert row[key] == pytest.approx(detail[key])


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_the_share_left_is_that_of_least_squares(gaps):
    x = columns(gaps=gaps).assign(flag=lambda x: x["e"] > 0, twin=lambda x: 1e6 + 3 * x["d"])
    for row in coverage_table(x).itertuples():
        a, b = scaled(x[[row.left, row.right]].dropna().astype(float)).to_numpy().T
        design = np.column_stack([a**0, a, b, a * a, b * b])
        rest = a * b - design @ np.linalg.lstsq(design, a * b, rcond=1e-8)[0]
        assert row.share_left == pytest.approx(rest.var() / np.var(a * b), abs=1e-8)


def test_each_failure_has_its_reason():
    rising = np.arange(40.0)
    few = np.where(rising < 9, rising, np.nan)
    x = pd.DataFrame({"a": rising, "b": rising**2, "c": 0.1, "d": rising % 10 == 0, "e": few})
    assert coverage_table(x.assign(f=rising % 2))["reason"][:5].tolist() == [
        "associated parents", "constant parent", "lopsided parent", "too few rows", "",
    ]  # fmt: skip


def test_ties_are_high_where_the_median_is_the_maximum():
    a, b = [0, 0, 1, 1] * 4 + [1], [0, 1, 0, 1] * 4 + [1]
    covered, detail = pair_coverage(a, b)
    assert covered and [detail[corner] for corner in CORNERS] == [4, 4, 4, 5]


@pytest.mark.parametrize("zeros", [5, 30])
def test_the_logarithm_of_zero_is_low(zeros):
    x = columns()[["a", "b"]]
    x.iloc[:zeros, 0] = -np.inf
    detail, row = pair_coverage(x["a"], x["b"])[1], coverage_table(x).iloc[0]
    finite = pair_coverage(x["a"].clip(lower=-99), x["b"])[1]
    assert [detail[c] for c in CORNERS] == [finite[c] for c in CORNERS] == row[CORNERS].tolist()
    assert detail["correlation"] == pytest.approx(x[zeros:].corr().iloc[0, 1])


def test_series_are_matched_by_label():
    x = columns()
    assert pair_coverage(x["c"], x["d"][::-1]) == pair_coverage(x["c"], x["d"])


def test_no_rows_are_not_covered():
    assert pair_coverage([], [])[0] is False
    assert coverage_table(columns()[:0])["reason"].eq("too few rows").all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pair_coverage([1, 2], [1, 2, 3]), "same length"),
        (lambda: pair_coverage([1, 2], [1, 2], 0), "min_per_corner"),
        (lambda: coverage_table(columns().assign(t="x")), "Row 'r0', column 't' holds text"),
        (lambda: coverage_table(np.zeros((2, 3001))), "at most 3,000"),
        (lambda: InteractionTerms().fit(np.zeros((100, 2000))), "limit"),
        (lambda: InteractionTerms(transformation="log").fit(columns()), "negative"),
        (lambda: InteractionTerms("covered").fit(columns()[:9]), "No pair is covered"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_terms_equal_process_improves(gaps):
    x, pairs = columns(gaps=gaps), [("d", "a"), ("b", "c"), ("a", "a"), ("d", "e")]
    ours = interaction_terms(x.assign(note="text", large=1e6), pairs)
    for own, theirs in zip(ours, peer.interaction_terms(x, pairs), strict=True):
        assert_frame_equal(own, theirs, rtol=1e-10)


@pytest.mark.parametrize(
    ("names", "pairs", "message"),
    [
        ("abcde", [], "empty"),
        ("abcde", [("a", "z")], "'z'"),
        ("abcde", [("a", "b"), ("a", "b")], "same pair"),
        ("abcde", [("a", "b"), ("b", "a")], r"\('a', 'b'\) and \('b', 'a'\)"),
        ("abcde", ["ab"], "'ab' is not a pair"),
        ("abcde", ("a", "b"), "'a' is not a pair"),
        ("aacde", [("a", "c")], "several columns named 'a'"),
        (["a", "b", "a_x_b", "d", "e"], [("a", "b")], "'a_x_b' is already"),
        (["a", "b_x_c", "a_x_b", "c", "e"], [("a", "b_x_c"), ("a_x_b", "c")], "one name"),
    ],
)
def test_bad_pairs_are_named(names, pairs, message):
    with pytest.raises(InputError, match=message):
        interaction_terms(columns().set_axis(list(names), axis=1), pairs)


def test_integer_labels_stay_integers():
    x = columns().set_axis([50, 40, 30, 20, 10], axis=1)
    terms, constants = interaction_terms(x, [(40, 10)])
    assert terms.columns.tolist() == ["40_x_10"]
    for table in (constants, coverage_table(x), InteractionTerms().fit(x).constants_):
        assert table["left"].dtype == table["right"].dtype == np.int64


def test_a_constant_product_is_zeros():
    x = scaled(pd.DataFrame({"a": [1000.1, 1000.3] * 6, "b": [0.7, 0.1] * 6}))
    x.iloc[0, 0] *= 1 + 1e-14
    with pytest.warns(SpecificationWarning, match="'a' × 'b' is constant"):
        terms, constants = interaction_terms(x, [("a", "b")])
    assert not terms.to_numpy().any() and constants["divisor"].item() == 1


@pytest.mark.parametrize("change", [lambda a: a + 1, lambda a: a * 2, lambda a: a / 2])
def test_unprepared_parents_are_named(change):
    x = columns()
    with pytest.warns(SpecificationWarning, match="Parent 'a' does"):
        interaction_terms(x.assign(a=change(x["a"])), [("a", "b")])


@pytest.mark.filterwarnings("ignore::costructure.errors.SpecificationWarning")
@estimator_checks.parametrize_with_checks([InteractionTerms()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_feature_names_follow_scikit_learn():
    model = InteractionTerms(include_parents=True)
    estimator_checks.check_transformer_get_feature_names_out("InteractionTerms", model)
    estimator_checks.check_transformer_get_feature_names_out_pandas("InteractionTerms", model)


def test_new_rows_use_the_training_constants():
    old, new = np.exp(columns(0)), np.exp(columns(1, gaps=0.1) + 1)
    model = InteractionTerms([("b", "a")], transformation="log").fit(old.assign(note="text"))
    logs = np.log(old)
    before, after = (((np.log(own) - logs.mean()) / logs.std()).eval("a * b") for own in (old, new))
    built = model.transform(new[["b", "a"]])
    assert_allclose(built["b_x_a"], (after - before.mean()) / before.std())


def test_covered_pairs_in_a_pipeline():
    x = columns(rows=60)
    y = x["a"] + 2 * x["a"] * x["b"]
    steps = make_pipeline(InteractionTerms("covered", include_parents=True), LinearRegression())
    assert steps.fit(x[:45], y[:45]).score(x[45:], y[45:]) == pytest.approx(1)
    assert "c_x_d" not in steps[0].get_feature_names_out()
