"""Compile and cache kernels more quickly than Numba does, on the versions that we test."""

import gc
import hashlib
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps
from numba.core.targetconfig import ConfigStack
from numba.core.types.misc import unliteral

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import replacing

# --------------------------------------------------------------------------------------------------
# Numba's compiler, without the work that it would do twice.
#
# Left alone, Numba optimises every function and turns it into machine code, its own `min` and
# `np.empty` among them, and then does both again inside each caller. Here only a kernel that Python
# calls becomes machine code, in one piece with all that it calls.
#
# Little of this is Numba's public interface, so `jit.py` uses it only on versions that we test.


class _Library(JITCodeLibrary):
    """One function's code. It stays as raw LLVM IR, unless it gets a wrapper for Python to call."""

    is_entry = False

    @property
    def codegen(self) -> Any:
        """Numba writes an address into the machine code through this, and raw IR has none."""
        return self._codegen if self.is_entry else SimpleNamespace(set_env=lambda *_: None)

    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":
            self.is_entry = True
            for function in module.functions:
                if not function.is_declaration:  # it is long, and only unpacks the arguments
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if not self.is_entry:
            return
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":  # a callee, whose idle arguments may now go
                function.linkage = "internal"
        passes = self._codegen._module_pass_manager()
        manager, *builder = passes if isinstance(passes, tuple) else (passes,)  # by Numba's version
        manager.run(self._final_module, *builder)

    def _finalize_final_module(self) -> None:
        if self.is_entry:
            super()._finalize_final_module()
        self._finalized = True


@contextmanager
def _lean(state: Any) -> Iterator[None]:
    """Numba's lock is held meanwhile, so nobody else's function is compiled in this way."""
    codegen, shared = state.targetctx.codegen(), Flags()
    shared.nrt, shared.error_model = state.flags.nrt, state.flags.error_model
    with ExitStack() as stack:
        stack.callback(setattr, codegen, "_library_class", codegen._library_class)
        codegen._library_class = _Library
        # A callee inherits these flags, and Numba's own are compiled anew for each set of them.
        stack.enter_context(ConfigStack().enter(shared))
        if gc.isenabled():  # it would look through the same growing IR again and again
            stack.callback(gc.enable)
            gc.disable()
        yield


class LeanCompiler(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.run = _lean(self.state)(pipeline.run)
        return [pipeline]


def lean_dispatcher(function: Callable[..., Any], flags: dict[str, Any], for_python: bool) -> Any:
    """Return the function as `njit` would. Other kernels take it in as a part of themselves."""
    options = {"no_cfunc_wrapper": True, "pipeline_class": LeanCompiler, **flags}
    part = numba.njit(**options, no_cpython_wrapper=True)(function)
    template = part.get_call_template
    # A bare number has a type of its own, for which the function would be compiled once more.
    part.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    if not for_python:
        return part
    entry = numba.njit(**options)(function)
    entry.get_call_template, entry.get_overload = part.get_call_template, part.get_overload
    return entry


# --------------------------------------------------------------------------------------------------
# The kernels' cache on disk, which several processes may fill at once.
#
# Numba's own keeps an index beside numbered files. Two writers may choose the same number, and one
# that is killed may leave an index that points to older code. Here a signature has one file, which
# says what it holds, has a checksum, and is replaced in one step.

LONGEST_WAIT, POLL_SECONDS = 15.0, 0.01  # for another process, which may have been suspended
CHECKSUM_BYTES = 32


class _Files:
    """One kernel's files, in the place of Numba's `index` and in its folder."""

    def __init__(self, index: Any, stamp: str) -> None:
        self._index_path, self._version = Path(index._index_path), f"{index._version}{stamp}"

    def load(self, key: Any) -> Any:
        """Return the saved code, or None if it is missing, damaged or of another version."""
        with suppress(OSError):
            content = self._path(key).read_bytes()
            checksum, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            # This comes before unpickling, since an upgrade may have renamed the types in the key.
            if checksum == self._checksum(pickled):
                saved_key, code = pickle.loads(pickled)
                return code if saved_key == key else None
        return None

    def save(self, key: Any, code: Any) -> None:
        pickled = dumps((key, code))
        with suppress(InputError), replacing(self._path(key)) as temporary:
            temporary.write_bytes(self._checksum(pickled) + pickled)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait while another process compiles this kernel. That only saves time, so it may fail."""
        with global_compiler_lock, ExitStack() as stack:
            with suppress(ImportError, OSError):
                _lock(stack.enter_context(open(f"{self._index_path}.lock", "a")))
            yield

    def _checksum(self, pickled: bytes) -> bytes:
        return hashlib.sha256(self._version.encode() + pickled).digest()

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        name = hashlib.sha256(f"{signature}{processor}".encode()).hexdigest()[:16]
        return self._index_path.with_suffix(f".{name}.nbc")


def _lock(file: Any) -> None:
    import fcntl

    for _ in range(round(LONGEST_WAIT / POLL_SECONDS)):
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(POLL_SECONDS)


def cached(compiled: Any, stamp: str) -> Any:
    """Give a compiled function this cache. Code saved under another `stamp` never loads."""
    with suppress(RuntimeError):  # no folder for the cache is writable
        compiled.enable_caching()
        files = compiled._cache._cache_file = _Files(compiled._cache._cache_file, stamp)
        compiled.compile = files.turn()(compiled.compile)
    return compiled
