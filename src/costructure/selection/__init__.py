"""Judging models on rows that they have not seen, and choosing among them."""

from .backward import BackwardSelection, backward_selection
from .themecv import THEMECV
from .validation import Validation, cross_validate, validate

__all__ = [
    "THEMECV",
    "BackwardSelection",
    "Validation",
    "backward_selection",
    "cross_validate",
    "validate",
]
