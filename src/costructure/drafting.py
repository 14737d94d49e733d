"""Draft a model file from data files, by guessing the id and the themes."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from costructure.errors import DataError, listing
from costructure.model_file import ModelFile, Source, ThemeSource
from costructure.model_text import model_text
from costructure.new_rows import by_sheet
from costructure.sources import assemble, notes_of, read_source, source_name, spelt_as
from costructure.structure import match_patterns
from costructure.tables import Reading
from costructure.tables.cells import NUMBER, TEXT, read_cell, read_cells

MOST_LEVELS = 20  # Text with more values than this is more often a label than a factor.

_ID_NAME = re.compile(
    r"(.*[\W_])?(id|identifier|code|name|label)|column a|"
    r"(sample|product|subject|patient|specimen|run|row|obs|observation|case)([\W_]?(id|no|number))?",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"[^\W\d_]+(?:\d*[_.: -](?=.)|(?=\d))")


@dataclass(frozen=True)
class Draft:
    """A model file without equations, a guess at them, and what the user should know."""

    described: ModelFile
    suggested: dict[str, list[str]]
    remarks: list[str]

    def text(self) -> str:
        opening = "A draft. Check the themes, set [equations], then run costructure fit on it."
        return model_text(self.described, [opening, *self.remarks], self.suggested)


def draft_model(
    sources: Sequence[Source], folder: Path, *, guess_id: bool = True, unmatched: str = "refuse"
) -> Draft:
    """Draft a model file that will lie in `folder`. The sources share `id`, `rows` and `read`."""
    tables = [sheet for source in sources for sheet in by_sheet(source)]
    readings = [read_source(table, Path()) for table in tables]
    if len(tables) > len(sources):
        _refuse_alternatives(tables, readings)
    id = sources[0].id
    if guess_id and not id:
        id = _guess_id([reading.frame for reading in readings])
        if id is not None and len(tables) == 1 and _revives_notes(id, tables[0], readings[0]):
            id = None
    if id is None and len(tables) > 1:
        raise DataError(
            f"No column labels the rows in each of {' and '.join(map(source_name, tables))}, so "
            "they cannot be joined. Give every table a column of distinct ids, under one name."
        )
    remarks = [note for pair in zip(tables, readings, strict=True) for note in notes_of(*pair)]
    frames = [reading.frame for reading in readings]
    if id != sources[0].id:
        remarks.append(f"Column '{id}' is taken as the id.")
        frames = [frame.drop(columns=spelt_as([str(id)], frame.columns)) for frame in frames]
    tables = [table.model_copy(update={"data": _relative(table, folder)}) for table in tables]
    top: dict[str, object] = {"id": id, "read": sources[0].read, "equations": {}}
    top |= {"unmatched": unmatched}
    if len(tables) == 1:
        top |= {"data": tables[0].data, "sheet": tables[0].sheet, "rows": tables[0].rows}
        themes, listed = _one_table(frames[0], readings[0], remarks)
        described = ModelFile.model_validate(top | {"themes": listed})
    else:
        themes, apart = _several_tables(tables, frames, remarks)
        described = ModelFile.model_validate(top | {"themes": apart})
        try:
            assemble(described, folder)
        except DataError as error:
            remarks.append(f"To settle before fitting: {error}")
    return Draft(described, _guess_equation(themes), remarks)


def _relative(source: Source, folder: Path) -> str:
    path = Path(str(source.data))
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()


def _refuse_alternatives(tables: list[Source], readings: list[Reading]) -> None:
    """Sheets with the same columns are more often versions or batches than themes."""
    uses = Counter(name for reading in readings for name in reading.frame.columns)
    for table, reading in zip(tables, readings, strict=True):
        names = reading.frame.columns
        if sum(uses[name] > 1 for name in names) > max(len(names) / 2, 1):
            sheets = [own.sheet for own in tables if own.data == table.data]
            if table.sheet is not None:
                raise DataError(
                    f"{table.data} has several data sheets with much the same columns: "
                    f"{listing(sheets, 20)}. Give --sheet once for each sheet to use."
                )


def _guess_id(frames: list[pd.DataFrame]) -> str | None:
    """A column of distinct values: with a telling name, or in every table, or of text."""
    first, *others = frames
    candidates = [name for name, column in first.items() if _labels_rows(column)]
    for frame in others:
        spelt = zip(candidates, spelt_as(candidates, frame.columns), strict=True)
        candidates = [name for name, own in spelt if own in frame]
    named = [name for name in candidates if _ID_NAME.fullmatch(name)]
    text = [name for name in candidates if column_kind(first[name]) == "label"]
    return next(iter(named + text + (candidates if others else [])), None)


def _revives_notes(id: str, table: Source, reading: Reading) -> bool:
    """Rows of notes, such as limits of detection, pass for samples if the id labels them."""
    if not reading.options.get("skip"):
        return False
    return len(read_source(table, Path(), id=id).frame) > len(reading.frame)


def _labels_rows(column: pd.Series) -> bool:
    return column.dtype.kind != "f" and not column.hasnans and column.is_unique


def column_kind(column: pd.Series) -> str:
    """One of "number", "factor", "label" and "empty".

    A column of numbers with some text stays "number", so that `fit` names the cell.
    """
    if column.iloc[:1000].isna().all() and column.isna().all():  # The rest may be on disk.
        return "empty"
    if column.dtype.kind in "biuf":
        return "number"
    if column.dtype.kind in "mM":
        return "label"
    kinds = read_cells(column).kinds
    if (kinds == TEXT).sum() <= (kinds == NUMBER).sum():
        return "number"
    return "factor" if column.nunique() <= min(MOST_LEVELS, len(column) / 2) else "label"


def _usable(frame: pd.DataFrame, remarks: list[str]) -> dict[str, str]:
    kinds = {name: column_kind(column) for name, column in frame.items()}
    if out := [name for name, kind in kinds.items() if kind in ("label", "empty")]:
        remarks.append(f"In no theme, being empty or text with many values: {listing(out, 20)}.")
    return {name: kind for name, kind in kinds.items() if kind in ("number", "factor")}


Kinds = dict[str, set[str]]  # The kinds of column in each theme.


def _one_table(
    frame: pd.DataFrame, reading: Reading, remarks: list[str]
) -> tuple[Kinds, dict[str, list[str]]]:
    if reading.themes:
        for theme, names in reading.themes.items():
            remarks.append(f"The table's row of themes gives theme '{theme}': {listing(names)}.")
        return {
            theme: {column_kind(frame[name]) for name in names if name in frame}
            for theme, names in reading.themes.items()
        }, {}
    kinds = _usable(frame, remarks)
    if len(kinds) < 2 or "number" not in kinds.values():
        raise DataError(
            f"{frame.attrs['source']} needs at least two columns to relate, one of them of "
            f"numbers. Its columns are {listing(list(reading.frame.columns))}."
        )
    themes = _by_prefix([name for name, kind in kinds.items() if kind == "number"])
    if factors := [name for name, kind in kinds.items() if kind == "factor"]:
        themes = {_unused("factors", themes): factors} | themes
    if len(themes) == 1:
        [(theme, names)] = themes.items()
        themes = {theme: names[:-1], _unused("response", themes): names[-1:]}
        remarks.append("The names suggest no themes, so the last column is set apart as a guess.")
    columns = list(frame.columns)
    return (
        {theme: {kinds[name] for name in names} for theme, names in themes.items()},
        {theme: _shortest(names, columns) for theme, names in themes.items()},
    )


def _by_prefix(names: list[str]) -> dict[str, list[str]]:
    prefixes = {name: _prefix(name) for name in names}
    counts = Counter(prefixes.values())
    rest = _unused("other", counts)
    themes: dict[str, list[str]] = {}
    for name, prefix in prefixes.items():
        themes.setdefault(prefix if prefix and counts[prefix] > 1 else rest, []).append(name)
    return themes


def _prefix(name: str) -> str:
    if read_cell(name.replace(",", "."))[1] == NUMBER:
        return "spectrum"
    found = _PREFIX.match(name)
    return found[0].rstrip("_.: -") if found else ""


def _shortest(names: list[str], columns: list[str]) -> list[str]:
    """A pattern, where one matches exactly these columns."""
    start = os.path.commonprefix(names).rstrip("0123456789")
    pattern = [f"{start}*"]
    fits = start and len(names) > 2 and list(match_patterns({"": pattern}, columns)[""]) == names
    return pattern if fits else names


def _several_tables(
    tables: list[Source], frames: list[pd.DataFrame], remarks: list[str]
) -> tuple[Kinds, dict[str, ThemeSource]]:
    themes: Kinds = {}
    apart = {}
    seen: set[str] = set()
    for table, frame in zip(tables, frames, strict=True):
        # A factor that every table repeats, such as the batch, can be in only one theme.
        kinds = {
            name: kind
            for name, kind in _usable(frame, remarks).items()
            if kind != "factor" or name not in seen
        }
        seen |= kinds.keys()
        if kinds:
            theme = _unused(table.sheet or Path(str(table.data)).stem, themes)
            columns = None if len(kinds) == frame.shape[1] else list(kinds)
            themes[theme] = set(kinds.values())
            apart[theme] = ThemeSource(
                data=table.data, sheet=table.sheet, rows=table.rows, columns=columns
            )
    return themes, apart


def _unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(own for own in (name, *numbered) if own not in taken)


def _guess_equation(themes: Kinds) -> dict[str, list[str]]:
    """The last theme of numbers, explained by all the others."""
    numeric = [theme for theme, kinds in themes.items() if kinds == {"number"}]
    return {last: [theme for theme in themes if theme != last] for last in numeric[-1:]}
