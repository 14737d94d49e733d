"""Where to write labels so that none overlaps another. All lengths are in pixels."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats

FONT_SIZE = 11
_HALF_HEIGHT = 6.5
_DISTANCES = np.array([6.0, 14, 26, 42, 62, 86])
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_TOUCHING = 10  # A label further than this from its point gets a line.

# Upper bounds on the widths of Arial's letters, as shares of the font size.
_WIDTHS = {
    letter: width
    for letters, width in {
        "ijl'": 0.23,
        " .,:;!/\\|[]ftI": 0.28,
        '()-r`"{}*²': 0.39,
        "cksvxyzJ": 0.5,
        "abdeghnopquL0123456789_?#$": 0.56,
        "FTZ+<=>~": 0.62,
        "ABEKPSVXY&": 0.67,
        "CDGHNOQRUw": 0.78,
        "mM%": 0.89,
    }.items()
    for letter in letters
}


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """An accent adds nothing, and an unknown letter is taken to be as wide as any."""
    letters = unicodedata.normalize("NFD", text)
    return size * sum(_WIDTHS.get(c, 1.02) for c in letters if not unicodedata.combining(c))


def place_labels(
    points: Floats,
    names: Sequence[str],
    frame: tuple[float, float],
    obstacles: Floats,
    outward: bool = False,
    most_covered: float = np.inf,
) -> pd.DataFrame:
    """Label the points (n, 2) in turn, and leave out those for which there is no room.

    A label covers no other label or labelled point, and as few `obstacles` (m, 2) as it can, never
    more than `most_covered`. The result is indexed by position. It has each label's centre (x, y),
    and the end (x2, y2) of the line from its point, which is NaN for a label beside its point.
    """
    size = np.array(frame)
    directions = np.tile(np.c_[np.cos(_ANGLES), np.sin(_ANGLES)], (len(_DISTANCES), 1))
    distances = np.repeat(_DISTANCES, len(_ANGLES))
    sides = np.clip(2 * directions, -1, 1)
    centres, halves, rows = np.empty((0, 2)), np.empty((0, 2)), {}
    for number, (point, name) in enumerate(zip(points, names, strict=True)):
        half = np.array([text_width(name) / 2 + 2, _HALF_HEIGHT])
        ends = point + directions * distances[:, None]
        options = ends + sides * half
        free = ((options >= half) & (options <= size - half)).all(axis=1)
        free &= ~_within(options, centres, halves + half).any(axis=1)
        free &= ~_within(options, points, half + 3).any(axis=1)
        near = obstacles[(np.abs(obstacles - point) < 2 * half + _DISTANCES[-1]).all(axis=1)]
        covered = _within(options, near, half + 2).sum(axis=1)
        free &= covered <= most_covered
        if not free.any():
            continue
        leaders = _along(point, ends)
        crossed = _within(leaders.reshape(-1, 2), centres, halves).any(axis=1)
        away = (point - size / 2) / (np.hypot(*(point - size / 2)) + 1e-9)
        cost = distances + 22 * np.sqrt(covered) + 70 * crossed.reshape(len(ends), -1).any(axis=1)
        cost -= (10 if outward else 2) * directions @ away + 2 * np.abs(directions[:, 0])
        # A reader gives a label to the nearest point, so others had better be far from its ends.
        others = np.delete(points, number, axis=0)
        cost += 25 * _within(options, others, half + 8).any(axis=1)
        best = int(np.where(free, cost, np.inf).argmin())
        centres, halves = np.vstack([centres, options[best]]), np.vstack([halves, half])
        led = distances[best] > _TOUCHING
        rows[number] = [*options[best], *(ends[best] if led else (np.nan, np.nan))]
        if led:
            obstacles = np.vstack([obstacles, leaders[best]])
    return pd.DataFrame(list(rows.values()), list(rows), ["x", "y", "x2", "y2"], dtype=float)


def _within(first: Floats, second: Floats, reach: Floats) -> np.ndarray:
    """For each of the first points, which of the second lie within a box around it."""
    across = np.abs(first[:, :1] - second[:, 0]) < reach[..., 0]
    return across & (np.abs(first[:, 1:] - second[:, 1]) < reach[..., 1])


def _along(start: Floats, ends: Floats) -> Floats:
    """Some points (n, steps, 2) on the line to each end."""
    return start + (ends - start)[:, None] * np.linspace(0.2, 1, 6)[:, None]
