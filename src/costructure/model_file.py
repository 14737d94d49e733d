"""The TOML file that describes an analysis.

Only the keys and their types are checked here. The estimator checks the values, so that Python
and the command line refuse the same things in the same words.
"""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from costructure.errors import ModelError, listing, suggestion


class _Section(BaseModel):
    """Each field's description ends the sentence "... must be" in error messages."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Settings(_Section):
    """The `[settings]` table. None leaves a setting at its default."""

    n_components: int | dict[str, int] | None = Field(
        default=None,
        description="a whole number, or one for each theme, such as { blend = 2, smoke = 1 }",
    )
    covariates: list[str] | None = Field(
        default=None, description='a list of themes, such as ["batch"]'
    )
    strength: float | dict[str, float] | None = Field(
        default=None, description="a number, or one for each theme, such as { blend = 0.5 }"
    )
    focus: float | dict[str, float] | None = Field(
        default=None, description="a number, or one for each theme, such as { blend = 2 }"
    )
    ridge: float | None = Field(default=None, description="a number")
    shrinkage: float | None = Field(default=None, description="a number")
    solver: str | None = Field(default=None, description='a name in quotes, such as "newton"')
    n_starts: int | None = Field(default=None, description="a whole number")
    max_sweeps: int | None = Field(default=None, description="a whole number")
    tol: float | None = Field(default=None, description="a number")
    random_state: int | None = Field(default=None, description="a whole number")
    by: str | None = Field(default=None, description='a name in quotes, such as "prediction"')
    cv: int | Literal["loo"] | None = Field(default=None, description='a number of folds, or "loo"')
    test: str | None = Field(default=None, description='a file name in quotes, such as "test.csv"')
    n_jobs: int | None = Field(default=None, description="a whole number")


class ModelFile(_Section):
    """A whole model file. `data` and `settings.test` are relative to its folder."""

    data: str = Field(min_length=1, description='a file name in quotes, such as "study.csv"')
    id: str | None = Field(default=None, description="a column name in quotes")
    groups: str | None = Field(default=None, description="a column name in quotes")
    weights: str | None = Field(default=None, description="a column name in quotes")
    themes: dict[str, list[str]] = Field(
        description='a list of columns for each theme under [themes], such as blend = ["a", "b"]'
    )
    equations: dict[str, list[str]] = Field(
        description="a list of predictor themes for each dependent theme under [equations], "
        'such as smoke = ["blend", "filter"]'
    )
    settings: Settings = Field(
        default=Settings(), description="a table that starts with [settings]"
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
            'data = "study.csv"; a name with spaces or accents needs quotes.'
        ) from error
    try:
        return ModelFile.model_validate(content)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise ModelError(f"{path}: {_explain(first)}") from error


def _explain(fault: ErrorDetails) -> str:
    location = [str(part) for part in fault["loc"]]
    in_settings = location[0] == "settings" and len(location) > 1
    fields = Settings.model_fields if in_settings else ModelFile.model_fields
    key = location[1] if in_settings else location[0]
    if fault["type"] == "extra_forbidden":
        advice = (
            _right_place(key)
            or suggestion(key, fields)
            or f" The keys are {listing(list(fields), most=len(fields))}."
        )
        return f"unknown key '{key}'{' under [settings]' if in_settings else ''}.{advice}"
    expected = fields[key].description
    if fault["type"] == "missing":
        return f"'{key}' is missing. It must be {expected}."
    if key in ("themes", "equations") and len(location) > 1:
        entry = location[1]
        advice = _right_place(entry) or f" There must be {expected}."
        return f"'{entry}' under [{key}] is not a list of names in quotes.{advice}"
    return f"'{key}' must be {expected}."


def _right_place(key: str) -> str:
    """Where a known key belongs. TOML files a key under whichever heading came last."""
    if key in Settings.model_fields:
        return " It belongs under [settings]."
    if key in ModelFile.model_fields:
        return " It belongs at the top of the file, before any heading."
    return ""
