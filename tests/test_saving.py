"""Saved models: whole, identical after loading, and refused clearly when they cannot be read."""

import json
import os
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from costructure import THEME, load
from costructure.errors import SavedModelError
from costructure.examples import simulated_study
from costructure.fitted.storage import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
STUDY = simulated_study()


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.costructure"
    THEME(STUDY.themes, STUDY.equations).fit(STUDY.data).save(path)
    return path


@pytest.mark.parametrize(
    "index",
    [
        STUDY.data.index,
        pd.RangeIndex(19),
        pd.date_range("2020-01-01", periods=19, name="day"),
        pd.MultiIndex.from_arrays([list("ab") * 9 + ["c"], range(19)], names=["lot", "run"]),
    ],
)
def test_a_loaded_model_is_the_same_model(tmp_path, index):
    data = STUDY.data.set_axis(index)
    model = THEME(STUDY.themes, STUDY.equations, {"paper": 1}, covariates=["filter"], focus=2)
    model.fit(data).save(tmp_path / "model")
    loaded = load(tmp_path / "model")

    assert loaded.predict(data).equals(model.predict(data))
    assert loaded.transform(data).equals(model.transform(data))
    assert loaded.scores_["paper"].equals(model.scores_["paper"])
    assert loaded.scores_["paper"].index.names == index.names
    assert loaded.summary() == model.summary()
    assert loaded.get_params() == model.get_params()


def test_a_model_of_arrays_still_gives_arrays(tmp_path):
    X, y = STUDY.data.to_numpy()[:, :8], STUDY.data.to_numpy()[:, -1]
    model = THEME().fit(X, y)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))


def test_the_file_holds_json_and_plain_arrays(saved):
    with ZipFile(saved) as archive:
        assert json.loads(archive.read("model.json"))["format_version"] == FORMAT_VERSION
        for name in set(archive.namelist()) - {"model.json"}:
            assert np.load(archive.open(name), allow_pickle=False).dtype != object


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_opens(version):
    model = load(SAVED / f"version_{version}.costructure")
    rows = pd.read_csv(SAVED / f"version_{version}_rows.csv", index_col=0)
    expected = pd.read_csv(SAVED / f"version_{version}_predictions.csv", index_col=0)
    np.testing.assert_allclose(model.predict(rows), expected, rtol=1e-10)


def test_a_newer_format_is_refused(saved):
    with ZipFile(saved, "w") as archive:
        archive.writestr("model.json", json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(SavedModelError, match="newer"):
        load(saved)


def test_damage_is_refused_or_harmless(saved):
    whole, expected = saved.read_bytes(), load(saved).predict(STUDY.data)
    refused = 0
    for place in np.random.default_rng(0).integers(len(whole), size=60):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            assert load(saved).predict(STUDY.data).equals(expected)
        except SavedModelError:
            refused += 1
    assert refused > 30
    for content in (b"", b"a,b\n1,2\n", whole[: len(whole) // 2]):
        saved.write_bytes(content)
        with pytest.raises(SavedModelError, match="damaged"):
            load(saved)


def test_a_failed_save_leaves_the_earlier_file(saved, monkeypatch):
    before = saved.read_bytes()

    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        THEME(STUDY.themes, STUDY.equations, 1).fit(STUDY.data).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_periods_as_row_labels_survive(tmp_path):
    months = pd.period_range("2020-01", periods=12, freq="M", name="month")
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), months, ["a", "b", "c"])
    THEME({"x": ["a", "b"], "y": ["c"]}, {"y": ["x"]}, 1).fit(data).save(tmp_path / "model")
    pd.testing.assert_index_equal(load(tmp_path / "model").scores_["x"].index, months)
