"""Run calls on other cores or on a Dask cluster, with the same results as here.

A call is a pure function of its arguments. So it does not matter where it runs: here, while the
workers are starting or if one was lost.
"""

import logging
import multiprocessing
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from cpp_solver.core.budget import Budget
from cpp_solver.core.errors import InputError
from cpp_solver.model.run import Facilities

SHORT_RUN = 1.0  # seconds, about what starting a worker takes
POLL_SECONDS = 0.05
IDLE_SECONDS = 10  # after which a worker ends, in case this process was killed
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def core_count(facilities: Facilities) -> int:
    """By default all, unless the caller is a worker of someone else's."""
    if facilities.workers is not None:
        return facilities.workers
    if (
        multiprocessing.parent_process()
        or threading.current_thread() is not threading.main_thread()
    ):
        return 1
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def dask_client(scheduler: Any) -> Iterator[Any]:
    """The user's own client, or one of ours for an address."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'scheduler needs Dask: install the extra, as in pip install ".[dask]"'
        ) from None
    try:
        client = Client(scheduler, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client


def worker_count(facilities: Facilities) -> int:
    client = facilities.client
    return core_count(facilities) if client is None else max(2, sum(client.nthreads().values()))


class Crew(ExitStack):
    """Each call's first argument is the same `briefing`, which a worker is sent only once."""

    def __init__(self, facilities: Facilities, briefing: bytes, budget: Budget) -> None:
        super().__init__()
        self.size, self._client = worker_count(facilities), facilities.client
        self._briefing, self._budget, self._began = briefing, budget, budget.elapsed()
        self._submit: Callable[..., Any] | None = None
        self._ready: Any = None  # a first call, which shows that a worker has started

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A future, or None if the call is better made here."""
        if self._submit is None and (
            self._client or self._budget.elapsed() > self._began + SHORT_RUN
        ):
            self._submit = self._to_cluster() if self._client else self._to_processes()
        if self._submit is None or not (self._client or self._ready.done()):
            return None
        try:
            return self._submit(function, *arguments)
        except RuntimeError:  # a process was lost, and with it the pool
            self._submit = None
            return None

    def result(self, future: Any) -> Any:
        """None if the time ran out, or if the call failed and must be made here."""
        while future is not None and self._budget.remains():
            try:
                return future.result(POLL_SECONDS)
            except TimeoutError:
                continue
            except Exception as error:
                logging.getLogger("cpp_solver").info("A worker failed: %r", error)
                break
        return None

    def _to_cluster(self) -> Callable[..., Any]:
        # As a task, and not scattered, it can be made again if its worker is lost.
        briefing = self._client.submit(bytes, self._briefing, pure=False)
        return lambda function, *rest: self._client.submit(function, briefing, *rest, pure=False)

    def _to_processes(self) -> Callable[..., Any]:
        from loky import ProcessPoolExecutor

        path = Path(
            self.enter_context(tempfile.TemporaryDirectory(prefix="cpp-solver-")), "briefing"
        )
        path.write_bytes(self._briefing)
        pool = ProcessPoolExecutor(
            self.size, timeout=IDLE_SECONDS, initializer=_start, env=ONE_THREAD
        )
        self.callback(pool.shutdown, kill_workers=True)
        self._ready = pool.submit(int)
        return lambda function, *rest: pool.submit(_briefed, function, path, *rest)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the search ends its workers itself
    logging.disable()


@lru_cache(maxsize=1)
def _read(path: Path) -> bytes:
    return path.read_bytes()


def _briefed(function: Callable[..., Any], path: Path, *arguments: Any) -> Any:
    return function(_read(path), *arguments)
