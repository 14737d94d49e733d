"""How to read each figure, by the name of the function in `costructure.plots` that draws it.

A figure's own subtitle says what is drawn. These say what to look for, and what not to conclude.
"""

CAPTIONS = {
    "diagram": "Arrows run from the predictor themes to the theme that they explain. Each theme "
    "is summed up in a few components, which carry its part in the equations.",
    "predictions": "Each point is a row, predicted by a model that never saw it. A cloud flatter "
    "than the line means that predictions stay near the mean; a curve, that a transform may help.",
    "relative_errors": "Compare each error with how far two measurements of one sample differ. "
    "An error of that size is about as small as the measurements allow.",
    "contributions": "A theme with a large unique part cannot be replaced by the others. One whose "
    "part is mostly shared may still matter, but these data cannot tell it from the others.",
    "effects": "Longer bars move the predicted responses more. They describe the fitted model, "
    "and are not a test.",
    "component_table": "Read a response's cells to see which components raise it and which lower "
    "it. A component's meaning is in the figures of its theme. Marks are not corrected for their "
    "number.",
    "coefficients": "Correlated columns share an effect between them, so even an interval that "
    "excludes 0 does not single out a cause.",
    "circle": "Name each component after the columns that follow it most closely. Columns on "
    "opposite sides move against each other, and those near 0 are hardly described here.",
    "observations": "Rows that lie close are alike in these components. A row is high in the "
    "columns whose correlations point its way.",
    "weights": "Peaks and troughs mark the regions that a component draws on.",
    "focus": "A higher focus draws the components towards tight bundles of correlated columns.",
    "path": "Each step drops one component. Where the error stays flat, a smaller model predicts "
    "about as well, and is easier to read.",
    "diagnosis": "Check the rows far beyond a limit for a slip in the data, or a sample of another "
    "kind. Passing a limit is no reason in itself to drop a row.",
    "corners": "An interaction can be seen only if rows fall in all four corners: both low, both "
    "high, and each high while the other is low.",
    "interaction": "The more the two slopes differ, the more the effect of one column depends on "
    "the other. See whether many rows show it, or only a few.",
    "frequencies": "Terms beyond the cutoff were selected in most subsamples of the rows, so they "
    "do not hang on a few of them.",
}
