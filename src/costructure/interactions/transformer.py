"""Product terms as a step of a scikit-learn pipeline."""

from itertools import combinations
from math import comb
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..checks import one_of
from ..errors import DataError
from ..preprocessing.cleaning import learn_cleaner
from ..preprocessing.encoding import check_for_fitting, encode
from ..preprocessing.recipe import CHOICES, recipe_of
from ..preprocessing.schema import Schema
from ..preprocessing.table import table_of
from ..products.terms import standardise
from ..structure import Structure
from .coverage import coverage_table
from .inputs import check_size, frame_of, pairs_of, term_names
from .terms import learn_terms


class InteractionTerms(TransformerMixin, BaseEstimator):
    """Transform the parents, centre and scale them, multiply, and centre and scale again.

    New rows are built from the training constants. A gap in a parent is a gap in its terms.

    Parameters
    ----------
    pairs : "all", "covered" or a list of pairs of columns
        "covered" takes the pairs that pass `pair_coverage` on the training rows.
    transformation : "none", "log", "yeo-johnson" or "auto"
        As `transform` in THEME's `preprocess`, with the same treatment of zeros and non-detects.
    include_parents : bool
        Put the prepared parents before the terms, for a model that needs its main effects.
    min_per_corner : int
        For "covered".

    Attributes
    ----------
    constants_ : DataFrame
        As `interaction_terms` gives them.
    """

    def __init__(
        self,
        pairs: Any = "all",
        *,
        transformation: str = "none",
        include_parents: bool = False,
        min_per_corner: int = 4,
    ) -> None:
        self.pairs = pairs
        self.transformation = transformation
        self.include_parents = include_parents
        self.min_per_corner = min_per_corner

    def fit(self, X: Any, y: Any = None) -> Self:
        transformation = one_of("transformation", self.transformation, CHOICES["transform"])
        frame = self._frame(X, reset=True)
        pairs = pairs_of(self._wanted(frame), frame)
        structure = Structure({"parents": tuple(pairs.parents)}, {}, (), (), {})
        schema = Schema(structure, recipe_of(structure, {"transform": transformation}), {})
        table = table_of(frame)
        dataset = encode(table, schema)
        check_for_fitting(table, dataset)
        cleaner = learn_cleaner(dataset, dataset.rows)
        parents, parent_scaling = standardise(cleaner.apply(dataset, dataset.rows))
        _, self._term_scaling, self.constants_ = learn_terms(parents, pairs)
        self._columns, self._pairs, self._schema = frame.columns, pairs, schema
        self._cleaner, self._parent_scaling = cleaner, parent_scaling
        return self

    def transform(self, X: Any) -> Any:
        """A DataFrame, matched by label, gives a DataFrame; an array gives an array."""
        check_is_fitted(self, "constants_")
        frame, pairs = self._frame(X, reset=False), self._pairs
        check_size(len(pairs.names), len(frame))
        dataset = encode(table_of(frame), self._schema)
        parents = self._parent_scaling.apply(self._cleaner.apply(dataset, dataset.rows))
        terms = self._term_scaling.apply(parents[:, pairs.left] * parents[:, pairs.right])
        if self.include_parents:
            terms = np.hstack([parents, terms])
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(terms, X.index, self.get_feature_names_out(), copy=False)
        return terms

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The output's names, all text, since scikit-learn refuses a mixture."""
        check_is_fitted(self, "constants_")
        names = self._columns.tolist() if input_features is None else list(input_features)
        if len(names) != len(self._columns):
            raise DataError(
                f"input_features should have length equal to the {len(self._columns)} columns "
                f"that were fitted, not {len(names)}."
            )
        if names != list(getattr(self, "feature_names_in_", names)):
            raise DataError("input_features is not equal to feature_names_in_.")
        pairs = self._pairs
        parents = [str(names[self._columns.get_loc(parent)]) for parent in pairs.parents]
        terms = term_names(parents, pairs.left, pairs.right)
        return np.array(parents + terms if self.include_parents else terms, dtype=object)

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            if reset:
                if len(X) == 0:
                    raise DataError("`X` has no rows.")
                validate_data(self, X, skip_check_array=True)
            return frame_of(X, "`X`")
        values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, columns=None if reset else self._columns)

    def _wanted(self, frame: pd.DataFrame) -> Any:
        if not isinstance(self.pairs, str):
            return self.pairs
        rule, width = one_of("pairs", self.pairs, ("all", "covered")), frame.shape[1]
        if width < 2:
            raise DataError(f"A pair takes 2 columns, but `X` has {width} feature(s).")
        if rule == "all":
            check_size(comb(width, 2), len(frame))
            return combinations(frame.columns.tolist(), 2)
        table = coverage_table(frame, self.min_per_corner)
        if not table["covered"].any():
            raise DataError(f"No pair is covered on these {len(frame)} rows. See `coverage_table`.")
        return table[table["covered"]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
