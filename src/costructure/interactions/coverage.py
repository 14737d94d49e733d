"""Which pairs of columns the data could tell an interaction of."""

from typing import Any

import numpy as np
import pandas as pd

from ..checks import whole_number
from ..errors import DataError
from ..preprocessing.table import aligned
from ..products.coverage import CORNERS, medians
from ..products.survey import survey, survey_by_column
from ..products.terms import on_shared_rows
from .inputs import frame_of, numbers_of

MOST_COLUMNS = 3000
# In order of precedence, after the empty reason of a pair that is covered.
REASONS = ("", "too few rows", "constant parent", "lopsided parent", "associated parents")


def pair_coverage(x_a: Any, x_b: Any, min_per_corner: int = 4) -> tuple[bool, dict[str, Any]]:
    """Whether each high/low combination of two variables occurs in `min_per_corner` rows.

    Rows that miss either value are dropped, and each variable is split at its median. The detail
    holds the four counts (the first word is A's), `n`, `min_per_corner`, the two thresholds and
    Pearson's correlation over the finite rows. Labelled variables are matched by label.
    """
    least = whole_number("min_per_corner", min_per_corner, 1)
    first, second = frame_of(x_a, "`x_a`"), frame_of(x_b, "`x_b`")
    if first.shape[1] != 1 or first.shape != second.shape:
        raise DataError(
            "`x_a` and `x_b` must each be one column, of the same length, "
            f"but their shapes are {first.shape} and {second.shape}."
        )
    if all(isinstance(own, pd.Series | pd.DataFrame) for own in (x_a, x_b)):
        second = aligned(second, first.index, "`x_b`", "`x_a`")
    a, b = on_shared_rows(numbers_of(first, infinite=True), numbers_of(second, infinite=True))
    found = survey_by_column(a, b)
    counts = found.counts[:, 0].tolist()
    return min(counts) >= least, {
        **dict(zip(CORNERS, counts, strict=True)),
        "n": sum(counts),
        "min_per_corner": least,
        "threshold_a": medians(a).item(),
        "threshold_b": medians(b).item(),
        "correlation": found.correlation.item(),
    }


def coverage_table(x: Any, min_per_corner: int = 4) -> pd.DataFrame:
    """`pair_coverage` for every pair of columns, one to a row.

    `reason` says why a pair is not covered. `share_left` is the share of the product's variance
    that remains after its parents and their squares: near 0, an interaction cannot be told from
    curvature.
    """
    least, frame = whole_number("min_per_corner", min_per_corner, 1), frame_of(x, "`x`")
    if frame.shape[1] > MOST_COLUMNS:
        raise DataError(
            f"`x` has {frame.shape[1]:,} columns, and a table of all pairs takes at most "
            f"{MOST_COLUMNS:,}. Give it fewer at a time."
        )
    left, right = np.triu_indices(frame.shape[1], 1)
    counts, correlation, share_left = survey(numbers_of(frame, infinite=True), left, right)
    rows, covered = counts.sum(axis=0), counts.min(axis=0) >= least
    high_a, high_b = counts[2] + counts[3], counts[1] + counts[3]
    smallest_side = np.minimum.reduce([high_a, rows - high_a, high_b, rows - high_b])
    cases = [covered, rows < 4 * least, smallest_side == 0, smallest_side < 2 * least]
    reason = np.select(cases, range(len(cases)), len(cases))
    columns = {
        "left": frame.columns.to_flat_index().take(left),
        "right": frame.columns.to_flat_index().take(right),
        "covered": covered,
        **dict(zip(CORNERS, counts, strict=True)),
        "n": rows,
        "correlation": correlation,
        "share_left": share_left,
        "reason": pd.Categorical.from_codes(reason, REASONS),
    }
    return pd.DataFrame(columns, copy=False)
