import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from costructure.examples import diabetes, simulated_study


@pytest.mark.parametrize("make", [simulated_study, diabetes])
def test_every_column_is_complete_and_in_one_theme(make):
    example = make()
    assert sorted(sum(example.themes.values(), [])) == sorted(example.data.columns)
    assert np.isfinite(example.data.to_numpy()).all()


def test_the_simulated_study_has_the_published_shape_and_says_that_it_is_simulated():
    study = simulated_study()
    widths = {
        (dependent, len(study.themes[dependent])): [len(study.themes[name]) for name in predictors]
        for dependent, predictors in study.equations.items()
    }
    assert widths == {("intense", 9): [15, 5, 8, 3], ("iso", 9): [9, 3]}
    assert len(study.data) == 19
    assert study.description.startswith("Simulated")


def test_the_seed_decides_the_simulated_data():
    pd.testing.assert_frame_equal(simulated_study().data, simulated_study().data)
    assert not simulated_study(1).data.equals(simulated_study().data)


def test_diabetes_holds_the_values_of_scikit_learn():
    x, y = load_diabetes(return_X_y=True, scaled=False)
    np.testing.assert_array_equal(diabetes().data, np.column_stack([x, y]))
