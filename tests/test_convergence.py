"""Nearly every fit converges, and one that does not says so."""

import warnings
from itertools import product

import pytest
from compare import assert_same_scores
from shared_data import COMPLETE, load
from simulated import planted
from twin import Twin

from costructure import THEME
from costructure.errors import ConvergenceWarning
from costructure.selection import backward_selection, cross_validate

STRENGTHS = [0.1, 0.15, 0.2, 0.3, 0.5, 1.0, 2.0, 5.0, 10.0]


@pytest.mark.filterwarnings("ignore::costructure.errors.CostructureWarning")
def test_at_least_995_fits_in_1000_converge_on_public_data():
    converged = {}
    for name in COMPLETE:
        data, themes, equations, _ = load(name)
        for count, strength in product([1, 2, 3, 4], STRENGTHS):
            model = THEME(themes, equations, count, strength=strength).fit(data)
            converged[name, count, strength] = model.converged_
    unconverged = [case for case, done in converged.items() if not done]
    assert len(unconverged) <= 0.005 * len(converged), unconverged


@pytest.mark.filterwarnings("ignore::costructure.errors.RankWarning")
@pytest.mark.parametrize("name", ["wine", "cocktail", "ldpe", "tomato", "mobile"])
def test_a_converged_fit_at_a_low_strength_is_a_fixed_point(name):
    data, themes, equations, _ = load(name)
    model = THEME(themes, equations, 4, strength=0.1).fit(data)
    assert model.converged_
    assert Twin(data, themes, equations, 4, strength=0.1).move_to(model.scores_).sweep() < 1e-6


def test_an_unconverged_fit_says_so():
    data, themes, equations = planted()
    with pytest.warns(ConvergenceWarning):
        model = THEME(themes, equations, max_sweeps=2).fit(data)
    assert model.converged_ is False
    assert model.n_iter_ == 2
    assert "converge" in " ".join(model.notices_)
    assert all(notice in model.summary() for notice in model.notices_)


def test_a_converged_fit_is_silent_and_counts_its_sweeps():
    data, themes, equations = planted()
    with warnings.catch_warnings(action="error"):
        model = THEME(themes, equations).fit(data)
        just_enough = THEME(themes, equations, max_sweeps=model.n_iter_).fit(data)
    assert model.converged_ is True
    assert model.notices_ == []
    assert_same_scores(model, just_enough, atol=0)
    assert THEME(themes, equations, tol=1e-2).fit(data).n_iter_ < model.n_iter_


@pytest.mark.parametrize("run", [THEME.fit, cross_validate, backward_selection])
def test_a_batch_of_unconverged_fits_warns_once(run):
    data, themes, equations = planted()
    with pytest.warns(ConvergenceWarning) as caught:
        run(THEME(themes, equations, max_sweeps=1, n_starts=2), data)
    assert [warning.category for warning in caught] == [ConvergenceWarning]
