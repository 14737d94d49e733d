"""Fit candidate models to compressed data. This is the core's front door."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Bools, Floats, Ints, edges_of
from .compression import Compressed
from .equations import DEPENDENT
from .regression import Gaps, regress_all
from .solvers import FIXED_POINT, LBFGS, NEWTON, WOLFE
from .sweeps import solve_all

SOLVERS = {"newton": NEWTON, "fixed-point": FIXED_POINT, "wolfe": WOLFE, "lbfgs": LBFGS}


@dataclass(frozen=True)
class System:
    """What all candidates share: the equations between R themes, and how they are solved."""

    roles: Ints  # (equations, R)
    covariate: Bools  # (R,)
    focus: Floats  # (R,)
    ridge: float
    solver: int | None
    n_starts: int
    max_sweeps: int
    tol: float
    seed: int


class Candidates(NamedTuple):
    """C models, each regressed with S shrinkages."""

    counts: Ints  # (C, R)
    strength: Floats  # (C, R)
    shrinkages: Floats  # (S,)
    balanced: Bools  # (S,) whether a theme's penalty is multiplied by its total variance

    def subset(self, places: Iterable[int]) -> "Candidates":
        places = list(places)
        return self._replace(counts=self.counts[places], strength=self.strength[places])

    def joined(self, other: "Candidates") -> "Candidates":
        counts, strength = (np.concatenate(pair) for pair in zip(self[:2], other[:2], strict=True))
        return self._replace(counts=counts, strength=strength)

    def with_counts(self, counts: Ints) -> "Candidates":
        """Models like the first but for their counts (C, R)."""
        return self._replace(counts=counts, strength=self.strength[[0] * len(counts)])

    def at_shrinkage(self, place: int) -> "Candidates":
        return self._replace(shrinkages=self.shrinkages[[place]], balanced=self.balanced[[place]])

    def fit(self, training: "Training") -> "Fits":
        return training.fit(self)


class Fits(NamedTuple):
    """Components are padded with zeros to N, the most that any candidate has."""

    first: Ints  # (C, R + 1) each theme's components; a covariate theme's basis counts as such
    coordinates: Floats  # (C, N, D)
    criterion: Floats  # (C,)
    sweeps: Ints  # (C,)
    converged: Bools  # (C,)
    coefficients: Floats  # (C, S, N, q) of standardised responses
    intercepts: Floats  # (C, S, q)

    def predict(self, coordinates: Floats) -> Floats:
        """Standardised responses (C, S, m, q) for rows in coordinates (m, D)."""
        scores = coordinates @ self.coordinates.transpose(0, 2, 1)
        return scores[:, None] @ self.coefficients + self.intercepts[:, :, None]


class Fitter(Protocol):
    """Candidates, or another method whose results take the same form."""

    def fit(self, training: "Training") -> Fits: ...


class Blend(NamedTuple):
    """A weighted average of candidates' coefficients."""

    models: Candidates
    weights: Floats  # (C, S, q), summing to 1 for each response

    @classmethod
    def only(cls, model: Candidates) -> "Blend":
        return cls(model, np.ones((1, 1, 1)))

    def fit(self, training: "Training") -> tuple[Floats, Floats, Bools]:
        """Slopes (D, q) on the coordinates, intercepts (q,), and which fits converged."""
        fits = training.fit(self.models)
        return self.slopes(fits), (fits.intercepts * self.weights).sum(axis=(0, 1)), fits.converged

    def slopes(self, fits: Fits) -> Floats:
        """From fits whose first candidates are these models."""
        count = len(self.weights)
        mixed = (fits.coefficients[:count] * self.weights[:, :, None]).sum(axis=1)
        return (fits.coordinates[:count].transpose(0, 2, 1) @ mixed).sum(axis=0)


class Training:
    """What every candidate's fit needs from compressed rows. It holds nothing of their size."""

    def __init__(self, data: Compressed, system: System, gaps: Gaps | None = None) -> None:
        self.system, self.cross, self.sigma, self.edges = system, data.cross, data.sigma, data.edges
        self.ranks = data.edges[1:] - data.edges[:-1]
        none = data.cross[:0]
        targets = [
            data.loadings(theme) @ data.cross[data.own(theme)] if DEPENDENT in roles else none
            for theme, roles in enumerate(system.roles.T.tolist())
        ]
        self.targets = np.concatenate(targets)
        self.target_edges = edges_of([len(part) for part in targets])
        loadings = [
            data.loadings(theme).ravel() if focus > 1 else _NOTHING
            for theme, focus in enumerate(system.focus.tolist())
        ]
        self.loadings = np.concatenate(loadings)
        self.loading_edges = edges_of([len(part) for part in loadings])
        self.gaps = gaps or Gaps(none, _NOTHING, np.empty((len(self.targets), 0)))

    def under(self, system: System) -> "Training":
        """The same data for a system with the same dependent themes and focus."""
        other = copy(self)
        other.system = system
        return other

    def variances(self) -> Floats:
        """Each theme's total variance."""
        themes = np.repeat(np.arange(len(self.ranks)), self.ranks)
        return np.bincount(themes, self.sigma**2, len(self.ranks)).astype(float)

    def balanced_sigma(self) -> Floats:
        """As if each theme had a total variance of 1."""
        return self.sigma / np.sqrt(np.repeat(self.variances(), self.ranks))

    def fit(self, candidates: Candidates) -> Fits:
        """Fit each candidate, with its counts capped at the themes' ranks."""
        system = self.system
        counts = np.where(system.covariate, self.ranks, np.minimum(candidates.counts, self.ranks))
        first = np.zeros((len(counts), len(self.ranks) + 1), dtype=np.int64)
        np.add.accumulate(counts, axis=1, out=first[:, 1:])
        coordinates = np.zeros((len(counts), max(first[:, -1].tolist()), len(self.sigma)))
        outcome = self._solve(first, candidates.strength, coordinates)
        for start in range(1, system.n_starts):
            self._try_start(start, first, candidates.strength, coordinates, outcome)
        shape = len(counts), len(candidates.shrinkages), coordinates.shape[1], len(self.targets)
        regression = np.zeros(shape), np.zeros((*shape[:2], shape[3]))
        for balanced in set(candidates.balanced.tolist()):
            regress_all(
                self.cross, self.balanced_sigma() if balanced else self.sigma, self.targets,
                self.target_edges, system.roles, system.covariate, first, coordinates,
                candidates.shrinkages, candidates.balanced == balanced, *self.gaps, *regression,
            )  # fmt: skip
        return Fits(first, coordinates, *outcome, *regression)

    def _solve(self, first: Ints, strength: Floats, starts: Floats) -> tuple[Floats, Ints, Bools]:
        system = self.system
        size = len(first)
        outcome = np.empty(size), np.empty(size, dtype=np.int64), np.empty(size, dtype=bool)
        solve_all(
            self.cross, self.sigma, self.edges, self.loadings, self.loading_edges,
            system.roles, system.covariate, system.focus, system.ridge,
            system.solver, system.max_sweeps, system.tol, first, strength, starts, *outcome,
        )  # fmt: skip
        return outcome

    def _try_start(
        self, start: int, first: Ints, strength: Floats, best: Floats,
        outcome: tuple[Floats, Ints, Bools],
    ) -> None:  # fmt: skip
        """Solve from random weights, and keep in place what beats the best so far."""
        edges, trial = self.edges, np.zeros_like(best)
        for theme in np.flatnonzero(~self.system.covariate):
            own = slice(edges[theme], edges[theme + 1])
            for starts, rows in zip(trial, first, strict=True):
                block = starts[rows[theme] : rows[theme + 1], own]
                random = np.random.default_rng([self.system.seed, start, int(theme)])
                block[:] = random.standard_normal(block.shape) * self.sigma[own]
        criterion, _, converged = found = self._solve(first, strength, trial)
        better = np.where(converged == outcome[2], criterion > outcome[0] + 1e-9, converged)
        for kept, new in zip((best, *outcome), (trial, *found), strict=True):
            kept[better] = new[better]


_NOTHING = np.empty(0)
