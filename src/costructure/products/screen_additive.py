"""The fit without interactions, against which products are judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats

NOTHING_LEFT = 1e-8  # Of a sum of squares, after a projection.
EXACT = 1e-20
LEAST_SPARE_ROWS = 10  # Beyond the additive fit. A pair takes five of them.


@dataclass(frozen=True, eq=False)
class Additive:
    design: Floats  # (n, terms): the fixed columns, then the chosen ones.
    basis: Floats  # (n, rank), orthonormal
    residual: Floats

    @cached_property
    def squares(self) -> float:
        return float(self.residual @ self.residual)

    @property
    def spare_rows(self) -> int:
        return len(self.basis) - self.basis.shape[1]

    @property
    def noise(self) -> float:
        return float(np.sqrt(self.squares / max(self.spare_rows, 1)))

    def remove(self, rows: Floats) -> Floats:
        """What the fit leaves of each of some vectors (m, n)."""
        return rows - (rows @ self.basis) @ self.basis.T

    @property
    def errors(self) -> Floats:
        """The residuals, enlarged by as much as the fit has shrunk each."""
        free = np.maximum(1 - (self.basis**2).sum(axis=1), NOTHING_LEFT)
        return np.asarray(self.residual / np.sqrt(free))


def fit_additive(y: Floats, fixed: Floats, terms: Floats) -> Additive:
    """Add to `fixed` the best of `terms`, for as long as that lowers an extended BIC."""
    n = len(y)
    vectors, lengths, _ = np.linalg.svd(fixed, full_matrices=False)
    basis = vectors[:, lengths > np.sqrt(NOTHING_LEFT) * lengths[0]]
    residual, whole = y - basis @ (basis.T @ y), np.einsum("ij,ij->j", terms, terms)
    sizes, least = whole - ((basis.T @ terms) ** 2).sum(axis=0), NOTHING_LEFT * whole
    share = -np.expm1(-np.log(n * terms.shape[1]) / n)
    chosen: list[int] = []
    while len(chosen) < n // 4 and (squares := residual @ residual) > EXACT * (y @ y):
        gains = (residual @ terms) ** 2 / np.where(sizes > least, sizes, np.inf)
        best = int(gains.argmax())
        if gains[best] < share * squares:
            break
        direction = terms[:, best] - basis @ (terms[:, best] @ basis)
        direction /= np.linalg.norm(direction)
        residual = residual - direction * (direction @ residual)
        sizes -= (direction @ terms) ** 2
        basis = np.column_stack([basis, direction])
        chosen.append(best)
    return Additive(np.column_stack([fixed, terms[:, chosen]]), basis, residual)
