"""From the core's coordinates back to the user's columns."""

import warnings
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..core.compression import Compressed
from ..core.fitting import Fits
from ..errors import RankWarning
from ..preprocessing.dataset import Dataset
from ..preprocessing.schema import Schema
from ..resampling.learning import Learnt
from ..resampling.scoring import Errors, Yardstick, errors_of
from ..structure import Columns
from .model import Components, FittedModel, Origin, Solution
from .predictor import Predictor
from .remarks import training_notices

TIE = 1e-9


def predictor_of(learnt: Learnt, slopes: Floats, intercepts: Floats) -> Predictor:
    """From the standardised responses' slopes (D, q) on coordinates."""
    data, schema, structure = learnt.data, learnt.schema, learnt.schema.structure
    scale = data.scale[schema.responses]
    slopes = slopes / data.sigma[:, None] * scale
    coefficients = {}
    for dependent, predictors in structure.equations.items():
        parts = []
        for theme in predictors:
            r = structure.order.index(theme)
            own = data.to_columns(r, slopes[data.own(r), schema.response_spans[dependent]])
            parts.append(own * data.inverse_scale[schema.spans[theme], None])
        coefficients[dependent] = np.concatenate(parts)
    level = data.mean[schema.responses] + scale * intercepts
    return Predictor(learnt.preparation(structure.themes), coefficients, level)


def solution_of(learnt: Learnt, fits: Fits, blended: Sequence[Floats] | None = None) -> Solution:
    """The first candidate and shrinkage. `blended` slopes and intercepts replace its own."""
    schema, data, structure = learnt.schema, learnt.data, learnt.schema.structure
    first, coordinates, coefficients = fits.first[0], fits.coordinates[0], fits.coefficients[0, 0]
    slopes, intercepts = blended or (coordinates.T @ coefficients, fits.intercepts[0, 0])
    spread = _ratio(data.scale, data.deviation)
    components, rows, signs = {}, {}, np.ones(len(coordinates))
    for theme in structure.with_components:
        r = structure.order.index(theme)
        own = slice(first[r], first[r + 1])
        found = _components(schema, data, theme, coordinates[own, data.own(r)].T, spread)
        (components[theme], signs[own]), rows[theme] = found, range(own.start, own.stop)

    def by_dependent(values: Floats) -> dict[str, Floats]:
        """Per standard deviation of the response."""
        standard = values * signs[:, None] * spread[schema.responses]
        return {
            dependent: standard[
                [i for theme in predictors for i in rows.get(theme, ())],
                schema.response_spans[dependent],
            ]
            for dependent, predictors in structure.equations.items()
        }

    in_units = slopes * data.scale[schema.responses]
    whitened = {
        dependent: {
            theme: in_units[data.own(structure.order.index(theme)), span]
            for theme in structure.equations[dependent]
        }
        for dependent, span in schema.response_spans.items()
    }
    return Solution(
        predictor_of(learnt, slopes, intercepts),
        components,
        by_dependent(coefficients),
        by_dependent(coordinates @ learnt.training.targets.T),
        whitened,
        data.deviation,
        float(fits.criterion[0]),
        int(fits.sweeps[0]),
        bool(fits.converged[0]),
    )


def _components(
    schema: Schema, data: Compressed, theme: str, coordinates: Floats, spread: Floats
) -> tuple[Components, Floats]:
    """A theme's components from their coordinates (d, K), and the signs that they were given."""
    r, count = schema.structure.order.index(theme), coordinates.shape[1]
    sigma = data.sigma[data.own(r), None]
    both = data.to_columns(r, np.concatenate([coordinates / sigma, coordinates * sigma], axis=1))
    correlations = both[:, count:] * spread[schema.spans[theme], None]
    signs = np.array([_sign(column, schema.names[theme]) for column in correlations.T])
    signed = both[:, :count] * signs, correlations * signs, sigma[:, 0], coordinates * signs
    return Components(*signed), signs


def _sign(correlations: Floats, names: Columns) -> float:
    """The most correlated column correlates positively. A tie goes to the first by name."""
    sizes = np.abs(correlations)
    tied = np.flatnonzero(sizes >= sizes.max() - TIE).tolist()
    leader = min(tied, key=lambda j: (isinstance(names[j], str), _sortable(names[j])))
    return 1.0 if correlations[leader] >= 0 else -1.0


def _sortable(name: object) -> tuple[float, str]:
    return (name, "") if isinstance(name, int | float) else (0, str(name))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, 1.0)


def rank_notices(schema: Schema, asked: Ints, ranks: Ints) -> list[str]:
    """Warn of each theme that gets fewer components than were asked for."""
    notices = []
    for theme, count, rank in zip(schema.names, asked.tolist(), ranks.tolist(), strict=True):
        if count > rank and theme not in schema.structure.covariates:
            notices.append(
                f"Theme '{theme}' has rank {rank}, so its components were capped at {rank} "
                f"in place of {count}."
            )
            # Nobody expects two components from one column.
            if not rank == len(schema.names[theme]) == 1:
                warnings.warn(notices[-1], RankWarning, stacklevel=4)
    return notices


def fitted_model(
    origin: Origin, dataset: Dataset, solution: Solution, notices: list[str]
) -> FittedModel:
    """Add what a solution says about the training rows."""
    predictor, preparation = solution.predictor, solution.predictor.preparation
    scores = {
        theme: np.empty((len(dataset), own.weights.shape[1]))
        for theme, own in solution.components.items()
    }
    errors = []
    for rows in blocks(dataset.rows, dataset.values.shape[1]):
        centred = preparation.apply(dataset, rows)
        centred -= preparation.mean
        known = np.nan_to_num(centred) if dataset.gappy_themes else centred
        for theme, own in scores.items():
            own[rows[0] : rows[-1] + 1] = solution.scores(known, theme)
        fitted = predictor.through_chain(dataset, centred)
        errors.append(errors_of(fitted, dataset.measured[rows], dataset.weights[rows]))
    r2 = 1 - Yardstick.of(dataset, dataset.rows).unexplained(Errors.total(errors))
    notices = training_notices(dataset, preparation) + notices
    effective = float(dataset.weights.sum() ** 2 / (dataset.weights @ dataset.weights))
    return FittedModel(origin, solution, dataset.index, scores, r2, effective, notices)
