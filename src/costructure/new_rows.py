"""Read rows for a model whose columns are already known: to predict, to tune or to judge it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import DataError, ModelError, listing
from costructure.fitted import FittedModel
from costructure.joining import Part, clashing_columns, join
from costructure.model_file import ModelFile, Source
from costructure.sources import (
    columns_of,
    notes_of,
    path_of,
    read_source,
    source_name,
    spelt_as,
    with_defaults,
)
from costructure.tables import Reading, data_sheets, match_name
from costructure.tables.cells import NUMBER, read_cell


@dataclass(frozen=True)
class Expected:
    """What the training table held. Its id is optional in new rows."""

    themes: Mapping[str, Sequence[str]]
    id: str | None = None
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    others: Sequence[str] = ()  # Such as the column of weights.
    reading: Mapping[str, Any] = field(default_factory=dict)  # As in `Origin`.

    @property
    def columns(self) -> list[str]:
        return [*(name for names in self.themes.values() for name in names), *self.others]


def expected_by(fitted: FittedModel) -> Expected:
    themes = {
        theme: list(map(str, names))
        for theme, names in fitted.structure.themes.items()
        if theme not in fitted.structure.products
    }
    levels = {str(name): own for name, own in fitted.schema.levels.items()}
    id = None if fitted.id is None else str(fitted.id)
    return Expected(themes, id, levels, reading=fitted.origin.reading)


def held_out_sources(described: ModelFile, key: str) -> list[Source]:
    """The tables that the setting `test` or `validation` names."""
    named = getattr(described.settings, key) or []
    given = named if isinstance(named, list) else [named]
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
            f"'{key}' includes the training rows, so it cannot judge the model. Give another "
            f"file, or split this one with 'rows' both at the top and in '{key}'."
        )
    return sources


def by_sheet(source: Source, folder: Path = Path()) -> list[Source]:
    """One source for each data sheet, where a workbook has several and none is named."""
    sheets = data_sheets(path_of(source, folder)) if source.sheet is None else []
    if len(sheets) < 2:
        return [source]
    return [source.model_copy(update={"sheet": sheet}) for sheet in sheets]


def read_new_rows(
    sources: Sequence[Source], folder: Path, expected: Expected, unmatched: str = "refuse"
) -> tuple[pd.DataFrame, list[str]]:
    """The expected columns, under the model's names, and sentences on how they were read."""
    parts, notes = [], []
    for source in (sheet for own in sources for sheet in by_sheet(own, folder)):
        frame, said = _read(source, folder, expected)
        if frame.columns.empty:
            notes.append(f"{source_name(source)} has none of the model's columns, and is ignored.")
        parts.append(Part(source_name(source), frame, bool(source.rows)))
        notes += said
    useful = [part for part in parts if not part.frame.columns.empty]
    if not useful:
        raise DataError(
            f"None of the model's columns, {listing(expected.columns)}, is in "
            f"{' or '.join(part.name for part in parts)}. Check the file, and its row of names."
        )
    known = set(expected.columns)
    if len(useful) > 1:
        useful = [
            Part(part.name, part.frame.loc[:, part.frame.columns.isin(known)], part.filtered)
            for part in useful
        ]
        _refuse_overlap(useful)
    data, joined = join(useful, unmatched)
    return data, notes + joined


def _refuse_overlap(parts: list[Part]) -> None:
    counts = pd.Index([name for part in parts for name in part.frame.columns]).value_counts()
    whole = [part.name for part in parts if (counts[part.frame.columns] > 1).all()]
    if len(whole) > 1:
        raise DataError(
            f"{' and '.join(whole)} hold the same columns, but tables are joined side by side. "
            "Give one file at a time, or name the sheet."
        )
    if clashing := sorted(clashing_columns(parts)):
        raise DataError(
            f"{' and '.join(part.name for part in parts)} disagree on column {listing(clashing)}. "
            "Keep it in one table, or name the sheet to read."
        )


def _read(source: Source, folder: Path, expected: Expected) -> tuple[pd.DataFrame, list[str]]:
    # Which columns to keep as typed, the id and the factors, is known only from their names.
    columns = columns_of(source, folder)
    names = _model_names(source, columns, expected)
    if not names:
        return pd.DataFrame(), []
    id = source.id or (expected.id and match_name(expected.id, columns))
    factors = [column for column, name in names.items() if name in expected.levels]
    text = [*(source.read.text or ()), *factors]
    frame, notes = None, []
    for missing, own in _by_missing_marks(names, expected).items():
        marks = [*missing, *(source.read.missing or ())]
        reading = _settled(source, folder, expected, id=id, text=text, missing=marks)
        if frame is None:
            frame, notes = reading.frame, notes_of(source, reading)
        else:
            frame[own] = reading.frame[own]
    assert frame is not None
    frame = frame.rename(columns=names)
    for name in frame.columns.intersection(list(expected.levels)):
        frame[name] = _as_levels(frame[name], expected.levels[name])
    return frame, notes


def _by_missing_marks(names: dict[str, str], expected: Expected) -> dict[tuple, list[str]]:
    """A table's columns, by what marked a missing cell in their training file."""
    apart = {
        name: marks
        for theme, marks in expected.reading.get("missing_by_theme", {}).items()
        for name in expected.themes.get(theme, ())
    }
    found: dict[tuple, list[str]] = {}
    for column, name in names.items():
        marks = apart.get(name, expected.reading.get("missing", ()))
        found.setdefault(tuple(marks), []).append(column)
    return found


def _settled(source: Source, folder: Path, expected: Expected, **options: Any) -> Reading:
    """A new file may come from elsewhere, so the training files' decimal mark is a last resort."""
    try:
        return read_source(source, folder, **options)
    except DataError:
        mark = expected.reading.get("decimal")
        if mark is None or source.read.decimal or source.read.thousands:
            raise
    reading = read_source(source, folder, decimal=mark, **options)
    reading.notes.append(f"The decimal mark is unclear, and is taken as '{mark}', as in training.")
    return reading


def _model_names(source: Source, columns: list[str], expected: Expected) -> dict[str, str]:
    """The model's name for each of a table's columns that it knows."""
    present = set(columns)
    wanted = expected.columns
    pairs = list(zip(spelt_as(wanted, columns), wanted, strict=True))
    # A name that the table spells exactly goes last, and so wins over one that only resembles it.
    pairs.sort(key=lambda pair: pair[0] == pair[1])
    names = {column: name for column, name in pairs if column in present}
    if (theme := _theme_of(source, set(names.values()), expected)) is not None:
        own = [name for name in expected.themes[theme] if name.startswith(f"{theme}.")]
        plain = spelt_as([name.removeprefix(f"{theme}.") for name in own], columns)
        names |= {
            column: name
            for column, name in zip(plain, own, strict=True)
            if column in present and name not in names.values()
        }
    return names


def _theme_of(source: Source, held: set[str], expected: Expected) -> str | None:
    """The one theme that a table stands for: by its other columns, or else by its name."""
    found = [theme for theme, names in expected.themes.items() if not held.isdisjoint(names)]
    label = _words(source.sheet or Path(str(source.data)).stem)
    named = [theme for theme in expected.themes if _words(theme) in label]
    # A table called nir_dry names the theme nir_dry, and not also the theme nir.
    named = [t for t in named if not any(t != u and _words(t) in _words(u) for u in named)]
    for themes in (named, found):
        if len(themes) == 1:
            return themes[0]
    return None


def _words(name: str) -> str:
    return "_" + "_".join(re.findall(r"[^\W_]+", name.casefold())) + "_"


def _as_levels(column: pd.Series, levels: Sequence[str]) -> pd.Series:
    """Spell as the model does a level that is the same number: 1.0 or 01 for 1."""
    by_number: dict[float | None, list[str]] = {}
    for level in levels:
        by_number.setdefault(_number(level), []).append(level)
    by_number.pop(None, None)
    spelling = {
        value: same[0]
        for value in column.dropna().unique()
        if len(same := by_number.get(_number(value), [])) == 1
    }
    return column.map(lambda value: spelling.get(value, value))


def _number(level: object) -> float | None:
    number, kind = read_cell(str(level).replace(",", "."))
    return number if kind == NUMBER else None
