"""The compiled core against the plain NumPy twin, on random structures."""

from unittest.mock import patch

import numpy as np
import pytest
from compare import assert_same_predictions
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from simulated import columns_of, planted, pure_noise
from twin import Twin

from costructure import THEME
from costructure.core.fitting import Training


@st.composite
def studies(draw, simulate):
    """A table, its themes and acyclic equations, settings and row weights."""
    names = draw(st.permutations("abcde"))[: draw(st.integers(2, 5))]
    equations = {}
    for place, theme in enumerate(names[1:], start=1):
        if theme == names[-1] or draw(st.booleans()):
            earlier = st.sampled_from(names[:place])
            equations[theme] = draw(st.lists(earlier, min_size=1, unique=True))
    used = sorted(set(equations).union(*equations.values()))
    widths = {theme: draw(st.sampled_from([4, 1, 2, 7, 25])) for theme in names}
    counts = {theme: min(draw(st.integers(1, 3)), widths[theme]) for theme in used}

    # The first predictor of each equation keeps its components, so that there is a fit.
    needed = set(equations) | {predictors[0] for predictors in equations.values()}
    covariates = []
    for theme in sorted(set(used) - needed):
        role = draw(st.sampled_from(["components", "none", "covariate"]))
        if role == "none":
            counts[theme] = 0
        elif role == "covariate":
            covariates.append(theme)
            widths[theme] = min(widths[theme], 2)
            del counts[theme]

    def one_or_each(values):
        value = st.sampled_from(values)
        return draw(value | st.fixed_dictionaries(dict.fromkeys(counts, value)))

    options = {
        "n_components": counts,
        "covariates": covariates,
        "strength": one_or_each([1.0, 0.5, 3.0]),
        "focus": one_or_each([None, 1, 1.5]),
        "ridge": draw(st.sampled_from([0.1, 0.0, 1.0])),
        "shrinkage": draw(st.sampled_from([0.0, 0.3])),
    }
    rows, seed = draw(st.sampled_from([20, 60])), draw(st.integers(0, 10_000))
    weights = np.random.default_rng(seed).uniform(0.5, 2, rows) if draw(st.booleans()) else None
    return simulate(widths, equations, rows=rows, seed=seed), options, weights


def fit_both(study, options, weights):
    data, themes, equations = study
    model = THEME(themes, equations, **options).fit(data, sample_weight=weights)
    return model, Twin(*study, **options, sample_weight=weights)


def assert_same_results(model, twin, data):
    for theme, components in twin.components.items():
        assert model.n_components_[theme] == components.shape[1]
        if components.size:
            assert_allclose(model.scores_[theme], twin.scores(theme), atol=1e-5)
            assert_allclose(model.weights_[theme], twin.weights(theme), atol=1e-5)
            assert_allclose(model.correlations_[theme], twin.correlations(theme), atol=1e-5)
    assert model.criterion_ == pytest.approx(twin.criterion(), abs=1e-5)
    new_rows = data * np.random.default_rng(0).uniform(0.9, 1.1, data.shape)
    assert_same_predictions(model.predict(new_rows), twin.predict(new_rows), atol=1e-5)


@settings(max_examples=50)
@given(studies(planted))
def test_core_and_twin_reach_the_same_model(case):
    model, twin = fit_both(*case)
    assert model.converged_
    assert_same_results(model, twin.fit(), case[0][0])


@settings(max_examples=30)
@given(studies(pure_noise))
def test_on_noise_the_twin_leaves_the_cores_solution_unmoved(case):
    model, twin = fit_both(*case)
    assert model.converged_
    assert twin.move_to(model.scores_).sweep() < 1e-6
    assert_same_results(model, twin, case[0][0])


@settings(max_examples=20)
@given(studies(pure_noise))
def test_on_noise_the_core_leaves_the_twins_solution_unmoved(case):
    (data, themes, equations), options, weights = case
    twin = Twin(data, themes, equations, **options, sample_weight=weights)
    assume(any(twin.sweep() < 1e-9 for _ in range(150)))  # plain sweeps can cycle on noise
    solve = Training._solve

    def solve_from_twin(training, first, strength, starts):
        """The estimator takes no start, so one is handed to the core in its own coordinates."""
        values = data[columns_of(themes, twin.Z)].to_numpy()
        compressed = built.call_args.args[1]
        axes = twin.root * compressed.coordinates(values)
        for place, theme in enumerate(twin.Z):
            if theme in twin.components:
                rows, own = slice(*first[0, place : place + 2]), compressed.own(place)
                starts[0, rows, own] = twin.components[theme].T @ axes[:, own]
        return solve(training, first, strength, starts)

    with (
        patch.object(Training, "__init__", autospec=True, side_effect=Training.__init__) as built,
        patch.object(Training, "_solve", solve_from_twin),
    ):
        model = THEME(themes, equations, **options, tol=1e-6).fit(data, sample_weight=weights)
    assert model.n_iter_ == 1
    assert_same_results(model, twin, data)


def test_the_twin_moves_what_is_not_a_solution():
    assert Twin(*pure_noise()).sweep() > 0.1


@pytest.mark.parametrize("focus", [None, 2])
@pytest.mark.parametrize(("rows", "width"), [(90, 70), (60, 150), (400, 12)])
def test_large_themes_agree_with_the_twin(rows, width, focus):
    study = planted({"blend": width, "filter": 3, "smoke": width, "taste": 3}, rows=rows)
    model, twin = fit_both(study, {"focus": focus}, None)
    assert_same_results(model, twin.fit(), study[0])


def test_an_equation_of_covariates_alone_agrees_with_the_twin():
    study = planted()
    options = {"n_components": {"blend": 0, "smoke": 2, "taste": 1}, "covariates": ["filter"]}
    model, twin = fit_both(study, options, None)
    assert_same_results(model, twin.fit(), study[0])


def test_absent_themes_are_predicted_through_the_whole_chain():
    equations = {"b": ["a"], "c": ["b"], "d": ["a", "c"]}
    data, themes, _ = study = planted(dict.fromkeys("abcd", 4), equations)
    model, twin = fit_both(study, {}, None)
    twin.fit()
    chained = data[themes["a"]]
    for theme in equations:
        chained = chained.join(twin.predict_theme(theme, chained))
    expected = chained[columns_of(themes, equations)]
    assert (expected - twin.predict(data)).abs().max().max() > 0.1
    assert_same_predictions(model.predict(data[themes["a"]]), expected)
