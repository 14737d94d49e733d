"""`model.plot`: every figure of a model, drawn from what the model holds where that is enough."""

from collections.abc import Sequence
from typing import Any

from ..errors import DataError, ModelError, listing
from ..fitted.diagnosis import Diagnosis
from ..text import summary_of
from . import backward, circles, diagrams, focusing, held_out, influence, outliers, profiles, scores
from . import regression as linear
from .choice import FIRST_TWO, fitted_of, training_table
from .figure import Figure

_CALLS = {
    "diagram": "",
    "circle": "theme, (1, 2)",
    "observations": "theme, colour=",
    "weights": "theme",
    "focus": "theme",
    "path": "",
    "predictions": "",
    "relative_errors": "limits",
    "component_table": "dependent, test=",
    "coefficients": "response=, bootstrap=",
    "contributions": "test",
    "effects": "",
    "diagnosis": "data",
}


class Plots:
    """Each method gives an Altair chart. The functions of `costructure.plots` have the details."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __repr__(self) -> str:
        lines = [
            f"  {f'{name}({arguments})':<38}{getattr(self, name).__doc__ or ''}".splitlines()[0]
            for name, arguments in _CALLS.items()
        ]
        fitted = getattr(self._model, "model_", None)
        themes = [theme for theme, count in fitted.counts.items() if count] if fitted else []
        state = f"Themes with components: {listing(themes, 15)}." if fitted else "Call `fit` first."
        return summary_of("\n".join(["Figures, as model.plot.<name>(...):", *lines]), state)

    def diagram(self, q2: Any = None) -> Figure:
        """Themes and equations, with components and Q².

        Before `fit`, it draws the structure alone.
        """
        model = self._model
        if hasattr(model, "model_") or model.themes is None:
            return diagrams.diagram(model, q2)
        return diagrams.structure_diagram(model.themes, model.equations, model.covariates)

    def circle(self, theme: str, components: Any = FIRST_TWO, **options: Any) -> Figure:
        """A theme's columns on two components.

        The options are `responses`, `labels` and `spectrum`.
        """
        return circles.circle(self._model, theme, components, **options)

    def observations(
        self,
        theme: str,
        components: Any = FIRST_TWO,
        colour: Any = None,
        data: Any = None,
        *,
        labels: int | None = None,
    ) -> Figure:
        """The rows on two components, coloured by any column."""
        return scores.observations(self._model, theme, components, colour, data, labels=labels)

    def weights(
        self, theme: str, components: Any = None, *, spectrum: bool | None = None
    ) -> Figure:
        """A theme's weights, as bars or along a spectrum."""
        return profiles.weights(self._model, theme, components, spectrum=spectrum)

    def focus(
        self, theme: str, data: Any = None, values: Any = focusing.FOCUS_VALUES, **options: Any
    ) -> Figure:
        """How a theme's circle changes with `focus`.

        The options are `components`, and the `y` and `sample_weight` that go with `data`.
        """
        return focusing.focus(self._model, theme, data, values, **options)

    def path(
        self,
        level: str = "overall",
        measure: str | Sequence[str] = ("error", "r2"),
        highlight: str | None = None,
        *,
        responses: Any = None,
        selection: Any = None,
    ) -> Figure:
        """The backward path, with the chosen model marked."""
        if selection is None and (tuning := fitted_of(self._model).tuning):
            selection = tuning.tables
        if selection is None:
            raise ModelError(
                "This model's settings were given, so it has no backward path. Fit a THEMECV that "
                "leaves them open, or pass `selection=backward_selection(model, data)`."
            )
        return backward.path(selection, level, measure, highlight, responses=responses)

    def predictions(self, responses: Any = None, *, validation: Any = None) -> Figure:
        """Held-out predictions against measured values."""
        return held_out.predictions(self._validation(validation), responses)

    def relative_errors(self, limits: Any = None, *, validation: Any = None) -> Figure:
        """Held-out errors in per cent, against limits."""
        return held_out.relative_errors(self._validation(validation), limits)

    def component_table(self, dependent: str | None = None, test: Any = None) -> Figure:
        """An equation's responses on its predictors' components."""
        return linear.component_table(self._model, self._dependent(dependent), test)

    def coefficients(
        self, dependent: str | None = None, response: Any = None, bootstrap: Any = None
    ) -> Figure:
        """A response's coefficients, with bootstrap intervals."""
        dependent = self._dependent(dependent, response)
        return linear.coefficients(self._model, dependent, response, bootstrap)

    def contributions(self, test: Any = None) -> Figure:
        """What each theme adds, from a permutation test."""
        if test is None:
            raise ModelError(
                "This figure shows a permutation test. Pass `permutation_test(model, data)`, "
                "from costructure.inference."
            )
        return influence.contributions(test)

    def effects(self, dependent: str | None = None, response: Any = None) -> Figure:
        """Direct and indirect effects, through chains."""
        fitted_of(self._model)
        return influence.effects(self._model.effects(), dependent, response)

    def diagnosis(self, data: Any = None, theme: str | None = None, level: float = 0.99) -> Figure:
        """Each row's T² against its residual distance.

        `data` is a table, the result of `diagnose`, or None for a THEMECV's training rows.
        """
        fitted_of(self._model)
        if isinstance(data, str):
            raise DataError(f"The first argument is a table. For one theme, pass `theme={data!r}`.")
        data = training_table(self._model) if data is None else data
        if data is None:
            raise DataError("This model does not keep its table. Give the rows to check as `data`.")
        found = data if isinstance(data, Diagnosis) else self._model.diagnose(data, level)
        return outliers.diagnosis(found, theme)

    def _validation(self, given: Any) -> Any:
        if given is not None:
            return given
        fitted_of(self._model)
        if training_table(self._model) is None:
            raise ModelError(
                "This figure shows held-out predictions, which a THEME or a loaded model does not "
                "hold. Pass `validation=cross_validate(model, data)`, from costructure.selection."
            )
        return self._model.validation_

    def _dependent(self, given: str | None, response: Any = None) -> str:
        """By default the theme of the response, or else the end of the chain."""
        structure = fitted_of(self._model).structure
        owners = [theme for theme in structure.chain if response in structure.themes[theme]]
        return (owners or structure.chain)[-1] if given is None else given
