"""The fit without interactions, against which products are judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats

NOTHING_LEFT = 1e-8  # Of a sum of squares, after a projection.
EXACT = 1e-20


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

    def resampled(self, signs: np.ndarray) -> Floats:
        """Residuals (draws, n) of data in which each row keeps the size of its own error."""
        free = np.maximum(1 - (self.basis**2).sum(axis=1), NOTHING_LEFT)
        return self.remove(signs * (self.residual / np.sqrt(free)))


def fit_additive(y: Floats, fixed: Floats, terms: Floats) -> Additive:
    """Add to `fixed` the best of `terms`, for as long as that lowers an extended BIC."""
    n = len(y)
    vectors, lengths, _ = np.linalg.svd(fixed, full_matrices=False)
    basis = vectors[:, lengths > np.sqrt(NOTHING_LEFT) * lengths[0]]
    residual, left = y - basis @ (basis.T @ y), terms - basis @ (basis.T @ terms)
    least = NOTHING_LEFT * (terms**2).sum(axis=0)
    share = -np.expm1(-np.log(n * terms.shape[1]) / n)
    chosen: list[int] = []
    while len(chosen) < n // 4 and (squares := residual @ residual) > EXACT * (y @ y):
        sizes = np.einsum("ij,ij->j", left, left)
        gains = (residual @ left) ** 2 / np.where(sizes > least, sizes, np.inf)
        best = int(gains.argmax())
        if gains[best] < share * squares:
            break
        direction = left[:, best] / np.sqrt(sizes[best])
        residual = residual - direction * (direction @ residual)
        left -= np.outer(direction, direction @ left)
        basis = np.column_stack([basis, direction])
        chosen.append(best)
    return Additive(np.column_stack([fixed, terms[:, chosen]]), basis, residual)
