"""What THEME and THEMECV share: scikit-learn's conventions around a fitted model."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from .errors import DataError
from .fitted import FittedModel, write_model
from .fitted.diagnosis import Diagnosis, diagnose
from .fitted.effects import Effects, effects_of
from .fitted.model import Origin
from .fitted.summary import summarise
from .preprocessing.arguments import interpret
from .preprocessing.encoding import check_for_fitting, encode, row_weights, schema_of
from .preprocessing.recipe import recipe_of
from .preprocessing.table import Table, aligned, as_piece, table_of
from .resampling.learning import Setup
from .resampling.scoring import Yardstick, errors_of
from .settings import system_of
from .text import Summary

if TYPE_CHECKING:
    from .plots import Plots

_LABELLED = (pd.DataFrame, pd.Series, Mapping, Table)
_AS_GIVEN: dict[str, Any] = {"dtype": None, "ensure_all_finite": False}


class Request(NamedTuple):
    """A call to `fit`, checked and in arrays."""

    table: Table
    setup: Setup
    origin: Origin


class BaseTHEME(TransformerMixin, RegressorMixin, BaseEstimator):
    themes: Any
    equations: Any
    covariates: Any
    products: Any
    model_: FittedModel
    default_cap: ClassVar[float | None] = None

    def request(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Request:
        """Check the data and the settings against each other, and fit nothing yet."""
        if not isinstance(X, _LABELLED) or issparse(X):  # One sparse format is also a Mapping.
            X = check_array(X, **_AS_GIVEN, estimator=self, input_name="X")
        if y is not None and not isinstance(y, _LABELLED):
            y = check_array(y, **_AS_GIVEN, ensure_2d=False, estimator=self, input_name="y")
        reserved = [name for name in (sample_weight, groups) if isinstance(name, str)]
        table, structure, target = interpret(
            X, y, self.themes, self.equations, self.covariates, self.products, reserved
        )
        settings = {name: getattr(self, name) for name in self._settings()}
        recipe = recipe_of(structure, settings["preprocess"], self.default_cap)
        dataset = encode(table, schema_of(table, structure, recipe), sample_weight)
        check_for_fitting(table, dataset)
        inputs = () if isinstance(X, Mapping) else tuple(table.leading)
        origin = Origin(type(self).__name__, settings, inputs, target)
        return Request(table, Setup(dataset, system_of(structure, settings)), origin)

    def adopt(self, model: FittedModel) -> Self:
        """Become fitted."""
        self.model_ = model
        return self

    def predict(self, X: Any) -> Any:
        """Predict every dependent column or, after `fit(X, y)`, y's columns in y's shape."""
        return self._shaped(self._fitted.predict(self._new(X)), X)

    def transform(self, X: Any) -> Any:
        """The scores of every theme that X holds."""
        scores = self._fitted.transform(self._new(X))
        return scores if isinstance(X, _LABELLED) else scores.to_numpy(copy=True)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns that `transform` gives for an X like the one that `fit` was given."""
        model, inputs = self._fitted, self._fitted.origin.inputs
        table = table_of(pd.DataFrame(columns=list(inputs)))
        themes = [theme for theme in model.counts if not inputs or model.holds(table, theme)]
        return np.array(model.component_names(*themes), dtype=object)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R² of y or, with no y, its mean over each equation's columns and then over equations."""
        if y is not None:
            return self._score_of_y(X, y, sample_weight)
        model = self._fitted
        dataset = encode(model.table(self._new(X)), model.schema, sample_weight)
        predicted = model.predictor.predict(dataset, dataset.rows)
        errors = errors_of(predicted, dataset.measured, dataset.weights)
        return float(1 - Yardstick.of(dataset, dataset.rows).error(errors))

    def effects(self) -> Effects:
        """Direct, indirect and total effects of themes and variables, through chains."""
        return effects_of(self._fitted)

    def diagnose(self, X: Any, level: float = 0.99) -> Diagnosis:
        """Hotelling's T² and the residual distance in each theme, with limits and causes."""
        return diagnose(self._fitted, self._new(X), level)

    def summary(self) -> Summary:
        return summarise(self._fitted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `costructure.load` and `costructure predict` read."""
        write_model(self._fitted, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the findings and the figures to one HTML file that needs no network."""
        from .report import write_report

        write_report(self, path)

    @property
    def plot(self) -> "Plots":
        """The figures, such as `model.plot.circle("blend")`. Each is an Altair chart."""
        from .plots import Plots

        return Plots(self)

    @property
    def n_features_in_(self) -> int:
        if not self._fitted.origin.inputs:
            raise AttributeError("A model of tables by theme has no single X.")
        return len(self._fitted.origin.inputs)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if set(map(type, self._fitted.origin.inputs)) != {str}:
            raise AttributeError("X had no columns named by text.")
        return np.array(self._fitted.origin.inputs, dtype=object)

    @property
    def scores_(self) -> dict[str, pd.DataFrame]:
        """By theme: rows x components, each with mean 0 and variance 1."""
        return self._fitted.scores

    @property
    def weights_(self) -> dict[str, pd.DataFrame]:
        """By theme: columns x components. They turn standardised columns into scores."""
        return self._fitted.weights

    @property
    def correlations_(self) -> dict[str, pd.DataFrame]:
        """By theme: columns x components."""
        return self._fitted.correlations

    @property
    def coef_(self) -> dict[str, pd.DataFrame]:
        """By dependent theme: predictor columns x its own columns, in the columns' units."""
        return self._fitted.coef

    @property
    def intercept_(self) -> dict[str, pd.Series]:
        return self._fitted.intercept

    @property
    def component_coef_(self) -> dict[str, pd.DataFrame]:
        """By dependent theme: predictor components x its own columns, standardised."""
        return self._fitted.component_coef

    @property
    def importance_(self) -> dict[str, pd.Series]:
        """By dependent theme: each predictor column's VIP. Above 1 is above average."""
        return self._fitted.importance

    @property
    def n_components_(self) -> dict[str, int]:
        return self._fitted.counts

    @property
    def r2_(self) -> pd.Series:
        """R² of each dependent column on the training rows."""
        return self._fitted.r2

    @property
    def criterion_(self) -> float:
        """The logarithm of the criterion."""
        return self._fitted.solution.criterion

    @property
    def converged_(self) -> bool:
        return self._fitted.solution.converged

    @property
    def n_iter_(self) -> int:
        """The number of sweeps."""
        return self._fitted.solution.sweeps

    @property
    def notices_(self) -> list[str]:
        """What was done to the data or the settings, in sentences."""
        return self._fitted.notices

    @property
    def _fitted(self) -> FittedModel:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self.model_

    @classmethod
    def _settings(cls) -> tuple[str, ...]:
        code = cls.__init__.__code__  # As `get_params` finds them, at a hundredth of its cost.
        return tuple(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount])

    def _score_of_y(self, X: Any, y: Any, sample_weight: Any) -> float:
        """As scikit-learn's, but rows and columns are matched by label, and gaps skipped."""
        predicted, measured = pd.DataFrame(self.predict(X)), as_piece(y, "y")
        if isinstance(measured, pd.DataFrame):
            if isinstance(X, _LABELLED):
                measured = aligned(measured, predicted.index, "y", "X")
            target = self._fitted.origin.target
            names = list(target.columns) if target else self._fitted.structure.responses
            if set(measured.columns) <= set(names):
                predicted = predicted.iloc[:, [names.index(name) for name in measured.columns]]
        measured = np.asarray(measured, dtype=float)
        if measured.shape != predicted.shape:
            raise DataError(f"y has shape {measured.shape}, and the predictions {predicted.shape}.")
        weights = row_weights(self._fitted.table(self._new(X)), sample_weight)
        pairs = zip(measured.T, predicted.to_numpy().T, ~np.isnan(measured.T), strict=True)
        scores = [r2_score(a[seen], b[seen], sample_weight=weights[seen]) for a, b, seen in pairs]
        return float(np.mean(scores))

    def _new(self, X: Any) -> Any:
        if isinstance(X, _LABELLED):
            return X.to_frame().T if isinstance(X, pd.Series) and self._is_row(X) else X
        return validate_data(self, X, reset=False, **_AS_GIVEN)

    def _is_row(self, series: pd.Series) -> bool:
        return series.name not in self._fitted.schema.labels

    def _shaped(self, predictions: pd.DataFrame, X: Any) -> Any:
        shaped: Any = predictions
        if target := self._fitted.origin.target:
            shaped = predictions.loc[:, list(target.columns)]
            shaped = shaped.iloc[:, 0] if target.flat else shaped
        return shaped if isinstance(X, _LABELLED) else shaped.to_numpy(copy=True)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags
