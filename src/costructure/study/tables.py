"""The parts of an analysis as flat tables, fit for a spreadsheet."""

import pandas as pd

from costructure.fitted.diagnosis import Diagnosis
from costructure.fitted.effects import Effects
from costructure.selection import THEMECV


def model_tables(model: THEMECV) -> dict[str, pd.DataFrame]:
    intercepts = pd.concat(model.intercept_, names=["equation", "response"])
    r2 = model.r2_[intercepts.index.get_level_values("response")].to_numpy()
    weights = _long(model.weights_, ["theme", "column", "component"], "weight")
    correlations = _long(model.correlations_, ["theme", "column", "component"], "correlation")
    return {
        "responses": intercepts.to_frame("intercept").assign(r2=r2),
        "coefficients": _long(model.coef_, ["equation", "predictor", "response"], "coefficient"),
        "component_coefficients": _long(
            model.component_coef_, ["equation", "component", "response"], "coefficient"
        ),
        "components": weights.join(correlations),
        "importance": pd.concat(model.importance_, names=["equation", "predictor"]).to_frame(),
        "scores": pd.concat(model.scores_.values(), axis="columns"),
    }


def effect_tables(effects: Effects) -> dict[str, pd.DataFrame]:
    kinds = {kind: cells(getattr(effects, kind)) for kind in ("direct", "indirect", "total")}
    return {
        "effects": pd.DataFrame(kinds).rename_axis(["equation", "predictor", "response"]),
        "theme_effects": effects.themes.rename_axis(["equation", "theme"]),
    }


def diagnosis_tables(diagnosis: Diagnosis) -> dict[str, pd.DataFrame]:
    measures = [diagnosis.t2.add_suffix("_t2"), diagnosis.distance.add_suffix("_distance")]
    alarms = diagnosis.alarms.assign(position=diagnosis.alarms["position"].to_numpy() + 1)
    if isinstance(diagnosis.t2.index, pd.RangeIndex) and alarms.index.name is None:
        alarms = alarms.set_index("position")  # The rows have no labels but their places.
    return {
        "diagnosis": pd.concat(measures, axis="columns"),
        "diagnosis_limits": diagnosis.limits.rename_axis("theme"),
        "alarms": alarms,
    }


def cells(tables: dict[str, pd.DataFrame]) -> pd.Series:
    """Tables of unlike shapes as one series, with an entry for each cell."""
    return pd.concat({name: table.stack() for name, table in tables.items()})


def _long(tables: dict[str, pd.DataFrame], keys: list[str], value: str) -> pd.DataFrame:
    return cells(tables).rename_axis(keys).to_frame(value)
