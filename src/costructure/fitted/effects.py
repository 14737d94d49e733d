"""How themes and their variables act on each dependent theme, directly and through chains."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..text import table_text
from .model import FittedModel
from .paths import Links, along_paths


@dataclass(frozen=True, eq=False, repr=False)
class Effects:
    """By dependent theme: upstream columns x its own columns, in the units of `coef_`.

    `themes` gives each effect's size: the standard deviation of what a theme contributes, over
    that of the response, as a root mean square over responses. Sizes do not add up.
    """

    direct: dict[str, pd.DataFrame]
    indirect: dict[str, pd.DataFrame]
    total: dict[str, pd.DataFrame]
    themes: pd.DataFrame
    deviations: dict[str, pd.Series]  # By theme: each column's standard deviation.

    def __repr__(self) -> str:
        return table_text(self.themes)


def effects_of(model: FittedModel) -> Effects:
    schema, structure = model.schema, model.structure
    slopes = {dependent: model.predictor.by_theme(dependent) for dependent in structure.equations}

    def tables(links: Links) -> dict[str, pd.DataFrame]:
        return {
            dependent: pd.DataFrame(
                np.concatenate(list(links[dependent].values())),
                [name for theme in links[dependent] for name in schema.names[theme]],
                list(schema.names[dependent]),
            )
            for dependent in structure.equations
        }

    sizes = {}
    whitened = along_paths(structure, model.solution.whitened_slopes, slopes)
    for dependent in structure.equations:
        deviation = model.deviations[dependent].to_numpy()
        varying = deviation > 0
        for theme in whitened[0][dependent]:
            standard = [own[dependent][theme][:, varying] / deviation[varying] for own in whitened]
            sizes[dependent, theme] = [
                np.sqrt((own * own).sum() / max(varying.sum(), 1)) for own in standard
            ]
    index = pd.MultiIndex.from_tuples(sizes, names=["dependent", "theme"])
    by_theme = pd.DataFrame(list(sizes.values()), index, ["direct", "indirect", "total"])
    direct, indirect, total = map(tables, along_paths(structure, slopes, slopes))
    return Effects(direct, indirect, total, by_theme, model.deviations)
