"""Everything that a fit learns from its training rows, before any candidate is tried."""

from dataclasses import dataclass
from typing import NamedTuple

from ..arrays import Floats, Ints
from ..core.compression import Compressed, compress, compress_moments
from ..core.fitting import System, Training
from ..core.moments import Moments
from ..errors import DataError
from ..preprocessing.dataset import Dataset
from ..text import counted


class Learnt(NamedTuple):
    data: Compressed
    training: Training


@dataclass(frozen=True)
class Setup:
    """A data set and the equations to fit to it."""

    dataset: Dataset
    system: System

    def learn(self, rows: Ints, moments: Moments | None = None) -> Learnt:
        """Learn from some rows, whose `moments` may be known already."""
        dataset = self.dataset
        rows = self.weighted(rows)
        if len(rows) < 2:
            raise DataError(
                f"A fit needs at least 2 rows with weight, but got {counted(len(rows), 'sample')}."
            )
        if moments is None:
            data = compress(dataset.values, rows, dataset.weights, dataset.schema.layout)
        else:
            data = compress_moments(moments, dataset.schema.layout)
        return Learnt(data, Training(data, self.system))

    def weighted(self, rows: Ints) -> Ints:
        weights: Floats = self.dataset.weights
        return rows[weights[rows] > 0]
