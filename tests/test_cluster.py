"""Resampling on a local Dask cluster, on loopback."""

from pathlib import Path

import joblib
import pandas as pd
import pytest
from command_line import in_an_empty_folder, run

from costructure import THEME, THEMECV
from costructure.examples import simulated_study
from costructure.inference import bootstrap, permutation_test
from costructure.resampling import Watcher, watched
from costructure.resampling.clusters import on_scheduler
from costructure.resampling.learning import Setup
from costructure.selection import backward_selection, cross_validate

__all__ = ["in_an_empty_folder", "run"]

distributed = pytest.importorskip("distributed")
STUDY = simulated_study()
MODEL = THEME(STUDY.themes, STUDY.equations, preprocess={"cap": 0.1})
TUNED = THEMECV(STUDY.themes, STUDY.equations, max_components=2, cv=3)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local


def everything():
    plain = cross_validate(MODEL, STUDY.data)
    return [
        plain.by_column.assign(notices=str(plain.notices)),
        cross_validate(TUNED, STUDY.data, cv=3).predictions,
        backward_selection(MODEL, STUDY.data, cv=3).path,
        bootstrap(MODEL, STUDY.data, n_resamples=60).coef_lower["iso"],
        permutation_test(MODEL, STUDY.data, n_permutations=39).p_values.to_frame(),
    ]


def assert_same(found, expected):
    """A process that has just compiled the core rounds unlike one that loads it, by about 1e-15."""
    pd.testing.assert_frame_equal(found, expected, rtol=1e-11, atol=1e-12)


def test_a_cluster_gives_the_results_of_one_machine(cluster):
    expected = everything()
    with on_scheduler(cluster.scheduler_address):
        for pair in zip(everything(), expected, strict=True):
            assert_same(*pair)
        done = distributed.get_client().run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(done.values()) > 0


def test_the_data_is_sent_once_for_a_whole_selection(cluster, monkeypatch):
    sent = []

    def counting(setup, protocol):
        sent.append(setup)
        return Setup, (setup.dataset, setup.system)

    monkeypatch.setattr(Setup, "__reduce_ex__", counting)
    with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        selection = backward_selection(MODEL, STUDY.data, cv=4)
    assert len(selection.path) > 5
    assert len(sent) == 1


def test_losing_the_workers_that_hold_the_data_changes_nothing(cluster):
    expected = cross_validate(TUNED, STUDY.data).predictions

    class Saboteur(Watcher):
        lost = False

        def show(self):
            if self.done == 2 and not self.lost:
                self.lost = True
                client.restart_workers(list(client.scheduler_info()["workers"]))

    with (
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
        watched(Saboteur()) as watcher,
    ):
        found = cross_validate(TUNED, STUDY.data).predictions
    assert watcher.lost
    assert_same(found, expected)


def test_the_command_uses_a_scheduler(cluster, run):
    STUDY.data.to_csv("study.csv")
    Path("model.toml").write_text(
        'data = "study.csv"\nid = "product"\n[themes]\nfilter = ["filter_*", "retention"]\n'
        'smoke = ["*_intense"]\n[equations]\nsmoke = ["filter"]\n[settings]\ncv = 3\n'
    )
    alone, before = run("fit", "model.toml"), executed(cluster)
    assert alone[0] == 0
    assert run("fit", "model.toml", "--scheduler", cluster.scheduler_address)[:2] == alone[:2]
    assert executed(cluster) > before


def executed(cluster):
    with distributed.Client(cluster) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
