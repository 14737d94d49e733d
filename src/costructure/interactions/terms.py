"""Product terms from parents that are already transformed, centred and scaled."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import DataError, SpecificationWarning, listing
from ..products.terms import Scaling, parent_correlations, product_terms, standardise
from .inputs import Pairs, frame_of, numbers_of, pairs_of

TOLERANCE = 0.02  # On a parent's mean and standard deviation. It forgives rounded files.


def interaction_terms(x_log: Any, pairs: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The product of each pair of columns, centred and scaled again, and the constants used.

    A term is named `a_x_b`. New rows are rebuilt as (product - `center`) / `divisor`.
    `InteractionTerms` prepares the parents too, and rebuilds new rows itself.
    """
    frame = frame_of(x_log, "`x_log`")
    chosen = pairs_of(pairs, frame)
    parents = numbers_of(frame.loc[:, chosen.parents])
    terms, _, constants = learn_terms(parents, chosen)
    _warn_unless_standardised(parents, chosen)
    return pd.DataFrame(terms, frame.index, chosen.names, copy=False), constants


def learn_terms(parents: Floats, pairs: Pairs) -> tuple[Floats, Scaling, pd.DataFrame]:
    """The terms, their scaling, and that scaling as a table."""
    if len(parents) < 2:
        raise DataError(f"Terms are scaled on at least 2 rows, but got {len(parents)} sample(s).")
    parents, labels = np.asfortranarray(parents), pd.Index(pairs.parents, tupleize_cols=False)
    terms, scaling = product_terms(parents, pairs.left, pairs.right)
    if scaling.constant.any():
        flat = [
            f"{labels[pairs.left[k]]}' × '{labels[pairs.right[k]]}"
            for k in np.flatnonzero(scaling.constant)
        ]
        warnings.warn(
            f"The product {listing(flat)} is constant, so its term is all zeros. Drop the pair.",
            SpecificationWarning,
            stacklevel=3,
        )
    constants = {
        "term": pairs.names,
        "left": labels.take(pairs.left),
        "right": labels.take(pairs.right),
        "center": scaling.center,
        "divisor": scaling.divisor,
        "parent_correlation": parent_correlations(parents, pairs.left, pairs.right),
    }
    return terms, scaling, pd.DataFrame(constants)


def _warn_unless_standardised(parents: Floats, pairs: Pairs) -> None:
    center, spread, constant = standardise(parents)[1]
    rows = np.maximum(np.count_nonzero(~np.isnan(parents), axis=0), 2)
    widest = np.sqrt(rows / (rows - 1))  # What scaling by n, as scikit-learn does, leaves.
    scaled = ~constant & (spread > 1 - TOLERANCE) & (spread < widest + TOLERANCE)
    if odd := [pairs.parents[j] for j in np.flatnonzero(~scaled | (np.abs(center) > TOLERANCE))]:
        warnings.warn(
            f"Parent {listing(odd)} does not look centred and of unit variance, so its products "
            "mostly repeat main effects. Centre and scale first, or use InteractionTerms.",
            SpecificationWarning,
            stacklevel=3,
        )
