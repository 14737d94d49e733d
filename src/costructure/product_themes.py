"""Themes of product terms: declared as pairs of columns, or left to the interaction screen."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from .errors import ModelError, listing

Pair = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class Products:
    pairs: tuple[Pair, ...]
    alpha: float | None = None  # The screen's level, if the screen chooses the pairs.
    among: tuple[str, ...] | None = None  # The themes that it searches, unless it searches all.

    def names(self, theme: str) -> tuple[str, ...]:
        """A theme needs a column, so one without pairs holds a constant."""
        return tuple(f"{left}_x_{right}" for left, right in self.pairs) or (f"{theme} (none)",)


def products_of(theme: str, given: Any) -> Products:
    """From a list of pairs, "screen", or a dict of `screen` (theme names) and `alpha`."""
    if isinstance(given, str) and given.casefold() == "screen":
        given = {}
    if isinstance(given, Mapping):
        alpha, among = given.get("alpha", 0.05), given.get("screen")
        if unknown := [key for key in given if key not in ("screen", "alpha")]:
            raise ModelError(
                f"Products '{theme}' take 'screen' and 'alpha', not {listing(unknown)}."
            )
        if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
            raise ModelError(f"`alpha` of products '{theme}' must lie between 0 and 1.")
        among = [among] if isinstance(among, str) else among
        return Products((), float(alpha), tuple(among) if isinstance(among, Iterable) else None)

    pairs: dict[frozenset[Hashable], Pair] = {}
    for pair in given if _is_list(given) else [given]:
        if not _is_list(pair) or len(pair := tuple(pair)) != 2:
            raise ModelError(
                f"Products '{theme}' must be \"screen\", or a list of pairs of columns such as "
                f'[["sugar", "acid"]], but hold {pair!r}.'
            )
        if frozenset(pair) in pairs:
            raise ModelError(f"Products '{theme}' list the pair {listing(pair)} twice.")
        pairs[frozenset(pair)] = pair
    return Products(tuple(pairs.values()))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
