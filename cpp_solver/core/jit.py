"""How kernels are compiled, and how long each thread has waited for the compiler."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**flags: Any) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # no folder for the cache is writable
            return cast(Function, numba.njit(**options)(function))

    return compile_lazily


kernel = _compiler()
# Sums may be reordered, and so vectorised. Infinities keep their meaning.
vector_kernel = _compiler(fastmath={"reassoc", "contract", "nsz", "arcp"})
# For a hot helper that allocates nothing: it skips the reference counts of its arrays.
inner_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"}, _nrt=False, forceinline=True)


class Compilation(threading.local):
    """This thread's time in the compiler, which no time limit is charged for."""

    depth = 0
    began = 0.0
    seconds = 0.0
    announce: Callable[[], None] | None = None


compilation = Compilation()


class _Stopwatch(event.Listener):
    def on_start(self, _: object) -> None:
        if compilation.depth == 0:
            compilation.began = time.perf_counter()
            if compilation.announce:
                compilation.announce()
        compilation.depth += 1

    def on_end(self, _: object) -> None:
        compilation.depth -= 1
        if compilation.depth == 0:
            compilation.seconds += time.perf_counter() - compilation.began


event.register("numba:compile", _Stopwatch())
