"""Figures, as Altair charts that show offline and export with no browser."""

from .circles import circle
from .diagrams import diagram, structure_diagram
from .figure import Figure
from .focusing import focus
from .profiles import weights
from .scores import observations

__all__ = [
    "Figure",
    "circle",
    "diagram",
    "focus",
    "observations",
    "structure_diagram",
    "weights",
]
