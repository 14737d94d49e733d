"""THEME with the settings that the user gives."""

from typing import Any, Self

from .base import BaseTHEME, Request
from .fitted import FittedModel
from .fitted.assembly import fitted_model, rank_notices, solution_of
from .resampling.screened import with_screened_pairs
from .resampling.tally import Tally
from .settings import candidate_of


class THEME(BaseTHEME):
    """Components that summarise each theme of columns and serve the equations between themes.

    Parameters
    ----------
    themes : dict, optional
        Each theme's columns, or patterns such as "NIR_*". Leave it out when the data is a dict of
        tables by theme, or for one theme X and one theme y.
    equations : dict, optional
        Each dependent theme's predictor themes. Chains are allowed, and cycles are not.
    n_components : int or dict by theme
        A theme that only predicts may have 0. A theme that the dict leaves out has 2.
    covariates : list of theme names
        Themes whose columns enter their equations as they are.
    products : dict, optional
        Further themes, each a list of pairs of columns to multiply, or "screen" for the pairs
        that the interaction screen finds on the training rows.
    strength : float or dict by theme
        Large values give principal components, and small ones approach least squares.
    focus : None, float of at least 1, or dict by theme
        None rewards a component for its variance. A number rewards it for its correlations with
        the theme's columns, and the larger it is, the more for one tight bundle of them.
    ridge : float
        Keeps nearly identical components of different themes from fitting noise.
    shrinkage : float
        The ridge penalty of the final regression on the components.
    balance : bool
        Multiplies that penalty by each theme's total variance, so that wide themes do not prevail.
    preprocess : dict, optional
        `transform` ("none", "log", "yeo-johnson", "auto"), `scale` ("unit", "pareto", "centre"),
        `fill` ("low-rank", "mean") and `cap` (a margin in training ranges), each one value or a
        dict by theme; and `factors`, the columns to take as factors whatever they hold.
    solver : "newton", "fixed-point", "wolfe" or "lbfgs"
        They agree. The last three are the published ones, and slower.
    n_starts : int
        Starts after the first are random, and the best criterion is kept. Useful at a high focus.
    max_sweeps, tol
        Sweeps end when no unit-length component moves by more than `tol`.
    random_state : int
        Seeds the extra starts.
    """

    def __init__(
        self,
        themes: Any = None,
        equations: Any = None,
        n_components: Any = 2,
        *,
        covariates: Any = (),
        products: Any = None,
        strength: Any = 1.0,
        focus: Any = None,
        ridge: float = 0.1,
        shrinkage: float = 0.0,
        balance: bool = False,
        preprocess: Any = None,
        solver: str = "newton",
        n_starts: int = 1,
        max_sweeps: int = 500,
        tol: float = 1e-8,
        random_state: Any = 0,
    ) -> None:
        self.themes = themes
        self.equations = equations
        self.n_components = n_components
        self.covariates = covariates
        self.products = products
        self.strength = strength
        self.focus = focus
        self.ridge = ridge
        self.shrinkage = shrinkage
        self.balance = balance
        self.preprocess = preprocess
        self.solver = solver
        self.n_starts = n_starts
        self.max_sweeps = max_sweeps
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Fit to one table, to a dict of tables by theme, or to scikit-learn's X and y."""
        tally = Tally()
        self.adopt(fit_as_given(self.request(X, y, sample_weight), tally))
        tally.warn()
        return self


def fit_as_given(request: Request, tally: Tally) -> FittedModel:
    """Fit the one model that the request's settings describe."""
    _, setup, origin = request
    setup = with_screened_pairs(setup, setup.dataset.rows)
    dataset, schema = setup.dataset, setup.dataset.schema
    candidate = candidate_of(schema.structure, origin.settings)
    learnt = setup.learn(dataset.rows)
    fits = learnt.training.fit(candidate)
    own = Tally()
    own.add(fits.converged)
    tally.merge(own)
    notices = rank_notices(schema, candidate.counts[0], learnt.training.ranks) + own.notices
    return fitted_model(origin, dataset, solution_of(learnt, fits), notices)
