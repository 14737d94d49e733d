"""Whether a theme's columns lie along an axis, such as wavelength, and where."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints

_NUMBER = re.compile(r"((?:(?<![\w.])-)?\d+(?:[.,]\d+)?)")
_FEWEST_NAMED, _FEWEST_UNNAMED = 20, 200
_ROUGHEST = 0.5  # Columns in no order give 2.


class Axis(NamedTuple):
    values: Floats
    title: str


def axis_of(correlations: pd.DataFrame, spectrum: bool | None = None) -> Axis | None:
    """A spectrum has many columns, each much like the next. Numbered names alone prove nothing."""
    if spectrum is False or (spectrum is None and len(correlations) < _FEWEST_NAMED):
        return None
    named, values = _in_names(correlations.index.tolist()), correlations.to_numpy()
    smooth = (np.diff(values, axis=0) ** 2).mean() < _ROUGHEST * values.var(axis=0).mean()
    if not (spectrum or (smooth and (named or len(values) >= _FEWEST_UNNAMED))):
        return None
    return named or Axis(np.arange(1.0, len(values) + 1), "Column number")


def outline(values: Floats, most: int) -> Ints:
    """At most `most` places along a curve: its ends, and the extremes of each stretch."""
    if len(values) <= most:
        return np.arange(len(values))
    length = -(-len(values) // (most // 2 - 1))
    stretches = np.pad(values, (0, -len(values) % length), mode="edge").reshape(-1, length)
    extremes = np.c_[stretches.argmin(axis=1), stretches.argmax(axis=1)]
    starts = np.arange(0, len(values), length)[:, None]
    return np.unique(np.r_[0, (starts + extremes).ravel(), len(values) - 1])


def landmarks(values: Floats, most: int = 14) -> Ints:
    """The places of an axis's ends, and of those nearest to some round numbers between."""
    rough = max(np.ptp(values) / most, 1e-300)
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough][0]
    rounds = np.arange(np.ceil(values.min() / step), values.max() / step - 0.5) * step
    nearest = np.abs(values - rounds[:, None]).argmin(axis=1)
    return np.array(list(dict.fromkeys([0, len(values) - 1, *nearest.tolist()])))


def _in_names(names: Sequence[Hashable]) -> Axis | None:
    """Names that differ in one number alone, which rises or falls: 1100, "NIR_1100", "3.2 ppm"."""
    parts = [_NUMBER.split(str(name)) for name in names]
    if len(set(map(len, parts))) > 1:
        return None
    varying = [k for k, own in enumerate(zip(*parts, strict=True)) if len(set(own)) > 1]
    if len(varying) != 1 or varying[0] % 2 == 0:
        return None
    [k] = varying
    values = np.array([float(own[k].replace(",", ".")) for own in parts])
    if abs(np.sign(np.diff(values)).sum()) < len(values) - 1:
        return None
    words = ("".join(part).strip(" _.-") for part in (parts[0][:k], parts[0][k + 1 :]))
    name = " ".join(filter(None, words))
    return Axis(values, f"Position ({name})" if name else "Position")
