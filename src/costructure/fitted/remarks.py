"""Sentences about what was done to the data, in fitting and in prediction."""

import warnings
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints, blocks
from ..errors import DataWarning, ExtrapolationWarning, listing
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Preparation, Remarks, Spot
from ..tables.cells import ABOVE, BELOW
from ..text import counted

MOST_NAMED = 8
_CELLS = {
    "capped": "capped, for lying far outside the training range",
    "far": "far outside the training range, which makes a prediction doubtful",
    "filled": "empty, and filled from the rest of the theme",
    "negative": "negative, and taken as a non-detect for its logarithm",
}
_FLAGS = {"capped": "capped", "far": "out of range", "filled": "filled", "negative": "negative"}


def training_notices(dataset: Dataset, preparation: Preparation) -> list[str]:
    schema, cleaner = dataset.schema, preparation.cleaner
    notices = [
        f"Column '{name}' is a factor with {counted(len(levels), 'level')}: {listing(levels)}."
        for name, levels in schema.levels.items()
    ]

    def count(cells: Ints, noun: str, what: str) -> None:
        if total := int(cells.sum()):
            names = [schema.sources[j] for j in np.flatnonzero(cells)]
            notices.append(f"{counted(total, noun)} {what}, in {listing(names, 4)}.")

    def columns(places: Ints, what: str) -> None:
        if len(places):
            names = listing([schema.labels[j] for j in places], 4)
            notices.append(f"{counted(len(places), 'column')} {what}: {names}.")

    if dataset.censored or dataset.gappy_themes or len(cleaner.logged):
        below, above, zeros, gaps = np.zeros((4, len(schema.labels)), dtype=np.int64)
        for j, kinds in dataset.censored.items():
            below[j], above[j] = (kinds == BELOW).sum(), (kinds == ABOVE).sum()
        for rows in blocks(dataset.rows, len(gaps)):
            zeros[cleaner.logged] += (dataset.values[rows][:, cleaner.logged] == 0).sum(axis=0)
            gaps += np.isnan(cleaner.apply(dataset, rows)).sum(axis=0)
        gaps[schema.extra_indicators] = 0
        is_response = np.isin(np.arange(len(gaps)), schema.responses)
        count(below, "non-detect", "replaced by half the limit or half the least positive value")
        count(above, "cell", "above the measuring range replaced by the largest value")
        count(zeros, "zero", "replaced by half the least positive value, for the logarithm")
        count(gaps * ~is_response, "missing predictor cell", "filled")
        count(gaps * is_response, "missing response cell", "filled for the components only")
        for theme, rows in lacking_themes(dataset, list(schema.names)).items():
            notices.append(f"{_lack(dataset, theme, rows)}.")
    columns(cleaner.logged, "log-transformed")
    columns(cleaner.powered, "transformed by Yeo-Johnson")
    constant = preparation.scale == 0
    for theme, products in schema.structure.products.items():
        constant[schema.spans[theme]] &= bool(products.pairs)
        if products.alpha is not None:
            found = listing(schema.names[theme], 12) if products.pairs else "no interaction"
            notices.append(f"For theme '{theme}', the screen found {found}.")
    columns(np.flatnonzero(constant), "constant, and so given no weight")
    if dropped := len(dataset) - int(np.count_nonzero(dataset.weights)):
        notices.append(f"{counted(dropped, 'row')} of weight 0 dropped from the fit.")
    return notices


def lacking_themes(dataset: Dataset, themes: list[str]) -> dict[str, Ints]:
    """The rows that have no value at all in each of some themes."""
    spans = {t: dataset.schema.spans[t] for t in themes if t in dataset.gappy_themes}
    found: dict[str, list[Ints]] = defaultdict(list)
    for rows in blocks(dataset.rows, dataset.values.shape[1]) if spans else ():
        empty = np.isnan(dataset.values[rows])
        for j, kinds in dataset.censored.items():
            empty[:, j] &= ~np.isin(kinds[rows], (BELOW, ABOVE))
        for theme, span in spans.items():
            found[theme].append(rows[empty[:, span].all(axis=1)])
    joined = {theme: np.concatenate(parts) for theme, parts in found.items()}
    return {theme: rows for theme, rows in joined.items() if len(rows)}


def _lack(dataset: Dataset, theme: str, rows: Ints) -> str:
    verb = "lacks" if len(rows) == 1 else "lack"
    return f"{counted(len(rows), 'row')} {verb} theme '{theme}': {listing(dataset.index[rows])}"


class Review:
    """What was unusual in some new rows, as warnings or as a flag for each row."""

    def __init__(
        self, dataset: Dataset, preparation: Preparation, remarks: Remarks, themes: list[str]
    ) -> None:
        schema, logged = dataset.schema, preparation.cleaner.logged
        for rows in blocks(dataset.rows, len(schema.labels)) if len(logged) else ():
            negative = np.zeros((len(rows), len(schema.labels)), dtype=bool)
            negative[:, logged] = dataset.values[rows][:, logged] < 0
            remarks.note("negative", rows, negative)
        self.dataset, self.lacking = dataset, lacking_themes(dataset, themes)
        shown: Bools = np.ones(len(schema.labels), dtype=bool)
        shown[schema.extra_indicators] = False
        self.cells = {}
        for kind in _CELLS:
            rows, columns = remarks.of(kind)
            if (kept := shown[columns]).any():
                self.cells[kind] = Spot(rows[kept], columns[kept])

    def warn(self) -> None:
        for message, category in self._messages():
            warnings.warn(message, category, stacklevel=4)

    def flags(self) -> pd.Series:
        """For each row, its remarks in a few words; empty where there are none."""
        labels, said = self.dataset.schema.sources, defaultdict(list)
        for kind, spot in self.cells.items():
            by_row = defaultdict(list)
            for row, column in zip(spot.rows.tolist(), spot.columns.tolist(), strict=True):
                by_row[row].append(labels[column])
            for row, names in by_row.items():
                said[row].append(f"{_FLAGS[kind]}: {listing(names, 3)}")
        for what, found in (("new level in", self.dataset.unseen), ("lacks", self.lacking)):
            for name, rows in found.items():
                for row in rows.tolist():
                    said[row].append(f"{what} '{name}'")
        flags = np.full(len(self.dataset), "", dtype=object)
        flags[list(said)] = ["; ".join(parts) for parts in said.values()]
        return pd.Series(flags, self.dataset.index, name="flags", dtype=str)

    def _messages(self) -> Iterator[tuple[str, type[Warning]]]:
        dataset = self.dataset
        for kind, (rows, columns) in self.cells.items():
            named = [
                f"row '{dataset.index[row]}', column '{dataset.schema.sources[column]}'"
                for row, column in zip(rows[:MOST_NAMED], columns[:MOST_NAMED], strict=True)
            ]
            more = f"; and {len(rows) - MOST_NAMED:,} more" if len(rows) > MOST_NAMED else ""
            yield (
                f"{counted(len(rows), 'cell')} {_CELLS[kind]}: {'; '.join(named)}{more}.",
                DataWarning if kind == "filled" else ExtrapolationWarning,
            )
        for name, rows in dataset.unseen.items():
            yield (
                f"Column '{name}' has a level never seen in training, which was taken as the "
                f"average level, in row {listing(dataset.index[rows])}.",
                DataWarning,
            )
        for theme, rows in self.lacking.items():
            chained = theme in dataset.schema.structure.equations
            remedy = "predicted from its own equation" if chained else "taken as average"
            yield f"{_lack(dataset, theme, rows)}. It was {remedy}.", DataWarning
