"""Files that are read in pieces and kept on disk give the results of those read whole."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import in_an_empty_folder, run
from numpy.testing import assert_allclose

from costructure import THEME, THEMECV, load
from costructure.errors import DataWarning
from costructure.inference import bootstrap, draws
from costructure.predictions import prediction_table
from costructure.resampling import learning
from costructure.tables import disk, pieces, read_with_report

__all__ = ["in_an_empty_folder", "run"]

ROWS = 1500
THEMES = {"a": ["a0", "a1", "a2", "a3"], "b": ["b0", "b1", "b2"], "y": ["y0", "y1"]}
EQUATIONS = {"y": ["a", "b"]}
MODEL = """
data = "{name}"
id = "id"
{more}
[themes]
a = ["a*"]
b = ["b*"]
y = ["y*"]
[equations]
y = ["a", "b"]
[settings]
cv = 3
max_components = 2
n_permutations = 19
n_resamples = 10
"""


def simulated(rows=ROWS, gaps=0.0):
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, 3)) @ random.normal(size=(3, 9)) + random.random((rows, 9))
    values[random.random(values.shape) < gaps] = np.nan
    index = pd.Index([f"s{row}" for row in range(rows)], name="id")
    return pd.DataFrame(values.round(4), index, sum(THEMES.values(), []))


@pytest.fixture
def in_pieces(monkeypatch):
    def in_pieces():
        monkeypatch.setattr(pieces, "LARGE_BYTES", 1000)
        monkeypatch.setattr(pieces, "PIECE_BYTES", 20_000)
        monkeypatch.setattr(disk, "WINDOW_CELLS", 4000)
        monkeypatch.setattr("costructure.preprocessing.stack.SMALL", 100)
        monkeypatch.setattr("costructure.preprocessing.encoding.SMALL", 100)

    return in_pieces


def plain():
    simulated().to_csv("data.csv")
    return "data.csv", ""


def parquet():
    simulated().to_parquet("data.parquet")
    return "data.parquet", ""


def as_saved_by_a_laboratory():
    data = simulated(gaps=0.01).assign(b_site=["north", 'two\n"lines"', "south"] * (ROWS // 3))
    data = data.assign(lot=np.arange(ROWS) // 5, w=1 + np.arange(ROWS) % 2)
    text = data.to_csv(sep=";", decimal=",").split("\ns1400;")
    text[1] = "<0,1;" + text[1].partition(";")[2]  # The first non-detect comes late.
    Path("data.csv").write_text("Run 7\n\n" + "\ns1400;".join(text), encoding="utf-8-sig")
    return "data.csv", 'groups = "lot"\nweights = "w"'


@pytest.mark.parametrize("write", [plain, parquet, as_saved_by_a_laboratory])
def test_fit_and_predict_agree_with_the_whole_file(run, in_pieces, write):
    name, more = write()
    Path("model.toml").write_text(MODEL.format(name=name, more=more))

    def results(folder):
        status, summary, _ = run("fit", "model.toml", "--out", folder)
        assert status == 0
        predicted = run("predict", f"{folder}/model.costructure", name)[1]
        return summary, load(f"{folder}/model.costructure"), pd.read_csv(io.StringIO(predicted))

    summary, model, predicted = results("whole")
    in_pieces()
    chunked_summary, chunked, chunked_predicted = results("chunked")
    assert "in chunks" in chunked_summary
    assert "in chunks" not in summary
    assert_allclose(chunked.coef_["y"], model.coef_["y"], rtol=1e-7)
    assert_allclose(chunked.assess().table, model.assess().table, rtol=1e-7)
    pd.testing.assert_frame_equal(chunked_predicted, predicted, rtol=1e-7)


def test_a_fault_in_a_late_piece_is_named_by_its_row_in_the_file(run, in_pieces):
    lines = simulated().to_csv().splitlines()
    lines[1300] += ",1,2"
    Path("data.csv").write_text("\n".join(lines))
    Path("model.toml").write_text(MODEL.format(name="data.csv", more=""))
    whole = run("fit", "model.toml")
    in_pieces()
    assert run("fit", "model.toml") == whole
    assert "1301" in whole[2].replace(",", "")


def test_init_drafts_the_same_file(run, in_pieces):
    simulated().reset_index(drop=True).rename_axis("run").to_csv("data.csv")
    run("init", "data.csv", "--out", "whole.toml")
    in_pieces()
    run("init", "data.csv")
    drafted = Path("model.toml").read_text().splitlines()
    assert 'id = "run"' in "".join(drafted)
    kept = [line for line in drafted if "in chunks" not in line]
    assert drafted != kept == Path("whole.toml").read_text().splitlines()


def test_joined_and_held_out_tables_are_never_read_column_by_column(run, in_pieces, monkeypatch):
    data = simulated(2 * ROWS)
    train = data[:ROWS]
    train[THEMES["a"]][::-1].to_csv("a.csv")
    train.drop(columns=THEMES["a"]).to_csv("data.csv")
    data[ROWS:].set_axis(train.index).to_csv("last.csv")  # Other rows, under the same labels.
    text = MODEL.format(name="data.csv", more="").replace('["a*"]', '{ data = "a.csv" }')
    Path("model.toml").write_text(text + 'validation = "last.csv"')
    whole = [run(command, "model.toml")[1] for command in ("fit", "interactions")]
    in_pieces()
    monkeypatch.delattr(disk.DiskColumn, "take")
    monkeypatch.setattr(disk.DiskColumn, "__array__", None)
    for command, expected in zip(("fit", "interactions"), whole, strict=True):
        found = run(command, "model.toml")[1]
        assert found.count("in chunks") >= 2
        assert found.partition("\n\nReading")[0] in expected


def test_a_tall_tables_rows_are_compressed_once(run, monkeypatch):
    seen, compress = [], learning.compress

    def noting(values, rows, *more):
        seen.append(len(rows))
        return compress(values, rows, *more)

    monkeypatch.setattr(learning, "MOST_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(learning, "ROWS_PER_COLUMN_TO_REMEMBER", 1)
    monkeypatch.setattr(learning, "compress", noting)
    text = MODEL.format(name=plain()[0], more="").replace("n_resamples = 10", "n_resamples = 0")
    Path("model.toml").write_text(text)
    assert run("fit", "model.toml", "--n-jobs", 1)[0] == 0
    assert seen.count(ROWS) == 1


def test_predict_reviews_the_rows_once():
    data = simulated(60)
    model = THEMECV(THEMES, EQUATIONS, 1, strength=1, shrinkage=0, cv=3).fit(data)
    model.predict_interval(data)
    with pytest.warns(DataWarning, match="filled") as caught:
        prediction_table(model.model_, data[:3].assign(a0=np.nan), 0.9)
    assert len(caught) == 1


def test_columns_on_disk_are_those_of_the_file(in_pieces):
    in_pieces()
    frame = read_with_report(plain()[0], "id", chunked=True).frame
    assert set(map(type, frame.dtypes)) == {disk.OnDisk}
    parts = list(disk.in_parts(frame))
    assert len(parts) > 2
    assert pd.concat(parts).equals(simulated())


@pytest.mark.parametrize("products", [None, {"ab": [("a0", "b0")]}])
def test_a_tall_table_is_filled_in_blocks_nearly_as_at_once(monkeypatch, products):
    data = simulated(45_000, gaps=0.05)
    model = THEME(THEMES, {"y": ["a", "b", *(products or ())]}, products=products)
    complete = simulated(45_000).iloc[:2000]

    def error():
        return (model.fit(data).predict(complete) - complete[THEMES["y"]]).pow(2).mean() ** 0.5

    expected = error()
    monkeypatch.setattr(learning, "MOST_ROWS_AT_ONCE", 1000)
    assert not error().equals(expected)
    assert_allclose(error(), expected, rtol=0.01)


def test_a_column_that_is_seldom_measured_keeps_its_mean(monkeypatch):
    data = simulated(45_000)
    # It is in none of the evenly spaced rows.
    data["a3"] = (data["a3"] + 100).where(np.arange(len(data)) % 300 == 1)
    monkeypatch.setattr(learning, "MOST_ROWS_AT_ONCE", 1000)
    means = THEME(THEMES, EQUATIONS).fit(data).model_.predictor.preparation.mean
    assert means[3] == pytest.approx(data["a3"].mean(), abs=0.1)


@pytest.mark.parametrize("groups", [None, np.arange(6000) // 2])
def test_a_bootstrap_of_fewer_rows_is_scaled_to_them_all(monkeypatch, groups):
    def widths():
        found = bootstrap(THEME(THEMES, EQUATIONS, 1), simulated(6000), groups=groups)
        return found.coef_upper["y"] - found.coef_lower["y"], found.notices

    expected, _ = widths()
    monkeypatch.setattr(draws, "MOST_DRAWN_ROWS", 1000)
    found, [notice] = widths()
    assert "takes 1,000 of" in notice
    assert_allclose(found, expected, rtol=0.15)
