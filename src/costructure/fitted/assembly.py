"""From the core's coordinates back to the user's columns."""

import warnings
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..core.compression import Compressed
from ..core.fitting import Fits
from ..errors import RankWarning
from ..preprocessing.dataset import Dataset
from ..preprocessing.schema import Schema
from ..preprocessing.stack import can_change
from ..resampling.learning import Learnt
from ..structure import Columns
from .model import FittedModel, Origin
from .predictor import Predictor
from .remarks import training_notices
from .solution import Components, Solution
from .training_rows import Pending, scoring_step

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
        standard = values * signs[:, None] * (spread * np.sqrt(learnt.retained))[schema.responses]
        return {
            dependent: standard[
                [i for theme in predictors for i in rows.get(theme, ())],
                schema.response_spans[dependent],
            ]
            for dependent, predictors in structure.equations.items()
        }

    in_units = slopes * data.scale[schema.responses]
    predictor = predictor_of(learnt, slopes, intercepts)
    present = predictor.preparation.presence
    whitened = {
        dependent: {
            theme: in_units[data.own(structure.order.index(theme)), span] / present[theme] ** 0.5
            for theme in structure.equations[dependent]
        }
        for dependent, span in schema.response_spans.items()
    }
    return Solution(
        predictor,
        components,
        by_dependent(coefficients),
        by_dependent(coordinates @ learnt.training.targets.T),
        whitened,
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
    signs = _signs(correlations, schema.names[theme])
    signed = both[:, :count] * signs, correlations * signs, sigma[:, 0], coordinates * signs
    return Components(*signed), signs


def _signs(correlations: Floats, names: Columns) -> Floats:
    """The most correlated column correlates positively. A tie goes to the first by name."""
    sizes, components = np.abs(correlations), np.arange(correlations.shape[1])
    leaders = sizes.argmax(axis=0)
    tied = sizes >= sizes[leaders, components] - TIE
    for k in np.flatnonzero(tied.sum(axis=0) > 1):
        leaders[k] = min(np.flatnonzero(tied[:, k]), key=lambda j: _sortable(names[j]))
    return np.copysign(1.0, correlations[leaders, components])


def _sortable(name: object) -> tuple[float, str]:
    return (name, "") if isinstance(name, int | float) else (np.inf, str(name))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, 1.0)


def rank_notices(schema: Schema, asked: Ints, ranks: Ints) -> list[str]:
    """Warn of each theme that gets fewer components than were asked for."""
    notices = []
    for theme, count, rank in zip(schema.names, asked.tolist(), ranks.tolist(), strict=True):
        if count > rank and theme not in (*schema.structure.covariates, *schema.structure.screened):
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
    pending = Pending(dataset, solution)
    notices = training_notices(dataset, solution.predictor.preparation) + notices
    if (step := scoring_step(dataset)) > 1:
        notices.append(f"The table is large, so scores are kept for one row in {step:,}.")
    effective = float(dataset.weights.sum() ** 2 / (dataset.weights @ dataset.weights))
    training = pending.result if can_change(dataset.values) else pending
    return FittedModel(origin, solution, dataset.index, training, effective, notices)
