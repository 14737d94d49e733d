"""Themes and equations, checked and ordered."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import translate
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, cast

from .errors import ModelError, listing, suggestion
from .product_themes import Pair, Products, products_of

Columns = tuple[Hashable, ...]


@dataclass(frozen=True)
class Structure:
    """The themes that take part and their equations, each in the order that the user gave."""

    themes: dict[str, Columns]
    equations: dict[str, tuple[str, ...]]
    covariates: tuple[str, ...]
    unused: tuple[str, ...]
    products: dict[str, Products]  # The themes whose columns are built from others.

    @cached_property
    def order(self) -> list[str]:
        """Arrays hold the themes sorted by name, so the order of listing changes no result."""
        return sorted(self.themes)

    @cached_property
    def needs(self) -> dict[str, tuple[str, ...]]:
        """The themes that each dependent theme or theme of products is computed from."""
        return self.equations | {theme: self.parents_of(theme) for theme in self.products}

    @cached_property
    def chain(self) -> list[str]:
        """The dependent themes, each after those that explain it."""
        ordered = TopologicalSorter(self.needs).static_order()
        return [theme for theme in ordered if theme in self.equations]

    @cached_property
    def predictors(self) -> list[str]:
        """The themes that explain some other."""
        explaining = {theme for themes in self.equations.values() for theme in themes}
        return [theme for theme in self.themes if theme in explaining]

    @property
    def intermediates(self) -> list[str]:
        return [theme for theme in self.predictors if theme in self.equations]

    @property
    def with_components(self) -> list[str]:
        return [theme for theme in self.themes if theme not in self.covariates]

    @property
    def responses(self) -> list[Hashable]:
        return [column for theme in self.equations for column in self.themes[theme]]

    @property
    def pairs(self) -> list[Pair]:
        return [pair for products in self.products.values() for pair in products.pairs]

    @property
    def screened(self) -> list[str]:
        return sorted(theme for theme, own in self.products.items() if own.alpha is not None)

    def parents_of(self, theme: str) -> tuple[str, ...]:
        """The themes that hold the columns which a theme's products multiply."""
        columns = {column for pair in self.products[theme].pairs for column in pair}
        return tuple(name for name, own in self.themes.items() if not columns.isdisjoint(own))

    def searched_for(self, theme: str) -> list[str]:
        """The themes in which the screen seeks a theme's pairs: those in all its equations."""
        equations = [own for own in self.equations.values() if theme in own]
        among = self.products[theme].among
        return [
            name
            for name in self.order
            if all(name in own for own in equations)
            and name not in (*self.products, *self.covariates)
            and (among is None or name in among)
        ]

    def with_pairs(self, theme: str, pairs: tuple[Pair, ...]) -> "Structure":
        products = replace(self.products[theme], pairs=pairs)
        themes = self.themes | {theme: products.names(theme)}
        return replace(self, themes=themes, products=self.products | {theme: products})

    def per_theme(self, setting: str, value: Any, default: Any) -> list[Any]:
        """One value, or a dict by theme, as a list in the arrays' order."""
        if not isinstance(value, Mapping):
            return [value] * len(self.themes)
        for theme in value:
            _require_theme(theme, [*self.themes, *self.unused], f"`{setting}`")
        return [value.get(theme, default) for theme in self.order]


def as_names(names: Any) -> Columns:
    """One name, or several, as a tuple."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (names,)
    if isinstance(names, set | frozenset):
        return tuple(sorted(names, key=str))
    return tuple(names.tolist() if hasattr(names, "tolist") else names)


def match_patterns(
    themes: Mapping[str, Any], columns: Collection[Hashable], reserved: Iterable[Hashable] = ()
) -> dict[str, Columns]:
    """Expand names with `*` or `?`. A pattern that matches nothing stays, to be reported later.

    An exact name wins: a column may be called `a*`, and one that a theme lists is in no pattern.
    """
    listed = {theme: as_names(names) for theme, names in themes.items()}
    if not any(map(_has_wildcard, listed.values())):
        return listed
    known = columns if isinstance(columns, Mapping) else set(columns)
    exact = {name for names in listed.values() for name in names}.union(reserved)
    free = [column for column in columns if column not in exact]
    expanded = {}
    for theme, names in listed.items():
        found: dict[Hashable, None] = {}
        own: list[Hashable] = []
        for name in names:
            if name in known or not isinstance(name, str) or not set("*?") & set(name):
                own.append(name)
            elif matches := _matching(name, free):
                own += [column for column in matches if column not in found]
                found |= dict.fromkeys(matches)
            else:
                own.append(name)
        expanded[theme] = tuple(own)
    return expanded


def _has_wildcard(names: Columns) -> bool:
    try:
        text = "".join(cast(tuple[str, ...], names))
    except TypeError:
        text = "".join(map(str, names))
    return "*" in text or "?" in text


def _matching(pattern: str, columns: list[Hashable]) -> list[Hashable]:
    # Brackets are common in names, so they match themselves. Case is ignored as a last resort.
    expression = translate(pattern.strip().replace("[", "[[]"))
    for flags in (0, re.IGNORECASE):
        matches = re.compile(expression, flags).match
        if found := [column for column in columns if matches(str(column).strip())]:
            return found
    return []


def check_structure(
    themes: Any, equations: Any, covariates: Any = (), products: Any = None
) -> Structure:
    if not isinstance(themes, Mapping) or not themes:
        raise ModelError("`themes` must map each theme's name to its columns.")
    if not isinstance(equations, Mapping) or not equations:
        raise ModelError(
            "`equations` must map each dependent theme to the themes that explain it, "
            'such as {"taste": ["odour", "colour"]}.'
        )
    columns = {theme: as_names(names) for theme, names in themes.items()}
    if not isinstance(products, Mapping | None):
        raise ModelError('`products` must map a new theme\'s name to its pairs, or to "screen".')
    built = {theme: products_of(theme, given) for theme, given in (products or {}).items()}
    if twice := [theme for theme in built if theme in columns]:
        raise ModelError(f"Theme {listing(twice)} is in both `themes` and `products`.")
    columns |= {theme: own.names(theme) for theme, own in built.items()}
    links: dict[str, Any] = {theme: as_names(names) for theme, names in equations.items()}
    fixed: Any = as_names(() if covariates is None else covariates)
    _check_columns(columns)
    _check_equations(links, list(columns))
    for theme in fixed:
        _require_theme(theme, list(columns), "`covariates`")
        if theme in links:
            raise ModelError(f"Theme '{theme}' is a covariate, so it cannot also be dependent.")

    used = {*links, *(theme for names in links.values() for theme in names)}
    if empty := [theme for theme in columns if theme in used and not columns[theme]]:
        raise ModelError(f"Theme {listing(empty)} has no columns.")
    structure = Structure(
        {theme: names for theme, names in columns.items() if theme in used},
        links,
        tuple(theme for theme in columns if theme in fixed and theme in used),
        tuple(theme for theme in columns if theme not in used),
        {theme: own for theme, own in built.items() if theme in used},
    )
    _check_products(structure)
    _check_acyclic(structure.needs)
    return structure


def _check_products(structure: Structure) -> None:
    measured = [theme for theme in structure.predictors if theme not in structure.products]
    for theme, products in structure.products.items():
        if theme in structure.equations:
            raise ModelError(f"Theme '{theme}' holds products, so it cannot be dependent.")
        known = [column for name in measured for column in structure.themes[name]]
        for column in (column for pair in products.pairs for column in pair):
            if column not in known:
                raise ModelError(
                    f"Products '{theme}' name column '{column}', which is in no predictor theme."
                    + suggestion(column, known)
                )
        for name in products.among or ():
            _require_theme(name, measured, f"The screen for '{theme}'")
        if products.alpha is not None and not structure.searched_for(theme):
            raise ModelError(f"The screen for '{theme}' finds no theme that shares its equations.")


def _check_columns(themes: dict[str, Columns]) -> None:
    for theme in themes:
        if not isinstance(theme, str):
            raise ModelError(f"A theme's name must be text, not {theme!r}.")
    if len(set().union(*themes.values())) == sum(map(len, themes.values())):
        return
    owners: dict[Hashable, str] = {}
    for theme, columns in themes.items():
        for column in columns:
            if owners.get(column) == theme:
                raise ModelError(f"Column '{column}' is listed twice in theme '{theme}'.")
            if column in owners:
                raise ModelError(
                    f"Column '{column}' is in two themes, '{owners[column]}' and '{theme}'. "
                    "Keep it in one."
                )
            owners[column] = theme


def _check_equations(equations: dict[str, tuple[str, ...]], known: list[str]) -> None:
    for dependent, predictors in equations.items():
        _require_theme(dependent, known, "`equations`")
        for theme in predictors:
            _require_theme(theme, known, f"The equation of '{dependent}'")
            if predictors.count(theme) > 1:
                raise ModelError(f"The equation of '{dependent}' lists '{theme}' twice.")
        if not predictors:
            raise ModelError(f"The equation of '{dependent}' has no predictor theme.")


def _check_acyclic(needs: dict[str, tuple[str, ...]]) -> None:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = " -> ".join(f"'{theme}'" for theme in error.args[1])
        raise ModelError(f"The equations form a cycle: {cycle}. Remove one link.") from None


def _require_theme(theme: Any, known: list[str], where: str) -> None:
    if theme not in known:
        hint = suggestion(theme, known) or f" The themes are {listing(known, 12)}."
        raise ModelError(f"{where} names '{theme}', which is not a theme.{hint}")
