"""The kernel's gradient and Hessian against finite differences of its value."""

import numpy as np
import pytest
from numba import njit

from costructure.core.objective import NO_FOCUS, Objective, Ratios, curve, evaluate, workspace

D = 6


@njit
def probe(sigma, lower, loadings, focus, ratios, u, direction):
    work = workspace(ratios, len(loadings))
    objective = Objective(sigma, lower, loadings, 0.7, focus, ratios, work)
    gradient, bent = np.zeros(D), np.zeros(D)
    value = evaluate(objective, u, gradient)
    curve(objective, direction, bent)
    return value, gradient, bent


@pytest.mark.parametrize("lower_count", [0, 2])
@pytest.mark.parametrize("focus", [NO_FOCUS, 1.0, 1.5, 4.0])
def test_derivatives_match_finite_differences(focus, lower_count):
    random = np.random.default_rng(3)
    sigma = np.sort(random.uniform(0.3, 2.0, D))[::-1].copy()
    lower = np.linalg.qr(random.normal(size=(D, D)))[0][:lower_count].copy()
    axes = np.linalg.qr(random.normal(size=(9, D)))[0]
    loadings = axes * sigma if focus > 1 else np.zeros((0, D))
    # The theme is a predictor in the first equation, and dependent in the second.
    spans = np.array([[0, 2, 5, 7], [7, 10, 10, 12]])
    rows = 0.2 * random.normal(size=(13, D))
    ratios = Ratios(rows, spans, np.array([0.4, 0.1]), np.array([1.1, 1.0]))
    u, direction, h = random.normal(size=D), random.normal(size=D), 1e-5

    def at(point):
        return probe(sigma, lower, loadings, focus, ratios, point, direction)

    _, gradient, bent = at(u)
    slopes = [(at(u + h * axis)[0] - at(u - h * axis)[0]) / (2 * h) for axis in np.eye(D)]
    turn = (at(u + h * direction)[1] - at(u - h * direction)[1]) / (2 * h)

    assert np.linalg.norm(gradient) > 0.1
    np.testing.assert_allclose(gradient, slopes, atol=1e-7)
    np.testing.assert_allclose(bent, turn, atol=1e-6)
