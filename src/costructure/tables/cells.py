"""What one cell holds: a number, nothing, a value beyond a limit, or text."""

import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from costructure.arrays import Floats

NUMBER, MISSING, BELOW, ABOVE, TEXT = range(5)

_MISSING = {"", "na", "n/a", "nan", "null", "-", "."}
_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_BELOW = re.compile(rf"<=?\s*(?:({_DECIMAL})|l?lo[dq])|n\.?d\.?")
_ABOVE = re.compile(rf">=?\s*(?:({_DECIMAL})|u?loq)")


class Cells(NamedTuple):
    numbers: Floats  # The value, or a censored cell's stated limit, or NaN.
    kinds: NDArray[np.int8]


def read_cell(cell: Any) -> tuple[float, int]:
    if isinstance(cell, Real):
        return float(cell), NUMBER
    text = str(cell).strip().casefold()
    if text in _MISSING:
        return np.nan, MISSING
    if re.fullmatch(_DECIMAL, text):
        return float(text), NUMBER
    for pattern, kind in ((_BELOW, BELOW), (_ABOVE, ABOVE)):
        if found := pattern.fullmatch(text):
            return float(found[1] or "nan"), kind
    return np.nan, TEXT


def read_cells(column: pd.Series) -> Cells:
    """Read a column of any type. Numbers in text have decimal points."""
    codes, distinct = pd.factorize(column)
    numbers, kinds = zip(*map(read_cell, distinct), (np.nan, MISSING), strict=True)
    return Cells(np.array(numbers)[codes], np.array(kinds, dtype=np.int8)[codes])
