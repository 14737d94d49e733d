"""How the kernels are compiled.

Numba notices a change only in a kernel's own file. After editing one that others call, delete
`core/__pycache__`.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use vector instructions; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": True,
}


def _inner(function: Function, **options: Any) -> Function:
    """Only compiled code may call the result. It is cached inside the kernels that do."""
    chosen: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True} | options
    return cast(Function, njit(**chosen)(function))


def kernel(function: Function) -> Function:
    """For a function that Python calls. It is kept on disk where a folder can be written.

    A kernel fills arrays that it is given and returns none: Numba turns a Ctrl-C that arrives
    while it returns arrays into a SystemError.
    """
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return cast(Function, njit(**_OPTIONS)(function))


def allocating(function: Function) -> Function:
    """For a function that makes arrays."""
    return _inner(function)


def compiled(function: Function) -> Function:
    """For a function that makes no array, and so need not count references to any.

    On small themes that counting took more than half of all the time.
    """
    return _inner(function, _nrt=False)


def inlined(function: Function) -> Function:
    """For a step with one caller. Numba optimises all that lies below a call again at each
    level, so a shallow tree of calls compiles much sooner."""
    return _inner(function, inline="always")


class _Announcer(event.Listener):
    """Explains the one long wait."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("costructure.") and not self.announced:
            self.announced = True
            print("Compiling costructure's core; later runs start at once.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
