"""Bounds on the expected number of false selections in stability selection."""

from bisect import bisect_left
from math import ceil, sqrt

import numpy as np
from scipy.optimize import brentq

from ..checks import number, one_of, whole_number
from ..errors import ModelError


class _CutoffTooLow(ModelError):
    """A higher cutoff may be in the formula's range."""


def selection_bound(
    p: int, q: float, cutoff: float, n_iter: int = 100, assumption: str = "none"
) -> float:
    """The most false selections to expect among the candidates with a frequency of `cutoff` or
    more, when a selector picks `q` of `p` on average, on both halves of `n_iter` splits.

    A selection is false if its chance in one fit is at most q/p. `assumption` is "none"
    (Meinshausen and Bühlmann 2010), "unimodal" or "r-concave" (Shah and Samworth 2013).
    """
    formula = _FORMULAS[one_of("assumption", assumption, _FORMULAS)]
    p, n_iter = whole_number("p", p, 1), whole_number("n_iter", n_iter, 1)
    q, cutoff = number("q", q, above=True), number("cutoff", cutoff, above=True)
    if q > p:
        raise ModelError(f"`q` is {q:g}, but no more than the p = {p} candidates can be selected.")
    if cutoff > 1:
        raise ModelError(f"`cutoff` is a frequency, so it must be at most 1, not {cutoff:g}.")
    return p * formula(q / p, cutoff, n_iter)


def selection_cutoff(
    p: int, q: float, false_selections: float = 1.0, n_iter: int = 100, assumption: str = "none"
) -> float:
    """The lowest frequency that can occur whose `selection_bound` is at most `false_selections`."""
    wanted = number("false_selections", false_selections, above=True)
    least = selection_bound(p, q, 1.0, n_iter, assumption)

    def suffices(count: int) -> bool:
        try:
            bound = selection_bound(p, q, count / (2 * n_iter), n_iter, assumption)
        except _CutoffTooLow:
            return False
        return bound <= wanted * (1 + 1e-12)

    if not suffices(2 * n_iter):
        raise ModelError(
            f"With {q:g} of {p} candidates selected, even a cutoff of 1 allows {least:.3g} false "
            f"selections, not {wanted:g}. Select fewer in each fit, or allow more false ones."
        )
    return bisect_left(range(2 * n_iter), True, lo=1, key=suffices) / (2 * n_iter)


def _assuming_nothing(share: float, cutoff: float, n_iter: int) -> float:
    if cutoff <= 0.5:
        raise _CutoffTooLow(f"With no assumption, `cutoff` must be above 0.5, not {cutoff:g}.")
    return share**2 / (2 * cutoff - 1)


def _unimodal(share: float, cutoff: float, n_iter: int) -> float:
    if share > 1 / sqrt(3):
        raise ModelError(
            f"The unimodal bound needs q/p up to 0.577, not {share:.3g}. Select fewer."
        )
    step = 1 / (2 * n_iter)
    least, floor = 0.5 + 2 * step, 0.5 + min(share**2, step + 0.75 * share**2)
    if cutoff < least - 1e-12 or cutoff <= floor:
        raise _CutoffTooLow(
            f"The unimodal bound needs a `cutoff` of at least {least:.4g} and above {floor:.4g}, "
            f"not {cutoff:g}. Raise it, or raise `n_iter`."
        )
    if cutoff <= 0.75:
        return share**2 / (2 * (2 * cutoff - 1 - step))
    return share**2 * 4 * (1 - cutoff + step) / (1 + 2 * step)


def _r_concave(share: float, cutoff: float, n_iter: int) -> float:
    if share >= 0.5:
        raise ModelError(f"The r-concave bound needs q/p below 0.5, not {share:.3g}. Select fewer.")
    if cutoff <= share:
        raise _CutoffTooLow(
            f"The r-concave bound needs a `cutoff` above q/p = {share:.3g}, not {cutoff:g}."
        )
    count = ceil(2 * n_iter * cutoff - 1e-9)
    in_both_halves = _largest_tail(share**2, count - n_iter, n_iter, -2.0)
    return min(in_both_halves, _largest_tail(share, count, 2 * n_iter, -4.0))


def _largest_tail(share: float, count: int, trials: int, power: float) -> float:
    """The greatest chance of `count` or more, over the r-concave laws with that mean share."""
    mean = share * trials
    if count < ceil(2 * mean) + 1:
        return 1.0

    def tail(end: int) -> float:
        values = np.arange(end + 1.0)

        def law(log_scale: float) -> np.ndarray:
            weights = (1 + values * np.exp(-log_scale)) ** power
            return weights / weights.sum()

        root = brentq(lambda log_scale: law(log_scale) @ values - mean, -400.0, 60.0)
        return float(law(root)[count:].sum())

    return max(map(tail, range(count, trials + 1)))


_FORMULAS = {"none": _assuming_nothing, "unimodal": _unimodal, "r-concave": _r_concave}
