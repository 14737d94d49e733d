"""A model's settings, checked and turned into the arrays that the core takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .checks import number, one_of, seed_of, whole_number
from .core.equations import ABSENT, DEPENDENT, PREDICTOR
from .core.fitting import SOLVERS, Candidates, System
from .core.objective import NO_FOCUS
from .errors import ModelError
from .structure import Structure

DEFAULT_COMPONENTS = 2


def system_of(structure: Structure, settings: Mapping[str, Any]) -> System:
    roles = [
        [
            DEPENDENT if theme == dependent else PREDICTOR if theme in predictors else ABSENT
            for theme in structure.order
        ]
        for dependent, predictors in sorted(structure.equations.items())
    ]
    focus = [
        NO_FOCUS if value is None else number("focus", value, 1.0)
        for value in structure.per_theme("focus", settings["focus"], None)
    ]
    return System(
        roles=np.array(roles, dtype=np.int64),
        covariate=np.array([theme in structure.covariates for theme in structure.order]),
        focus=np.array(focus),
        ridge=number("ridge", settings["ridge"]),
        solver=SOLVERS[one_of("solver", settings["solver"], SOLVERS)],
        n_starts=whole_number("n_starts", settings["n_starts"], 1),
        max_sweeps=whole_number("max_sweeps", settings["max_sweeps"], 1),
        tol=number("tol", settings["tol"], above=True),
        seed=seed_of(settings["random_state"]),
    )


def candidate_of(structure: Structure, settings: Mapping[str, Any]) -> Candidates:
    """The one model that the settings describe."""
    asked = structure.per_theme("n_components", settings["n_components"], DEFAULT_COMPONENTS)
    counts = {
        theme: min(whole_number("n_components", count), 2**31)
        for theme, count in zip(structure.order, asked, strict=True)
    }
    if fault := why_too_small(structure, counts):
        raise ModelError(fault)
    strength = [
        number("strength", value, above=True)
        for value in structure.per_theme("strength", settings["strength"], 1.0)
    ]
    return Candidates(
        np.array([list(counts.values())], dtype=np.int64),
        np.array([strength]),
        np.array([number("shrinkage", settings["shrinkage"])]),
        np.array([bool(settings["balance"])]),
    )


def why_too_small(structure: Structure, counts: Mapping[str, int]) -> str | None:
    """What some counts of components lack to make a model, if anything."""
    for dependent, predictors in structure.equations.items():
        if counts[dependent] == 0:
            return f"Theme '{dependent}' is dependent, so it needs at least one component."
        if not any(counts[theme] or theme in structure.covariates for theme in predictors):
            return f"The equation of '{dependent}' needs a predictor component or a covariate."
    return None
