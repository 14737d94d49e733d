"""Screen each equation of a study for interactions between its predictors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import DataError, InputError, ModelError, listing, suggestion
from costructure.interactions.screening import Screen, screen_interactions
from costructure.preprocessing.schema import Schema
from costructure.resampling.splits import group_codes
from costructure.sources import spelt_as
from costructure.text import Summary, bullets, summary_of

from .description import Study, opened


@dataclass(frozen=True)
class Screening:
    """The screen of each equation. For an equation that has none, see `notices`."""

    study: Study
    screens: dict[str, Screen]
    notices: list[str]

    def summary(self) -> Summary:
        """What each equation's screen found, and what it could have found."""
        equations = self.study.equations
        return summary_of(
            self.study.heading,
            *(
                f"Equation {name} = {' + '.join(_measured(self.study, equations[name]))}\n"
                f"{screen.summary()}"
                for name, screen in self.screens.items()
            ),
            bullets("Notices", self.notices),
            bullets("Reading", self.study.notes),
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """The screens' tables, each with the equations one under another."""
        tables = {
            kind: _stacked({name: getattr(own, kind) for name, own in self.screens.items()})
            for kind in ("findings", "closest", "detectable")
        }
        tables["findings"]["look_alikes"] = [
            "; ".join(f"{left} × {right}" for left, right in pairs)
            for pairs in tables["findings"]["look_alikes"]
        ]
        return tables


def screen_study(study: Study) -> Screening:
    """Screen the training rows, as the study's `interactions` ask."""
    model = study.model()
    request = model.request(study.data, None, None)
    schema, groups = request.setup.dataset.schema, group_codes(request.table, study.groups)
    options = study.interactions.model_dump(exclude={"equations", "pairs"}, exclude_none=True)
    options |= {"groups": groups, "random_state": model.random_state}
    equations = _chosen_equations(study)
    pairs = _chosen_pairs(study, equations)

    screens, notices, refusals = {}, [], []
    for name in equations:
        try:
            screens[name] = _screen(study, schema, name, pairs, options)
        except InputError as error:
            refusals.append(type(error)(f"Equation '{name}' cannot be screened. {error}"))
            notices.append(str(refusals[-1]))
        else:
            notices += _covariate_notices(study, schema, name)
    if not screens:
        raise refusals[0]
    if len(screens) > 1:
        notices.append(
            f"The level holds for each equation, not for all {len(screens)} together. To hold it "
            f"overall, divide alpha by {len(screens)} under [interactions]."
        )
    if study.weights is not None:
        notices.append(f"The screen ignores the weights in '{study.weights}': every row counts.")
    return Screening(study, screens, notices)


def screen_file(path: Path) -> Screening:
    """Screen the study that a model file describes."""
    with opened(path) as study:
        return screen_study(study)


def _screen(
    study: Study, schema: Schema, dependent: str, pairs: Any, options: dict[str, Any]
) -> Screen:
    data, covariates = study.data, _covariates(study, schema, dependent)
    themes = {
        theme: own
        for theme in _measured(study, study.equations[dependent])
        if (own := [name for name in schema.structure.themes[theme] if name not in covariates])
    }
    columns = [name for own in themes.values() for name in own]
    if len(columns) < 2:
        raise DataError("A pair needs two predictors that are neither factors nor covariates.")
    if isinstance(pairs, list):
        pairs = [pair for pair in pairs if set(pair) <= themes.keys()]
    if not pairs or (pairs == "across" and len(themes) < 2):
        raise DataError("It has none of the pairs that 'pairs' under [interactions] asks for.")
    # As categories, so that a factor coded 1, 2, 3 is not taken for a number.
    fixed = data[covariates].astype({n: "category" for n in covariates if n in schema.levels})
    return screen_interactions(
        data[columns],
        data[list(schema.structure.themes[dependent])],
        covariates=fixed if covariates else None,
        themes=themes,
        pairs=pairs,
        **options,
    )


def _measured(study: Study, themes: list[str]) -> list[str]:
    return [theme for theme in themes if theme not in study.products]


def _covariates(study: Study, schema: Schema, dependent: str) -> list[Any]:
    """The predictors that are allowed for, but form no pair."""
    return [
        name
        for theme in _measured(study, study.equations[dependent])
        for name in schema.structure.themes[theme]
        if theme in schema.structure.covariates or name in schema.levels
    ]


def _covariate_notices(study: Study, schema: Schema, dependent: str) -> list[str]:
    names = _covariates(study, schema, dependent)
    return [f"Covariates of '{dependent}', which form no pair: {listing(names)}."] if names else []


def _chosen_equations(study: Study) -> list[str]:
    known = list(study.equations)
    chosen = _known("equations", study.interactions.equations or known, known, "a dependent theme")
    return list(dict.fromkeys(chosen))


def _chosen_pairs(study: Study, equations: list[str]) -> str | list[tuple[str, ...]]:
    pairs = study.interactions.pairs
    if isinstance(pairs, str):
        return pairs
    predictors = [theme for name in equations for theme in _measured(study, study.equations[name])]
    known = list(dict.fromkeys(predictors))
    return [tuple(_known("pairs", pair, known, "a predictor theme")) for pair in pairs]


def _known(key: str, names: list[str], known: list[str], kind: str) -> list[str]:
    spelt = spelt_as(names, known)
    for name in spelt:
        if name not in known:
            raise ModelError(
                f"'{key}' under [interactions] names '{name}', which is not {kind}."
                + (suggestion(name, known) or f" Choose from {listing(known, 12)}.")
            )
    return spelt


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A level of row labels with no name is a mere count, and goes."""
    table = pd.concat(tables, names=["equation"])
    return table.droplevel([k for k, name in enumerate(table.index.names) if name is None])
