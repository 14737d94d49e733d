"""Run tasks on the Dask cluster that joblib has been configured to use.

Tasks go to the backend's client directly. `joblib.Parallel` would wait for ever on a task that the
scheduler has given up, and would send the data again for each run.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from joblib import parallel_config
from joblib.parallel import get_active_backend

from ..errors import InputError, needs_extra
from .progress import check_cancelled

CONNECT_SECONDS = 10
BATCHES_PER_WORKER = 4

# The last object sent, its client and its future. A selection makes many runs on the same folds.
_sent: list[Any] = []


def configured_client() -> Any:
    """The Dask client of `joblib.parallel_config(backend="dask")`, or None."""
    return getattr(get_active_backend()[0], "client", None)


@dataclass(frozen=True)
class _Batch:
    """Opaque to Dask, which would take a tuple or a list apart."""

    work: Callable[[Any, Sequence[Any]], list[Any]]
    items: Sequence[Any]

    def __call__(self, shared: Any) -> list[Any]:
        return self.work(shared, self.items)


def on_cluster(
    client: Any, work: Callable[..., list[Any]], shared: Any, items: Sequence[Any]
) -> Iterator[Any]:
    """The results of `work(shared, some_items)` over all items, in order."""
    workers = get_active_backend()[0].effective_n_jobs(-1)
    data, size = _send(client, shared), -(-len(items) // (BATCHES_PER_WORKER * max(workers, 1)))
    futures = [
        client.submit(_Batch(work, items[start : start + size]), data, pure=False)
        for start in range(0, len(items), size)
    ]
    try:
        for future in futures:
            yield from _awaited(future)
    finally:
        client.cancel(futures)


def _awaited(future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=0.5)
        except TimeoutError:
            check_cancelled()


def _send(client: Any, shared: Any) -> Any:
    """Send the data once, as a task: if its worker is lost, the scheduler can make it again.

    Scattered data would be lost with the worker.
    """
    if not (_sent and _sent[0] is shared and _sent[1] is client):
        from distributed.protocol.pickle import dumps

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _sent[:] = shared, client, client.submit(pickle.loads, dumps(shared), pure=False)
    return _sent[2]


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Within the block, resampling runs on the Dask cluster at `address`, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(needs_extra("A cluster", "Dask", "dask")) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    try:
        with client, parallel_config(backend="dask"):
            yield
    finally:
        _sent.clear()
