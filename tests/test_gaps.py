"""Missing cells, and rows that lack a whole theme."""

import numpy as np
import pandas as pd
import pytest
import shared_data
from numpy.testing import assert_allclose

from costructure import THEME, load
from costructure.core.filling import expect
from costructure.errors import DataError, DataWarning
from costructure.selection import backward_selection, cross_validate

THEMES = {"a": list("abcdef"), "b": list("ghi"), "mid": list("jk"), "end": list("lmn")}
EQUATIONS = {"mid": ["a", "b"], "end": ["mid", "b"]}
ONE = {"mid": ["a", "b"]}


def study(rows=40, seed=0):
    """Simulated: one factor in each predictor theme, which drive the others."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows, 1))
    signal = np.hstack([a.repeat(6, 1), b.repeat(3, 1), (a + b).repeat(2, 1), a.repeat(3, 1)])
    values = signal + 0.3 * random.normal(size=signal.shape) + np.arange(14)
    return pd.DataFrame(values, [f"s{i}" for i in range(rows)], list("abcdefghijklmn"))


def holed(data, columns, share=0.1, seed=1):
    gaps = np.random.default_rng(seed).random((len(data), len(columns))) < share
    return data.assign(**data[columns].mask(gaps))


def test_a_gap_gets_its_conditional_expectation():
    random = np.random.default_rng(0)
    factors = np.linalg.qr(random.normal(size=(7, 3)))[0] * [3.0, 2.0, 1.0]
    covariance = factors @ factors.T + 0.4 * np.eye(7)
    row, gaps = random.normal(size=7), np.isin(np.arange(7), [1, 4, 5])
    expected = covariance[gaps][:, ~gaps] @ np.linalg.solve(covariance[~gaps][:, ~gaps], row[~gaps])

    filled = np.where(gaps, np.nan, row)[None]
    expect(filled.copy(), np.ascontiguousarray(factors), 0.4, filled)
    assert_allclose(filled[0, gaps], expected)


def test_filling_with_means_equals_doing_it_by_hand():
    data = holed(study(), THEMES["a"])
    ours = THEME(THEMES, EQUATIONS, preprocess={"fill": "mean"}).fit(data)
    by_hand = THEME(THEMES, EQUATIONS).fit(data.fillna(data.mean()))
    assert_allclose(ours.coef_["mid"], by_hand.coef_["mid"], atol=1e-8)
    assert f"{data.isna().sum().sum()} missing predictor cells filled" in ours.summary()


def test_a_new_gap_is_filled_from_its_theme_and_flagged():
    data = study()
    new, errors = holed(study(200, seed=5), THEMES["a"], 0.4), {}
    for fill in ("mean", "low-rank"):
        model = THEME(THEMES, ONE, 1, preprocess={"fill": fill}).fit(data)
        with pytest.warns(DataWarning) as caught:
            gaps = model.predict(new) - model.predict(study(200, seed=5))
        assert any("filled" in str(warning.message) for warning in caught)
        errors[fill] = (gaps**2).mean().mean()
    assert errors["low-rank"] < errors["mean"] / 4


@pytest.mark.filterwarnings("ignore::costructure.errors.DataWarning")
@pytest.mark.parametrize("preprocess", [None, {"transform": "yeo-johnson", "cap": 0.1}])
def test_cross_validation_learns_everything_again_in_each_fold(preprocess):
    data = holed(study(20), list("abcdefghijklmn"))
    data.loc["s3", THEMES["b"]] = np.nan
    data.loc["s4", THEMES["mid"]] = np.nan
    model = THEME(THEMES, EQUATIONS, preprocess=preprocess)
    by_hand = pd.concat([model.fit(data.drop(row)).predict(data.loc[[row]]) for row in data.index])
    assert_allclose(cross_validate(model, data).predictions, by_hand, atol=1e-6)


def test_a_response_is_regressed_on_its_measured_rows():
    data = holed(study(), ["j"], 0.3)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(data))
    model = THEME(THEMES, ONE).fit(data, sample_weight=weights)
    design = np.column_stack([np.ones(len(data)), model.scores_["a"], model.scores_["b"]])
    for column in "jk":
        seen, root = data[column].notna().to_numpy(), np.sqrt(weights)
        slopes = np.linalg.lstsq((design * root[:, None])[seen], (data[column] * root)[seen])[0]
        assert_allclose(model.predict(data)[column], design @ slopes, atol=1e-8)


def test_a_missing_response_counts_in_no_error():
    data = holed(study(), ["j"], 0.3)
    result = cross_validate(THEME(THEMES, ONE), data)
    errors = (result.predictions - data[["j", "k"]]) ** 2
    assert result.predictions.notna().all().all()
    assert_allclose(result.q2, 1 - errors.mean() / data[["j", "k"]].var(ddof=0))
    assert backward_selection(THEME(THEMES, ONE), data).path["error"].notna().all()


def test_an_intermediate_theme_is_predicted_row_by_row():
    data = study()
    model, new = THEME(THEMES, EQUATIONS).fit(data), data.copy()
    new.loc[["s1", "s2"], THEMES["mid"]] = np.nan
    with pytest.warns(DataWarning, match="2 rows lack theme 'mid': 's1', 's2'"):
        mixed = model.predict(new)
    chained, measured = model.predict(data.drop(columns=THEMES["mid"])), model.predict(data)
    assert not np.allclose(chained, measured)
    assert_allclose(mixed.loc[["s1", "s2"]], chained.loc[["s1", "s2"]])
    assert_allclose(mixed.drop(["s1", "s2"]), measured.drop(["s1", "s2"]))


def test_a_row_that_lacks_a_theme_is_taken_as_average_and_flagged(tmp_path):
    data = study()
    data.loc["s7", THEMES["a"]] = np.nan
    THEME(THEMES, ONE).fit(data).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert "1 row lacks theme 'a': 's7'" in model.summary()
    with pytest.warns(DataWarning, match="lacks theme 'a': 's7'"):
        assert_allclose(model.predict(data), model.predict(data.fillna(data.mean())))


def test_an_empty_predictor_gets_no_weight_and_an_empty_response_is_refused():
    model = THEME(THEMES, ONE).fit(study().assign(a=np.nan))
    without = THEME(THEMES | {"a": list("bcdef")}, ONE).fit(study())
    assert (model.coef_["mid"].loc["a"] == 0).all()
    assert_allclose(model.coef_["mid"].drop("a"), without.coef_["mid"], atol=1e-7)
    with pytest.raises(DataError, match="Response 'j' has no values"):
        THEME(THEMES, ONE).fit(study().assign(j=np.nan))


def test_an_infinite_cell_is_named():
    data = study()
    data.loc["s9", "c"] = -np.inf
    with pytest.raises(DataError, match="Row 's9', column 'c' is infinite"):
        THEME(THEMES, ONE).fit(data)


@pytest.mark.filterwarnings("ignore::costructure.errors.CostructureWarning")
def test_low_rank_filling_beats_means_on_real_data():
    gains = []
    for name, main in {"ldpe": "quality", "wine": "taste", "tomato": "sensory"}.items():
        data, themes, equations, groups = shared_data.load(name)
        columns = [column for theme in equations[main] for column in themes[theme]]
        errors = [
            [
                cross_validate(
                    THEME(themes, {main: equations[main]}, preprocess={"fill": fill}),
                    holed(data, columns, seed=seed),
                    groups=groups,
                ).error
                for fill in ("mean", "low-rank")
            ]
            for seed in range(20)
        ]
        gains.append(-np.diff(np.mean(errors, axis=0))[0])
    assert min(gains) >= 0
    assert np.mean(gains) > 0.01
