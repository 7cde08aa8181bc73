"""A run's workers: other processes here, or those of a Dask cluster."""

import logging
import multiprocessing
import os
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from multiprocessing import resource_tracker
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from cpp_solver.core.errors import InputError

SHORT_RUN = 1.0  # seconds, about what starting a process takes
IDLE_SECONDS = 60  # after which a process ends
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Crew(ExitStack):
    """Nothing is started until there is work for it."""

    def __init__(self, workers: int | None = 1, client: Any = None) -> None:
        super().__init__()
        self._workers, self.client = workers, client
        self.is_busy = False

    @cached_property
    def cores(self) -> int:
        """By default all, unless the caller is a worker of someone else's."""
        if self._workers is not None:
            return self._workers
        is_main = threading.current_thread() is threading.main_thread()
        if multiprocessing.parent_process() or not is_main:
            return 1
        from loky import cpu_count

        return int(cpu_count())

    @cached_property
    def size(self) -> int:
        return self.cores if self.client is None else max(2, sum(self.client.nthreads().values()))

    def submit(self, *call: Any) -> Future[Any]:
        """To the cluster, or to a process for every core but this one's."""
        if self.client is not None:
            return self._cluster.submit(*call)
        with _deaf_children():
            return self.processes.submit(*call)

    @cached_property
    def processes(self) -> Executor:
        from loky import ProcessPoolExecutor

        settings = {"timeout": IDLE_SECONDS, "initializer": _start, "env": ONE_THREAD}
        processes = ProcessPoolExecutor(
            self.size - 1, initargs=(os.getpid(), self._folder), **settings
        )
        self.callback(_end, processes)
        return processes

    def replace_processes(self) -> None:
        """One that is lost takes the others with it."""
        vars(self).pop("processes", None)

    @contextmanager
    def posted(self, message: bytes) -> Iterator[Any]:
        """An argument that reaches a call as these bytes, or as their file. It travels once."""
        if self.client is not None:
            # As a task, and not scattered, it can be made again if its worker is lost.
            yield self.client.submit(bytes, message, pure=False)
            return
        (path := Path(self._folder, uuid4().hex)).write_bytes(message)
        yield path
        path.unlink()

    @cached_property
    def _cluster(self) -> Executor:
        return self.client.get_executor(pure=False)

    @cached_property
    def _folder(self) -> str:
        return self.enter_context(TemporaryDirectory(prefix="cpp-solver-"))


_crew: ContextVar[Crew] = ContextVar("crew")


def crew() -> Crew:
    return _crew.get(None) or Crew()


@contextmanager
def employing(workers: int | None, scheduler: Any) -> Iterator[None]:
    with _client_of(scheduler) as client, Crew(workers, client) as hired:
        token = _crew.set(hired)
        try:
            yield
        finally:
            _crew.reset(token)


@contextmanager
def _client_of(scheduler: Any) -> Iterator[Any]:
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


@contextmanager
def _deaf_children() -> Iterator[None]:
    """A process that starts in this block never hears Ctrl-C: the search ends it."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # starting it would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(parent: int, folder: str) -> None:
    def follow_the_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    threading.Thread(target=follow_the_parent, daemon=True).start()


def _end(processes: Any) -> None:
    feeder = processes._call_queue._thread  # if a program ends before it does, loky warns of leaks
    processes.shutdown(kill_workers=True)
    if feeder is not None:
        feeder.join(0.1)
