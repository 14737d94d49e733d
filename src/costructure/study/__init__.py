"""Whole analyses, from a model file or a bundled example."""

from .analysis import Analysis, analyse, analyse_example, analyse_file, analyse_model
from .description import Study, study_of
from .screening import Screening, screen_file, screen_study

__all__ = [
    "Analysis",
    "Screening",
    "Study",
    "analyse",
    "analyse_example",
    "analyse_file",
    "analyse_model",
    "screen_file",
    "screen_study",
    "study_of",
]
