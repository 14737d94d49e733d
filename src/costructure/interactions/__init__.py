"""Interactions between columns, and stability selection with error bounds."""

from ..errors import SpecificationWarning
from ..products.bounds import selection_bound, selection_cutoff
from .coverage import coverage_table, pair_coverage
from .screening import Screen, screen_interactions
from .selectors import ImportanceSelector, LassoSelector, Selector, ThemeSelector
from .stability import StableSet, stability_selection, stable_set
from .terms import interaction_terms
from .transformer import InteractionTerms

__all__ = [
    "ImportanceSelector",
    "InteractionTerms",
    "LassoSelector",
    "Screen",
    "Selector",
    "SpecificationWarning",
    "StableSet",
    "ThemeSelector",
    "coverage_table",
    "interaction_terms",
    "pair_coverage",
    "screen_interactions",
    "selection_bound",
    "selection_cutoff",
    "stability_selection",
    "stable_set",
]
