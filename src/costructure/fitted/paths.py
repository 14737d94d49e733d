"""Sums over the paths that lead from each theme to each dependent theme."""

import numpy as np

from ..arrays import Floats
from ..structure import Structure

Links = dict[str, dict[str, Floats]]  # By dependent theme, then by the theme that acts on it.


def along_paths(structure: Structure, first: Links, onward: Links) -> tuple[Links, Links, Links]:
    """Direct, indirect and total effects, from each path's `first` link and its `onward` ones."""
    direct: Links = {}
    indirect: Links = {}
    total: Links = {}
    for dependent in structure.chain:
        through = {theme: np.zeros_like(own) for theme, own in first[dependent].items()}
        for middle, slopes in onward[dependent].items():
            for theme, effect in total.get(middle, {}).items():
                through[theme] = through.get(theme, 0.0) + effect @ slopes
        indirect[dependent] = through
        direct[dependent] = {
            theme: first[dependent].get(theme, np.zeros_like(own)) for theme, own in through.items()
        }
        total[dependent] = {theme: direct[dependent][theme] + own for theme, own in through.items()}
    return direct, indirect, total
