"""Work in a thread of its own, so that every tab stays responsive."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from shiny import reactive

from costructure.errors import Cancelled, InputError
from costructure.resampling.progress import Watcher, watched


def message_of(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Something unexpected went wrong ({error!r}). The terminal has the details."


class Worker:
    """One thread, whose work stops at its next fit once the watcher is cancelled."""

    def __init__(self) -> None:
        self.watcher = Watcher()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="costructure-app")

    async def do(self, work: Callable[[], Any]) -> Any:
        def attend(watcher: Watcher) -> Any:
            watcher.check()
            with watched(watcher):
                outcome = work()
            watcher.check()
            return outcome

        return await asyncio.wrap_future(self._thread.submit(attend, self.watcher))

    def close(self) -> None:
        self.watcher.cancel()
        self._thread.shutdown(wait=False)


class Jobs(Worker):
    """Jobs that run one after another, and then change the tab's state."""

    def __init__(self) -> None:
        super().__init__()
        self.title = reactive.value("")  # Of the job that was started last.
        self._task = reactive.ExtendedTask(self._attempt)

        @reactive.effect
        def finish() -> None:
            if self._task.status() == "success":
                with reactive.isolate():
                    self._task.result()()

    @property
    def busy(self) -> bool:
        return self._task.status() == "running"

    def start(
        self,
        title: str,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[Exception], object],
    ) -> None:
        self.title.set(title)
        if not self.busy:
            self.watcher = Watcher()
        self._task.invoke(work, done, failed)

    def cancel(self) -> None:
        self.watcher.cancel()
        self.title.set("Stopping")

    async def _attempt(
        self, work: Callable[[], Any], done: Callable[..., object], failed: Callable[..., object]
    ) -> Callable[[], object]:
        try:
            return partial(done, await self.do(work))
        except Cancelled:
            return partial(failed, InputError("Cancelled. Nothing has changed."))
        except Exception as error:
            return partial(failed, error)
