"""From the core's coordinates back to the user's columns."""

import warnings

import numpy as np

from ..arrays import Floats, Ints
from ..core.compression import Compressed
from ..core.fitting import Fits
from ..errors import RankWarning, listing
from ..preprocessing.dataset import Dataset
from ..preprocessing.schema import Schema
from ..resampling.learning import Learnt
from ..resampling.scoring import Yardstick, errors_of
from ..structure import Columns
from ..text import counted
from .model import Components, FittedModel, Origin, Solution
from .predictor import Predictor

TIE = 1e-9


def predictor_of(schema: Schema, learnt: Learnt, slopes: Floats, intercepts: Floats) -> Predictor:
    """From the standardised responses' slopes (D, q) on coordinates."""
    data, structure = learnt.data, schema.structure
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
    return Predictor(schema, data.mean, coefficients, level)


def solution_of(schema: Schema, learnt: Learnt, fits: Fits) -> Solution:
    """The first candidate, at the first shrinkage."""
    data, structure, first = learnt.data, schema.structure, fits.first[0].tolist()
    coordinates, coefficients = fits.coordinates[0], fits.coefficients[0, 0]
    # A component's coefficient is shown per standard deviation of the response.
    standard = coefficients * _ratio(data.scale, data.deviation)[schema.responses]
    components, rows = {}, {}
    for theme in structure.with_components:
        r = structure.order.index(theme)
        own = slice(first[r], first[r + 1])
        components[theme], signs = _components(schema, data, theme, coordinates[own, data.own(r)].T)
        rows[theme] = standard[own] * signs[:, None]
    on_components = {
        dependent: np.concatenate([rows.get(theme, standard[:0]) for theme in predictors])[
            :, schema.response_spans[dependent]
        ]
        for dependent, predictors in structure.equations.items()
    }
    return Solution(
        predictor_of(schema, learnt, coordinates.T @ coefficients, fits.intercepts[0, 0]),
        data.inverse_scale,
        components,
        on_components,
        float(fits.criterion[0]),
        int(fits.sweeps[0]),
        bool(fits.converged[0]),
    )


def _components(
    schema: Schema, data: Compressed, theme: str, coordinates: Floats
) -> tuple[Components, Floats]:
    """A theme's components from their coordinates (d, K), and the signs that they were given."""
    r, span = schema.structure.order.index(theme), schema.spans[theme]
    sigma, count = data.sigma[data.own(r), None], coordinates.shape[1]
    covariances = coordinates * sigma
    both = data.to_columns(r, np.hstack([coordinates / sigma, covariances]))
    correlations = both[:, count:] * _ratio(data.scale[span], data.deviation[span])[:, None]
    signs = np.array([_sign(column, schema.names[theme]) for column in correlations.T])
    shares = (covariances * covariances).sum(axis=0) / (sigma * sigma).sum()
    return Components(both[:, :count] * signs, correlations * signs, shares), signs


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
    rows, schema = dataset.rows, dataset.schema
    fitted = solution.predictor.predict(dataset, rows)
    errors = errors_of(fitted, dataset.measured, dataset.weights)
    r2 = 1 - Yardstick.of(dataset, rows).unexplained(errors)
    notices = list(notices)
    if constant := np.flatnonzero(solution.inverse_scale == 0).tolist():
        names = listing([schema.labels[j] for j in constant])
        notices.append(
            f"{counted(len(constant), 'column')} did not vary, and got no weight: {names}."
        )
    scores = solution.scores(dataset, rows, list(solution.components))
    return FittedModel(origin, solution, dataset.index, scores, r2, notices)
