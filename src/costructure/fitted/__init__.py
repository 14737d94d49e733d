"""What a fitted model is and does. Predicting from a saved one needs no compiled code."""

from .model import FittedModel
from .storage import read_model, write_model

__all__ = ["FittedModel", "read_model", "write_model"]
