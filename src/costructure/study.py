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
from costructure.model_file import ModelFile, Settings, Source, read_model_file
from costructure.new_rows import Expected, read_new_rows
from costructure.preprocessing.columns import levels_in
from costructure.selection import BackwardSelection, Validation, backward_selection, cross_validate
from costructure.sources import assemble, errors_naming_tables, spelt_as, with_defaults
from costructure.tables import errors_naming
from costructure.text import bullets, summary_of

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
    notes: list[str] = field(default_factory=list)  # On how the tables were read.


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
        reading = bullets("Reading", self.study.notes)
        return summary_of(description, reading, self.assessment.summary(), self.model.summary())


def analyse_file(path: Path) -> Analysis:
    """Run the analysis that a model file describes."""
    described = read_model_file(path)
    with errors_naming(path, ModelError):
        study = study_of(described, path)
        with errors_naming_tables([study.data] if study.test is None else [study.data, study.test]):
            return analyse(study)


def study_of(described: ModelFile, path: Path) -> Study:
    """Read the tables of a model file that lies at `path`."""
    if not described.equations:
        raise ModelError(
            "There are no equations yet. Under [equations], give each dependent theme the themes "
            'that explain it, such as taste = ["odour", "colour"], with no # before it.'
        )
    assembled = assemble(described, path.parent)
    data = assembled.data
    names = [*data.columns, *filter(None, data.index.names)]
    groups, weights = (
        name and spelt_as([name], names)[0] for name in (described.groups, described.weights)
    )
    settings = _with_factors_spelt(described.settings, names)
    test, test_notes = None, list[str]()
    if sources := _test_sources(described):
        levels = _levels(data, assembled.themes, settings, described.equations)
        expected = Expected(assembled.themes, data.index.name, levels, [weights] if weights else [])
        test, test_notes = read_new_rows(sources, path.parent, expected, described.unmatched)
    files = [getattr(own, "data", None) for own in (described, *described.themes.values())]
    return Study(
        description=f"Analysis of {', '.join(dict.fromkeys(filter(None, files)))}, "
        f"as described in {path.name}.",
        data=data,
        themes=assembled.themes,
        equations=described.equations,
        settings=settings,
        groups=groups,
        weights=weights,
        test=test,
        notes=assembled.notes + test_notes,
    )


def _test_sources(described: ModelFile) -> list[Source]:
    test = described.settings.test or []
    given = test if isinstance(test, list) else [test]
    sources = [Source(data=own or None) if isinstance(own, str) else own for own in given]
    # More rows of the main table are on its sheet.
    sources = [
        own if own.data or own.sheet else own.model_copy(update={"sheet": described.sheet})
        for own in sources
    ]
    sources = [with_defaults(own, described, whole=len(given) == 1) for own in sources]
    main = described.data, described.sheet
    if any((own.data, own.sheet) == main and not (own.rows and described.rows) for own in sources):
        raise ModelError(
            "'test' includes the training rows, so it cannot judge the model. Give another file, "
            "or split this one with 'rows' both at the top and in 'test'."
        )
    return sources


def _levels(
    data: pd.DataFrame, themes: dict[str, list[str]], settings: Settings, equations: dict
) -> dict[str, tuple[str, ...]]:
    """The levels of each factor that predicts."""
    declared = settings.factors
    names = [name for own in equations.values() for theme in own for name in themes.get(theme, ())]
    return {
        name: levels
        for name in names
        if name in data
        and (name in declared or data[name].dtype.kind == "O")
        and (levels := levels_in(data[name], name in declared))
    }


def _with_factors_spelt(settings: Settings, columns: list[str]) -> Settings:
    if not settings.factors:
        return settings
    preprocess = (settings.preprocess or {}) | {"factors": spelt_as(settings.factors, columns)}
    return settings.model_copy(update={"preprocess": preprocess})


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
