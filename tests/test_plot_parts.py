"""The parts of figures that need no fitted model: data, thinning, axes and layout."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from drawn import records, words

from costructure import plots
from costructure.plots import offline
from costructure.plots.spectra import axis_of, outline
from costructure.plots.style import source, thinned


def test_source_keeps_what_tells_values_apart():
    frame = pd.DataFrame({"a": [1000.0001, 1000.0002, np.nan], "b": [1 / 3, np.inf, 2e-9 / 3]})
    assert source(frame.assign(c=["x", None, 3]))["values"] == (
        {"a": 1000.0001, "b": 0.3333, "c": "x"},
        {"a": 1000.0002, "b": None, "c": None},
        {"a": None, "b": 6.667e-10, "c": 3},
    )
    with pytest.raises(ValueError, match="identifiers"):
        source(pd.DataFrame({"a.b": [1]}))


def test_thinning_keeps_the_extremes_and_says_so():
    points = np.random.default_rng(1).normal(size=(20_000, 2))
    kept, note = thinned(points, 500)
    assert len(set(kept)) == 500 and "500 of 20,000" in note
    assert set(np.argsort(-(points**2).sum(axis=1))[:20]) <= set(kept)
    assert np.array_equal(kept, thinned(points, 500)[0])
    assert thinned(points[:500], 500)[1] == ""


@pytest.mark.parametrize("seed", range(6))
def test_no_arrow_runs_through_a_box(seed):
    rng = np.random.default_rng(seed)
    names = [f"theme {k} " + "long " * rng.integers(8) for k in range(2 + seed * 13 // 5)]
    equations = {b: [a for a in names[:k] if rng.random() < 0.3] for k, b in enumerate(names)}
    equations[names[-1]] = list({names[0], *equations[names[-1]]})
    chart = plots.structure_diagram(dict.fromkeys(names, ["a"]), equations)
    boxes = records(chart, "edge")[["x", "y", "x2", "y2"]].to_numpy()
    assert len(boxes) == len(names)
    for a, b in combinations(boxes, 2):
        assert (a[2:] < b[:2]).any() or (b[2:] < a[:2]).any()
    arrows = records(chart, "arrow").groupby("arrow")
    assert len(arrows) == sum(map(len, equations.values()))
    for _, arrow in arrows:
        points = arrow[["x", "y"]].to_numpy()
        for start, end in pairwise(points):
            way = np.linspace(start, end, 50)
            inside = (way[:, None] > boxes[:, :2] + 0.5) & (way[:, None] < boxes[:, 2:] - 0.5)
            assert not inside.all(axis=2).any()


@pytest.mark.parametrize(
    ("themes", "equations", "shown"),
    [
        (None, None, "There is no theme yet."),
        ({"a": ["x", "y"], "b": None}, {"a": []}, "2 columns, in no equation"),
        ({"a": ["x_*"]}, {"a": ["a", "unknown"]}, "unknown"),
        ({}, {"a": "b", "b": "a"}, "The orange arrow closes a cycle, which a model may not have."),
    ],
)
def test_an_unfinished_structure_is_drawn(themes, equations, shown):
    assert shown in words(plots.structure_diagram(themes, equations))


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("NIR2_{}", 400, 402), ("{},5 nm", 400.5, 402.5), ("-{} ppm", -400, -402), ("a-{}", 400, 402)],
)
def test_an_axis_is_read_from_names(name, first, second):
    smooth = pd.DataFrame(np.sin(np.arange(40) / 5), [name.format(k) for k in range(400, 480, 2)])
    assert axis_of(smooth).values[:2].tolist() == [first, second]
    assert axis_of(smooth * np.resize([1, -1], 40)[:, None]) is None


def test_a_thinned_curve_keeps_its_narrow_peaks():
    curve = np.sin(np.arange(9001) / 500)
    curve[[1234, 7777]] = 5, -5
    kept = outline(curve, 200)
    assert len(kept) <= 200 and {0, 1234, 7777, 9000} <= set(kept)


def test_the_script_is_kept_on_disk_and_a_failure_to_make_it_is_survived(tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(offline, "_MAKE_BUNDLE", "raise SystemExit(1)")
    with pytest.warns(UserWarning, match="figures are left out"):
        assert "figures are left out" in offline.script.__wrapped__()
    monkeypatch.setattr(offline, "_MAKE_BUNDLE", "print('the bundle')")
    made = offline.script.__wrapped__()
    assert "the bundle" in made
    monkeypatch.setattr(offline, "_MAKE_BUNDLE", "raise SystemExit(1)")
    assert offline.script.__wrapped__() == made
