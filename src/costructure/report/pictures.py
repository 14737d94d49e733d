"""Figures as blocks of a page."""

import warnings
from typing import Any

from costructure import plots
from costructure.errors import CostructureWarning, InputError
from costructure.plots.offline import spec_json

from .blocks import Picture, Text
from .captions import CAPTIONS


class Gallery:
    """Draws the figures of one page. Only the first of each kind says how to read it."""

    def __init__(self) -> None:
        self._captions = dict(CAPTIONS)

    def draw(self, kind: str, *arguments: Any, **options: Any) -> Picture | Text:
        try:
            spec = spec_json(getattr(plots, kind)(*arguments, **options))
        except InputError as error:
            return Text(f"A figure was left out. {error}", "absent")
        except Exception as error:  # No figure is worth the analysis that waits to be written.
            said = f"A figure was left out: plots.{kind} failed unexpectedly, with {error!r}."
            warnings.warn(said, CostructureWarning, stacklevel=2)
            return Text(said, "absent")
        return Picture(kind, self._captions.pop(kind, ""), spec)
