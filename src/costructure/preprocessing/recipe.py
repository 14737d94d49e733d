"""The `preprocess` setting, checked and spelt out for each theme."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..errors import ModelError, listing, suggestion
from ..structure import Columns, Structure, as_names

CHOICES = {
    "transform": ("none", "log", "yeo-johnson", "auto"),
    "scale": ("unit", "pareto", "centre"),
    "fill": ("low-rank", "mean"),
}
OPTIONS = (*CHOICES, "cap", "factors")
FAR = 0.5  # A cell this many training ranges beyond the training range is far outside it.


@dataclass(frozen=True)
class Recipe:
    """Each option by theme."""

    transform: dict[str, str]
    scale: dict[str, str]
    fill: dict[str, str]
    cap: dict[str, float | None]
    factors: Columns

    def as_setting(self) -> dict[str, Any]:
        """The shortest `preprocess` with which THEME does the same."""
        setting: dict[str, Any] = {"factors": list(self.factors)} if self.factors else {}
        for option in (*CHOICES, "cap"):
            values, default = getattr(self, option), CHOICES.get(option, [None])[0]
            if changed := {theme: value for theme, value in values.items() if value != default}:
                same = len(set(values.values())) == 1
                setting[option] = next(iter(changed.values())) if same else changed
        return setting


def themes_with(option: str, structure: Structure, preprocess: Any) -> list[str]:
    """The themes for which a valid `preprocess` sets an option."""
    given = preprocess or {}
    shared = given.get(option, {})
    return [
        theme
        for theme in structure.themes
        if not isinstance(shared, Mapping)
        or theme in shared
        or (theme not in OPTIONS and option in given.get(theme, {}))
    ]


def recipe_of(structure: Structure, preprocess: Any, cap: float | None = None) -> Recipe:
    """A key is an option, with one value or a dict by theme, or a theme with its own options."""
    if not isinstance(preprocess, Mapping | None):
        raise ModelError('`preprocess` must be a dict, such as {"transform": "log"}.')
    given, themes = dict(preprocess or {}), [*structure.themes, *structure.unused]
    own = {theme: given.pop(theme) for theme in themes if theme in given and theme not in OPTIONS}
    for theme, options in own.items():
        if not isinstance(options, Mapping):
            raise ModelError(f"`preprocess` for '{theme}' must be a dict of {listing(OPTIONS)}.")
    for key in [*given, *(key for options in own.values() for key in options)]:
        if key not in OPTIONS:
            hint = suggestion(key, [*OPTIONS, *themes]) or f" They are {listing(OPTIONS)}."
            raise ModelError(f"'{key}' is not an option of `preprocess`.{hint}")

    def by_theme(option: str, default: Any) -> dict[str, Any]:
        shared = structure.per_theme(option, given.get(option, default), default)
        return {
            theme: _checked(option, own.get(theme, {}).get(option, value))
            for theme, value in zip(structure.order, shared, strict=True)
        }

    factors = [
        name for options in (given, *own.values()) for name in as_names(options.get("factors", ()))
    ]
    columns = [name for names in structure.themes.values() for name in names] if factors else []
    for name in factors:
        if name not in columns:
            raise ModelError(
                f"`factors` names '{name}', which is in no theme of an equation."
                + suggestion(name, columns)
            )
    transform, scale, fill = (by_theme(option, CHOICES[option][0]) for option in CHOICES)
    transform |= dict.fromkeys(structure.products, "none")
    scale |= dict.fromkeys(structure.products, "unit")
    return Recipe(transform, scale, fill, by_theme("cap", cap), tuple(factors))


def _checked(option: str, value: Any) -> Any:
    if option == "cap":
        if value is None or isinstance(value, bool):
            return FAR if value else None
        if isinstance(value, Real) and 0 <= float(value) < float("inf"):
            return float(value)
        raise ModelError(f"`cap` must be a margin of at least 0, or false, not {value!r}.")
    word = str(value).casefold().replace("_", "-").replace("center", "centre")
    if word not in CHOICES[option]:
        raise ModelError(f"`{option}` must be one of {listing(CHOICES[option])}, not {value!r}.")
    return word
