"""A saved model as an estimator again."""

import os

from .base import BaseTHEME
from .estimator import THEME
from .fitted import read_model
from .selection import THEMECV


def load(path: str | os.PathLike[str]) -> BaseTHEME:
    """Read a model written by `save` or by `costructure fit`."""
    model = read_model(path)
    estimator = THEME if model.tuning is None else THEMECV
    return estimator(**model.origin.settings).adopt(model)
