"""Counting the fits of a batch, so that those that did not converge are reported once."""

import warnings
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools
from ..errors import ConvergenceWarning


@dataclass
class Tally:
    fits: int = 0
    unconverged: int = 0

    def add(self, *converged: Bools) -> None:
        flags = np.concatenate(converged)
        self.fits += len(flags)
        self.unconverged += len(flags) - int(np.count_nonzero(flags))

    def merge(self, *others: "Tally") -> None:
        self.fits += sum(other.fits for other in others)
        self.unconverged += sum(other.unconverged for other in others)

    @property
    def notices(self) -> list[str]:
        if not self.unconverged:
            return []
        which = "The fit" if self.fits == 1 else f"{self.unconverged:,} of {self.fits:,} fits"
        return [
            f"{which} did not converge. Fewer components, a higher `strength` or more "
            "`max_sweeps` usually help."
        ]

    def warn(self) -> None:
        for notice in self.notices:
            warnings.warn(notice, ConvergenceWarning, stacklevel=3)
