"""Which products of two columns do the data support? A sequential max-T wild bootstrap.

All responses share the bootstrap's signs, and each draw's maximum runs over pairs and responses.
So `alpha` bounds the chance of any finding at all where there is no interaction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import ModelError
from .screen_additive import EXACT, LEAST_SPARE_ROWS, fit_additive
from .screen_filling import filled
from .screen_reach import detectable_effect
from .screen_rows import Inputs, Sample, sample_of
from .screen_statistics import Products, block_size, scan

MOST_TESTS = 5_000_000  # Pairs times responses.
MOST_COLUMNS = 10_000
MOST_DRAWN_CELLS = 30_000_000  # Rows times draws.
LOOK_ALIKE = 6.0  # On the scale of n·log(RSS).
CLOSEST = 5


@dataclass(frozen=True)
class Finding:
    response: int
    left: int
    right: int
    p_value: float  # Adjusted for all pairs and responses.
    look_alikes: tuple[tuple[int, int], ...]  # Pairs that fit nearly as well, the best first.
    coefficient: float  # Of the product of the standardised parents, in the response's units.
    effect: float  # The same, in standard deviations of the noise.
    censored: bool  # A parent has non-detects.


@dataclass(frozen=True)
class Reach:
    """What the screen could see of one response."""

    rows: int
    candidates: int
    noise: float
    detectable: float  # The effect that is found four times in five; infinite if none is.
    reason: str  # Why the response was not screened, or not to the end.


@dataclass(frozen=True, eq=False)
class Screening:
    findings: list[Finding]  # In the order in which they were found.
    closest: list[Finding]  # The best pairs that are no findings.
    reach: list[Reach]  # By response.
    pairs: int  # Those allowed, whether or not they pass coverage.
    filled: Floats  # (n, p) x with expected values for gaps and non-detects

    @property
    def reason(self) -> str:
        """Why nothing could be screened; empty if something was."""
        if any(reach.candidates for reach in self.reach):
            return ""
        return "; ".join(dict.fromkeys(reach.reason for reach in self.reach))


def check_size(pairs: int, responses: int, columns: int) -> None:
    if pairs * responses > MOST_TESTS:
        raise ModelError(
            f"{pairs:,} pairs for each of {responses:,} response(s) make {pairs * responses:,} "
            f"tests, and the screen takes at most {MOST_TESTS:,}. Restrict it to pairs within or "
            "across chosen themes, or give it fewer columns or responses."
        )
    if columns > MOST_COLUMNS:
        raise ModelError(
            f"The screen takes at most {MOST_COLUMNS:,} columns, not {columns:,}. Leave some out."
        )


def screen(
    x: Floats,
    y: Floats,
    *,
    below: Bools | None = None,
    groups: Ints | None = None,
    covariates: Floats | None = None,
    allowed: Bools | None = None,
    alpha: float = 0.05,
    draws: int = 999,
    seed: int | None = 0,
    step: Callable[[int, int], None] | None = None,
    min_per_corner: int = 4,
    detectable: bool = False,
) -> Screening:
    """Screen transformed columns x (n, p) for responses y (n, q). NaN is a gap.

    `below` marks the cells of x that hold a stand-in for a non-detect. Rows with one code in
    `groups` are averaged. A pair is tried if either of its cells in `allowed` (p, p) is true.
    `step(done, total)` is called after each block; each finding raises the total.
    `detectable` adds the simulation behind `Reach.detectable`, which is otherwise NaN.
    """
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    (n, p), y = x.shape, y[:, None] if y.ndim == 1 else y
    allowed = None if allowed is None else allowed | allowed.T
    pairs = p * (p - 1) // 2 if allowed is None else int(np.triu(allowed, 1).sum())
    groups = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    units = int(groups.max(initial=-1)) + 1
    check_size(pairs, y.shape[1], p)
    _check_settings(alpha, draws, min_per_corner, units)
    below = np.zeros((n, p), dtype=bool) if below is None else below
    covariates = np.empty((n, 0)) if covariates is None else covariates
    censored = np.asarray(below.any(axis=0))
    inputs = Inputs(x, filled(x, below), censored, covariates, groups, allowed, min_per_corner)
    signs = np.random.default_rng(seed).integers(2, size=(draws, units), dtype=np.int8) * 2 - 1
    searches = [_Search(j, sample_of(inputs, y[:, j]), inputs, signs) for j in range(y.shape[1])]
    order = _find_all(searches, alpha, step)

    null = _null(searches)
    critical = null[-int(alpha * (draws + 1) + 1e-9)]
    reach = []
    for search in searches:
        reach.append(search.reach(critical if detectable else None))
        if step and detectable:
            step(1, 1)
    results = {search: iter(search.findings()) for search in searches}
    closest = [pair for search in searches for pair in search.closest(null)]
    return Screening(
        [next(results[search]) for search in order],
        [pair for _, pair in sorted(closest, key=lambda entry: -entry[0])[:CLOSEST]],
        reach,
        pairs,
        inputs.filled,
    )


def _check_settings(alpha: float, draws: int, min_per_corner: int, rows: int) -> None:
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise ModelError(f"`alpha` must lie between 0 and 1, not {alpha!r}.")
    for name, value in (("The number of draws", draws), ("`min_per_corner`", min_per_corner)):
        if not isinstance(value, Integral) or value < 1:
            raise ModelError(f"{name} must be a whole number of at least 1, not {value!r}.")
    if alpha * (draws + 1) + 1e-9 < 1:
        raise ModelError(
            f"With {draws} draws no p-value can be as low as `alpha` = {alpha:g}. "
            f"Ask for at least {int(np.ceil(1 / alpha)) - 1:,}."
        )
    if rows * draws > MOST_DRAWN_CELLS:
        raise ModelError(
            f"{rows:,} rows and {draws:,} draws are too many: their product may be "
            f"{MOST_DRAWN_CELLS:,}. Ask for fewer draws, or screen a sample of the rows."
        )


class _Search:
    """One response: its additive fit, the products forced into that, and the latest scan."""

    def __init__(self, response: int, sample: Sample, inputs: Inputs, signs: np.ndarray) -> None:
        self.response, self.sample, self.inputs, self._signs = response, sample, inputs, signs
        self.left, self.right = sample.left, sample.right
        self.found: list[tuple[int, float, Ints]] = []  # A pair, its p-value and its look-alikes.
        self.maxima, self.candidates = np.zeros(len(signs)), 0
        self.reason = self._obstacle() or self._refit(sample.fixed)

    @property
    def signs(self) -> np.ndarray:
        return self._signs[:, self.sample.units]

    @property
    def blocks(self) -> int:
        size = block_size(len(self.sample.y), len(self.maxima))
        return 0 if self.reason else -(-len(self.left) // size)

    def _obstacle(self) -> str:
        rows, corner = len(self.sample.y), self.inputs.min_per_corner
        if rows < (least := max(4 * corner, LEAST_SPARE_ROWS + 1)):
            return f"there are {rows} independent rows, and the screen needs at least {least}"
        if not self.sample.y.any():
            return "the response is constant"
        if len(self.left) == 0:
            return f"no pair has {corner} rows in each of its four corners"
        return ""

    def _refit(self, fixed: Floats) -> str:
        """Returns what prevents a scan, if anything."""
        y = self.sample.y
        self.fixed, self.fit = fixed, fit_additive(y, fixed, self.sample.terms)
        if self.fit.spare_rows < LEAST_SPARE_ROWS:
            return "too few rows are left beside the terms already in the fit"
        return "the fit is exact" if self.fit.squares <= EXACT * (y @ y) else ""

    def rescan(self, advance: Callable[[], None]) -> None:
        if self.reason:
            return
        products = Products(self.sample.z, self.fit)
        self.scan = scan(products, self.left, self.right, self.signs, advance)
        self.maxima = self.scan.maxima
        self.candidates = self.candidates or int(np.count_nonzero(self.scan.lengths))
        if not self.scan.lengths.any():
            self.reason = "no product is left that differs from the terms already in the fit"

    def gains(self) -> Floats:
        """n·log(RSS before / RSS after) for each pair."""
        left = np.maximum(1 - self.scan.projections**2 / self.fit.squares, 1e-12)
        return -len(self.sample.y) * np.log(left)

    def best(self, null: Floats, alpha: float) -> tuple[float, int, float]:
        """The gain, number and p-value of the best fitting significant pair. The gain may be 0."""
        p_values = _p_values(self.scan.statistics, null)
        gains = np.where(p_values <= alpha, self.gains(), 0.0)
        pair = int(gains.argmax())
        return gains[pair], pair, float(p_values[pair])

    def accept(self, pair: int, p_value: float) -> None:
        gains = self.gains()
        alike = np.flatnonzero((gains >= gains[pair] - LOOK_ALIKE) & (self.scan.lengths > 0))
        self.found.append((pair, p_value, alike[np.argsort(-gains[alike], kind="stable")]))
        a, b = self.sample.z[:, self.left[pair]], self.sample.z[:, self.right[pair]]
        self.reason = self._refit(np.column_stack([self.fixed, a * b, a, b, a**2, b**2]))

    def findings(self) -> list[Finding]:
        """With their coefficients in the last fit. A finding is no other's look-alike."""
        if not self.found:
            return []
        coefficients = np.linalg.lstsq(self.fit.design, self.sample.y)[0]
        own = coefficients[self.sample.fixed.shape[1] :: 5]
        named = [pair for pair, _, _ in self.found]
        return [
            self._record(pair, p_value, coefficient, alike[~np.isin(alike, named)])
            for (pair, p_value, alike), coefficient in zip(self.found, own, strict=False)
        ]

    def closest(self, null: Floats) -> list[tuple[float, Finding]]:
        if self.reason:
            return []
        last = self.scan
        best = np.argsort(-last.statistics, kind="stable")[:CLOSEST]
        best = best[last.lengths[best] > 0]
        p_values = _p_values(last.statistics[best], null)
        coefficients = last.projections[best] / last.lengths[best]
        return [
            (last.statistics[pair], self._record(pair, p_value, coefficient, best[:0]))
            for pair, p_value, coefficient in zip(best, p_values, coefficients, strict=True)
        ]

    def reach(self, critical: float | None) -> Reach:
        own = self.sample
        rows, noise = len(own.y), self.fit.noise if self.candidates else np.nan
        effect = np.inf if self.reason else np.nan
        if critical is not None and not self.reason:
            pairs = np.column_stack([self.left, self.right])[self.scan.lengths > 0]
            effect = detectable_effect(
                own.y, own.z, self.fixed, own.terms, self.fit, pairs, self.signs, critical
            )
        return Reach(rows, self.candidates, noise, effect, self.reason)

    def _record(self, pair: int, p_value: float, coefficient: float, alike: Ints) -> Finding:
        left, right = int(self.left[pair]), int(self.right[pair])
        others = zip(self.left[alike].tolist(), self.right[alike].tolist(), strict=True)
        noise = max(self.fit.noise, np.sqrt(EXACT) * self.sample.y.std())
        censored = bool(self.inputs.censored[[left, right]].any())
        return Finding(
            self.response, left, right, float(p_value), tuple(others),
            float(coefficient), float(coefficient / noise), censored,
        )  # fmt: skip


def _find_all(
    searches: list[_Search], alpha: float, step: Callable[[int, int], None] | None
) -> list[_Search]:
    """Accept one pair at a time. Returns the search to which each belongs."""
    done, total = 0, sum(search.blocks for search in searches)

    def advance() -> None:
        nonlocal done
        done += 1
        if step:
            step(done, total)

    for search in searches:
        search.rescan(advance)
    order = []
    while live := [search for search in searches if not search.reason]:
        null = _null(searches)
        offers = [(*search.best(null, alpha), search) for search in live]
        gain, pair, p_value, search = max(offers, key=lambda offer: offer[0])
        if gain <= 0:
            break
        search.accept(pair, p_value)
        order.append(search)
        total += search.blocks
        search.rescan(advance)
    return order


def _null(searches: list[_Search]) -> Floats:
    """Each draw's largest statistic, sorted."""
    return np.sort(np.max([search.maxima for search in searches], axis=0))


def _p_values(statistics: Floats, null: Floats) -> Floats:
    # The margin counts a draw that equals the statistic but for single precision.
    larger = len(null) - np.searchsorted(null, statistics * (1 - 1e-5))
    return (1 + larger) / (len(null) + 1)
