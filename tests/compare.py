"""Assertions that two fitted models, or two tables of predictions, agree."""

from numpy.testing import assert_allclose


def assert_same_scores(model, other, atol=1e-6):
    assert model.n_components_ == other.n_components_
    for theme, count in model.n_components_.items():
        if count:
            assert_allclose(model.scores_[theme], other.scores_[theme], atol=atol, err_msg=theme)


def assert_same_predictions(got, expected, atol=1e-6):
    """Compare the expected columns, in units of each one's size."""
    assert list(got.index) == list(expected.index)
    spread = expected.std(ddof=0)
    size = spread.where(spread > 1e-9 * expected.abs().max(), expected.abs().max())
    assert_allclose((got[expected.columns] - expected) / size, 0, atol=atol)
