"""The quick form of benchmarks/calibration.py, and the examples of the manual."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import binom

ROOT = Path(__file__).resolve().parents[1]
study = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks/calibration.py")))


def assert_level_holds(called):
    """A test of exactly 5% fails this once in a thousand seeds."""
    assert called.sum() <= binom.ppf(0.999, len(called), study.ALPHA)


@pytest.mark.parametrize("name", study.DESIGNS)
def test_useless_themes_are_rarely_significant_and_useful_ones_often(name):
    lines = study.over_sizes(study.themes, study.DESIGNS[name], 100, rows=(20, 50))
    assert_level_holds(lines["useless"])
    assert lines.loc[50, "useful"].mean() > 0.4


def test_useless_components_are_rarely_significant_and_useful_ones_often():
    lines = study.over_sizes(study.components, study.PLAIN, 90)
    assert_level_holds(lines["useless second"])
    assert_level_holds(lines["of useless theme"])
    assert lines.loc[200, "useful"].mean() > 0.9


def test_coefficient_intervals_cover_without_being_vast():
    found = study.coefficient_coverage(study.PLAIN, 60)
    assert (found["covered"] >= 0.9).all() and (found["width"] < 1.6).all()


def test_prediction_intervals_cover():
    assert 0.87 <= study.over_sizes(study.predictions, study.PLAIN, 9)["covered"].mean() <= 0.96
