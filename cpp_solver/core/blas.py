"""Hold BLAS to one thread for a while."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

_controller = cache(ThreadpoolController)
_is_held = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread within the block, unless another block has done so.

    The limit holds for the whole process, and only the thread that set it may lift it. So where
    solves overlap, the first to come sets and lifts it, and the others leave it alone.
    """
    with ExitStack() as stack:
        if _is_held.acquire(blocking=False):
            stack.callback(_is_held.release)
            stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield
