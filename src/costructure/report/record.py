"""The closing sections: what was done to the data, and how to repeat the run."""

import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pprint import pformat
from typing import Any

import pandas as pd

from costructure import __version__
from costructure.errors import listing
from costructure.study import Screening, Study
from costructure.text import counted

from .blocks import Block, Bullets, Section, Text, table_of
from .subject import Subject

MOST_NAMES = 40
LONGEST_SETTING = 600
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
_COUNTS = ("n_permutations", "n_resamples")
_NOT_LISTED = ("themes", "equations", "n_jobs", "random_state")


def data_section(subject: Subject) -> Section:
    fitted, structure = subject.fitted, subject.fitted.structure
    blocks: list[Block] = []
    if subject.analysis:
        blocks.append(Bullets("Reading", subject.analysis.study.notes))
    notices = list(fitted.notices) or ["No training cell was filled or transformed."]
    if structure.unused:
        notices.append(f"In no equation, so left out: {listing(structure.unused)}.")
    if subject.validation is not None:
        notices += subject.validation.held_out.oddities()
    notices.append("Columns were standardised, unless the setting preprocess says otherwise.")
    blocks.append(Bullets("Preparation", notices))
    return Section("data", "What was done to the data", [*blocks, _columns(structure.themes)])


def settings_section(subject: Subject) -> Section:
    fitted = subject.fitted
    given = dict(fitted.origin.settings)
    seed = given["random_state"]
    given = {name: value for name, value in given.items() if name not in _NOT_LISTED}
    if subject.analysis and subject.analysis.study.description:
        given |= _roles(subject.analysis.study)
    if subject.analysis:
        given |= subject.analysis.study.settings.model_dump(include=set(_COUNTS))
        parts = zip(_COUNTS, (subject.test, subject.analysis.bootstrap), strict=True)
        given |= {name: getattr(part, name) for name, part in parts if part is not None}
    blocks = [_versions(seed), _settings(f"Settings of {fitted.origin.estimator}", given)]
    if (tuning := fitted.tuning) is not None:
        said = (
            "Whichever of n_components, strength and shrinkage is not listed above was left to "
            "tuning. With your themes, equations and data, this call gives the components shown."
        )
        if tuning.averaged > 1:
            said += (
                f" The coefficients and predictions average {tuning.averaged} models that "
                "predicted about as well, so they take THEMECV with the settings above."
            )
        arguments = "".join(
            f"    {name}={pformat(value, width=72, sort_dicts=False)},\n".replace(
                "\n ", "\n" + " " * (len(name) + 6)
            )
            for name, value in tuning.best_params.items()
        )
        call = f"THEME(\n    themes,\n    equations,\n{arguments})"
        blocks += [Text("What tuning chose", "heading"), Text(said), Text(call, "code")]
    return Section("settings", "How to repeat it", blocks)


def screening_record(screening: Screening) -> list[Section]:
    study = screening.study
    given = study.interactions.model_dump() | _roles(study)
    given["alpha"] = next(iter(screening.screens.values())).alpha
    given["covariates"] = study.settings.covariates
    settings = [
        _versions(study.model().random_state),
        _settings("Settings (others are at their defaults)", given),
    ]
    said = Text("Any averaging, transform or filling is listed under “What to be wary of”.")
    data: list[Block] = [said, Bullets("Reading", study.notes), _columns(study.themes)]
    return [
        Section("data", "What was done to the data", data),
        Section("settings", "How to repeat it", settings),
    ]


def _columns(themes: Mapping[str, Any]) -> Block:
    names = {theme: ", ".join(map(str, own[:MOST_NAMES])) for theme, own in themes.items()}
    for theme, own in themes.items():
        if len(own) > MOST_NAMES:
            names[theme] += f" and {len(own) - MOST_NAMES:,} more, up to {own[-1]}"
    return table_of(
        "The columns of each theme", pd.Series(names).rename_axis("theme").to_frame("columns")
    )


def _roles(study: Study) -> dict[str, Any]:
    held_out = {
        role: f"a table of {counted(len(table), 'row')}"
        for role, table in study.by_role.items()
        if role != "training"
    }
    return {"groups": study.groups, "weights": study.weights, "limits": study.limits} | held_out


def _versions(seed: Any) -> Block:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    repeats = (
        f"The seed (random_state) is {seed}. The same data, settings and seed give the same "
        "results, with any number of workers."
        if isinstance(seed, int)
        else "No whole number was given as random_state, so another run may differ a little."
    )
    return Text(
        f"Written by costructure {__version__}, on Python {platform.python_version()} with "
        f"{libraries}. {repeats}"
    )


def _settings(title: str, given: dict[str, Any]) -> Block:
    """Those that are unset are left out."""
    texts = {name: re.sub(r"\s+", " ", str(value)) for name, value in given.items()}
    shown = {
        name: text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}…"
        for name, text in texts.items()
        if text not in ("None", "()", "[]", "{}")
    }
    return table_of(title, pd.Series(shown).rename_axis("setting").to_frame("value"))
