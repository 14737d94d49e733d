"""How to read each figure, by the name of the function in `costructure.plots` that draws it."""

CAPTIONS = {
    "diagram": "Arrows run from the predictor themes to the theme that they explain.",
    "predictions": "Each point is a row, predicted by a model that never saw it. The nearer the "
    "points lie to the diagonal, the better the response is predicted.",
    "relative_errors": "The size of the held-out errors, relative to the measured values. Errors "
    "within a response's reproducibility limit are no larger than a repeated measurement may give.",
    "contributions": "The unique part of R² is lost when the theme leaves the equation. The shared "
    "part is what the theme explains alone, but the other themes explain too.",
    "effects": "How far each theme moves the responses, in their standard deviations: directly, "
    "and through the themes in between. These sizes do not add up.",
    "component_table": "The standardised coefficient of each response on each predictor component. "
    "Where tests were run, * marks p ≤ 0.05 and ** marks p ≤ 0.01, with no correction for their "
    "number.",
    "coefficients": "How the response moves with each predictor column. Correlated columns share "
    "an effect, so an interval that excludes 0 does not single out a cause.",
    "circle": "Each column's correlation with two of its theme's components. Columns near the rim "
    "are well summarised: neighbours rise together, and opposites move against each other.",
    "observations": "Each row's scores on the theme's components. Rows that lie close are alike "
    "in this theme, and a row is high in the columns that point its way in the circle.",
    "weights": "What each column weighs in the components, in the order of the columns. Peaks and "
    "troughs mark the regions that a component draws on.",
    "focus": "The same theme at several values of focus. A higher focus draws the components "
    "towards tight bundles of correlated columns.",
    "path": "Backward selection drops one component at a time, and a model's name counts the "
    "components of each theme. These errors made the choice, so the lowest is optimistic.",
    "diagnosis": "A row beyond the limit of T² is extreme, but follows the theme's pattern. A row "
    "beyond the limit of residual distance breaks the pattern, and is worth checking.",
    "corners": "An interaction can be seen only if rows fall in all four corners: both low, both "
    "high, and each high while the other is low.",
    "interaction": "The response against one column, at several levels of the other. Lines that "
    "are not parallel suggest that the effect of one depends on the other.",
    "frequencies": "How often each term was selected over subsamples of the rows. Terms beyond "
    "the cutoff are the stable ones.",
}
