"""The kernels' cache on disk, which several processes may fill at once.

Numba's own keeps an index beside numbered files. Two writers may choose the same number, and one
that is killed may leave an index that points to older code. Here a signature has one file, which
says what it holds, has a checksum, and is replaced in one step.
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

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import replacing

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
