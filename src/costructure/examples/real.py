"""The diabetes study that ships with scikit-learn, split into themes."""

from sklearn.datasets import load_diabetes

from costructure.examples.example import Example

_READABLE_NAMES = {
    "bp": "blood_pressure",
    "s1": "cholesterol",
    "s2": "ldl",
    "s3": "hdl",
    "s4": "cholesterol_to_hdl",
    "s5": "log_triglycerides",
    "s6": "glucose",
    "target": "progression",
}


def diabetes() -> Example:
    """Real data: 442 patients, ten baseline measurements and the disease a year later."""
    data = load_diabetes(as_frame=True, scaled=False).frame.rename(columns=_READABLE_NAMES)
    data.index = (data.index + 1).rename("patient")
    return Example(
        name="diabetes",
        description=(
            "Real data: baseline measurements of 442 diabetes patients, and the progression of "
            "the disease a year later. From Efron, Hastie, Johnstone and Tibshirani (2004), "
            "Least Angle Regression, as distributed with scikit-learn. The themes are this "
            "package's choice."
        ),
        data=data,
        themes={
            "person": ["age", "sex"],
            "body": ["bmi", "blood_pressure"],
            "serum": [
                "cholesterol",
                "ldl",
                "hdl",
                "cholesterol_to_hdl",
                "log_triglycerides",
                "glucose",
            ],
            "disease": ["progression"],
        },
        equations={"disease": ["person", "body", "serum"]},
    )
