"""Inputs that several benchmarks share."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from costructure.model_file import read_model_file
from costructure.study import study_of

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared_study(name):
    """A public data set from the folder `shared` beside the checkout, or None."""
    path = SHARED / name / "model.toml"
    if not path.exists():
        print(f"Left out {name}: it needs ../shared/data/{name}.")
        return None
    return study_of(read_model_file(path), path)


def shared_table(name):
    """A public data set's model file as a dict, and its table as pandas reads it."""
    model = tomllib.loads((SHARED / name / "model.toml").read_text(encoding="utf-8"))
    return model, pd.read_csv(SHARED / name / model["data"], index_col=model["id"])


def simulated(rows, width, responses=10, seed=0, start=0):
    """Three themes of `width` columns and one of responses, all from six factors and noise.

    Tables with another `start` hold further rows of the same population.
    """
    sizes = {"a": width, "b": width, "c": width, "y": responses}
    themes = {theme: [f"{theme}{j}" for j in range(size)] for theme, size in sizes.items()}
    names = sum(themes.values(), [])
    loadings = np.random.default_rng(seed).normal(size=(len(names), 6)) * 0.8 ** np.arange(6)
    random = np.random.default_rng([seed, start + 1])
    factors, values = random.normal(size=(6, rows)), np.empty((len(names), rows))
    for own, loading in zip(values, loadings, strict=True):
        own[:] = loading @ factors + random.normal(size=rows)
    return pd.DataFrame(values.T, columns=names, copy=False), themes
