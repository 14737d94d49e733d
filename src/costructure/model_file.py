"""The TOML file that describes an analysis.

Only the keys and their types are checked here. The estimator checks the values, so that Python
and the command line refuse the same things in the same words.
"""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from costructure.errors import ModelError, listing, suggestion


class _Section(BaseModel):
    """Each field's description ends the sentence "... must be" in error messages."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


Value = str | int | float | bool
Pair = Annotated[list[str], Field(min_length=2, max_length=2)]
Unmatched = Literal["refuse", "keep", "drop"]

_FILE = 'a file name in quotes, such as "study.csv"'
_COLUMN = "a column name in quotes"
_COLUMNS = 'a list of column names in quotes, such as ["batch"]'
_LEVEL = "a number between 0 and 1, such as 0.05"
_SHEET = "a sheet's name in quotes"
_TABLE = 'a file name in quotes, a table such as { sheet = "test" }, or a list of these'
_ROWS = 'a table of the values to keep, such as { type = "sample", year = [2020, 2021] }'


class ReadOptions(_Section):
    """The `[read]` table: keywords of `read_table`. None leaves a decision to the reader."""

    separator: str | None = Field(default=None, description='a character in quotes, such as ";"')
    decimal: str | None = Field(default=None, description='"." or ","')
    thousands: str | None = Field(default=None, description='a character in quotes, such as ","')
    encoding: str | None = Field(default=None, description='a name in quotes, such as "cp1252"')
    header: int | None = Field(default=None, description="the number of the row of column names")
    skip: list[int] | None = Field(
        default=None, description="a list of row numbers, such as [3, 4]"
    )
    missing: list[str | int | float] | None = Field(
        default=None, description='a list of what marks a missing cell, such as ["?", -999]'
    )
    text: list[str] | None = Field(default=None, description=_COLUMNS)
    transpose: bool | None = Field(default=None, description="true or false")
    theme_row: int | str | None = Field(
        default=None, description="a row's number, or its label in quotes"
    )


class Source(_Section):
    """Where a table is. The top of the model file gives the default `data`, `id` and `read`."""

    data: str | None = Field(default=None, min_length=1, description=_FILE)
    sheet: str | None = Field(default=None, description=_SHEET)
    id: str | None = Field(default=None, description=_COLUMN)
    rows: dict[str, Value | list[Value]] | None = Field(default=None, description=_ROWS)
    read: ReadOptions = Field(
        default=ReadOptions(), description='a table of options for reading, such as decimal = ","'
    )


class ThemeSource(Source):
    """A theme in a file or sheet of its own."""

    columns: list[str] | None = Field(default=None, description=_COLUMNS)


class Settings(_Section):
    """The `[settings]` table. None leaves a setting at its default."""

    n_components: int | dict[str, int] | None = Field(
        default=None,
        description="a whole number, or one for each theme, such as { blend = 2, smoke = 1 }",
    )
    max_components: int | dict[str, int] | None = Field(
        default=None, description="a whole number, or one for each theme, such as { blend = 4 }"
    )
    covariates: list[str] | None = Field(
        default=None, description='a list of themes, such as ["batch"]'
    )
    strength: float | list[float] | dict[str, float] | None = Field(
        default=None,
        description="a number, a list to try, or one for each theme, such as { blend = 0.5 }",
    )
    focus: float | dict[str, float] | None = Field(
        default=None, description="a number, or one for each theme, such as { blend = 2 }"
    )
    ridge: float | None = Field(default=None, description="a number")
    shrinkage: float | list[float] | None = Field(
        default=None, description="a number, or a list to try"
    )
    balance: bool | None = Field(default=None, description="true or false")
    average: bool | None = Field(default=None, description="true or false")
    preprocess: dict[str, Any] | None = Field(
        default=None, description='a table, such as { transform = "log", scale = "pareto" }'
    )
    solver: str | None = Field(default=None, description='a name in quotes, such as "newton"')
    n_starts: int | None = Field(default=None, description="a whole number")
    max_sweeps: int | None = Field(default=None, description="a whole number")
    tol: float | None = Field(default=None, description="a number")
    random_state: int | None = Field(default=None, description="a whole number")
    by: str | None = Field(default=None, description='a name in quotes, such as "prediction"')
    cv: int | Literal["loo"] | None = Field(default=None, description='a number of folds, or "loo"')
    test: str | Source | list[str | Source] | None = Field(default=None, description=_TABLE)
    validation: str | Source | list[str | Source] | None = Field(default=None, description=_TABLE)
    n_permutations: int | None = Field(default=None, description="a whole number")
    n_resamples: int | None = Field(default=None, description="a whole number")
    n_jobs: int | None = Field(default=None, description="a whole number")

    @property
    def factors(self) -> list[str]:
        """The columns that are declared to be factors."""
        given = (self.preprocess or {}).get("factors", [])
        return [str(name) for name in (given if isinstance(given, list) else [given])]


class Screened(_Section):
    """A theme under `[products]` whose pairs the interaction screen chooses."""

    screen: list[str] | None = Field(
        default=None, description='a list of themes to search, such as ["sugars"]'
    )
    alpha: float | None = Field(default=None, description=_LEVEL)


class Interactions(_Section):
    """The `[interactions]` table. None leaves a keyword of `screen_interactions` at its default."""

    equations: list[str] | None = Field(
        default=None, min_length=1, description='a list of dependent themes, such as ["taste"]'
    )
    pairs: Literal["all", "within", "across"] | list[Pair] = Field(
        default="all",
        description='"all", "within", "across", or pairs of themes, such as [["sugars", "acids"]]',
    )
    alpha: float | None = Field(default=None, description=_LEVEL)
    n_draws: int | None = Field(default=None, description="a whole number")
    transform: str | None = Field(default=None, description='a name in quotes, such as "log"')
    min_per_corner: int | None = Field(default=None, description="a whole number")


class ModelFile(Source):
    """A whole model file. The names of files are relative to its folder."""

    groups: str | None = Field(default=None, description=_COLUMN)
    weights: str | None = Field(default=None, description=_COLUMN)
    unmatched: Unmatched = Field(default="refuse", description='"refuse", "keep" or "drop"')
    themes: dict[str, list[str] | ThemeSource] = Field(
        default={},
        description='a list of columns for each theme under [themes], such as blend = ["a", "b*"], '
        'or its own file, such as blend = { data = "blend.csv" }',
    )
    equations: dict[str, list[str]] = Field(
        description="a list of predictor themes for each dependent theme under [equations], "
        'such as smoke = ["blend", "filter"]'
    )
    products: dict[str, list[Pair] | Literal["screen"] | Screened] = Field(
        default={},
        description='pairs of columns, such as [["sugar", "acid"]], or "screen", '
        'or a table such as { screen = ["sugars"], alpha = 0.05 }',
    )
    limits: dict[str, float | str] = Field(
        default={},
        description='a limit for each response under [limits], such as tar = 0.4 or tar = "10%"',
    )
    settings: Settings = Field(
        default=Settings(), description="a table that starts with [settings]"
    )
    interactions: Interactions = Field(
        default=Interactions(), description="a table that starts with [interactions]"
    )


def read_model_file(path: Path) -> ModelFile:
    """Read and check a model file."""
    try:
        # Windows editors may start the file with a byte-order mark.
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ModelError(f"{path} is not UTF-8 text. Give a TOML model file in UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ModelError(
            f"{path} is not a TOML model file: {error}. Its lines look like "
            'data = "study.csv"; a name with spaces or accents needs straight quotes, '
            "and a path has / between its folders."
        ) from error
    try:
        return ModelFile.model_validate(content)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        # Of the forms that a value may take, the one that matched deepest was meant.
        first = min(
            error.errors(),
            key=lambda fault: (fault["type"] != "extra_forbidden", -len(fault["loc"])),
        )
        raise ModelError(f"{path}: {_explain(first)}") from error


def _explain(fault: ErrorDetails) -> str:
    section, heading, (key, *inside) = _innermost([str(part) for part in fault["loc"]])
    fields = section.model_fields
    where = f" under [{'.'.join(heading)}]" if heading else ""
    if fault["type"] == "extra_forbidden":
        advice = (
            _right_place(key)
            or suggestion(key, fields)
            or f" The keys are {listing(list(fields), most=len(fields))}."
        )
        return f"unknown key '{key}'{where}.{advice}"
    expected = fields[key].description
    if fault["type"] == "missing":
        return f"'{key}' is missing. It must be {expected}."
    if key in ("themes", "equations") and inside:
        advice = _right_place(inside[0]) or f" There must be {expected}."
        return f"'{inside[0]}' under [{key}] is not a list of names in quotes.{advice}"
    if key == "products" and inside:
        return f"'{inside[0]}' under [products] must be {expected}.{_right_place(inside[0])}"
    if key == "limits" and inside:
        advice = _right_place(inside[0]) or f" There must be {expected}."
        return f"'{inside[0]}' under [limits] is not a limit.{advice}"
    return f"'{key}'{where} must be {expected}."


def _innermost(location: list[str]) -> tuple[type[_Section], list[str], list[str]]:
    """The table that holds a fault, its heading, and the fault's location within it."""
    section: type[_Section]
    match location:
        case ["themes", theme, "ThemeSource", *rest] if rest:
            section, heading = ThemeSource, ["themes", theme]
        case ["settings", table, "Source", *rest] | [
            "settings",
            table,
            _,
            _,
            "Source",
            *rest,
        ] if rest:
            section, heading = Source, ["settings", table]
        case ["products", theme, "Screened", *rest] if rest:
            return Screened, ["products", theme], rest
        case ["interactions", *rest] if rest:
            return Interactions, ["interactions"], rest
        case ["settings", *rest] if rest:
            return Settings, ["settings"], rest
        case _:
            section, heading, rest = ModelFile, [], location
    if rest[0] == "read" and rest[1:]:
        return ReadOptions, [*heading, "read"], rest[1:]
    return section, heading, rest


def _right_place(key: str) -> str:
    """Where a known key belongs. TOML files a key under whichever heading came last."""
    if key in Settings.model_fields:
        return " It belongs under [settings]."
    if key in ReadOptions.model_fields:
        return " It belongs under [read]."
    if key in ModelFile.model_fields:
        return " It belongs at the top of the file, before any heading."
    if key in Interactions.model_fields and key != "transform":  # Also a key of `preprocess`.
        return " It belongs under [interactions]."
    return ""
