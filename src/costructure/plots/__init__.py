"""Figures, as Altair charts that show offline and export with no browser."""

from .figure import Figure

__all__ = ["Figure"]
