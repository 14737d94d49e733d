"""How a theme's components turn toward bundles of columns as `focus` grows."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..errors import DataError, ModelError
from ..estimator import THEME
from ..fitted import FittedModel
from ..selection.requests import kept_job
from ..structure import as_names
from .choice import FIRST_TWO, Shown, shown_of, training_table
from .circles import drawn_circle
from .figure import Figure
from .profiles import profile
from .spectra import axis_of
from .style import finish

FOCUS_VALUES = (None, 2, 4, 8)
_MOST_POINTS = 2000  # In all the panels together.


def focus(
    model: Any,
    theme: str,
    data: Any = None,
    values: Iterable[float | None] = FOCUS_VALUES,
    *,
    components: Any = FIRST_TWO,
    y: Any = None,
    sample_weight: Any = None,
) -> Figure:
    """The correlation circle, refitted with each of `values` as the theme's focus.

    `data`, `y` and `sample_weight` are what `fit` was given. A THEMECV that has not been loaded
    from a file needs none of them.
    """
    shown = shown_of(model, theme, components, most=2)
    tables = correlations_by_focus(model, shown, values, data, y, sample_weight)
    axis = axis_of(shown.model.correlations[theme])
    if len(shown.places) == 1:
        side_by_side = pd.DataFrame({name: own.iloc[:, 0] for name, own in tables.items()})
        chart, note = profile(side_by_side, "Correlation", axis, limit=1)
    else:
        panels, most = [], _MOST_POINTS // len(tables)
        for name, table in tables.items():
            panel, note = drawn_circle(table, axis, 112, labels=8, most=most)
            title = {"text": name, "anchor": "middle", "fontSize": 12, "offset": 2}
            panels.append(panel.properties(title=title))
        chart = alt.ConcatChart(concat=panels, columns=2)
    meaning = "A higher focus draws each component to one tight bundle of columns."
    return finish(chart, shown.title("the effect of focus"), [meaning, note], letters=120)


def correlations_by_focus(
    model: Any, shown: Shown, values: Any, data: Any, y: Any, sample_weight: Any
) -> dict[str, pd.DataFrame]:
    """Each refit's correlations, with the signs that best agree with those of the one before."""
    table = training_table(model) if data is None else model.request(data, y).table
    if table is None:
        raise DataError(
            "This figure refits the model, which does not keep its table. Give it as `data=`."
        )
    if data is None and sample_weight is None and (job := kept_job(model)):
        sample_weight = job.request.setup.dataset.weights
    if not (values := as_names(values)):
        raise ModelError("`values` must hold at least one focus, such as (None, 2, 4).")
    settings, structure = _settings(shown.model), shown.model.structure
    others = structure.per_theme("focus", settings.pop("focus"), None)
    tables, before = {}, shown.of(shown.model.correlations).to_numpy()
    for value in values:
        by_theme = dict(zip(structure.order, others, strict=True)) | {shown.theme: value}
        refit = THEME(**settings, focus=by_theme).fit(table, sample_weight=sample_weight).model_
        if refit.correlations[shown.theme].shape != shown.model.correlations[shown.theme].shape:
            raise DataError("`data` must be the table that the model was fitted to.")
        own = Shown(refit, shown.theme, shown.places)
        found = own.of(refit.correlations).set_axis(own.titles, axis=1)
        found = found * np.where((found.to_numpy() * before).sum(axis=0) < 0, -1, 1)
        tables["No focus" if value is None else f"Focus {value:g}"] = found
        before = found.to_numpy()
    return tables


def _settings(model: FittedModel) -> dict[str, Any]:
    """The arguments with which THEME repeats a model on one table of all its columns."""
    structure, products = model.structure, model.structure.products
    given = model.origin.settings | (model.tuning.best_params if model.tuning else {})
    themes = {name: own for name, own in structure.themes.items() if name not in products}
    return {name: given[name] for name in THEME().get_params()} | {
        "themes": themes | dict.fromkeys(structure.unused, ()),
        "equations": structure.equations,
        "products": {name: list(own.pairs) for name, own in products.items()},
        "n_components": model.counts,
    }
