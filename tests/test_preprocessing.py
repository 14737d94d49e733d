"""Factors, non-detects, transforms, scaling, capping and patterns."""

import warnings

import numpy as np
import pandas as pd
import pytest
import shared_data
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.cross_decomposition import PLSRegression

from costructure import THEME, load
from costructure.errors import DataError, DataWarning, ExtrapolationWarning, ModelError
from costructure.preprocessing.transforms import best_powers, undo_yeo_johnson, yeo_johnson
from costructure.selection import cross_validate

THEMES, EQUATIONS = {"x": list("abcd"), "y": ["y"]}, {"y": ["x"]}
WITH_FACTOR = {"x": [*"abcd", "lot"], "y": ["y"]}


def model(themes=THEMES, n_components=2, **preprocess):
    return THEME(themes, EQUATIONS, n_components, preprocess=preprocess)


@pytest.fixture
def data():
    """Simulated: positive, skewed columns, a factor, and a response that follows their logs."""
    random = np.random.default_rng(0)
    logs = random.normal(size=(30, 1)) + 0.5 * random.normal(size=(30, 4))
    frame = pd.DataFrame(np.exp(logs), [f"s{i}" for i in range(30)], list("abcd"))
    lot = np.resize(["north", "south", "south", "east", "south"], 30)
    return frame.assign(lot=lot, y=np.exp(logs[:, 0] / 2 + (lot == "east") + logs[:, 1] / 4))


def with_cells(data, column, **cells):
    changed = data.astype({column: object})
    for row, value in cells.items():
        changed.loc[row, column] = value
    return changed


def test_a_factor_is_coded_as_in_the_analysis_of_mixed_data(data):
    fitted = THEME(WITH_FACTOR, EQUATIONS, 1, strength=1e7).fit(data)
    numbers, levels = data[list("abcd")], pd.get_dummies(data["lot"]).astype(float)
    coded = np.hstack([stats.zscore(numbers), (levels - levels.mean()) / levels.mean() ** 0.5])
    first = np.linalg.svd(coded)[0][:, 0]
    assert abs(np.corrcoef(first, fitted.scores_["x"]["x_1"])[0, 1]) > 1 - 1e-9

    columns = numbers.join(levels.add_prefix("lot="))
    by_hand = columns @ fitted.coef_["y"] + fitted.intercept_["y"]
    assert_allclose(by_hand, fitted.predict(data))


def test_a_factor_as_covariate_gives_least_squares(data):
    themes = THEMES | {"batch": ["lot"]}
    fitted = THEME(themes, {"y": ["x", "batch"]}, 4, covariates=["batch"]).fit(data)
    design = data[list("abcd")].join(pd.get_dummies(data["lot"])).astype(float)
    assert_allclose(fitted.predict(data)["y"], design @ np.linalg.lstsq(design, data["y"])[0])


def test_a_rare_or_new_level_is_predicted_and_flagged(data):
    rare = with_cells(data, "lot", s0="west")
    held_out = cross_validate(model(WITH_FACTOR), rare).predictions
    with pytest.warns(DataWarning, match="'lot' has a level never seen .* 's0'"):
        alone = model(WITH_FACTOR).fit(rare.drop("s0")).predict(rare.loc[["s0"]])
    assert_allclose(held_out.loc[["s0"]], alone, atol=1e-7)


def test_levels_match_despite_spaces_case_and_number_type(data):
    fitted = model(WITH_FACTOR).fit(data)
    assert_allclose(fitted.predict(with_cells(data, "lot", s0=" NORTH ")), fitted.predict(data))
    numbered = data.assign(lot=pd.factorize(data["lot"])[0])
    declared = model(WITH_FACTOR, factors=["lot"]).fit(numbered)
    assert_allclose(declared.predict(numbered.astype(float)), fitted.predict(data))


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("b", {"s4": "12,3 mg"}, "Row 's4', column 'b' holds text: '12,3 mg'"),
        ("b", {f"s{i}": f"{i},5" for i in range(30)}, "column 'b' holds text, and nearly every"),
        ("lot", {"s1": "South"}, "differ only in letter case .*: 'South', 'south'"),
        ("lot", {"s1": "south."}, "or a stray mark: 'south', 'south.'"),
        ("y", dict.fromkeys([f"s{i}" for i in range(30)], "good"), "theme 'y' is dependent"),
    ],
)
def test_doubtful_text_is_refused(data, column, cells, message):
    with pytest.raises(DataError, match=message):
        model(WITH_FACTOR).fit(with_cells(data, column, **cells))


def test_non_detects_take_the_documented_values(data):
    marked = with_cells(data, "a", s0="<LOD", s1="n.d.", s2="< 0.05", s3="> ULOQ", s4="< LLOQ")
    measured = data["a"].iloc[5:]
    half = measured.min() / 2
    by_hand = with_cells(data, "a", s0=half, s1=half, s2=0.025, s3=measured.max(), s4=half)
    fitted = model().fit(marked)
    assert_allclose(fitted.predict(marked), model().fit(by_hand).predict(by_hand))
    assert "4 non-detects" in fitted.summary()
    assert "1 cell above" in fitted.summary()
    assert "missing" not in fitted.summary()


def test_a_new_non_detect_takes_the_training_value(data):
    fitted, new = model().fit(data.iloc[:20]), data.iloc[20:]
    by_hand = with_cells(new, "a", s25=data["a"].iloc[:20].min() / 2)
    assert_allclose(fitted.predict(with_cells(new, "a", s25="<LOD")), fitted.predict(by_hand))


def test_logs_treat_zeros_as_non_detects_and_come_back_in_own_units(data, tmp_path):
    data.loc["s2", "c"] = 0.0
    model(transform="log").fit(data).save(tmp_path / "model")
    fitted = load(tmp_path / "model")
    logs = np.log(data.drop(columns="lot").replace(0.0, data["c"].drop("s2").min() / 2))
    assert_allclose(fitted.predict(data), np.exp(model().fit(logs).predict(logs)))
    assert "1 zero replaced" in fitted.summary()
    with pytest.raises(DataError, match="Row 's2', column 'c' is negative"):
        model(transform="log").fit(with_cells(data, "c", s2=-1.0))


def test_yeo_johnson_agrees_with_scipy():
    random = np.random.default_rng(1)
    values = np.column_stack([random.lognormal(size=80), 2 - random.gamma(2, size=80)])
    powers = best_powers(values, np.ones(80))
    for j in range(2):
        moved, power = stats.yeojohnson(values[:, j])
        assert powers[j] == pytest.approx(power, abs=1e-4)
        assert_allclose(yeo_johnson(values, powers)[:, j], moved, rtol=1e-3)
    assert_allclose(undo_yeo_johnson(yeo_johnson(values, powers), powers), values)


@pytest.mark.filterwarnings("ignore::costructure.errors.ExtrapolationWarning")
def test_a_transformed_response_stays_finite(data):
    fitted = model(y={"transform": "yeo-johnson"}).fit(data)
    assert np.isfinite(fitted.predict(data.assign(a=1e6, b=1e6))).all().all()


def test_the_automatic_transform_takes_skewed_columns_only(data):
    data = data.assign(a=np.linspace(1, 2, 30), b=np.arange(30) == 3, c=data["d"] ** 2)
    fitted = model(transform={"x": "auto"}).fit(data)
    by_hand = data.assign(c=np.log(data["c"]), d=np.log(data["d"]))
    assert_allclose(fitted.predict(data), model().fit(by_hand).predict(by_hand))


@pytest.mark.parametrize(("scale", "power"), [("unit", 1), ("pareto", 0.5), ("centre", 0)])
def test_each_scaling_gives_its_own_pls_component(data, scale, power):
    x = data[list("abcd")] * [1, 10, 100, 3]
    fitted = model(n_components=1, scale=scale).fit(x.join(data["y"]))
    pls = PLSRegression(1, scale=False).fit(x / x.std() ** power, data["y"])
    assert_allclose(fitted.predict(x)["y"], pls.predict(x / x.std() ** power), rtol=1e-6)


def test_a_far_cell_is_named_and_can_be_capped(data):
    wild = with_cells(data, "b", s6=1e4)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model().fit(data).predict(data)
    with pytest.warns(ExtrapolationWarning, match="row 's6', column 'b'"):
        assert abs(model().fit(data).predict(wild).loc["s6", "y"]) > 100
    with pytest.warns(ExtrapolationWarning, match="capped.*row 's6', column 'b'"):
        capped = model(cap=0.25).fit(data).predict(wild)
    limit = with_cells(data, "b", s6=data["b"].max() + 0.25 * np.ptp(data["b"]))
    assert_allclose(capped, model().fit(data).predict(limit))
    assert "held-out cell" in cross_validate(model(cap=0.25), wild).summary()


def test_capping_restores_chemyield():
    data, themes, equations, _ = shared_data.load("chemyield")
    q2 = [
        cross_validate(THEME(themes, equations, 3, preprocess={"cap": cap}), data).q2["yield"]
        for cap in (False, 0.5)
    ]
    assert q2[0] < 0.1, "the wild cells do harm this model"
    assert q2[1] > 0.4


@pytest.mark.parametrize(
    ("preprocess", "message"),
    [
        ({"transfrom": "log"}, "Did you mean 'transform'"),
        ({"scale": "big"}, "`scale` must be one of"),
        ({"cap": {"z": 1}}, "'z', which is not a theme"),
        ({"cap": -1}, "`cap` must be"),
        ({"factors": ["nope"]}, "'nope', which is in no theme"),
    ],
)
def test_a_wrong_option_is_named(data, preprocess, message):
    with pytest.raises(ModelError, match=message):
        model(**preprocess).fit(data)


def test_patterns_leave_exact_names_to_their_own_theme(data):
    named = data.rename(columns={"a": "NIR[1]", "b": "NIR[2]", "c": "NIR[3]", "y": "NIR[y]"})
    fitted = model({"x": ["NIR[*]"], "y": ["NIR[y]"]}).fit(named)
    assert list(fitted.weights_["x"].index) == ["NIR[1]", "NIR[2]", "NIR[3]"]
    with pytest.raises(DataError, match=r"MIR\*"):
        model({"x": ["MIR*"], "y": ["NIR[y]"]}).fit(named)
