"""Where each of the user's columns sits in the arrays."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count

import numpy as np

from ..arrays import Floats, Ints, edges_of
from ..core.layout import CENTRE, INDICATOR, PARETO, UNIT, Layout
from ..structure import Columns, Structure
from .columns import indicator_name
from .recipe import Recipe

_SCALINGS = {"unit": UNIT, "pareto": PARETO, "centre": CENTRE}


@dataclass(frozen=True)
class Schema:
    structure: Structure
    recipe: Recipe
    levels: dict[Hashable, tuple[str, ...]]  # By factor. Each level has an indicator column.

    @cached_property
    def names(self) -> dict[str, Columns]:
        """Each theme's columns in the arrays."""
        names = {theme: self.structure.themes[theme] for theme in self.structure.order}
        if not self.levels:
            return names
        return {theme: tuple(self._expanded(own, indicator_name)) for theme, own in names.items()}

    @cached_property
    def labels(self) -> list[Hashable]:
        return list(chain.from_iterable(self.names.values()))

    @cached_property
    def sources(self) -> list[Hashable]:
        """The user's column behind each of the arrays' columns."""
        columns = chain.from_iterable(self.structure.themes[theme] for theme in self.names)
        return self._expanded(columns, lambda column, _: column)

    @cached_property
    def extra_indicators(self) -> list[int]:
        """Every indicator but a factor's first, so that a cell is counted once."""
        sources = self.sources if self.levels else []
        return [j for j in range(1, len(sources)) if sources[j] == sources[j - 1]]

    @cached_property
    def layout(self) -> Layout:
        sizes = [len(names) for names in self.names.values()]
        scalings = [_SCALINGS[self.recipe.scale[theme]] for theme in self.names]
        scaling = np.repeat(np.array(scalings, dtype=np.int64), sizes)
        if self.levels:
            scaling[list(map(self.levels.__contains__, self.sources))] = INDICATOR
        return Layout(edges_of(sizes), scaling)

    @cached_property
    def caps(self) -> Floats | None:
        """Each column's margin, infinite where it is not capped; None if no column is."""
        margins = [self.recipe.cap[theme] for theme in self.names]
        if all(margin is None for margin in margins):
            return None
        finite = [np.inf if margin is None else margin for margin in margins]
        return np.repeat(finite, np.diff(self.layout.edges))

    @cached_property
    def terms(self) -> Ints:
        """Three rows: the place of each product term, and those of its two parents."""
        place = {name: j for j, name in enumerate(self.labels)} if self.structure.products else {}
        found = [
            (self.spans[theme].start + k, place[left], place[right])
            for theme, products in self.structure.products.items()
            for k, (left, right) in enumerate(products.pairs)
        ]
        return np.array(found, dtype=np.int64).reshape(-1, 3).T

    def transformed(self, transform: str) -> Ints:
        """The places of the numbers that are to get a transform."""
        places = self.places(*(t for t in self.names if self.recipe.transform[t] == transform))
        return places[self.layout.scaling[places] != INDICATOR]

    @cached_property
    def spans(self) -> dict[str, slice]:
        edges = self.layout.edges.tolist()
        return {theme: slice(edges[r], edges[r + 1]) for r, theme in enumerate(self.names)}

    @cached_property
    def response_spans(self) -> dict[str, slice]:
        """Each dependent theme's place among the q responses, in the arrays' order."""
        themes = sorted(self.structure.equations)
        edges = edges_of([len(self.names[theme]) for theme in themes]).tolist()
        return {theme: slice(edges[r], edges[r + 1]) for r, theme in enumerate(themes)}

    @cached_property
    def responses(self) -> Ints:
        """The q responses' places among all p columns."""
        return self.places(*self.response_spans)

    @cached_property
    def shown(self) -> Ints:
        """The q responses' places when their equations come in the user's order."""
        spans = [self.response_spans[theme] for theme in self.structure.equations]
        return np.concatenate([np.arange(span.start, span.stop) for span in spans])

    def places(self, *themes: str) -> Ints:
        spans = [self.spans[theme] for theme in themes] or [slice(0, 0)]
        return np.concatenate([np.arange(span.start, span.stop) for span in spans])

    def predictor_names(self, dependent: str) -> list[Hashable]:
        return [name for theme in self.structure.equations[dependent] for name in self.names[theme]]

    def _expanded(
        self, columns: Iterable[Hashable], name: Callable[[Hashable, str], Hashable]
    ) -> list[Hashable]:
        """The columns, with a name for each level in the place of a factor."""
        names = list(columns)
        for j in reversed(list(compress(count(), map(self.levels.__contains__, names)))):
            names[j : j + 1] = [name(names[j], level) for level in self.levels[names[j]]]
        return names
