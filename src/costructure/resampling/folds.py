"""Fit candidate models in every fold, and predict the held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..core.compression import Compressed, has_wide_theme
from ..core.fitting import Candidates, Fits, Fitter, Training
from ..core.moments import Moments, moments_of
from ..preprocessing.preparation import Preparation, Remarks
from ..text import counted
from .learning import Learnt, Setup
from .scoring import Errors, errors_of
from .splits import Splits
from .tally import Tally
from .workers import run

CACHE_BYTES = 1 << 30
FEW_ROWS = 2000
MOST_BUNDLES = 16
LEAST_WORK_TO_SHARE = 2e6  # Multiplications in one fold's cross-products.


class Fold(NamedTuple):
    """A compressed fold. A few held-out rows are kept as coordinates; many are read as needed."""

    training: Training
    preparation: Preparation
    held_out: Floats | Compressed


class Outcome(NamedTuple):
    criterion: Floats
    converged: np.ndarray
    capped: int


@dataclass
class Folds:
    """Each fold is compressed once, and kept for further candidates while memory allows."""

    setup: Setup
    splits: Splits
    n_jobs: int | None = None
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        self._kept: dict[int, Fold] = {}
        self._capped: dict[int, int] = {}
        self._others = self._shared_moments()
        self.capped = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}  # Another process compresses its own folds.

    def errors(self, candidates: Fitter) -> Errors:
        """Each candidate's errors (C, S, q), summed over the folds."""
        return self.fits_and_errors(candidates)[1]

    def fits_and_errors(self, candidates: Fitter) -> tuple[list[Outcome], Errors]:
        items = [(fold, candidates) for fold in range(len(self.splits))]
        found = run(Folds._errors, self, items, n_jobs=self.n_jobs, label="Cross-validating")
        self._count([outcome for outcome, _ in found])
        return [outcome for outcome, _ in found], Errors.total([errors for _, errors in found])

    def predictions(self, candidate: Candidates) -> list[Floats]:
        """One model's predictions (m, q) for each fold's held-out rows."""
        items = [(fold, candidate) for fold in range(len(self.splits))]
        found = run(Folds._predictions, self, items, n_jobs=self.n_jobs, label="Cross-validating")
        self._count([outcome for outcome, _ in found])
        return [predicted for _, predicted in found]

    def _count(self, outcomes: list[Outcome]) -> None:
        self.tally.add(*(outcome.converged for outcome in outcomes))
        self.capped = sum(outcome.capped for outcome in outcomes)

    @property
    def notices(self) -> list[str]:
        return self.tally.notices + capping_notices(self.capped)

    def learn(self, number: int) -> Learnt:
        """Learn from one fold's training rows."""
        train, moments = self.splits.train(number), None
        if self._others:
            bundle, moments = self._others[number]
            rest = self.setup.weighted(
                np.delete(bundle, np.searchsorted(bundle, self.splits.tests[number]))
            )
            if len(rest):
                dataset = self.setup.dataset
                moments = moments + moments_of(dataset.values, rest, dataset.weights)
        return self.setup.learn(train, moments)

    def _errors(self, item: tuple[int, Fitter]) -> tuple[Outcome, Errors]:
        number, candidates = item
        dataset, fold = self.setup.dataset, self._fold(number, keep=True)
        fits = candidates.fit(fold.training)
        parts = [
            errors_of(predicted, dataset.measured[rows], dataset.weights[rows])
            for rows, predicted in self._predict(number, fold, fits)
        ]
        return self._outcome(number, fits), Errors.total(parts)

    def _predictions(self, item: tuple[int, Candidates]) -> tuple[Outcome, Floats]:
        number, candidate = item
        fold = self._fold(number, keep=False)
        fits = fold.training.fit(candidate)
        parts = [predicted[0, 0] for _, predicted in self._predict(number, fold, fits)]
        return self._outcome(number, fits), np.concatenate(parts)

    def _outcome(self, number: int, fits: Fits) -> Outcome:
        return Outcome(fits.criterion, fits.converged, self._capped.get(number, 0))

    def _predict(self, number: int, fold: Fold, fits: Fits) -> Iterator[tuple[Ints, Floats]]:
        test, (_, preparation, held_out) = self.splits.judged(number), fold
        responses = preparation.schema.responses
        if isinstance(held_out, Compressed):
            fits = fits._replace(coordinates=held_out.weights(fits.coordinates))
            parts = self._held_out(number, preparation, fits.intercepts.size)
        else:
            spans = blocks(np.arange(len(test)), fits.intercepts.size)
            parts = ((test[span], held_out[span]) for span in spans)
        for rows, features in parts:
            predicted = fits.predict(features)
            predicted *= preparation.scale[responses]
            predicted += preparation.mean[responses]
            preparation.cleaner.undo(predicted, responses)
            yield rows, predicted

    def _held_out(
        self, number: int, preparation: Preparation, width: int = 0
    ) -> Iterator[tuple[Ints, Floats]]:
        """A fold's held-out rows, prepared and centred, block by block."""
        dataset = self.setup.dataset
        remarks = None if dataset.schema.caps is None else Remarks()
        for rows in blocks(self.splits.judged(number), max(width, dataset.values.shape[1])):
            yield rows, preparation.centred(dataset, rows, remarks)
        if remarks is not None:
            self._capped[number] = remarks.capped_predictors(dataset.schema)

    def _fold(self, number: int, keep: bool) -> Fold:
        if number in self._kept:
            return self._kept[number]
        learnt = self.learn(number)
        preparation = learnt.preparation(self.setup.dataset.gappy_themes)
        data, training = learnt.data, learnt.training
        held_out: Floats | Compressed = data
        if data.wide or len(self.splits.judged(number)) <= FEW_ROWS:
            parts = self._held_out(number, preparation)
            held_out = np.concatenate([data.coordinates(centred) for _, centred in parts])
        fold = Fold(training, preparation, held_out)
        size = 0 if isinstance(held_out, Compressed) else held_out.nbytes
        size += 2 * training.cross.nbytes + training.loadings.nbytes + training.targets.nbytes
        if keep and size * (len(self._kept) + 1) < CACHE_BYTES:
            self._kept[number] = fold
        return fold

    def _shared_moments(self) -> list[tuple[Ints, Moments]]:
        """For each fold, a bundle of rows that holds its test rows, and the other rows' moments.

        Tall data is then read once for all folds. Moments are only ever added, never subtracted,
        so a wild held-out row cannot cost its fold a single digit.
        """
        dataset, splits = self.setup.dataset, self.splits
        fewest = len(splits.rows) - max(map(len, splits.tests))
        if (
            splits.trains is not None
            or not self.setup.is_plain
            or fewest * dataset.values.shape[1] ** 2 < LEAST_WORK_TO_SHARE
            or dataset.values.shape[1] ** 2 * 8 * 3 * MOST_BUNDLES > CACHE_BYTES
            or has_wide_theme(dataset.schema.layout, fewest)
        ):
            return []
        numbers = np.array_split(np.arange(len(splits)), min(len(splits), MOST_BUNDLES))
        bundles = [np.sort(np.concatenate([splits.tests[k] for k in own])) for own in numbers]
        weighted = [self.setup.weighted(bundle) for bundle in bundles]
        if not all(map(len, weighted)):
            return []
        parts = run(_moments, self.setup, weighted, n_jobs=self.n_jobs, label="Reading rows")
        others = _all_but_one(parts)
        return [(bundles[b], others[b]) for b, own in enumerate(numbers) for _ in own]


def capping_notices(cells: int) -> list[str]:
    if not cells:
        return []
    return [f"{counted(cells, 'held-out cell')} capped, for lying far outside the training range."]


def _moments(setup: Setup, rows: Ints) -> Moments:
    return moments_of(setup.dataset.values, rows, setup.dataset.weights)


def _all_but_one(parts: list[Moments]) -> list[Moments]:
    """For each of two or more parts, the sum of the others."""
    before, after = list(accumulate(parts[:-1])), list(accumulate(parts[:0:-1]))[::-1]
    return [after[0], *(a + b for a, b in zip(before, after[1:], strict=False)), before[-1]]
