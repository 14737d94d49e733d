"""Whether a component explains a response, allowing for its having been built to do so.

A component's statistic is its partial correlation with the response, given the other themes and
its own theme's lower components. The whole model is refitted to responses whose residuals from the
other themes are permuted, and the theme's strongest component there sets the bar.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..core.compression import compress
from ..core.fitting import Candidates, System, Training
from ..core.layout import CENTRE
from ..resampling.permuting import Complement, Units
from ..resampling.workers import run
from ..selection.procedure import roughly
from .settled import Settled

DRAWS_PER_TASK = 20


class Link(NamedTuple):
    dependent: str
    theme: str


@dataclass(frozen=True)
class Null:
    """Data in which one theme adds nothing to one equation."""

    units: Units
    complement: Complement
    link: Link
    system: System
    model: Candidates
    seed: int

    def strongest(self, draws: range) -> Floats:
        """For each draw, each response's largest partial correlation with a refitted component."""
        units, schema = self.units, self.units.preparation.schema
        span, own = schema.spans[self.link.dependent], schema.spans[self.link.theme]
        r = schema.structure.order.index(self.link.theme)
        # The columns are on their scale already, and permuting hardly changes it.
        layout = schema.layout._replace(scaling=np.full_like(schema.layout.scaling, CENTRE))
        residuals = self.complement.into(units.theme(self.link.dependent))
        columns = self.complement.into(units.theme(self.link.theme))
        values, rows, found = units.values.copy(), np.arange(len(units.values)), []
        for draw in draws:
            permuted = np.random.default_rng([self.seed, draw]).permutation(residuals)
            change = self.complement.back(permuted - residuals)
            values[:, span] = units.values[:, span] + change[units.unit]
            data = compress(values, rows, units.row_weights, layout)
            fits = Training(data, self.system).fit(self.model)
            coordinates = fits.coordinates[0, fits.first[0, r] : fits.first[0, r + 1], data.own(r)]
            weights = data.to_columns(r, (coordinates / data.sigma[data.own(r)]).T)
            scores = columns @ (weights * data.inverse_scale[own, None])
            found.append(partial_correlations(scores, permuted).max(axis=0, initial=0.0))
        return np.array(found)


def partial_correlations(scores: Floats, responses: Floats) -> Floats:
    """Squared correlations (K, q) of scores with responses, each given the earlier scores."""
    basis, triangle = np.linalg.qr(scores)
    usable = np.abs(triangle.diagonal()) > 1e-6
    explained = (basis.T @ responses) ** 2 * usable[:, None]
    total = (responses * responses).sum(axis=0)
    left = total - np.cumsum(explained, axis=0) + explained
    found = np.zeros((scores.shape[1], responses.shape[1]))
    found[: len(explained)] = explained / np.maximum(left, 1e-12 * total + 1e-12)
    return found


def component_p_values(settled: Settled, link: Link, draws: int, seed: int) -> Floats:
    """The p-values (K, q) of one theme's components in one equation."""
    setup, solution = settled.setup, settled.model.solution
    schema, preparation = setup.dataset.schema, solution.predictor.preparation
    units = Units.of(setup.dataset, preparation, link.dependent, settled.job.rows, settled.groups)
    others = sorted(set(schema.structure.equations[link.dependent]) - {link.theme})
    complement = units.complement([link.theme], others)
    scores = units.theme(link.theme) @ solution.components[link.theme].weights
    responses = complement.into(units.theme(link.dependent))
    observed = partial_correlations(complement.into(scores), responses)

    system = replace(roughly(setup).system, n_starts=1)
    null = Null(units, complement, link, system, settled.choice.shown, seed)
    tasks = [range(draws)[start:][:DRAWS_PER_TASK] for start in range(0, draws, DRAWS_PER_TASK)]
    bars = run(Null.strongest, null, tasks, n_jobs=settled.n_jobs, label="Testing components")
    reached = (np.concatenate(bars)[:, None] >= observed - 1e-9).sum(axis=0)
    return (1 + reached) / (1 + draws)
