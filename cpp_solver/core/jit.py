"""How kernels are compiled, and how long each thread has waited for the compiler.

On the versions of Numba that we test, a first run is much shorter with our own compiler and cache
(`compiler.py`). Those reach into Numba, so any other version compiles as it comes.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic

from cpp_solver.core.version import digest_with_imports

Function = TypeVar("Function", bound=Callable[..., Any])

TESTED_VERSIONS = {f"0.{minor}" for minor in range(61, 69)}
IS_TESTED = ".".join(numba.__version__.split(".")[:2]) in TESTED_VERSIONS
IS_INTERPRETED = bool(numba.config.DISABLE_JIT)  # for a debugger: kernels then run as Python
interpreted_at: dict[int, Callable[..., Any]] = {}  # what `compiled_to_call` then gave addresses
ALWAYS = {"nogil": True, "error_model": "numpy", "_nrt": True}


def with_cache(compiled: Any, function: Callable[..., Any]) -> Any:
    """Keep a compiled function on disk, until its module or one that this imports changes.

    Numba would stamp it with its own file alone, though it holds code from other files.
    """
    if IS_INTERPRETED:
        return compiled
    stamp = digest_with_imports(function.__module__)
    if IS_TESTED:
        from cpp_solver.core.compiler import cached

        return cached(compiled, stamp)
    name = function.__qualname__
    function.__qualname__ += f"_{stamp[:16]}"  # Numba names the cache's files for the function
    with suppress(RuntimeError):  # no folder for the cache is writable
        compiled.enable_caching()
    function.__qualname__ = name
    return compiled


def _known(options: dict[str, Any]) -> dict[str, Any]:
    """Drop `_nrt`, which is not documented, if Numba has lost it. Some kernels are then slower."""
    defaults = getattr(sys.modules.get("numba.core.options"), "DefaultOptions", None)
    return {name: on for name, on in options.items() if name != "_nrt" or hasattr(defaults, name)}


def _compiler(flags: dict[str, Any], for_python: bool = True) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Any:
        if IS_INTERPRETED:
            return np.errstate(all="ignore")(function) if for_python else function
        if IS_TESTED:
            from cpp_solver.core.compiler import lean_dispatcher

            compiled = lean_dispatcher(function, ALWAYS | flags, for_python)
        else:
            compiled = numba.njit(**_known(ALWAYS | flags))(function)
        return with_cache(compiled, function) if for_python else compiled

    return compile_lazily


kernel = _compiler({})
# Sums may be reordered, and so vectorised. Infinities keep their meaning.
_VECTOR = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}}
vector_kernel = _compiler(_VECTOR)
# For a hot helper that allocates nothing: it skips the reference counts of its arrays.
_INNER = {"fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False, "forceinline": True}
inner_kernel = _compiler(_INNER)
# For code that allocates nothing and that only kernels call. The second is always inlined.
vector_part = _compiler({**_VECTOR, "_nrt": False}, for_python=False)
inner_part = _compiler(_INNER, for_python=False)


def instruction(in_python: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Define a machine instruction, and what stands for it where kernels are interpreted."""
    return lambda definition: in_python if IS_INTERPRETED else intrinsic(definition)


def compiled_to_call(signature: str, function: Callable[..., Any]) -> Any:
    """A function that kernels call by its `address`, so that they need not know which it is."""
    if IS_INTERPRETED:
        interpreted_at[id(function)] = function
        return SimpleNamespace(address=id(function))
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
    if not IS_TESTED:
        return numba.cfunc(signature, **_known(options))(function)
    from numba.core.ccallback import CFunc
    from numba.core.sigutils import normalize_signature

    callback = CFunc(function, normalize_signature(signature), {}, options)
    with_cache(callback, function).compile()
    return callback


class Compilation(threading.local):
    """This thread's time in the compiler, which no time limit is charged for."""

    depth = 0
    began = 0.0
    seconds = 0.0


compilation = Compilation()


@cache
def _announce() -> None:
    logging.getLogger("cpp_solver").warning(
        "Compiling. This happens once for each kind of problem, and is not charged to the limit."
    )


class _Misses(event.Listener):
    """Tells of each of our kernels that must be compiled."""

    def __init__(self, tell: Callable[[Any], None]) -> None:
        self.tell = tell

    def on_start(self, started: Any) -> None:
        # Numba tells of the user's functions too, and those that it generates have no module.
        compiled = started.data["dispatcher"]
        if str(getattr(compiled.py_func, "__module__", None)).startswith("cpp_solver."):
            self.tell(compiled)

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def at_first_miss(call: Callable[[], None]) -> Iterator[None]:
    """Make this call once, if this thread must compile a kernel that could have been cached."""
    once, thread = cache(call), threading.current_thread()

    def tell(compiled: Any) -> None:
        if compiled.stats.cache_path and threading.current_thread() is thread:
            once()

    with event.install_listener("numba:compile", _Misses(tell)):
        yield


class _Stopwatch(event.Listener):
    def on_start(self, _: object) -> None:
        if compilation.depth == 0:
            compilation.began = time.perf_counter()
        compilation.depth += 1

    def on_end(self, _: object) -> None:
        compilation.depth -= 1
        if compilation.depth == 0:
            compilation.seconds += time.perf_counter() - compilation.began


event.register("numba:compile", _Misses(lambda _: _announce()))
event.register("numba:compiler_lock", _Stopwatch())  # held while it loads a cached kernel, too
