"""The errors and warnings that costructure raises."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave cannot be used. The message says what to do."""


class ModelError(InputError):
    """The themes, equations or settings do not describe a model."""


class DataError(InputError):
    """A table, or the file that holds it, cannot be used as it is."""


class SavedModelError(InputError):
    """A file is not a saved model that this version can open."""


class Cancelled(Exception):
    """The user stopped a long job."""


class CostructureWarning(UserWarning):
    """The base of every warning from this package."""


class ConvergenceWarning(CostructureWarning):
    """Some fits were still moving after the last sweep."""


class RankWarning(CostructureWarning):
    """A theme has fewer dimensions than the components asked of it."""


class DataWarning(CostructureWarning):
    """New rows had gaps or unknown levels, and were predicted all the same."""


class ExtrapolationWarning(DataWarning):
    """New cells lie far outside the training range."""


class SpecificationWarning(CostructureWarning):
    """A product term was built as asked, but is unlikely to mean what was intended."""


def listing(names: Sequence[object], most: int = 6) -> str:
    """Quote some names for a message, and count those that do not fit."""
    shown = ", ".join(f"'{name}'" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def needs_extra(what: str, package: str, extra: str) -> str:
    """The message for an optional package that is not installed."""
    return (
        f"{what} needs {package}, which is in the extra '{extra}'. "
        f"In a clone, install it with: pip install '.[{extra}]'"
    )


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    by_folded = {str(other).casefold(): other for other in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
