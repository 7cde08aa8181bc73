"""Replace a file in one step, so that no reader ever sees half of it."""

import os
import platform
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cpp_solver.core.errors import InputError

FilePath = str | os.PathLike[str]

# A temporary file is named for its process and its machine, and has a random part for its thread.
_TEMPORARY = re.compile(r"\.partial-(?P<process>\d{1,9})(-(?P<machine>\w{8})-\w{8})?(\.[^.]*)?")
_MACHINE = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
ABANDONED_SECONDS = 3600  # after which another machine's temporary file counts as left behind


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once it is complete."""
    target = Path(os.path.realpath(path))
    name = f".partial-{os.getpid()}-{_MACHINE}-{os.urandom(4).hex()}{Path(path).suffix}"
    temporary = target.with_name(name)
    _remove_abandoned(target.parent)
    try:
        yield temporary
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _remove_abandoned(folder: Path) -> None:
    """Remove the temporary files of processes that were killed while they wrote."""
    for path in folder.glob(".partial-*"):
        with suppress(OSError):  # it is gone already, or is another user's
            if _is_abandoned(path):
                path.unlink()


def _is_abandoned(path: Path) -> bool:
    from psutil import pid_exists

    if (name := _TEMPORARY.fullmatch(path.name)) is None:
        return False
    if name["machine"] in (None, _MACHINE):
        return not pid_exists(int(name["process"]))
    return path.stat().st_mtime < time.time() - ABANDONED_SECONDS
