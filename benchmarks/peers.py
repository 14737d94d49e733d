"""The other libraries, set up for the same equation as a fitted THEME model.

Each gets as many components as our predictor themes have in total, and its input in the form
that it takes, prepared before the clock starts.
"""

import io
import warnings
from contextlib import redirect_stdout
from functools import partial

import ikpls.fast_cross_validation.numpy
import ikpls.numpy
import mbpls.mbpls
import numpy as np
import process_improve.multivariate.methods
from timing import Entry, Peer

# multiblock-pls warns at every SIMPLS fit that this method leaves out block importances.
warnings.filterwarnings("ignore", module="mbpls")

METHODS = ("NIPALS", "UNIPALS", "KERNEL", "SIMPLS")


class Peers:
    """The peers for a fitted model of one equation."""

    def __init__(self, model, data):
        [(dependent, predictors)] = model.equations.items()
        self.n_components = sum(model.n_components_[theme] for theme in predictors)
        self.frames = {theme: data[model.themes[theme]] for theme in predictors}
        self.responses = data[model.themes[dependent]]
        self.blocks = [frame.to_numpy() for frame in self.frames.values()]
        self.x, self.y = np.hstack(self.blocks), self.responses.to_numpy()

    def ikpls_fit(self, target=None):
        def fit(algorithm):
            ikpls.numpy.PLS(algorithm).fit(self.x, self.y, self.n_components)

        return Peer("ikpls", _both_algorithms(fit), target)

    def ikpls_leave_one_out(self, target=None, per_fold=False):
        folds = np.arange(len(self.x))

        def squared_errors(measured, predicted):
            return ((measured - predicted) ** 2).sum(axis=1)

        def validate(algorithm):
            with redirect_stdout(io.StringIO()):  # it prints a line whatever `verbose` says
                ikpls.fast_cross_validation.numpy.PLS(algorithm).cross_validate(
                    self.x, self.y, self.n_components, folds, squared_errors, n_jobs=1, verbose=0
                )

        units = len(folds) if per_fold else 1
        return Peer("ikpls fast CV", _both_algorithms(validate, units), target)

    def multiblock_pls_fit(self, target=None, methods=METHODS):
        def fit(method):
            mbpls.mbpls.MBPLS(self.n_components, method=method).fit(list(self.blocks), self.y)

        return Peer("multiblock-pls", {m: Entry(partial(fit, m)) for m in methods}, target)

    def process_improve_fit(self, target=None):
        def fit():
            model = process_improve.multivariate.methods.MBPLS(self.n_components)
            model.fit(self.frames, self.responses)

        return Peer("process-improve", {"MBPLS": Entry(fit)}, target)


def _both_algorithms(work, units=1):
    return {f"algorithm {number}": Entry(partial(work, number), units) for number in (1, 2)}
