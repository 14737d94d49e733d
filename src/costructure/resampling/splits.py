"""Which rows are held out together."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints, spread_sample
from ..errors import DataError, ModelError, listing
from ..preprocessing.table import Table
from ..text import counted

MOST_FOR_LEAVE_ONE_OUT = 30
DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class Splits:
    """Held-out rows for each fold. Unless `trains` says otherwise, a fold trains on the rest."""

    rows: Ints
    tests: list[Ints]
    description: str
    trains: list[Ints] | None = None
    most_judged: int | None = None  # Of a fold's held-out rows; the others are merely left out.

    def __len__(self) -> int:
        return len(self.tests)

    def judged(self, fold: int) -> Ints:
        test = self.tests[fold]
        return test if self.most_judged is None else spread_sample(test, self.most_judged)

    @property
    def judged_rows(self) -> Ints:
        return np.concatenate([self.judged(fold) for fold in range(len(self))])

    def train(self, fold: int) -> Ints:
        if self.trains is not None:
            return self.trains[fold]
        kept = np.ones(self.rows[-1] + 1, dtype=bool)
        kept[self.tests[fold]] = False
        return self.rows[kept[self.rows]]


def group_codes(table: Table, groups: Any) -> Ints | None:
    """Each row's group as a number."""
    return None if groups is None else labelled_groups(table, groups, sort=True)[0]


def labelled_groups(table: Table, groups: Any, *, sort: bool) -> tuple[Ints, Any]:
    """Each row's group as a number, and the label of each number."""
    codes, labels = pd.factorize(table.per_row(groups, "groups"), sort=sort)
    if (codes < 0).any():
        raise DataError(
            f"Row {listing(list(table.index[codes < 0]))} has no group. "
            "Give every row one; a row with no replicate is a group of its own."
        )
    return codes.astype(np.int64), labels


def members(rows: Ints, groups: Ints | None) -> list[Ints]:
    """The rows of each group. Without groups, each row is its own."""
    if groups is None:
        return list(rows[:, None])
    ordered = rows[np.argsort(groups[rows], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(groups[ordered])) + 1)


def count_units(rows: Ints, groups: Ints | None) -> int:
    return len(rows if groups is None else np.unique(groups[rows]))


def make_splits(cv: Any, rows: Ints, groups: Ints | None, seed: int, y: Any = None) -> Splits:
    """Split some rows, given in rising order. `groups` and `y` cover all the rows of the data."""
    if cv is not None and not isinstance(cv, str | Integral):
        return _from_splitter(cv, rows, groups, y)
    unit = "row" if groups is None else "group"
    codes = np.arange(len(rows))
    if groups is not None:
        codes = np.unique(groups[rows], return_inverse=True)[1]
    units = int(codes.max(initial=-1)) + 1
    if units < 2:
        raise DataError(f"Cross-validation needs at least 2 {unit}s, but got {units} (1 sample).")
    if cv is None:
        cv = "loo" if units <= MOST_FOR_LEAVE_ONE_OUT else DEFAULT_FOLDS
    if isinstance(cv, str) and cv.lower() == "loo":
        how = "leave-one-out" if groups is None else "leave-one-group-out"
        return Splits(rows, members(rows, groups), f"{how} cross-validation")
    if isinstance(cv, str) or cv < 2:
        raise ModelError(f"`cv` must be 2 or more folds, 'loo', or a splitter, not {cv!r}.")
    if cv > units:
        raise ModelError(f"`cv` asks for {cv} folds, but the data has {counted(units, unit)}.")
    # The same folds as scikit-learn's shuffled KFold and GroupKFold give for this seed.
    fold_of = np.empty(units, dtype=np.int64)
    for fold, own in enumerate(np.array_split(np.random.RandomState(seed).permutation(units), cv)):
        fold_of[own] = fold
    folds = fold_of[codes]
    how = f"{cv}-fold cross-validation" + ("" if groups is None else " by groups")
    return Splits(rows, [rows[folds == fold] for fold in range(cv)], how)


def _from_splitter(cv: Any, rows: Ints, groups: Ints | None, y: Any) -> Splits:
    pairs: Iterable[Any]
    if hasattr(cv, "split"):
        own = {} if groups is None else {"groups": groups[rows]}
        try:
            pairs = list(cv.split(np.zeros((len(rows), 1)), None if y is None else y[rows], **own))
        except ValueError as error:
            raise ModelError(f"`cv` cannot split these {len(rows)} rows. {error}") from error
    elif isinstance(cv, Iterable):
        pairs = cv
    else:
        raise ModelError(f"`cv` must be a number of folds, 'loo', or a splitter, not {cv!r}.")
    trains, tests = [], []
    units = np.arange(rows[-1] + 1) if groups is None else groups
    for train, test in pairs:
        try:
            trains.append(np.sort(rows[train]))
            tests.append(np.unique(rows[test]))
        except IndexError:
            raise ModelError(
                f"`cv` names rows beyond the {len(rows)} that it must split."
            ) from None
        if np.isin(units[tests[-1]], units[trains[-1]]).any():
            raise ModelError(
                f"`cv` puts one {'row' if groups is None else 'group'} on both sides of a split, "
                "which would flatter the model. Give a number of folds, or a splitter that keeps "
                "groups whole, such as GroupKFold."
            )
    if not tests:
        raise ModelError("`cv` gave no splits.")
    partition = np.array_equal(np.sort(np.concatenate(tests)), rows) and all(
        len(train) + len(test) == len(rows) for train, test in zip(trains, tests, strict=True)
    )
    how = f"cross-validation over {counted(len(tests), 'split')}"
    return Splits(rows, tests, how, None if partition else trains)
