"""What each table of results holds, by its name in `tables()`."""

PAIR_SIZES = (
    "The coefficient is the change in the response for one unit of the product of the standardised "
    "columns. The effect is the same in standard deviations of the noise."
)

MEANINGS = {
    "equations": "Each equation's held-out Q² (q2), beside that with intermediate themes "
    "predicted (end_to_end) and those of PLS and ridge on the same rows, and its p-value against "
    "chance.",
    "validation": "Each response's held-out Q², its root mean square error, its mean error over "
    "its mean size (relative_error), and the share of errors within its limit, if it has one.",
    "held_out_predictions": "Each row as predicted by a model that never saw it.",
    "themes": "Whether each theme adds anything to the others (p_value), the R² that only it "
    "explains (unique) or that others explain too (shared), and the Q² lost without it (q2_loss).",
    "responses": "Each response's intercept, and its R² on the training rows, which flatters it.",
    "coefficients": "Coefficients in the columns' own units, after any transform. If the bootstrap "
    "ran, lower and upper bound their 95% intervals.",
    "component_coefficients": "Standardised coefficients of the responses on the predictor "
    "components, with p-values if the tests ran.",
    "components": "Each column's weight in, and correlation with, its theme's components. If the "
    "bootstrap ran, lower and upper bound the correlation's 95% interval.",
    "stability": "How well each component returns in the bootstrap. 1 is perfect.",
    "importance": "Each predictor's importance in the projection (VIP). Above 1 is above average.",
    "scores": "Each row's components, with mean 0 and variance 1, in the order of the data.",
    "effects": "Each column's effect on each response, in their own units: direct, through the "
    "themes in between (indirect), and in total.",
    "theme_effects": "The size of each theme's effects, in standard deviations of the responses. "
    "Sizes do not add up.",
    "diagnosis": "Each row's Hotelling T² and residual distance in each theme.",
    "diagnosis_limits": "The 99% limits of T² and of the residual distance in each theme.",
    "alarms": "Each limit that a row passes, with the columns that contribute most. The position "
    "counts rows from 1.",
    "selection": "The backward path. A model's name counts its components by theme, and its error "
    "is 1 - Q². These errors chose the model, so they are optimistic.",
    "selection_by_equation": "The backward path for each equation.",
    "selection_by_column": "The backward path for each response.",
    "findings": f"The pairs found to interact. {PAIR_SIZES} Look-alikes are pairs that fit nearly "
    "as well. A censored pair has a column with non-detects.",
    "closest": f"The pairs that came nearest to being found, which are not findings. {PAIR_SIZES}",
    "detectable": "How large an interaction these data would show four times in five, in standard "
    "deviations of the noise (effect) and in the response's units (coefficient). Smaller ones may "
    "well be there. There is no figure for a response that could not be screened.",
}
