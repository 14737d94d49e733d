"""Showing how far a long job has come, and stopping it.

The outermost stage is the one that is shown. At a terminal or in a notebook that is a bar, which
appears only once the job has proved to be long.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from time import monotonic
from typing import Any

from ..errors import Cancelled

QUIET_SECONDS = 0.7


class Watcher:
    """Follows the jobs started under `watched`. Any thread may read it, or call `cancel`."""

    def __init__(self) -> None:
        self.label, self.done, self.total = "", 0, 0
        self._cancelled = Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("The job was cancelled.")

    def show(self) -> None:
        """Called whenever the stage has moved on."""

    def close(self) -> None:
        """Called when the stage has ended."""


class _Bar(Watcher):
    def __init__(self) -> None:
        super().__init__()
        self._due = monotonic() + QUIET_SECONDS
        self._display: Any = None

    def show(self) -> None:
        if monotonic() < self._due:
            return
        if self._display is None:
            from rich.console import Console
            from rich.progress import Progress

            self._display = Progress(console=Console(stderr=True), transient=True)
            self._display.add_task(self.label, total=self.total)
            self._display.start()
        self._display.update(self._display.task_ids[0], completed=self.done)

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_inside: ContextVar[bool] = ContextVar("inside", default=False)


@contextmanager
def watched(watcher: Watcher, *, silent: bool = False) -> Iterator[Watcher]:
    """Report to `watcher` in place of the terminal, and stop when it is cancelled."""
    tokens = _watcher.set(watcher), _inside.set(silent)
    try:
        yield watcher
    finally:
        _watcher.reset(tokens[0])
        _inside.reset(tokens[1])


def current_watcher() -> Watcher | None:
    return _watcher.get()


def check_cancelled() -> None:
    if watcher := _watcher.get():
        watcher.check()


@contextmanager
def stage(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A job of `total` steps. Call what it yields after each one."""
    if _inside.get():
        yield check_cancelled
        return
    seen = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    watcher = _watcher.get() or (_Bar() if seen else Watcher())
    watcher.label, watcher.done, watcher.total = label, 0, total

    def advance() -> None:
        watcher.done += 1
        watcher.show()
        watcher.check()

    try:
        with watched(watcher, silent=True):
            watcher.check()
            yield advance
    finally:
        watcher.close()
