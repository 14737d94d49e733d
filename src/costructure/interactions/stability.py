"""How often a selector picks each candidate on halves of the rows, and what that guarantees."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..checks import whole_number
from ..errors import DataError, ModelError, listing, suggestion
from ..preprocessing.table import aligned, table_of
from ..products.bounds import selection_bound, selection_cutoff
from ..resampling.splits import group_codes, members
from ..resampling.workers import run
from .inputs import frame_of, rows_matched
from .selectors import Selector

USUAL_CUTOFF = 0.75
FEWEST_UNITS = 4


def stability_selection(
    select: Callable[..., Any],
    x: Any,
    y: Any,
    n_iter: int = 100,
    seed: Any = 0,
    *,
    groups: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Call `select(x_half, y_half)` on both halves of `n_iter` random splits, and count its picks.

    `select` returns labels, one label, or a boolean mask of the columns. Rows that share a value
    of `groups` stay together. With `n_jobs`, `select` is called from several threads.

    The result's `attrs` hold `mean_selected`, and the `bound` on false selections at `cutoff`
    0.75, which assumes nothing. `stable_set` finds the cutoff for a bound of your choice.
    """
    if not callable(select) or isinstance(select, type):
        raise ModelError(
            f"`select` must be a function of x and y, or a selector such as LassoSelector(), "
            f"not {select!r}."
        )
    n_iter, frame = whole_number("n_iter", n_iter, 1), frame_of(x, "`x`")
    y, codes = rows_matched(y, x), group_codes(table_of(frame), groups)
    if isinstance(y, pd.Series | pd.DataFrame) and not isinstance(x, pd.Series | pd.DataFrame):
        frame = frame.set_axis(y.index)
    if isinstance(groups, str):
        frame = frame.drop(columns=groups, errors="ignore")  # It may name the index.
    halves = _halves(len(frame), codes, n_iter, seed)
    names = select.candidates(frame, y) if isinstance(select, Selector) else frame.columns.tolist()
    if not names:
        raise DataError("There is nothing to select from. Give `x` at least one predictor column.")

    job = _Job(select, frame, y, codes, {name: j for j, name in enumerate(names)})
    picks = run(_Job.pick, job, halves, n_jobs=n_jobs, label="Stability selection")
    counts = np.bincount(np.concatenate(picks), minlength=len(names))
    order = sorted(range(len(names)), key=lambda j: (-counts[j], _sorting_key(names[j])))
    result = pd.DataFrame(
        {
            "name": [names[j] for j in order],
            "n_selected": counts[order],
            "n_subsamples": len(halves),
            "selection_frequency": counts[order] / len(halves),
        }
    )
    q = int(counts.sum()) / len(halves)
    result.attrs = {
        "n_candidates": len(names),
        "n_iter": n_iter,
        "mean_selected": q,
        "cutoff": USUAL_CUTOFF,
        "bound": selection_bound(len(names), q, USUAL_CUTOFF, n_iter) if q else 0.0,
    }
    return result


class StableSet(NamedTuple):
    names: list[Hashable]
    cutoff: float
    mean_selected: float
    bound: float  # On the expected number of false selections among the names.


def stable_set(
    result: pd.DataFrame,
    false_selections: float | None = None,
    *,
    cutoff: float | None = None,
    assumption: str = "none",
) -> StableSet:
    """The candidates to keep from a result of `stability_selection`, with their error bound.

    Give the number of false selections to allow (1 by default), or a cutoff of your own.
    """
    if false_selections is not None and cutoff is not None:
        raise ModelError("Give `false_selections` or `cutoff`, not both.")
    try:
        p, q, n_iter = (result.attrs[key] for key in ("n_candidates", "mean_selected", "n_iter"))
    except (AttributeError, KeyError):
        raise DataError(
            "Give the table as `stability_selection` returned it, with its `attrs`. "
            "For a table read from a file, use `selection_cutoff`."
        ) from None
    if q == 0:
        return StableSet([], 1.0 if cutoff is None else cutoff, 0.0, 0.0)
    if cutoff is None:
        allowed = 1.0 if false_selections is None else false_selections
        cutoff = selection_cutoff(p, q, allowed, n_iter, assumption)
    bound = selection_bound(p, q, cutoff, n_iter, assumption)
    kept = result["selection_frequency"] >= cutoff - 1e-12
    return StableSet(result["name"][kept].tolist(), cutoff, q, bound)


def _halves(rows: int, groups: Ints | None, n_iter: int, seed: Any) -> list[Ints]:
    units = rows if groups is None else len(np.unique(groups))
    if units < FEWEST_UNITS:
        unit = "rows" if groups is None else "groups"
        raise DataError(f"Stability selection needs at least {FEWEST_UNITS} {unit}, not {units}.")
    try:
        generator = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(f"`seed` must be a whole number of at least 0, not {seed!r}.") from None
    orders = (generator.permutation(units)[: units // 2 * 2] for _ in range(n_iter))
    halves = [half for order in orders for half in order.reshape(2, -1)]
    if groups is None:
        return halves
    rows_of = members(np.arange(rows), groups)
    return [np.concatenate([rows_of[group] for group in half]) for half in halves]


def _sorting_key(name: Any) -> tuple[bool, Any]:
    return (False, name) if isinstance(name, Real) else (True, str(name))


@dataclass(frozen=True)
class _Job:
    select: Callable[..., Any]
    x: pd.DataFrame
    y: Any
    groups: Ints | None
    places: dict[Hashable, int]

    def pick(self, rows: Ints) -> Ints:
        """The places of the candidates that one half selects."""
        halves = [self.x.take(rows), self.y.take(rows, axis=0)]
        if isinstance(self.select, Selector) and self.groups is not None:
            halves.append(self.groups[rows])
        labels = self._labels(self.select(*halves))
        unknown = [own for own in labels if not isinstance(own, Hashable) or own not in self.places]
        if unknown:
            raise ModelError(
                f"`select` returned {listing(unknown)}, which is not a column of `x`."
                + suggestion(unknown[0], self.places)
            )
        return np.array(list({self.places[label] for label in labels}), dtype=np.int64)

    def _labels(self, picked: Any) -> list[Any]:
        if picked is None or isinstance(picked, Mapping | bool | np.bool_):
            raise ModelError(
                "`select` must return column labels or a boolean mask, but it returned "
                f"{'None' if picked is None else f'a {type(picked).__name__}'}. "
                "To select nothing, return an empty list."
            )
        whole = isinstance(picked, tuple) and isinstance(self.x.columns, pd.MultiIndex)
        if isinstance(picked, str) or not isinstance(picked, Iterable):
            return [picked]
        if whole and picked in self.places:
            return [picked]
        labels = list(picked)
        if not labels or not all(isinstance(label, bool | np.bool_) for label in labels):
            return labels
        if len(labels) != len(self.places):
            raise ModelError(
                f"`select` returned a mask of {len(labels)} values for {len(self.places)} columns."
            )
        if isinstance(picked, pd.Series) and not isinstance(picked.index, pd.RangeIndex):
            columns = pd.Index(list(self.places))
            labels = aligned(picked, columns, "the mask", "the columns of `x`").tolist()
        return [name for name, kept in zip(self.places, labels, strict=True) if kept]
