"""One whole analysis, from a model file or a bundled example."""

import textwrap
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import ModelError, RankWarning
from costructure.estimator import THEME
from costructure.examples import Example
from costructure.model_file import Settings, read_model_file
from costructure.selection import BackwardSelection, Validation, backward_selection, cross_validate
from costructure.tables import errors_naming, read_table

STARTING_COMPONENTS = 3
_RESAMPLING_SETTINGS = ("by", "cv", "n_jobs", "random_state")


@dataclass(frozen=True)
class Study:
    """The tables and the choices that an analysis needs."""

    description: str
    data: pd.DataFrame
    themes: dict[str, list[str]]
    equations: dict[str, list[str]]
    settings: Settings = field(default_factory=Settings)
    groups: str | None = None
    weights: str | None = None
    test: pd.DataFrame | None = None


@dataclass(frozen=True)
class Analysis:
    """A fitted model, with the selection that chose its counts or else its cross-validation."""

    study: Study
    model: THEME
    assessment: BackwardSelection | Validation

    def summary(self) -> str:
        """The whole analysis as text."""
        description = textwrap.fill(
            self.study.description, 88, break_long_words=False, break_on_hyphens=False
        )
        return "\n\n".join([description, self.assessment.summary(), self.model.summary()])


def analyse_file(path: Path) -> Analysis:
    """Run the analysis that a model file describes."""
    described = read_model_file(path)
    settings = described.settings
    files = [path.parent / name for name in (described.data, settings.test) if name is not None]
    data, *test = (read_table(file, id=described.id) for file in files)
    study = Study(
        description=f"Analysis of {described.data}, as described in {path.name}.",
        data=data,
        themes=described.themes,
        equations=described.equations,
        settings=settings,
        groups=described.groups,
        weights=described.weights,
        test=test[0] if test else None,
    )
    with errors_naming(path, ModelError), errors_naming(" or ".join(map(str, files))):
        return analyse(study)


def analyse_example(example: Example) -> Analysis:
    """Run the default analysis of a bundled example."""
    return analyse(Study(example.description, example.data, example.themes, example.equations))


def analyse(study: Study) -> Analysis:
    """Fit the study's model.

    Backward selection chooses the numbers of components, unless the settings give
    `n_components` and no rule `by`: that model is fitted as it is, and cross-validated.
    """
    given = study.settings.model_dump(exclude_none=True, exclude={"test"})
    model = THEME(study.themes, study.equations)
    model.set_params(**{name: given[name] for name in model.get_params() if name in given})
    resampling: dict[str, Any] = {"groups": study.groups, "sample_weight": study.weights}
    resampling |= {name: given[name] for name in _RESAMPLING_SETTINGS if name in given}
    if "n_components" in given and "by" not in given:
        return _as_given(study, model, resampling)
    with warnings.catch_warnings():
        if "n_components" not in given:
            model.set_params(n_components=STARTING_COMPONENTS)
            # The user did not ask for this many, so the summary's notice of a cap is enough.
            warnings.simplefilter("ignore", RankWarning)
        selection = backward_selection(model, study.data, test=study.test, **resampling)
    return Analysis(study, selection.best_model, selection)


def _as_given(study: Study, model: THEME, resampling: dict[str, Any]) -> Analysis:
    if study.test is not None:
        raise ModelError(
            "'test' serves to choose the numbers of components, but 'n_components' fixes them. "
            'Add by = "prediction" to select downward from those numbers, or remove one of the two.'
        )
    model.fit(study.data, sample_weight=study.weights)
    return Analysis(study, model, cross_validate(model, study.data, **resampling))
