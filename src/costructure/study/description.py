"""What a study consists of, and how a model file becomes one."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import ModelError
from costructure.model_file import Interactions, ModelFile, Screened, Settings, read_model_file
from costructure.new_rows import Expected, held_out_sources, read_new_rows
from costructure.preprocessing.columns import levels_in
from costructure.selection import THEMECV
from costructure.sources import assemble, errors_naming_tables, spelt_as
from costructure.tables import errors_naming
from costructure.tables.disk import with_loaded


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
    test: pd.DataFrame | None = None  # Tunes the model.
    validation: pd.DataFrame | None = None  # Judges it.
    limits: dict[str, float | str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # On how the tables were read.
    reading: dict[str, Any] = field(default_factory=dict)  # What the saved model keeps of that.
    products: dict[str, Any] = field(default_factory=dict)  # As THEME takes them.
    interactions: Interactions = field(default_factory=Interactions)

    @property
    def by_role(self) -> dict[str, pd.DataFrame]:
        tables = {"training": self.data, "test": self.test, "validation": self.validation}
        return {role: table for role, table in tables.items() if table is not None}

    @property
    def heading(self) -> str:
        """The description, as a paragraph of a summary."""
        return textwrap.fill(self.description, 100, break_long_words=False, break_on_hyphens=False)

    def model(self) -> THEMECV:
        """An unfitted model with the study's settings."""
        given = {"n_jobs": -1} | self.settings.model_dump(exclude_none=True)
        model = THEMECV(self.themes, self.equations, products=self.products or None)
        model.set_params(**{name: given[name] for name in model.get_params() if name in given})
        return model


@contextmanager
def opened(path: Path) -> Iterator[Study]:
    """The study of a model file. Errors within the block name the file that is at fault."""
    described = read_model_file(path)
    with errors_naming(path, ModelError):
        study = study_of(described, path)
        with errors_naming_tables(list(study.by_role.values())):
            yield study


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
    held_out, notes = {}, list(assembled.notes)
    for key in ("test", "validation"):
        if sources := held_out_sources(described, key):
            levels = _levels(data, assembled.themes, settings, described.equations)
            others = [name for name in (weights, groups) if name and name in data]
            expected = Expected(
                assembled.themes, data.index.name, levels, others, assembled.reading
            )
            held_out[key], said = read_new_rows(sources, path.parent, expected, described.unmatched)
            notes += said
    files = [getattr(own, "data", None) for own in (described, *described.themes.values())]
    return Study(
        description=f"Analysis of {', '.join(dict.fromkeys(filter(None, files)))}, "
        f"as described in {path.name}.",
        data=with_loaded(data, groups, weights),
        themes=assembled.themes,
        equations=described.equations,
        settings=settings,
        groups=groups,
        weights=weights,
        test=held_out.get("test"),
        validation=held_out.get("validation"),
        limits=dict(zip(spelt_as(described.limits, names), described.limits.values(), strict=True)),
        notes=list(dict.fromkeys(notes)),
        reading=assembled.reading,
        products={
            theme: _products_spelt(given, names, list(assembled.themes))
            for theme, given in described.products.items()
        },
        interactions=described.interactions,
    )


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


def _products_spelt(
    given: list[list[str]] | str | Screened, columns: list[str], themes: list[str]
) -> Any:
    if isinstance(given, list):
        return [spelt_as(pair, columns) for pair in given]
    if isinstance(given, Screened):
        among = {} if given.screen is None else {"screen": spelt_as(given.screen, themes)}
        return given.model_dump(exclude_none=True) | among
    return given
