"""Prediction on arrays, through chains of equations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Preparation, Remarks
from ..preprocessing.schema import Schema


@dataclass(frozen=True, eq=False)
class Predictor:
    preparation: Preparation
    coefficients: dict[str, Floats]  # By dependent theme: predictor columns x its own columns.
    level: Floats  # (q,) predictions at the mean. An intercept would lose digits to an offset.

    @property
    def schema(self) -> Schema:
        return self.preparation.schema

    @cached_property
    def links(self) -> dict[str, dict[str, Floats]]:
        """Each equation's coefficients by predictor theme. A theme with no effect is left out."""
        return {
            dependent: {t: own for t, own in self.by_theme(dependent).items() if own.any()}
            for dependent in self.coefficients
        }

    def by_theme(self, dependent: str) -> dict[str, Floats]:
        parts, start = {}, 0
        for theme in self.schema.structure.equations[dependent]:
            stop = start + len(self.schema.names[theme])
            parts[theme], start = self.coefficients[dependent][start:stop], stop
        return parts

    def predict(
        self,
        dataset: Dataset,
        rows: Ints,
        remarks: Remarks | None = None,
        *,
        end_to_end: bool = False,
    ) -> Floats:
        """The responses (m, q). `end_to_end` predicts intermediate themes even where measured."""
        predicted, done = np.empty((len(rows), len(self.level))), 0
        for part in blocks(rows, dataset.values.shape[1]):
            centred = self.preparation.apply(dataset, part, remarks)
            centred -= self.preparation.mean
            predicted[done : done + len(part)] = self.through_chain(dataset, centred, end_to_end)
            done += len(part)
        return predicted

    def through_chain(self, dataset: Dataset, centred: Floats, end_to_end: bool = False) -> Floats:
        """Predict from prepared rows, writing into them the themes that they lack."""
        schema, structure, mean = self.schema, self.schema.structure, self.preparation.mean
        for theme in dataset.gappy_themes:
            if theme not in structure.equations:
                np.nan_to_num(centred[:, schema.spans[theme]], copy=False)
        predicted = np.empty((len(centred), len(self.level)))
        predicted[:] = self.level
        for dependent in structure.chain:
            own, span = predicted[:, schema.response_spans[dependent]], schema.spans[dependent]
            for theme, coefficients in self.links[dependent].items():
                own += centred[:, schema.spans[theme]] @ coefficients
            if dependent in structure.predictors:
                absent = np.isnan(centred[:, span.start]) | end_to_end
                centred[absent, span] = own[absent] - mean[span]
                if structure.products and absent.any():
                    terms = schema.terms[0]
                    centred[:, terms] = self.preparation.terms(centred) - mean[terms]
        self.preparation.cleaner.undo(predicted, schema.responses)
        return predicted

    def intercept(self, dependent: str) -> Floats:
        places = self.schema.places(*self.schema.structure.equations[dependent])
        level = self.level[self.schema.response_spans[dependent]]
        return level - self.preparation.mean[places] @ self.coefficients[dependent]
