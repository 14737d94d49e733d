"""How columns are grouped and scaled. Prediction needs this too, so it imports no compiler."""

from typing import NamedTuple

from ..arrays import Ints

UNIT, PARETO, CENTRE, INDICATOR = range(4)

ROUNDING = 1e-15  # A column that varies less than this, relative to its mean, is constant.


class Layout(NamedTuple):
    """Which of the p columns make each of the R themes, and how each column is scaled."""

    edges: Ints  # (R + 1,)
    scaling: Ints  # (p,)
