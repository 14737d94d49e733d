"""Refits on resampled rows, with their components matched to the original ones."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Floats, Ints, edges_of, spread_sample
from ..core.fitting import Blend, Candidates
from ..preprocessing.dataset import Dataset
from ..resampling.learning import Cleaned, Setup
from ..resampling.progress import check_cancelled
from ..resampling.splits import members
from ..resampling.tally import Tally
from ..selection.procedure import roughly
from .settled import Settled

MATCHING_ROWS = 500
MOST_DRAWN_ROWS, LEAST_DRAWN = 10_000, 1000
LARGEST_CORRELATION = 1 - 1e-9


class Spread(NamedTuple):
    """Sums over draws of a quantity's departure from the original fit."""

    draws: Floats
    total: Floats
    squares: Floats

    @classmethod
    def of(cls, departures: Floats) -> "Spread":
        """NaN stands for a draw that lacks the quantity."""
        known = np.nan_to_num(departures)
        return cls((~np.isnan(departures)).sum(0), known.sum(0), (known * known).sum(0))

    @classmethod
    def pooled(cls, parts: "list[Spread]") -> "Spread":
        return cls(*(reduce(np.add, own) for own in zip(*parts, strict=True)))

    @property
    def mean(self) -> Floats:
        return self.total / np.where(self.draws > 0, self.draws, np.nan)

    @property
    def root_mean_square(self) -> Floats:
        return np.sqrt(self.squares / np.where(self.draws > 0, self.draws, np.nan))


def fisher(correlations: Floats) -> Floats:
    return np.arctanh(np.clip(correlations, -LARGEST_CORRELATION, LARGEST_CORRELATION))


@dataclass(frozen=True)
class Resampler:
    """Components come theme after theme in the arrays' order, a covariate's basis among them."""

    setup: Setup
    ordered: Ints  # The rows, group after group.
    edges: Ints  # Where each group starts among them.
    models: Candidates  # The one shown, then those of the blend unless that is the same.
    blend: Blend
    seed: int
    sample: Floats  # Some original rows, centred.
    scores: Floats  # Their original scores, of length 1.
    coefficients: dict[str, Floats]
    correlations: dict[str, Floats]

    @classmethod
    def of(cls, settled: Settled, seed: int) -> "Resampler":
        choice, solution = settled.choice, settled.model.solution
        setup, preparation = choice.setup, solution.predictor.preparation
        dataset, rows = setup.dataset, setup.weighted(settled.job.rows)
        sample = preparation.centred(dataset, spread_sample(rows, MATCHING_ROWS))
        themes = sorted(solution.components)
        scores = np.hstack([solution.scores(sample, theme) for theme in themes])
        if dataset.needs_cleaning:
            # Coefficients of differently transformed columns could not be compared.
            plain = setup.transformed(dict.fromkeys(dataset.schema.names, "none")).dataset
            cleaned: Dataset = replace(
                plain, values=Cleaned(dataset, preparation.cleaner), censored={}
            )
            setup = replace(setup, dataset=cleaned)
        models = choice.shown
        if choice.blend.models is not choice.shown:
            models, setup = choice.blend.models.joined(choice.shown), roughly(setup)
        groups = members(rows, settled.groups) if settled.groups is not None else None
        return cls(
            setup,
            rows if groups is None else np.concatenate(groups),
            np.arange(len(rows) + 1) if groups is None else edges_of(list(map(len, groups))),
            models,
            choice.blend,
            seed,
            sample,
            _unit_length(scores),
            solution.predictor.coefficients,
            {theme: fisher(solution.components[theme].correlations) for theme in themes},
        )

    @property
    def units(self) -> int:
        return len(self.edges) - 1

    @property
    def drawn(self) -> int:
        """The rows or groups in a draw. A tall table gives fewer, whose spread is scaled down."""
        return min(self.units, max(MOST_DRAWN_ROWS * self.units // len(self.ordered), LEAST_DRAWN))

    def rows(self, random: np.random.Generator) -> Ints:
        """Whole groups, drawn with replacement."""
        chosen = np.sort(random.integers(self.units, size=self.drawn))
        sizes = self.edges[chosen + 1] - self.edges[chosen]
        shifts = self.edges[chosen] - edges_of(sizes)[:-1]
        return self.ordered[np.arange(sizes.sum()) + np.repeat(shifts, sizes)]

    def spreads(self, draws: range) -> tuple[dict[tuple[str, str], Spread], Tally]:
        """By ("coefficients", dependent), ("correlations", theme) and ("stability", theme)."""
        schema, random = self.setup.dataset.schema, np.random.default_rng([self.seed, draws.start])
        order, count, tally = schema.structure.order, len(schema.responses), Tally()
        width = max((own.shape[1] for own in self.correlations.values()), default=0)
        found = np.zeros((len(draws), len(schema.labels), count + 2 * width))
        scales, deviations = np.empty((2, len(draws), len(schema.labels)))
        converged = []
        for b in range(len(draws)):
            check_cancelled()
            learnt = self.setup.learn(self.rows(random))
            data, training = learnt.data, learnt.training
            fits = training.fit(self.models)
            converged.append(fits.converged)
            # Themes do not overlap, so one column can carry the k-th component of every theme.
            vectors, sigma = np.zeros((len(data.sigma), found.shape[2])), data.sigma[:, None]
            vectors[:, :count] = self.blend.slopes(fits)
            first, coordinates = fits.first[-1].tolist(), fits.coordinates[-1]
            for start, stop in zip(first, first[1:], strict=False):
                stop = min(stop, start + width)
                vectors[:, count : count + stop - start] += coordinates[start:stop].T
            vectors[:, count + width :] = vectors[:, count : count + width] * sigma * sigma
            found[b] = data.to_all_columns(vectors / sigma)
            scales[b], deviations[b] = data.scale, data.deviation
        tally.add(*converged)

        inverse = np.divide(1.0, scales, out=np.zeros_like(scales), where=scales > 0)[..., None]
        slopes = found[..., :count] * inverse * scales[:, None, schema.responses]
        spreads = {}
        for dependent, predictors in schema.structure.equations.items():
            own = slopes[:, schema.places(*predictors), schema.response_spans[dependent]]
            spreads["coefficients", dependent] = Spread.of(own - self.coefficients[dependent])
        weights = found[..., count : count + width] * inverse
        correlations = found[..., count + width :]
        correlations *= (scales / np.where(deviations > 0, deviations, 1.0))[..., None]
        start = 0
        for theme in (theme for theme in order if theme in self.correlations):
            span, k = schema.spans[theme], self.correlations[theme].shape[1]
            scores = _unit_length(self.sample[:, span] @ weights[:, span, :k])
            agreement, aligned = align(
                self.scores[:, start : start + k], scores, correlations[:, span, :k]
            )
            spreads["correlations", theme] = Spread.of(fisher(aligned) - self.correlations[theme])
            spreads["stability", theme] = Spread.of(agreement)
            start += k
        return spreads, tally


def align(original: Floats, scores: Floats, correlations: Floats) -> tuple[Floats, Floats]:
    """Match each draw's components to the originals in order and sign, by their scores (B, n, K).

    Returns how well each original is matched (B, K), and `correlations` (B, p, K) rearranged.
    """
    products = original.T @ scores
    sizes = np.abs(products)
    matches = np.array([linear_sum_assignment(own, maximize=True)[1] for own in sizes])
    agreement = np.take_along_axis(products, matches[:, :, None], axis=2)[..., 0]
    signs = np.where(agreement == 0, np.nan, np.sign(agreement))  # A draw of too low a rank.
    moved = np.take_along_axis(correlations, matches[:, None, :], axis=2)
    return np.abs(agreement), moved * signs[:, None]


def _unit_length(scores: Floats) -> Floats:
    centred = scores - scores.mean(axis=-2, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=-2, keepdims=True), 1e-300)
