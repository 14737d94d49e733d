"""A model whose settings are decided, fitted to the data that is to be resampled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..arrays import Ints
from ..fitted import FittedModel
from ..fitted.assembly import fitted_model, solution_of
from ..resampling.learning import Setup
from ..resampling.tally import Tally
from ..selection import THEMECV
from ..selection.procedure import Choice
from ..selection.requests import Job, job_of


@dataclass(frozen=True)
class Settled:
    job: Job
    n_jobs: int | None
    tuned: Choice | None
    tally: Tally

    @property
    def groups(self) -> Ints | None:
        return self.job.procedure.groups

    @cached_property
    def choice(self) -> Choice:
        """A fitted THEMECV keeps its settings, and an unfitted one is tuned first."""
        if self.tuned is None:
            return self.job.procedure.choose(self.job.rows, self.n_jobs)
        setup = self.job.procedure.setup.under(self.tuned.learnt.schema)
        return self.tuned._replace(setup=setup, learnt=setup.learn(self.job.rows))

    @property
    def setup(self) -> Setup:
        return self.choice.setup

    @cached_property
    def model(self) -> FittedModel:
        learnt = self.choice.learnt
        fits = learnt.training.fit(self.choice.shown)
        *blended, converged = self.choice.blend.fit(learnt.training)
        self.tally.add(converged)
        dataset = self.job.request.setup.dataset.under(learnt.schema)
        return fitted_model(
            self.job.request.origin, dataset, solution_of(learnt, fits, blended), []
        )


def settle(
    model: Any, data: Any, y: Any, groups: Any, sample_weight: Any, n_jobs: int | None
) -> Settled:
    job = job_of(model, data, y, groups, sample_weight)
    tuned = model.choice_for(job) if isinstance(model, THEMECV) else None
    return Settled(job, n_jobs, tuned, Tally())
