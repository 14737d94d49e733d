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
}
_INNER = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk where a folder can be written."""
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return cast(Function, njit(**_OPTIONS)(function))


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code may call. It is cached inside its kernels."""
    return cast(Function, njit(**_INNER)(function))


def inlined(function: Function) -> Function:
    """As `compiled`, for a step with one caller. Numba optimises all that lies below a call
    again at each level, so a shallow tree of calls compiles much sooner."""
    return cast(Function, njit(inline="always", **_INNER)(function))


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
