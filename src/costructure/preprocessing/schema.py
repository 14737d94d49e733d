"""Where each of the user's columns sits in the arrays."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Ints, edges_of
from ..core.layout import UNIT, Layout
from ..structure import Columns, Structure


@dataclass(frozen=True)
class Schema:
    structure: Structure

    @cached_property
    def names(self) -> dict[str, Columns]:
        """Each theme's columns in the arrays."""
        return {theme: self.structure.themes[theme] for theme in self.structure.order}

    @cached_property
    def labels(self) -> list[Hashable]:
        return [name for names in self.names.values() for name in names]

    @cached_property
    def layout(self) -> Layout:
        edges = edges_of([len(names) for names in self.names.values()])
        return Layout(edges, np.full(edges[-1], UNIT, dtype=np.int64))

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
        spans = [self.spans[theme] for theme in themes]
        return np.concatenate([np.arange(span.start, span.stop) for span in spans])

    def predictor_names(self, dependent: str) -> list[Hashable]:
        return [name for theme in self.structure.equations[dependent] for name in self.names[theme]]
