"""Figures, as Altair charts that show offline and export with no browser."""

from .backward import path
from .circles import circle
from .diagrams import diagram, structure_diagram
from .figure import Figure
from .focusing import focus
from .held_out import predictions, relative_errors
from .influence import contributions, effects
from .menu import Plots
from .outliers import diagnosis
from .pairs import corners, interaction
from .profiles import weights
from .regression import coefficients, component_table
from .scores import observations
from .stability import frequencies

__all__ = [
    "Figure",
    "Plots",
    "circle",
    "coefficients",
    "component_table",
    "contributions",
    "corners",
    "diagnosis",
    "diagram",
    "effects",
    "focus",
    "frequencies",
    "interaction",
    "observations",
    "path",
    "predictions",
    "relative_errors",
    "structure_diagram",
    "weights",
]
