"""A fitted model in a screenful of text."""

import numpy as np
import pandas as pd

from ..errors import listing
from ..text import Summary, bullets, counted, summary_of, table_text
from .model import FittedModel

MOST_COMPONENTS = 3


def summarise(model: FittedModel) -> Summary:
    structure, solution = model.structure, model.solution
    outcome = "converged in" if solution.converged else "did NOT converge in"
    heading = (
        f"{model.origin.estimator} model of {counted(len(model.index), 'row')}, "
        f"{counted(len(structure.themes), 'theme')} and "
        f"{counted(len(structure.equations), 'equation')}\n"
        f"It {outcome} {counted(solution.sweeps, 'sweep')}; "
        f"the log criterion is {solution.criterion:.4f}."
    )
    equations = [
        f"{dependent} <- {' + '.join(predictors)}: mean R² {model.mean_r2(dependent):.3f}"
        for dependent, predictors in structure.equations.items()
    ]
    notices = [*model.notices, *(model.verdict.notices if model.verdict else ())]
    if structure.unused:
        notices.append(f"In no equation, so left out: {listing(structure.unused)}.")
    return summary_of(
        heading,
        *_verdict(model),
        table_text(_themes(model)),
        bullets("Equations (R² is on the training rows, so it flatters the model)", equations),
        bullets("Leading components, with their most correlated columns", _components(model)),
        _tuning(model),
        bullets("Notices", notices),
    )


def _verdict(model: FittedModel) -> list[str]:
    if (verdict := model.verdict) is None:
        return []
    sentences = map(verdict.sentence, model.structure.equations)
    heading = f"{verdict.kind.capitalize()} error, by {verdict.method}"
    return [bullets(heading, sentences), table_text(verdict.table)]


def _tuning(model: FittedModel) -> str:
    if model.tuning is None or model.tuning.tables is None:
        return ""
    params, averaged = model.tuning.best_params, model.tuning.averaged
    lines = [
        f"The components are those of model {model.tuning.tables.chosen}, with strength "
        f"{params['strength']} and shrinkage {params['shrinkage']:g}"
        + (", balanced between themes." if params["balance"] else ".")
    ]
    if averaged > 1:
        lines.append(f"The coefficients average {averaged} models that predicted about as well.")
    return bullets(f"Settings, chosen by {model.tuning.tables.method}", lines)


def _themes(model: FittedModel) -> pd.DataFrame:
    rows = {}
    for theme, columns in model.structure.themes.items():
        own = model.solution.components.get(theme)
        held = "-" if own is None else f"{own.shares.sum():.0%}"
        rows[theme] = (len(columns), "covariate" if own is None else len(own.shares), held)
    return pd.DataFrame(rows.values(), list(rows), ["columns", "components", "variance held"])


def _components(model: FittedModel) -> list[str]:
    lines = []
    for theme, own in model.solution.components.items():
        for k, component in enumerate(model.component_names(theme)[:MOST_COMPONENTS]):
            shown = leading_columns(model, theme, k)
            lines.append(f"{component}, {own.shares[k]:.0%} of its theme: {shown}")
    return lines


def leading_columns(model: FittedModel, theme: str, component: int) -> str:
    """The three columns most correlated with a component, which is counted from 0."""
    names = model.schema.names[theme]
    correlations = model.solution.components[theme].correlations[:, component]
    leaders = np.argsort(-np.abs(correlations).round(9), kind="stable")[:3]
    return ", ".join(f"{names[j]} ({correlations[j]:+.2f})" for j in leaders)
