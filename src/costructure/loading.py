"""A saved model as an estimator again."""

import os

from .base import BaseTHEME
from .estimator import THEME
from .fitted import read_model


def load(path: str | os.PathLike[str]) -> BaseTHEME:
    """Read a model written by `save` or by `costructure fit`."""
    model = read_model(path)
    return THEME(**model.origin.settings).adopt(model)
