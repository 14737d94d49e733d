"""What a bundled example holds."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Example:
    """A table with its model: `THEME(example.themes, example.equations).fit(example.data)`."""

    name: str
    description: str
    data: pd.DataFrame
    themes: dict[str, list[str]]
    equations: dict[str, list[str]]
