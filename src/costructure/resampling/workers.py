"""Run one task on many items, with the same results for any number of workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from threading import Event, Lock
from typing import Generic, TypeVar

import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels use, so that it is limited too)
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from ..errors import ModelError
from .clusters import configured_client, on_cluster
from .progress import Watcher, current_watcher, stage, watched

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

HEAD_START_SECONDS = 0.02
LEAST_TASK_SECONDS = 0.001  # A shorter task is mostly Python, for which threads only queue.

_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _as_worker() -> Iterator[None]:
    """A task's own jobs run in its thread."""
    token = _in_task.set(True)
    try:
        yield
    finally:
        _in_task.reset(token)


def count_workers(n_jobs: int | None) -> int:
    if n_jobs == 0:
        raise ModelError("`n_jobs` cannot be 0. Give a number of workers, or -1 for all cores.")
    return int(effective_n_jobs(n_jobs))


def run(
    task: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    *,
    n_jobs: int | None,
    label: str = "",
    each: Callable[[], None] | None = None,
) -> list[Result]:
    """`[task(shared, item) for item in items]`, with progress, and in parallel where that pays.

    A run that is part of a larger stage gives that stage's step as `each`.
    """
    with stage(label, len(items)) as own_step:
        advance = each or own_step
        if _in_task.get():
            return _counting((task(shared, item) for item in items), advance)
        workers = min(count_workers(n_jobs), len(items))
        if len(items) > 1 and (client := configured_client()) is not None:
            return _counting(on_cluster(client, partial(_in_process, task), shared, items), advance)
        with _thread_pools().limit(limits=1, user_api="blas"):
            if workers > 1:
                return _Team(partial(task, shared), items, advance).finish(workers)
            with _as_worker():
                return _counting((task(shared, item) for item in items), advance)


def _counting(results: Iterable[Result], advance: Callable[[], None]) -> list[Result]:
    found = []
    for result in results:
        found.append(result)
        advance()
    return found


def _in_process(
    task: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
) -> list[Result]:
    with (
        _thread_pools().limit(limits=1, user_api="blas"),
        watched(Watcher(), silent=True),
        _as_worker(),
    ):
        return [task(shared, item) for item in items]


class _Team(Generic[Item, Result]):
    """The calling thread starts alone. Others join it if the job proves to be worth sharing."""

    def __init__(
        self, task: Callable[[Item], Result], items: Sequence[Item], advance: Callable[[], None]
    ) -> None:
        self.task, self.waiting, self.advance = task, enumerate(items), advance
        self.results: dict[int, Result] = {}
        self.errors: dict[int, Exception] = {}
        self.watcher, self.turn, self.over = current_watcher() or Watcher(), Lock(), Event()

    def finish(self, workers: int) -> list[Result]:
        with ThreadPoolExecutor(workers - 1) as pool:
            try:
                joining = pool.submit(self._join, pool, workers - 2)
                self._work()
                self.over.set()
                joining.result()
            except KeyboardInterrupt:
                self.watcher.cancel()  # The threads stop at their next fit.
                raise
            finally:
                self.over.set()
        if self.errors:  # The one that a single worker would have met.
            raise self.errors[min(self.errors)]
        return [self.results[place] for place in range(len(self.results))]

    def _join(self, pool: ThreadPoolExecutor, more: int) -> None:
        if self.over.wait(HEAD_START_SECONDS):
            return
        if len(self.results) * LEAST_TASK_SECONDS < HEAD_START_SECONDS:
            others = [pool.submit(self._work) for _ in range(more)]
            self._work()
            wait(others)

    def _work(self) -> None:
        with watched(self.watcher, silent=True), _as_worker():
            while not self.over.is_set():
                with self.turn:
                    taken = next(self.waiting, None)
                if taken is None:
                    return
                try:
                    self.results[taken[0]] = self.task(taken[1])
                    with self.turn:
                        self.advance()
                except Exception as error:
                    self.errors[taken[0]] = error
                    self.over.set()
