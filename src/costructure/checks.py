"""Checks of single settings, each with the message that a user should see."""

from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from .errors import ModelError, listing, suggestion


def number(name: str, value: Any, least: float = 0.0, *, above: bool = False) -> float:
    usable = isinstance(value, float | int | Real) and not isinstance(value, bool)
    if not (usable and isfinite(value)) or value < least or (above and value == least):
        bound = f"above {least:g}" if above else f"of at least {least:g}"
        raise ModelError(f"`{name}` must be a number {bound}, not {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, int | Integral) or isinstance(value, bool) or value < least:
        raise ModelError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def one_of(name: str, value: Any, choices: Any) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ModelError(
            f"`{name}` must be one of {listing(list(choices))}, not {value!r}."
            + suggestion(value, choices)
        )
    return value


def seed_of(random_state: Any) -> int:
    """A seed from whatever scikit-learn or NumPy takes as a random state."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return whole_number("random_state", random_state) % 2**32


def share(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ModelError(f"`{name}` must lie between 0 and 1, such as 0.95, not {value!r}.")
    return float(value)
