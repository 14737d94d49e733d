"""The size of interaction that a table could have shown, found by planting some in it."""

import numpy as np

from ..arrays import Floats, Ints
from .screen_additive import LEAST_SPARE_ROWS, Additive, fit_additive
from .screen_statistics import Draws, Products, statistics_of

TRIALS = 100
POWER = 0.8
GROWTH = 1.1
MOST_EFFECT = 20.0  # In standard deviations of the noise. One that needs more is out of reach.


def detectable_effect(
    y: Floats, z: Floats, fixed: Floats, terms: Floats,
    fit: Additive, pairs: Ints, signs: np.ndarray, critical: float,
) -> float:  # fmt: skip
    """The effect at which four of five trials pass `critical`; infinite if there is none.

    A trial adds the product of one of `pairs` (m, 2) to a bootstrap copy of y. The additive fit is
    made anew each time, because a product hides main effects and passes in part for curvature.
    """
    pairs = pairs[np.linspace(0, len(pairs) - 1, TRIALS).astype(int)]
    signs = signs[np.arange(TRIALS) % len(signs)]
    copies = y - fit.residual + signs * fit.errors

    def is_found(trial: int, effect: float) -> bool:
        parents = z[:, pairs[trial]]
        own = fit_additive(copies[trial] + effect * fit.noise * parents.prod(axis=1), fixed, terms)
        w, _ = Products(parents, own).directions(np.array([0]), np.array([1]))
        return (
            own.spare_rows >= LEAST_SPARE_ROWS and statistics_of(w, own.residual)[1][0] > critical
        )

    # Were the fit to stay as it is, a product would only shift b. That gives a size to start from.
    w, lengths = Products(z, fit).directions(pairs[:, 0], pairs[:, 1])
    b, variance = Draws(fit, signs).estimates(w)
    effect = float(np.quantile((np.sqrt(critical * variance) - b) / lengths[:, None], POWER))
    missed = list(range(TRIALS))
    while 0 < effect <= MOST_EFFECT:
        missed = [trial for trial in missed if not is_found(trial, effect)]
        if TRIALS - len(missed) >= POWER * TRIALS:
            return effect
        effect *= GROWTH
    return 0.0 if effect <= 0 else np.inf
