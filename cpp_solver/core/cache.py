"""The kernels' cache on disk, which several processes may fill at once.

Numba's own keeps an index beside numbered files. Two writers may choose the same number, and one
that is killed may leave an index that points to older code. Here a signature has one file, which
says what it holds and is replaced in one step.
"""

import hashlib
import pickle
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

LONGEST_WAIT, POLL_SECONDS = 15.0, 0.01  # for another process, which may have been suspended


class _Files:
    """One kernel's files, in the place of Numba's `index` and in its folder."""

    def __init__(self, index: Any, stamp: str) -> None:
        self.index = index
        index._version += stamp

    def load(self, key: Any) -> Any:
        with suppress(OSError), open(self._path(key), "rb") as file:
            # The version comes first, since an upgrade may have renamed the types in the key.
            if pickle.load(file) == self.index._version and pickle.load(file) == key:
                return pickle.load(file)
        return None

    def save(self, key: Any, code: Any) -> None:
        with suppress(OSError), self.index._open_for_write(self._path(key)) as file:
            file.writelines(map(dumps, (self.index._version, key, code)))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait while another process compiles this kernel. That only saves time, so it may fail."""
        with global_compiler_lock, ExitStack() as stack:
            with suppress(ImportError, OSError):
                _lock(stack.enter_context(open(f"{self.index._index_path}.lock", "a")))
            yield

    def _path(self, key: Any) -> str:
        signature, processor, _ = key
        name = hashlib.sha256(f"{signature}{processor}".encode()).hexdigest()[:16]
        return str(Path(self.index._index_path).with_suffix(f".{name}.nbc"))


def _lock(file: Any) -> None:
    import fcntl

    for _ in range(round(LONGEST_WAIT / POLL_SECONDS)):
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(POLL_SECONDS)


def cached(compiled: Any, stamp: str) -> Any:
    """Code that was saved under another `stamp` is never loaded."""
    with suppress(RuntimeError):  # no folder for the cache is writable
        compiled.enable_caching()
        files = compiled._cache._cache_file = _Files(compiled._cache._cache_file, stamp)
        compiled.compile = files.turn()(compiled.compile)
    return compiled


def is_cached(compiled: Any) -> bool:
    return isinstance(getattr(compiled._cache, "_cache_file", None), _Files)
