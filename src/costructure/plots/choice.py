"""The theme and the components that a figure is asked to show, checked against the model."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..checks import whole_number
from ..errors import ModelError, listing, suggestion
from ..fitted import FittedModel
from ..preprocessing.table import Table
from ..selection.requests import kept_job
from ..structure import as_names
from ..text import counted
from .style import shortened

FIRST_TWO = (1, 2)


@dataclass(frozen=True)
class Shown:
    model: FittedModel
    theme: str
    places: list[int]  # Of the components, from 0.

    def of(self, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        return tables[self.theme].iloc[:, self.places]

    @property
    def titles(self) -> list[str]:
        shares = self.model.solution.components[self.theme].shares
        return [f"Component {k + 1} ({shares[k]:.0%} of variance)" for k in self.places]

    def title(self, what: str) -> str:
        return f"{shortened(self.theme, 48)}: {what}"


def fitted_of(model: Any) -> FittedModel:
    if not hasattr(model, "model_"):
        raise ModelError(
            f"This figure needs a fitted THEME or THEMECV, and this {type(model).__name__} is "
            "not one yet. Call `fit` first."
        )
    return model.model_


def training_table(model: Any) -> Table | None:
    job = kept_job(model)
    return job.request.table if job else None


def shown_of(model: Any, theme: Any, components: Any = None, most: int | None = None) -> Shown:
    """With no `components`, all are shown. The default pair shrinks to fit a single component."""
    fitted = fitted_of(model)
    count = _count(fitted, theme)
    if components is None:
        return Shown(fitted, theme, list(range(count))[:most])
    numbers = [whole_number("components", k, 1) for k in as_names(components)]
    if count == 1 and tuple(numbers) == FIRST_TWO:
        numbers = [1]
    if not numbers or len(set(numbers)) < len(numbers) or len(numbers) > (most or len(numbers)):
        wanted = "one component or two different ones" if most else "different components"
        raise ModelError(f"`components` must name {wanted}, such as (1, 2), not {components!r}.")
    if max(numbers) > count:
        raise ModelError(
            f"Theme '{theme}' has {counted(count, 'component')}, so there is no component "
            f"{max(numbers)}. Choose among those, or fit it with more `n_components`."
        )
    return Shown(fitted, theme, [k - 1 for k in numbers])


def _count(model: FittedModel, theme: Any) -> int:
    structure, counts = model.structure, model.counts
    others = f" Choose among {listing([name for name in counts if counts[name]], 15)}."
    if not isinstance(theme, str) or theme not in (*structure.themes, *structure.unused):
        hint = suggestion(theme, structure.themes)
        raise ModelError(f"The model has no theme '{theme}'.{hint or others}")
    if theme in structure.unused:
        raise ModelError(f"Theme '{theme}' is in no equation, so it has no components.{others}")
    if theme in structure.covariates:
        raise ModelError(f"Theme '{theme}' is a covariate, so it has no components.{others}")
    if not counts[theme]:
        raise ModelError(f"Theme '{theme}' has 0 components in this model.{others}")
    return counts[theme]
