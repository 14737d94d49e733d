"""Judging models on rows that they have not seen, and choosing among them."""

from .backward import BackwardSelection, backward_selection
from .validation import Validation, cross_validate

__all__ = ["BackwardSelection", "Validation", "backward_selection", "cross_validate"]
