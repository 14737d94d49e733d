"""From the core's coordinates back to the user's columns."""

import warnings
from collections.abc import Sequence
from math import copysign

import numpy as np

from ..arrays import Floats, Ints
from ..core.fitting import Fits
from ..errors import RankWarning
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Factors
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
    return _in_columns(learnt, slopes, intercepts, {})[0]


def _in_columns(
    learnt: Learnt, slopes: Floats, intercepts: Floats, further: dict[str, Floats]
) -> tuple[Predictor, dict[str, Floats]]:
    """Also takes `further` vectors from each theme's axes to its columns.

    A theme's vectors all go at once, since that takes a pass over the rows of a wide one.
    """
    data, schema, structure = learnt.data, learnt.schema, learnt.schema.structure
    scale = data.scale[schema.responses]
    slopes = slopes / data.sigma[:, None] * scale
    effects, factors, moved = {}, {}, {}
    for r, theme in enumerate(structure.order):
        own, filling = slopes[data.own(r)], learnt.factors(theme)
        dependents = [name for name, themes in structure.equations.items() if theme in themes]
        moved[theme], loadings, *found = data.each_to_columns(
            r,
            further.get(theme, own[:, :0]),
            filling.loadings if filling else own[:, :0],
            *(own[:, schema.response_spans[dependent]] for dependent in dependents),
        )
        if filling:
            factors[theme] = Factors(np.ascontiguousarray(loadings), filling.noise)
        for dependent, standard in zip(dependents, found, strict=True):
            effects[dependent, theme] = standard * data.inverse_scale[schema.spans[theme], None]
    coefficients = {
        dependent: np.concatenate([effects[dependent, theme] for theme in predictors])
        for dependent, predictors in structure.equations.items()
    }
    level = data.mean[schema.responses] + scale * intercepts
    return Predictor(learnt.filling_by(factors), coefficients, level), moved


def solution_of(learnt: Learnt, fits: Fits, blended: Sequence[Floats] | None = None) -> Solution:
    """The first candidate and shrinkage. `blended` slopes and intercepts replace its own."""
    schema, data, structure = learnt.schema, learnt.data, learnt.schema.structure
    first, coordinates, coefficients = fits.first[0], fits.coordinates[0], fits.coefficients[0, 0]
    slopes, intercepts = blended or (coordinates.T @ coefficients, fits.intercepts[0, 0])
    rows, on_axes, both = {}, {}, {}
    for theme in structure.with_components:
        r = structure.order.index(theme)
        own, sigma = coordinates[first[r] : first[r + 1], data.own(r)].T, data.sigma[data.own(r)]
        rows[theme], on_axes[theme] = range(first[r], first[r + 1]), (own, sigma)
        both[theme] = np.concatenate([own / sigma[:, None], own * sigma[:, None]], axis=1)
    predictor, both = _in_columns(learnt, slopes, intercepts, both)

    spread = _ratio(data.scale, data.deviation)
    components, signs = {}, np.ones(len(coordinates))
    for theme, (own, sigma) in on_axes.items():
        count = own.shape[1]
        correlations = both[theme][:, count:] * spread[schema.spans[theme], None]
        sign = signs[rows[theme].start : rows[theme].stop] = _signs(
            correlations, schema.names[theme]
        )
        weights = both[theme][:, :count] * sign
        components[theme] = Components(weights, correlations * sign, sigma, own * sign)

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


def _signs(correlations: Floats, names: Columns) -> Floats:
    """The most correlated column correlates positively. A tie goes to the first by name."""
    signs = np.empty(correlations.shape[1])
    for k, own in enumerate(correlations.T):
        sizes = np.abs(own)
        tied = (sizes >= sizes.max() - TIE).nonzero()[0].tolist()
        signs[k] = copysign(1.0, own[min(tied, key=lambda j: _sortable(names[j]), default=0)])
    return signs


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
