"""Assemble a model file's table and themes from the files and sheets that it names."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import DataError, ModelError, listing, suggestion
from costructure.joining import Part, clashing_columns, join
from costructure.model_file import ModelFile, ReadOptions, Source, ThemeSource
from costructure.structure import match_patterns
from costructure.tables import Reading, column_names, match_name, read_with_report
from costructure.tables.names import folded


@dataclass(frozen=True)
class Assembled:
    """One table, its themes in the table's spelling, and sentences on how it was read."""

    data: pd.DataFrame
    themes: dict[str, list[str]]
    notes: list[str]
    reading: dict[str, Any]  # For `Origin.reading`.


def assemble(described: ModelFile, folder: Path) -> Assembled:
    """Read and join the training rows. File names are relative to `folder`."""
    listed = {t: own for t, own in described.themes.items() if isinstance(own, list)}
    apart = {t: own for t, own in described.themes.items() if isinstance(own, ThemeSource)}
    parts: dict[str | None, Part] = {}  # By theme. The main table has none.
    themes: dict[str, list[str]] = {}
    notes, marks = [], set()
    if _has_main_table(described, listed, apart):
        reading = _read_with_factors(described, folder, described.settings.factors)
        parts[None] = Part(source_name(described), reading.frame, bool(described.rows))
        notes += notes_of(described, reading)
        marks |= _known_decimal(described, reading)
        themes = _main_themes(reading, listed)
    for theme, own in apart.items():
        source = with_defaults(own, described)
        reading = _read_with_factors(source, folder, described.settings.factors)
        notes += notes_of(source, reading)
        marks |= _known_decimal(source, reading)
        frame, themes[theme] = _theme_table(reading.frame, own.columns, described, source)
        parts[theme] = Part(source_name(source), frame, bool(source.rows))
    if not themes:
        raise ModelError(
            "There are no themes. List each theme's columns under [themes], such as "
            'blend = ["a", "b"], or give theme_row under [read].'
        )

    clashing = clashing_columns(list(parts.values()))
    for name in clashing.intersection(_row_columns(described, clashing)):
        raise DataError(f"The tables disagree on column '{name}'. Correct it, or keep it in one.")
    for theme in apart:
        if renamed := {name: f"{theme}.{name}" for name in themes[theme] if name in clashing}:
            part = parts[theme]
            parts[theme] = Part(part.name, part.frame.rename(columns=renamed), part.filtered)
            themes[theme] = [renamed.get(name, name) for name in themes[theme]]
    data, joined = join(list(parts.values()), described.unmatched)
    in_order = {theme: themes[theme] for theme in (*described.themes, *themes)}
    kept = {
        "missing": described.read.missing,
        "missing_by_theme": {
            theme: own.read.missing for theme, own in apart.items() if own.read.missing is not None
        },
        "decimal": marks.pop() if len(marks) == 1 else None,
    }
    return Assembled(data, in_order, notes + joined, {k: v for k, v in kept.items() if v})


def _known_decimal(source: Source, reading: Reading) -> set[str]:
    """A point that was neither given nor seen beside thousands says nothing of what 1,234 means."""
    mark = reading.options["decimal"]
    return {mark} if mark == "," or source.read.decimal or "thousands" in reading.options else set()


def _read_with_factors(source: Source, folder: Path, factors: list[str]) -> Reading:
    """Factors stay as typed, so that the levels 1.1 and 1.10 stay apart."""
    columns = columns_of(source, folder) if factors else []
    text = [name for name in spelt_as(factors, columns) if name in columns]
    return read_source(source, folder, text=[*(source.read.text or ()), *text])


def _has_main_table(described: ModelFile, listed: dict, apart: dict[str, ThemeSource]) -> bool:
    """`data` may only name the workbook whose sheets are the themes."""
    needed = bool(listed or described.sheet or described.rows or not apart)
    return needed or (described.data is not None and all(own.data for own in apart.values()))


def _main_themes(reading: Reading, listed: dict[str, list[str]]) -> dict[str, list[str]]:
    columns = list(reading.frame.columns)
    themes = _resolved(listed, columns)
    taken = {name for names in themes.values() for name in names}
    from_row = {
        theme: [name for name in names if name not in taken]
        for theme, names in reading.themes.items()
    }
    return from_row | themes


def _theme_table(
    frame: pd.DataFrame, wanted: list[str] | None, described: ModelFile, source: Source
) -> tuple[pd.DataFrame, list[str]]:
    """The columns to join, and those of them that make the theme."""
    columns = list(frame.columns)
    for_rows = _row_columns(described, columns)
    if wanted is None:
        filters = spelt_as(source.rows or {}, columns)
        names = [name for name in columns if name not in for_rows and name not in filters]
    else:
        names = _resolved({"": wanted}, columns)[""]
    if absent := [name for name in names if name not in frame]:
        raise DataError(
            f"{source_name(source)} has no column {listing(absent)}."
            + (suggestion(absent[0], columns) or f" Its columns are {listing(columns)}.")
        )
    return frame[list(dict.fromkeys([*names, *for_rows]))], names


def _row_columns(described: ModelFile, columns: Collection[str]) -> list[str]:
    """The columns of groups and weights, where they are among these."""
    named = [name for name in (described.groups, described.weights) if name is not None]
    return [name for name in spelt_as(named, columns) if name in columns]


def _resolved(themes: dict[str, list[str]], columns: list[str]) -> dict[str, list[str]]:
    spelt = {theme: spelt_as(names, columns) for theme, names in themes.items()}
    return {theme: list(map(str, own)) for theme, own in match_patterns(spelt, columns).items()}


def spelt_as(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Each name as `known` spells it, where just one differs only in case or spaces."""
    alike: dict[str, list[str]] = {}  # So that thousands of names need no search each.
    for name in known:
        alike.setdefault(folded(name), []).append(name)
    return [match_name(name, alike.get(folded(name), [])) or name for name in names]


def with_defaults(source: Source, described: ModelFile, *, whole: bool = False) -> Source:
    """Complete a source from the top of the model file.

    The options that name the main table's columns and themes pass only to a `whole` table.
    """
    exclude = None if whole else {"text", "theme_row"}
    options = described.read.model_dump(exclude_none=True, exclude=exclude)
    return Source(
        data=source.data or described.data,
        sheet=source.sheet,
        id=source.id or described.id,
        rows=source.rows,
        read=ReadOptions(**options | source.read.model_dump(exclude_none=True)),
    )


def read_source(source: Source, folder: Path, **overrides: Any) -> Reading:
    options = source.read.model_dump(exclude_none=True)
    options |= {"id": source.id, "sheet": source.sheet, "rows": source.rows or None}
    return read_with_report(path_of(source, folder), chunked=True, **options | overrides)


def columns_of(source: Source, folder: Path) -> list[str]:
    options = source.read.model_dump(exclude_none=True)
    return column_names(path_of(source, folder), sheet=source.sheet, **options)


def path_of(source: Source, folder: Path) -> Path:
    if source.data is None:
        raise ModelError(
            "'data' is missing. It must be a file name in quotes, such as \"study.csv\"."
        )
    return folder / source.data


def source_name(source: Source) -> str:
    return str(source.data) if source.sheet is None else f"{source.data}, sheet '{source.sheet}'"


def notes_of(source: Source, reading: Reading) -> list[str]:
    return [f"{source_name(source)}: {note}" for note in reading.notes]


@contextmanager
def errors_naming_tables(frames: Sequence[pd.DataFrame]) -> Iterator[None]:
    """Put the files' names before an error about their contents, unless it names one."""
    names = list(dict.fromkeys(frame.attrs["source"] for frame in frames))
    try:
        yield
    except DataError as error:
        if any(name in str(error) for name in names):
            raise
        raise DataError(f"{' or '.join(names)}: {error}") from error
