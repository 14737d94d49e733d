"""A simulated study in the shape of the cigarette study that THEME was published with."""

import numpy as np
import pandas as pd

from costructure.examples.example import Example

_N_ROWS = 19
_NOISE = 0.25  # of each column, relative to the standard deviation of its signal
_COMPOUNDS = [
    "tar",
    "nicotine",
    "co",
    "acetaldehyde",
    "acrolein",
    "formaldehyde",
    "benzene",
    "nnn",
    "nnk",
]
_THEMES = {
    "tobacco": [f"leaf_{number:02}" for number in range(1, 16)],
    "paper": ["porosity", "grammage", "citrate", "chalk", "paper_thickness"],
    "combustion": [f"burn_{number}" for number in range(1, 9)],
    "filter": ["filter_length", "filter_density", "retention"],
    "ventilation": ["vent_rate", "vent_holes", "pressure_drop"],
    "intense": [f"{compound}_intense" for compound in _COMPOUNDS],
    "iso": [f"{compound}_iso" for compound in _COMPOUNDS],
}


def simulated_study(random_state: int = 0) -> Example:
    """Simulated data: 19 products, seven themes and two chained equations.

    Each column is a noisy reading of one hidden factor of its theme. Smoke under the intense
    regime has three factors, driven by two of tobacco's three and by one each of paper,
    combustion and filter. Smoke under the ISO regime is that smoke diluted by ventilation.
    """
    rng = np.random.default_rng(random_state)
    tobacco = rng.standard_normal((_N_ROWS, 3))
    combustion = rng.standard_normal((_N_ROWS, 2))
    paper, filter_, ventilation = rng.standard_normal((3, _N_ROWS, 1))
    intense = np.column_stack(
        [
            0.6 * tobacco[:, 0] - 0.8 * filter_[:, 0],
            0.8 * combustion[:, 0] - 0.6 * paper[:, 0],
            tobacco[:, 1],
        ]
    )
    factors = {
        "tobacco": tobacco,
        "paper": paper,
        "combustion": combustion,
        "filter": filter_,
        "ventilation": ventilation,
        "intense": intense,
        "iso": 0.8 * intense - 0.6 * ventilation,
    }
    data = pd.DataFrame(
        np.hstack([_readings(factors[name], len(_THEMES[name]), rng) for name in _THEMES]),
        index=pd.Index([f"P{number:02}" for number in range(1, _N_ROWS + 1)], name="product"),
        columns=[column for columns in _THEMES.values() for column in columns],
    )
    return Example(
        name="simulated",
        description=(
            "Simulated data, in the shape of a published study of 19 cigarettes whose data are "
            "not public. The values are random and in arbitrary units: they say nothing about "
            "real products."
        ),
        data=data,
        themes={name: list(columns) for name, columns in _THEMES.items()},
        equations={
            "intense": ["tobacco", "paper", "combustion", "filter"],
            "iso": ["intense", "ventilation"],
        },
    )


def _readings(factors: np.ndarray, n_columns: int, rng: np.random.Generator) -> np.ndarray:
    """Columns in one bundle for each factor, with positive values on unequal scales."""
    signal = factors[:, np.arange(n_columns) * factors.shape[1] // n_columns]
    noisy = signal + _NOISE * rng.standard_normal(signal.shape)
    typical_values = 10 ** rng.uniform(0, 2, n_columns)
    return np.round(typical_values * (1 + 0.15 * noisy), 3)
