"""Seeded, simulated studies with a planted signal."""

from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

CHAIN_WIDTHS = {"blend": 5, "filter": 3, "smoke": 4, "taste": 3}
CHAIN = {"smoke": ["blend", "filter"], "taste": ["smoke", "filter"]}


def name_columns(widths):
    """Themes whose columns are named `blend0`, `blend1` and so on."""
    return {theme: [f"{theme}{j}" for j in range(width)] for theme, width in widths.items()}


def planted(widths=CHAIN_WIDTHS, equations=CHAIN, *, rows=30, factors=3, noise=0.3, seed=0):
    """A table, its themes and its equations.

    Each theme's columns mix a few factors of falling size. The k-th factor of a dependent theme
    follows the k-th factors of its predictors, so components have a clear order.
    """
    rng = np.random.default_rng(seed)
    themes = name_columns(widths)
    sizes = 0.6 ** np.arange(factors)
    latent, blocks = {}, {}
    order = TopologicalSorter({theme: equations.get(theme, []) for theme in widths}).static_order()
    for theme in order:
        own = rng.normal(size=(rows, factors))
        if theme in equations:
            own = 0.3 * own + sum(latent[predictor] for predictor in equations[theme])
        latent[theme] = own / own.std(axis=0)
        loadings = rng.normal(size=(factors, widths[theme]))
        loadings[0] += np.sign(loadings[0])  # every column carries the first factor
        values = (latent[theme] * sizes) @ loadings + noise * rng.normal(size=(rows, widths[theme]))
        units = rng.uniform(0.5, 5, size=widths[theme])
        blocks[theme] = pd.DataFrame((values + 3) * units, columns=themes[theme])
    return pd.concat([blocks[theme] for theme in widths], axis=1), themes, equations


def pure_noise(widths=CHAIN_WIDTHS, equations=CHAIN, *, rows=30, seed=0):
    """A table of independent columns, its themes and its equations."""
    themes = name_columns(widths)
    columns = columns_of(themes, themes)
    values = np.random.default_rng(seed).normal(size=(rows, len(columns)))
    return pd.DataFrame(values, columns=columns), themes, equations


def columns_of(themes, names):
    """The columns of the named themes, in order."""
    return [column for name in names for column in themes[name]]
