"""Does a theme say anything about a dependent theme, beyond what the other themes say?

The reduced model is least squares on the other themes' columns. Both sides are replaced by their
residuals from it, in a basis where they are uncorrelated (Theil's BLUS residuals), so that the
dependent side's may be permuted. The statistic uses no setting of the model, which keeps the test
valid after tuning.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc

from ..arrays import Floats, Ints, spread_sample
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Preparation
from .progress import check_cancelled
from .splits import members

MOST_UNITS = 2000  # More rows or groups than this would add time, and no power that matters.
MOST_ROWS = 20_000
LEAST_FREEDOM = 5  # 5! orders are the fewest that can give a p-value below 0.01.
LEAST_UNITS = 8
BLOCK_CELLS = 1 << 20
MOST_COMPARED = 100  # Columns of a tested theme whose look-alikes are sought, and look-alikes.
DAMPING_FLOOR = 0.1  # Directions with less than this times the mean variance are hardly damped.


class Complement:
    """An orthonormal basis of what some orthonormal columns leave, close to the rows themselves."""

    def __init__(self, basis: Floats) -> None:
        n, k = basis.shape
        self.basis, self.dropped = basis, np.arange(k) * n // k
        self.kept = np.setdiff1d(np.arange(n), self.dropped)
        left, values, right = np.linalg.svd(basis[self.dropped])
        self.correction = basis[self.kept] @ (right.T / (1 + values)) @ left.T

    def into(self, values: Floats) -> Floats:
        residuals = _without(self.basis, values)
        return residuals[self.kept] - self.correction @ residuals[self.dropped]

    def back(self, reduced: Floats) -> Floats:
        values = np.empty((len(self.basis), reduced.shape[1]))
        values[self.kept], values[self.dropped] = reduced, -self.correction.T @ reduced
        return _without(self.basis, values)


@dataclass(frozen=True)
class Units:
    """The independent rows of one equation: single rows, or groups that count by their means."""

    values: Floats  # (rows, p) prepared and standardised
    unit: Ints  # (rows,)
    row_weights: Floats
    rows: Ints
    preparation: Preparation

    @classmethod
    def of(
        cls, dataset: Dataset, preparation: Preparation, dependent: str,
        rows: Ints, groups: Ints | None,
    ) -> "Units":  # fmt: skip
        measured = dataset.measured[rows, dataset.schema.response_spans[dependent]]
        rows = rows[(dataset.weights[rows] > 0) & ~np.isnan(measured).all(axis=1)]
        rows = spread_sample(rows, MOST_UNITS if groups is None else MOST_ROWS)
        units = members(rows, groups)
        units = [units[u] for u in spread_sample(np.arange(len(units)), MOST_UNITS)]
        rows = np.concatenate(units)
        values = preparation.centred(dataset, rows) * preparation.inverse_scale
        unit = np.repeat(np.arange(len(units)), [len(own) for own in units])
        return cls(values, unit, dataset.weights[rows], rows, preparation)

    def __len__(self) -> int:
        return int(self.unit[-1]) + 1

    @cached_property
    def starts(self) -> Ints:
        return np.searchsorted(self.unit, np.arange(len(self)))

    @cached_property
    def weights(self) -> Floats:
        return np.add.reduceat(self.row_weights, self.starts)

    def means(self, values: Floats) -> Floats:
        if len(self) == len(values):
            return values
        sums = np.add.reduceat(values * self.row_weights[:, None], self.starts)
        return sums / self.weights[:, None]

    def theme(self, name: str) -> Floats:
        return self.means(self.values[:, self.preparation.schema.spans[name]])

    def side_by_side(self, themes: list[str]) -> Floats:
        """Themes centred and given the same total variance, so that a wide one drowns no other."""
        parts = [self.theme(name) - self.theme(name).mean(axis=0) for name in themes]
        scaled = [part / max(np.linalg.norm(part), 1e-9) for part in parts]
        return np.hstack([np.empty((len(self), 0)), *scaled])

    def complement(self, tested: list[str], others: list[str]) -> Complement:
        """What is left after the mean and `others`, which take two thirds of the units at most.

        Where they would take more, a few principal components stand in for them, with the columns
        that `tested` resembles, since it could pass for those. Covariates are taken out whole.
        """
        covariates = self.preparation.schema.structure.covariates
        fixed = principal(self.side_by_side([name for name in others if name in covariates]))[0]
        basis = np.hstack([np.full((len(self), 1), len(self) ** -0.5), fixed])
        rest = self.side_by_side([name for name in others if name not in covariates])
        axes = principal(_without(basis, rest))[0]
        spare = len(self) - basis.shape[1]
        room = max(min(2 * spare // 3, spare - LEAST_FREEDOM), 0)
        if axes.shape[1] <= room:
            return Complement(np.hstack([basis, axes]))
        basis = np.hstack([basis, axes[:, : room // 4]])
        alike = _look_alikes(self.side_by_side(tested), rest, basis, room - room // 4)
        return Complement(np.column_stack([basis, *alike]))


def _without(basis: Floats, values: Floats) -> Floats:
    return values - basis @ (basis.T @ values)


def _look_alikes(tested: Floats, rest: Floats, basis: Floats, room: int) -> list[Floats]:
    """Orthonormal directions for the columns of `rest` that one of `tested` follows beyond chance.

    The responses have no say in the choice, so it cannot favour a result.
    """
    tested = tested[:, spread_sample(np.arange(tested.shape[1]), MOST_COMPARED)]
    tested, rest = _without(basis, tested), _without(basis, rest)
    products, freedom = rest.T @ tested, len(basis) - basis.shape[1]
    found: list[Floats] = []
    for taken in range(min(room, MOST_COMPARED)):
        check_cancelled()
        sizes = [np.maximum((own * own).sum(axis=0), 1e-14) for own in (rest, tested)]
        closeness = (products**2 / np.outer(*sizes)).max(axis=1)
        best = closeness.argmax()
        chance = betainc((freedom - taken - 1) / 2, 0.5, max(1 - closeness[best], 0))
        if chance * products.size > 0.5:  # The number of pairs expected to be as close by chance.
            break
        found.append(rest[:, best] / np.sqrt(sizes[0][best]))
        along_rest, along_tested = found[-1] @ rest, found[-1] @ tested
        rest -= np.outer(found[-1], along_rest)
        tested -= np.outer(found[-1], along_tested)
        products -= np.outer(along_rest, along_tested)
    return found


def _damped(tested: Floats, leftover: Floats) -> Floats:
    """Shrink `tested` where the other themes still vary, as the responses may follow them there."""
    if np.linalg.norm(leftover) < 1e-6:
        return tested
    axes, sigma = principal(leftover)
    relative = len(axes) * sigma**2 / (sigma @ sigma)
    removed = 1 - 1 / np.sqrt(1 + relative / DAMPING_FLOOR)
    return tested - axes @ (removed[:, None] * (axes.T @ tested))


def principal(values: Floats, least: float = 1e-7) -> tuple[Floats, Floats]:
    """Left singular vectors and values, of a matrix whose columns had lengths of about 1."""
    left, sigma, _ = np.linalg.svd(values, full_matrices=False)
    return left[:, sigma > least], sigma[sigma > least]


def p_value(
    units: Units, dependent: str, tested: list[str], others: list[str], draws: int, seed: int
) -> float:
    """NaN where there are too few units."""
    if len(units) < LEAST_UNITS:
        return np.nan
    complement = units.complement(tested, others)
    if len(complement.kept) < LEAST_FREEDOM:
        return np.nan
    weights = units.weights[complement.kept, None] / units.weights.mean()
    columns, leftover = (complement.into(units.side_by_side(own)) for own in (tested, others))
    x, x_sigma = principal(_damped(columns, leftover) * weights)
    responses = complement.into(units.side_by_side([dependent]))
    lengths = np.linalg.norm(responses, axis=0)
    y, y_sigma = principal(responses[:, lengths > 1e-7] / lengths[lengths > 1e-7])
    if x.shape[1] == 0 or y.shape[1] == 0:
        return 1.0

    # Ridge fits from the stiffest to nearly none: the strongest, against its own chance, counts.
    x_filters, y_filters = _filters(x_sigma, (1.0, 0.05, 0.002)), _filters(y_sigma, (1.0, 0.1))
    random, size = np.random.default_rng(seed), max(BLOCK_CELLS // y.size, 1)
    found = [x_filters @ (x.T @ y[None]) ** 2 @ y_filters.T]
    for done in range(0, draws, size):
        check_cancelled()
        orders = random.permuted(np.tile(np.arange(len(y)), (min(size, draws - done), 1)), axis=1)
        found.append(x_filters @ (x.T @ y[orders]) ** 2 @ y_filters.T)
    fits = np.concatenate(found).reshape(draws + 1, -1)
    spread = fits.std(axis=0) + 1e-9 * fits.mean(axis=0) + 1e-300
    strongest = ((fits - fits.mean(axis=0)) / spread).max(axis=1)
    return float(np.mean(strongest >= strongest[0] - 1e-6))


def _filters(sigma: Floats, penalties: tuple[float, ...]) -> Floats:
    shares = sigma**2 / (sigma @ sigma)
    return shares / (shares + np.array(penalties)[:, None])


def against_chance(units: Units, dependent: str, draws: int, seed: int) -> float:
    """Whether an equation's predictor themes say anything, beyond its covariates if it has both."""
    structure = units.preparation.schema.structure
    predictors = sorted(structure.equations[dependent])
    tested = [name for name in predictors if name not in structure.covariates] or predictors
    others = [name for name in predictors if name not in tested]
    return p_value(units, dependent, tested, others, draws, seed)


def too_few(dependent: str, units: Units, grouped: bool) -> str:
    return (
        f"'{dependent}' has {len(units)} independent {'groups' if grouped else 'rows'}, which are "
        "too few for a permutation test, so that was left out."
    )
