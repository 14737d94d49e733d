"""A table and a plan as a model file. The app runs nothing else, so the command line agrees."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from costructure.model_file import ModelFile, Settings, ThemeSource
from costructure.model_text import model_text
from costructure.study import Study, study_of

from .mistakes import Mistake, whole_number_in
from .plan import Plan
from .table import Table

MODEL_FILE = "model.toml"
# The settings that are whole numbers, and the least that each may be.
COUNTS = {"max_components": 1, "cv": 2, "n_permutations": 0, "n_resamples": 0, "random_state": 0}


@dataclass(frozen=True, eq=False)
class Request:
    table: Table
    described: ModelFile
    caveat: str = ""  # Goes wherever the results go.

    def study(self) -> Study:
        study = study_of(self.described, self.table.upload.path.with_name(MODEL_FILE))
        said = (self.table.description or study.description, self.caveat)
        return replace(study, description=" ".join(filter(None, said)))

    def text(self, command: str = "fit") -> str:
        opening = f"Beside {self.described.data}, run: costructure {command} {MODEL_FILE}"
        remarks = filter(None, (opening, self.table.description, self.caveat))
        return model_text(self.described, list(remarks))

    def changing(self, **changes: Any) -> "Request":
        return replace(self, described=self.described.model_copy(update=changes))

    def matches(self, other: "Request | None") -> bool:
        """Whether another request gives the same results."""
        if other is None or other.table.upload.path != self.table.upload.path:
            return False
        return other.described == self.described


def request_of(table: Table, plan: Plan) -> Request:
    if not plan.complete_equations:
        raise Mistake("equations", "There is no equation yet. Say which themes explain another.")
    names = _names_in_study(table, plan)
    responses = set(plan.responses)
    entries: dict[str, Any] = {
        "themes": _themes(table, plan),
        "equations": plan.complete_equations,
        "groups": plan.groups,
        "weights": plan.weights,
        "limits": {names[name]: own for name, own in plan.limits.items() if name in responses},
        "settings": _settings(plan, [names[name] for name in plan.factors if name in names]),
    }
    return Request(table, ModelFile.model_validate(dict(table.source) | entries))


def _themes(table: Table, plan: Plan) -> dict[str, Any]:
    if not table.sheets:
        return plan.themes
    rows, themes = table.upload.sources()[0].rows, {}
    for theme, columns in plan.themes.items():
        if (sheet := table.sheet_of(columns)) is None:
            raise Mistake("themes", f"The columns of '{theme}' must all be on one sheet.")
        names = [table.sheets[sheet][column] for column in columns]
        themes[theme] = ThemeSource(sheet=sheet, rows=rows, columns=names)
    return themes


def _names_in_study(table: Table, plan: Plan) -> dict[str, str]:
    """For the columns in use. Where joined themes share a name, each puts its own before it."""
    on_sheet = {label: name for own in table.sheets.values() for label, name in own.items()}
    uses = Counter(on_sheet.get(label, label) for label in plan.owners)
    names = {}
    for theme in plan.used:
        for label in plan.themes[theme]:
            name = on_sheet.get(label, label)
            names[label] = f"{theme}.{name}" if uses[name] > 1 else name
    return names


def _settings(plan: Plan, factors: list[str]) -> Settings:
    def by_theme(name: str) -> dict[str, str]:
        return {t: own for t in plan.used if (own := plan.by_theme.get(t, {}).get(name))}

    counts = {
        theme: whole_number_in(
            text, "n_components", int(theme in plan.complete_equations), f"The count for '{theme}'"
        )
        for theme, text in by_theme("n_components").items()
        if theme not in plan.covariates
    }
    given: dict[str, Any] = {
        name: text if (name, text) == ("cv", "loo") else whole_number_in(text, name, least)
        for name, least in COUNTS.items()
        if (text := plan.settings.get(name))
    }
    preprocess = {"transform": by_theme("transform"), "scale": by_theme("scale")}
    return Settings(
        n_components=counts or None,
        covariates=[theme for theme in plan.covariates if theme in plan.used] or None,
        preprocess={k: own for k, own in (preprocess | {"factors": factors}).items() if own}
        or None,
        **given,
    )
