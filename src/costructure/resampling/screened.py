"""Let the interaction screen choose a model's product terms, on training rows only."""

from dataclasses import replace

import numpy as np

from ..arrays import Ints
from ..core.layout import INDICATOR
from ..preprocessing.cleaning import learn_cleaner
from ..product_themes import Pair
from .learning import Setup
from .progress import check_cancelled


def with_screened_pairs(setup: Setup, rows: Ints, groups: Ints | None = None) -> Setup:
    schema = setup.dataset.schema
    if not schema.structure.screened:
        return setup
    rows, structure = setup.weighted(rows), schema.structure
    for theme in structure.screened:
        structure = structure.with_pairs(
            theme, _findings(setup, theme, rows, groups, structure.pairs)
        )
    return setup.under(replace(schema, structure=structure))


def _findings(
    setup: Setup, theme: str, rows: Ints, groups: Ints | None, taken: list[Pair]
) -> tuple[Pair, ...]:
    """The pairs found for any response of the equations that `theme` is in."""
    from ..products.screening import screen  # Most models have no use for its imports.

    dataset, schema = setup.dataset, setup.dataset.schema
    structure, asked = schema.structure, schema.structure.products[theme]
    assert asked.alpha is not None
    values = learn_cleaner(dataset, rows).apply(dataset, rows)
    below = dataset.non_detects(rows)
    searched = schema.places(*structure.searched_for(theme))
    searched = searched[schema.layout.scaling[searched] != INDICATOR]

    found = {frozenset(pair): pair for pair in taken}
    for dependent in sorted(d for d, themes in structure.equations.items() if theme in themes):
        others = sorted(t for t in structure.equations[dependent] if t not in structure.products)
        columns = schema.places(*(t for t in others if t not in structure.covariates))
        fixed = schema.places(*(t for t in others if t in structure.covariates))
        candidates = np.isin(columns, searched)
        result = screen(
            values[:, columns],
            values[:, schema.spans[dependent]],
            below=below[:, columns],
            groups=None if groups is None else groups[rows],
            covariates=values[:, fixed] if len(fixed) else None,
            allowed=candidates & candidates[:, None],
            alpha=asked.alpha,
            seed=setup.system.seed,
            step=lambda *_: check_cancelled(),
        )
        for finding in result.findings:
            pair = schema.labels[columns[finding.left]], schema.labels[columns[finding.right]]
            found.setdefault(frozenset(pair), pair)
    return tuple(found.values())[len(taken) :]
