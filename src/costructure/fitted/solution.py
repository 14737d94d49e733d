"""What one fit says about the columns, as arrays."""

from dataclasses import dataclass

from ..arrays import Floats
from .predictor import Predictor


@dataclass(frozen=True, eq=False)
class Components:
    """One theme's K components, over its p columns."""

    weights: Floats  # (p, K) on standardised columns
    correlations: Floats  # (p, K)
    sigma: Floats  # (d,) the standard deviations of the theme's principal components
    coordinates: Floats  # (d, K) the components in terms of those

    @property
    def shares(self) -> Floats:
        """The share of the theme's variance that each component holds."""
        return self.sigma**2 @ self.coordinates**2 / (self.sigma @ self.sigma)


@dataclass(frozen=True, eq=False)
class Solution:
    predictor: Predictor
    components: dict[str, Components]
    component_coefficients: dict[str, Floats]  # By dependent theme.
    component_correlations: dict[str, Floats]  # With the responses, shaped as the coefficients.
    whitened_slopes: dict[str, dict[str, Floats]]  # On principal components of variance 1.
    criterion: float
    sweeps: int
    converged: bool

    def scores(self, centred: Floats, theme: str) -> Floats:
        """A theme's scores for prepared rows."""
        preparation = self.predictor.preparation
        span = preparation.schema.spans[theme]
        weights = self.components[theme].weights * preparation.inverse_scale[span, None]
        return centred[:, span] @ weights
