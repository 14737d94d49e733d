"""THEME: components that summarise themes of columns and serve the equations between them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimator import THEME
    from .loading import load
    from .selection import THEMECV
    from .tables import read_table

__version__ = "0.1.0"
__all__ = ["THEME", "THEMECV", "load", "read_table"]

# Imported on first use: scikit-learn takes seconds to load, and `--help` should not wait for it.
_HOMES = {"THEME": "estimator", "THEMECV": "selection", "load": "loading", "read_table": "tables"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'costructure' has no attribute '{name}'")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
