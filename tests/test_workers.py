"""Workers, progress and cancelling."""

import _thread
import io
import sys
import threading
import time

import pytest

from costructure import THEME
from costructure.errors import Cancelled
from costructure.examples import simulated_study
from costructure.resampling import Watcher, progress, watched
from costructure.resampling.workers import run
from costructure.selection import backward_selection


def slow_square(_, item):
    time.sleep(0.01)
    return item * item, threading.get_ident()


def test_a_long_job_is_shared_and_keeps_its_order():
    found = run(slow_square, None, range(40), n_jobs=2, label="Squaring")
    assert [square for square, _ in found] == [item * item for item in range(40)]
    assert len({thread for _, thread in found}) > 1


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_stops_the_job(n_jobs):
    started = []

    def task(_, item):
        started.append(slow_square(None, item))
        if item == 5:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        run(task, None, range(10_000), n_jobs=n_jobs, label="Squaring")
    assert len(started) < 1000


def test_a_watcher_follows_and_cancels_a_selection():
    class Impatient(Watcher):
        def show(self):
            if self.done == 2:
                self.cancel()

    study = simulated_study()
    with pytest.raises(Cancelled), watched(Impatient()) as watcher:
        backward_selection(THEME(study.themes, study.equations), study.data)
    assert (watcher.label, watcher.done) == ("Backward selection", 2)


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_shows_only_at_a_terminal(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    run(slow_square, None, range(3), n_jobs=1, label="Squaring")
    assert ("Squaring" in stream.getvalue()) == terminal


def test_the_error_is_the_one_that_a_single_worker_meets():
    def task(_, item):
        time.sleep(0.3 if item == 6 else 0.01)
        if item >= 6:
            raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 6"):
        run(task, None, range(20), n_jobs=3)
