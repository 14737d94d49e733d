"""Run one task on many items, with the same results for any number of workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from threading import Lock
from time import perf_counter
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels use, so that it is limited too)
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from ..errors import ModelError
from .clusters import configured_client, on_cluster
from .progress import Watcher, current_watcher, stage, watched

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads repay their start on a job this long, made of tasks that spend their time in the kernels.
LEAST_JOB_SECONDS = 0.15
LEAST_TASK_SECONDS = 0.001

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
    results: list[Result] = []
    with stage(label, len(items)) as own_step:
        advance = each or own_step
        if _in_task.get():
            for item in items:
                results.append(task(shared, item))
                advance()
            return results

        workers = count_workers(n_jobs)
        if len(items) > 1 and (client := configured_client()) is not None:
            for result in on_cluster(client, partial(_in_process, task), shared, items):
                results.append(result)
                advance()
            return results

        with _thread_pools().limit(limits=1, user_api="blas"):
            for item in items:
                started = perf_counter()
                with _as_worker():
                    results.append(task(shared, item))
                advance()
                took, left = perf_counter() - started, len(items) - len(results)
                if workers > 1 and took > LEAST_TASK_SECONDS and took * left > LEAST_JOB_SECONDS:
                    break
            if rest := items[len(results) :]:
                results += _in_threads(task, shared, rest, workers, advance)
    return results


def _in_process(
    task: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
) -> list[Result]:
    with (
        _thread_pools().limit(limits=1, user_api="blas"),
        watched(Watcher(), silent=True),
        _as_worker(),
    ):
        return [task(shared, item) for item in items]


def _in_threads(
    task: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    workers: int,
    advance: Callable[[], None],
) -> list[Result]:
    watcher, turn = current_watcher() or Watcher(), Lock()

    def work(item: Item) -> Result:
        with watched(watcher, silent=True), _as_worker():
            result = task(shared, item)
        with turn:
            advance()
        return result

    try:
        results: list[Result] = Parallel(workers, backend="threading")(map(delayed(work), items))
    except KeyboardInterrupt:
        watcher.cancel()  # The threads stop at their next fit.
        raise
    return results
