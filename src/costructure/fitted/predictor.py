"""Prediction on arrays, through chains of equations."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..preprocessing.dataset import Dataset
from ..preprocessing.schema import Schema


@dataclass(frozen=True, eq=False)
class Predictor:
    schema: Schema
    mean: Floats  # (p,)
    coefficients: dict[str, Floats]  # By dependent theme: predictor columns x its own columns.
    level: Floats  # (q,) predictions at the mean. An intercept would lose digits to an offset.

    def predict(self, dataset: Dataset, rows: Ints, *, end_to_end: bool = False) -> Floats:
        """The responses (m, q). `end_to_end` predicts intermediate themes even where measured."""
        predicted, done = np.empty((len(rows), len(self.level))), 0
        for part in blocks(rows, len(self.mean)):
            predicted[done : done + len(part)] = self._through_chain(dataset, part, end_to_end)
            done += len(part)
        return predicted

    def _through_chain(self, dataset: Dataset, rows: Ints, end_to_end: bool) -> Floats:
        schema, structure = self.schema, self.schema.structure
        centred = dataset.values[rows]
        centred -= self.mean
        predicted = np.tile(self.level, (len(rows), 1))
        for dependent in structure.chain:
            own = predicted[:, schema.response_spans[dependent]]
            for theme, coefficients in self.by_theme(dependent).items():
                if coefficients.any():  # A theme with no effect need not be measured.
                    own += centred[:, schema.spans[theme]] @ coefficients
            if dependent in structure.predictors:
                span = schema.spans[dependent]
                absent = np.isnan(centred[:, span]).all(axis=1) | end_to_end
                centred[absent, span] = own[absent] - self.mean[span]
        return predicted

    def by_theme(self, dependent: str) -> dict[str, Floats]:
        """An equation's coefficients, cut into those of each predictor theme."""
        parts, start = {}, 0
        for theme in self.schema.structure.equations[dependent]:
            stop = start + len(self.schema.names[theme])
            parts[theme], start = self.coefficients[dependent][start:stop], stop
        return parts

    def intercept(self, dependent: str) -> Floats:
        means = self.mean[self.schema.places(*self.schema.structure.equations[dependent])]
        level = self.level[self.schema.response_spans[dependent]]
        return level - means @ self.coefficients[dependent]
