"""Cross-validation and backward selection against explicit loops of ordinary fits."""

import numpy as np
import pandas as pd
import pytest
from compare import assert_same_predictions, assert_same_scores
from numpy.testing import assert_allclose
from simulated import CHAIN_WIDTHS, columns_of, name_columns, planted
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    TimeSeriesSplit,
)

from costructure import THEME
from costructure.errors import InputError
from costructure.selection import backward_selection, cross_validate

FOLDS = KFold(4, shuffle=True, random_state=0)
RULES = ["prediction", "criterion", "structure"]


def by_loop(model, data, splits, weights=None):
    """Held-out predictions from one ordinary fit for each split."""
    parts = []
    for train, test in splits:
        fold_weights = None if weights is None else weights[train]
        fitted = clone(model).fit(data.iloc[train], sample_weight=fold_weights)
        parts.append(fitted.predict(data.iloc[test]))
    return pd.concat(parts).sort_index()


def error_of(model, data, predicted, weights=None):
    """1 − Q², averaged over each equation's columns and then over equations."""
    blocks = [model.themes[theme] for theme in model.equations]
    return 1 - np.mean([r2_score(data[b], predicted[b], sample_weight=weights) for b in blocks])


def with_counts(model, counts):
    return clone(model).set_params(n_components=counts)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "width"), [(16, 80), (30, 5), (600, 5)])
@pytest.mark.parametrize(
    "options",
    [{}, {"focus": 2, "strength": 0.5, "shrinkage": 0.2}, {"covariates": ["filter"], "ridge": 0.0}],
)
def test_cross_validation_equals_a_loop_of_fits(rows, width, weighted, options):
    data, themes, equations = planted({**CHAIN_WIDTHS, "blend": width}, rows=rows)
    weights = np.arange(rows) % 5 / 2 if weighted else None
    model = THEME(themes, equations, **options)
    result = cross_validate(model, data, cv=FOLDS, sample_weight=weights)
    expected = by_loop(model, data, FOLDS.split(data), weights)
    assert_same_predictions(result.predictions, expected)

    measured = data[expected.columns]
    q2 = r2_score(measured, expected, sample_weight=weights, multioutput="raw_values")
    rmse = np.sqrt(np.average((measured - expected) ** 2, axis=0, weights=weights))
    size = np.average(measured.abs(), axis=0, weights=weights)
    relative = np.average((measured - expected).abs(), axis=0, weights=weights) / size
    assert_allclose(result.q2[expected.columns], q2, atol=1e-6)
    assert_allclose(result.rmse[expected.columns], rmse, rtol=1e-6)
    assert_allclose(result.relative_error[expected.columns], relative, rtol=1e-6)
    assert result.error == pytest.approx(error_of(model, data, expected, weights), abs=1e-6)
    for theme in equations:
        row = result.by_equation.loc[theme]
        assert row["q2"] == pytest.approx(result.q2[themes[theme]].mean())
        assert row["relative_error"] == pytest.approx(result.relative_error[themes[theme]].mean())


@pytest.mark.parametrize(
    ("cv", "splitter", "grouped"),
    [
        (None, LeaveOneOut(), False),
        ("loo", LeaveOneOut(), False),
        (None, LeaveOneGroupOut(), True),
        ("loo", LeaveOneGroupOut(), True),
        (GroupKFold(3), GroupKFold(3), True),
    ],
)
def test_leave_one_out_and_groups(cv, splitter, grouped):
    data, themes, equations = planted(rows=18)
    data["batch"] = list("abcdef") * 3
    model, groups = THEME(themes, equations), data["batch"] if grouped else None
    expected = by_loop(model, data, splitter.split(data, groups=groups))
    for given in ["batch", groups, groups.to_numpy()] if grouped else [None]:
        result = cross_validate(model, data, cv=cv, groups=given)
        assert_same_predictions(result.predictions, expected)


@pytest.mark.parametrize("splitter", [TimeSeriesSplit(3), PredefinedSplit([-1] * 150 + [0] * 50)])
def test_a_splitter_that_leaves_rows_untested_is_judged_on_the_others(splitter):
    data, themes, equations = planted(rows=200)
    model = THEME(themes, equations)
    result = cross_validate(model, data, cv=splitter)
    expected = by_loop(model, data, splitter.split(data))
    assert_same_predictions(result.predictions.dropna(), expected)
    errors = data.loc[expected.index, expected.columns] - expected
    assert_allclose(result.rmse[expected.columns], np.sqrt((errors**2).mean()), rtol=1e-6)


def test_past_30_rows_the_default_is_ten_seeded_folds():
    data, themes, equations = planted(rows=31)
    model = THEME(themes, equations)
    default = cross_validate(model, data).error
    assert default == cross_validate(model, data, cv=10).error
    assert default != cross_validate(model, data, cv=10, random_state=1).error
    assert default != cross_validate(model, data, cv="loo").error


@pytest.mark.parametrize("cv", [None, 5])
def test_groups_keep_near_copies_from_predicting_each_other(cv):
    rng = np.random.default_rng(0)
    themes, product = name_columns({"x": 30, "y": 3}), np.repeat(np.arange(10), 4)
    values = rng.normal(size=(10, 33))[product] + 0.05 * rng.normal(size=(40, 33))
    data = pd.DataFrame(values, columns=columns_of(themes, themes))
    model = THEME(themes, {"y": ["x"]}, {"x": 9, "y": 3})  # enough to tell ten products apart
    assert cross_validate(model, data, cv=cv).q2.mean() > 0.7
    assert cross_validate(model, data, cv=cv, groups=product).q2.mean() < 0.1
    assert backward_selection(model, data, cv=cv, groups=product).path["error"].min() > 0.9


def test_one_and_two_workers_give_the_same_output():
    data, themes, equations = planted(rows=40)
    model = THEME(themes, equations, focus=2, n_starts=2)
    one, two = (cross_validate(model, data, n_jobs=jobs).predictions for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    one, two = (backward_selection(model, data, n_jobs=jobs).path for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.parametrize("run", [cross_validate, backward_selection])
@pytest.mark.parametrize(
    "options", [{"cv": 1}, {"cv": 31}, {"cv": "lou"}, {"groups": [0] * 30}, {"groups": [0, 1]}]
)
def test_impossible_folds_are_refused(run, options):
    data, themes, equations = planted()
    with pytest.raises(InputError, match=r"cv|fold|group"):
        run(THEME(themes, equations), data, **options)


def test_an_unknown_rule_is_refused():
    data, themes, equations = planted()
    with pytest.raises(InputError, match="criterion"):
        backward_selection(THEME(themes, equations), data, by="criteria")


def smaller_models(model, counts):
    """Each allowed removal of one predictor component, by the theme that loses it."""
    found = {}
    for theme in sorted(set().union(*model.equations.values()) - set(model.covariates)):
        smaller = {**counts, theme: counts[theme] - 1}
        explained = all(
            any(name in model.covariates or smaller[name] for name in predictors)
            for predictors in model.equations.values()
        )
        if explained and smaller[theme] >= (theme in model.equations):
            found[theme] = smaller
    return found


def path_by_loop(model, data, by, error, weights=None):
    """The counts of each model on the backward path."""

    def fit(counts):
        return with_counts(model, counts).fit(data, sample_weight=weights)

    def loss(theme):
        if by == "prediction":
            return error(candidates[theme])
        if by == "criterion":
            return -fit(candidates[theme]).criterion_
        return (fit(path[-1]).correlations_[theme].iloc[:, -1] ** 2).mean()

    path = [model.n_components]
    while candidates := smaller_models(model, path[-1]):
        path.append(candidates[min(candidates, key=loss)])
    return path


def counts_of(result, start):
    return result.counts[list(start)].to_dict("records")


@pytest.mark.parametrize("by", RULES)
@pytest.mark.parametrize(
    ("start", "covariates", "weights"),
    [
        ({"blend": 3, "filter": 2, "smoke": 3, "taste": 2}, [], None),
        ({"blend": 2, "smoke": 2, "taste": 1}, ["filter"], np.linspace(0.2, 2, 30)),
    ],
    ids=["plain", "covariates and weights"],
)
def test_the_backward_path_equals_a_loop_of_fits(by, start, covariates, weights):
    data, themes, equations = planted(seed=1)
    model = THEME(themes, equations, start, covariates=covariates)

    def validate(counts):
        return cross_validate(with_counts(model, counts), data, cv=FOLDS, sample_weight=weights)

    result = backward_selection(model, data, by=by, cv=FOLDS, sample_weight=weights)
    path = path_by_loop(model, data, by, lambda counts: validate(counts).error, weights)
    assert counts_of(result, start) == path

    for name, counts in zip(result.path.index, path, strict=True):
        fitted = with_counts(model, counts).fit(data, sample_weight=weights)
        validation, row = validate(counts), result.path.loc[name]
        assert name == "_".join(map(str, result.counts.loc[name]))
        assert row["error"] == pytest.approx(validation.error, abs=1e-6)
        assert row["criterion"] == pytest.approx(fitted.criterion_, abs=1e-6)
        assert 1 - row["r2"] == pytest.approx(error_of(model, data, fitted.predict(data), weights))
        columns = result.by_column.loc[name].loc[validation.q2.index]
        assert_allclose(columns["error"], 1 - validation.q2, atol=1e-6)
        assert_allclose(columns["rmse"], validation.rmse, rtol=1e-6)
        assert_allclose(columns["relative_error"], validation.relative_error, rtol=1e-6)
        assert_allclose(columns["r2"], fitted.r2_[columns.index], atol=1e-6)
        errors = result.by_equation.loc[name].loc[validation.by_equation.index, "error"]
        assert_allclose(errors, 1 - validation.by_equation["q2"], atol=1e-6)

    best = result.path["error"].argmin()
    assert list(np.flatnonzero(result.path["chosen"])) == [best]
    assert result.path.index[best] in result.summary()
    expected = with_counts(model, path[best]).fit(data, sample_weight=weights)
    assert_same_scores(result.best_model, expected)
    assert_same_scores(clone(result.best_model).fit(data, sample_weight=weights), expected)


def test_the_three_rules_can_take_different_paths():
    data, themes, equations = planted(seed=1)
    model = THEME(themes, equations, 3)
    paths = {tuple(backward_selection(model, data, by=by, cv=FOLDS).path.index) for by in RULES}
    assert len(paths) == 3


@pytest.mark.parametrize("by", RULES)
def test_a_test_table_takes_the_place_of_cross_validation(by):
    data, themes, equations = planted(rows=50)
    train, test = data.iloc[:30], data.iloc[30:]
    model = THEME(themes, equations, dict.fromkeys(themes, 2))

    def error(counts):
        return error_of(model, test, with_counts(model, counts).fit(train).predict(test))

    result = backward_selection(model, train, by=by, test=test)
    path = path_by_loop(model, train, by, error)
    assert counts_of(result, themes) == path
    assert_allclose(result.path["error"], [error(counts) for counts in path], atol=1e-6)
    assert list(result.best_model.scores_["smoke"].index) == list(train.index)


@pytest.mark.parametrize("by", RULES)
def test_of_models_with_equal_errors_the_smallest_wins(by):
    # The covariates fit the response exactly, so that no component changes the error.
    data, themes, _ = planted()
    data["exact"] = data[themes["filter"]].sum(axis=1)
    themes, equations = {**themes, "result": ["exact"]}, {"result": ["blend", "filter"]}
    model = THEME(themes, equations, {"blend": 3, "result": 1}, covariates=["filter"])
    result = backward_selection(model, data, by=by, cv=FOLDS)
    assert_allclose(result.path["error"], [0, 0, 0, 0], atol=1e-12)
    assert result.best_model.n_components_["blend"] == 0


def planted_dimensions(seed):
    """Themes of which two, one and no factors drive the responses."""
    rng = np.random.default_rng(seed)
    themes = name_columns({"two": 12, "one": 12, "none": 12, "y": 6})
    factors = rng.normal(size=(100, 4))
    signal = np.hstack(
        [
            np.repeat(factors[:, :2], [8, 4], axis=1),
            np.repeat(factors[:, 2:], 12, axis=1),
            np.repeat(factors[:, :3], 2, axis=1),
        ]
    )
    values = signal + 0.4 * rng.normal(size=signal.shape)
    return pd.DataFrame(values, columns=columns_of(themes, themes)), themes


def test_planted_dimensions_are_recovered():
    truth, found = {"two": 2, "one": 1, "none": 0, "y": 3}, []
    for seed in range(10):
        data, themes = planted_dimensions(seed)
        result = backward_selection(THEME(themes, {"y": ["two", "one", "none"]}, 3), data)
        assert truth in counts_of(result, truth)
        found.append(result.best_model.n_components_)
    # The lowest error keeps a needless component now and then, but never loses a needed one.
    assert all(counts[theme] >= truth[theme] for counts in found for theme in truth)
    assert found.count(truth) > len(found) / 2
