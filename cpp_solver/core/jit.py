"""How kernels are compiled, and how long each thread has waited for the compiler."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.types.misc import unliteral
from numba.extending import intrinsic

from cpp_solver.core.cache import cached, is_cached
from cpp_solver.core.compiler import LeanCompiler
from cpp_solver.core.version import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

IS_INTERPRETED = bool(numba.config.DISABLE_JIT)  # for a debugger: kernels then run as Python
interpreted_at: dict[int, Callable[..., Any]] = {}  # what `compiled_to_call` then gave addresses


def with_cache(compiled: Any) -> Any:
    """Keep a function's machine code on disk, until any file of the package changes.

    Numba would stamp it with its own file alone, though it holds code from other files.
    """
    return compiled if IS_INTERPRETED else cached(compiled, source_digest())


def _part(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The function as other kernels call it. It is compiled, and cached, as a part of each."""
    part = numba.njit(**options, no_cpython_wrapper=True)(function)
    template = part.get_call_template
    # A bare number has a type of its own, for which the function would be compiled once more.
    part.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    return part


def _compiler(flags: dict[str, Any], for_python: bool = True) -> Callable[[Function], Function]:
    options = {"nogil": True, "error_model": "numpy", "_nrt": True, "no_cfunc_wrapper": True}
    options |= {"pipeline_class": LeanCompiler, **flags}

    def compile_lazily(function: Function) -> Function:
        if IS_INTERPRETED:
            return np.errstate(all="ignore")(function) if for_python else function
        part = _part(function, options)
        if not for_python:
            return cast(Function, part)
        entry = with_cache(numba.njit(**options)(function))
        entry.get_call_template, entry.get_overload = part.get_call_template, part.get_overload
        return cast(Function, entry)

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
    from numba.core.ccallback import CFunc
    from numba.core.sigutils import normalize_signature

    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
    callback = with_cache(CFunc(function, normalize_signature(signature), {}, options))
    callback.compile()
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
        if is_cached(compiled) and threading.current_thread() is thread:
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
