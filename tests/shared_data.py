"""Public data sets and expected values, read from a folder `shared` beside the checkout."""

import json
import tomllib
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

# The data sets whose themes hold only numbers, with no missing cell.
COMPLETE = ("chickenk", "cocktail", "gasturbine", "ldpe", "mobile", "potato", "tomato", "wine")


def locate(*parts):
    """The path of a shared file or folder. Skips the calling test where it is absent."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"needs ../shared/{'/'.join(parts)}, which is not part of this repository")
    return path


def load(name):
    """A data set's table, themes, equations and name of its column of groups (or None)."""
    path = locate("data", name, "model.toml")
    model = tomllib.loads(path.read_text(encoding="utf-8"))
    data = pd.read_csv(path.parent / model["data"], index_col=model["id"])
    return data, model["themes"], model["equations"], model.get("groups")


def reference(name):
    """One case of expected values."""
    return json.loads(locate("reference", f"{name}.json").read_text(encoding="utf-8"))
