"""A run's workers: other processes here, or those of a Dask cluster.

Workers only save time. Where they cannot start, or fail, the run does their work itself, and its
result says so.
"""

import logging
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from multiprocessing import resource_tracker
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from cpp_solver import __version__
from cpp_solver.core.budget import Budget
from cpp_solver.core.errors import InputError
from cpp_solver.core.version import source_digest

SHORT_RUN = 1.0  # seconds, about what starting a process takes
IDLE_SECONDS = 60  # after which a process ends
WATCH_SECONDS = 0.25  # between a worker's looks at whether its work is still wanted
ROLL_CALL_SECONDS = 1.0  # between two questions to a scheduler about its workers
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SAFE_PATH = "PYTHONSAFEPATH"  # without it, Python imports from the current folder first

_starting = threading.Lock()


class WorkerPool(ExitStack):
    """Nothing is started until there is work for it. Trouble is added to the `notes`."""

    def __init__(
        self, workers: int | None = 1, client: Any = None, notes: list[str] | None = None
    ) -> None:
        super().__init__()
        self._workers, self.client = workers, client
        self._notes = [] if notes is None else notes
        self.is_busy = False
        self.is_alone = False  # no worker can be had, so this process does all the work
        self._next_roll_call = 0.0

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
        return self.cores if self.client is None else max(2, self._cluster_threads())

    def report(self, trouble: str) -> None:
        """Tell the user of this at once, and in the result, but only once."""
        if trouble not in self._notes:
            logging.getLogger("cpp_solver").warning(trouble)
            self._notes.append(trouble)

    def go_alone(self, cause: BaseException) -> None:
        self.is_alone = True
        self.report(f"The search went on in one process, as no worker could start: {cause}")

    def submit(self, *call: Any) -> Future[Any]:
        """To the cluster, or to a process for every core but this one's."""
        if self.client is not None:
            return self._cluster.submit(_if_same_version(), *call)
        if multiprocessing.current_process().daemon:
            raise OSError("a daemon, such as a process of multiprocessing.Pool, may start none")
        with _starting_processes():
            return self.processes.submit(*call)

    @cached_property
    def processes(self) -> Executor:
        from loky import ProcessPoolExecutor

        processes = ProcessPoolExecutor(
            self.size - 1,
            timeout=IDLE_SECONDS,
            initializer=_start,
            initargs=(os.getpid(), self._folder),
            env=ONE_THREAD | {SAFE_PATH: "1"},
        )
        self.callback(_end, processes)
        return processes

    def replace_processes(self) -> None:
        """One that is lost takes the others with it."""
        vars(self).pop("processes", None)

    def cancel_tasks(self) -> None:
        """Stop what the cluster still computes for us. Our own processes end with the run."""
        if (cluster := vars(self).pop("_cluster", None)) is not None:
            with suppress(Exception):  # the scheduler is gone
                cluster.shutdown(wait=False)

    def has_lost_its_cluster(self) -> bool:
        """Ask the scheduler, now and then, whether it has no worker. A task would wait for ever."""
        if self.client is None or time.monotonic() < self._next_roll_call:
            return False
        self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
        return not self._cluster_threads()

    def check_cluster(self) -> None:
        """Do without a cluster that has a worker which lacks this version of the package."""
        for answer in self.client.run(_if_same_version(), int, on_error="return").values():
            if isinstance(answer, Exception):
                self.report(f"The search went on without Dask: {answer}")
                self.client = None

    @contextmanager
    def posted(self, message: bytes) -> Iterator[Any]:
        """An argument that reaches a call as these bytes, or as their file. It travels once."""
        if self.client is not None:
            # As a task, and not scattered, it can be made again if its worker is lost.
            yield self.client.submit(bytes, message, pure=False)
            return
        (path := Path(self._folder, uuid4().hex)).write_bytes(message)
        yield path
        with suppress(OSError):  # on Windows, while a worker reads it
            path.unlink()

    def _cluster_threads(self) -> int:
        if self.client.status != "running":  # the question would wait for it to reconnect
            return 0
        try:
            return sum(self.client.nthreads().values())
        except OSError:
            return 0

    @cached_property
    def _cluster(self) -> Executor:
        return self.client.get_executor(pure=False)

    @cached_property
    def _folder(self) -> str:
        folder = TemporaryDirectory(prefix="cpp-solver-", ignore_cleanup_errors=True)
        return self.enter_context(folder)


@contextmanager
def worker_pool(workers: int | None, scheduler: Any, notes: list[str]) -> Iterator[WorkerPool]:
    """Yield the pool that the options `workers` and `scheduler` ask for, and end it afterwards."""
    with _client_of(scheduler) as client, WorkerPool(workers, client, notes) as pool:
        if client is not None:
            pool.check_cluster()
        yield pool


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


def _if_same_version() -> Callable[..., Any]:
    """Return a function that makes a call on a worker, unless the worker has other code.

    It is a closure, which travels by value, and so runs where the package is missing too.
    """
    version, digest = __version__, source_digest()

    def checked(function: Callable[..., Any], *arguments: Any) -> Any:
        from importlib import import_module
        from importlib.util import find_spec

        if find_spec("cpp_solver") is None:
            raise ImportError("a worker lacks the package cpp-solver")
        if (theirs := import_module("cpp_solver").__version__) != version:
            raise ImportError(f"a worker has version {theirs} of cpp-solver, and not {version}")
        module = "cpp_solver.core.version"
        if find_spec(module) is None or import_module(module).source_digest() != digest:
            raise ImportError(f"a worker has another version of cpp-solver {version}'s code")
        return function(*arguments)

    return checked


@contextmanager
def stopping_if_cancelled(budget: Budget) -> Iterator[None]:
    """On a Dask worker, end this budget once nobody waits for the task. Dask would let it run."""
    try:
        worker = sys.modules["distributed"].get_worker()
        task = worker.state.tasks[worker.get_current_task()]
    except (KeyError, ValueError):  # this is a process of our own
        yield
        return
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(WATCH_SECONDS):
            budget.interrupted |= task.state == "cancelled"

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()


@contextmanager
def _starting_processes() -> Iterator[None]:
    """A process that starts in this block ignores the current folder, and never hears Ctrl-C.

    The resource trackers take no environment but this process's own, so that changes meanwhile.
    """
    with _starting, ExitStack() as stack:
        if not (before := os.environ.get(SAFE_PATH)):
            os.environ[SAFE_PATH] = "1"
            if before is None:
                stack.callback(os.environ.pop, SAFE_PATH)
            else:
                stack.callback(os.environ.update, {SAFE_PATH: before})
        if os.name == "posix":
            resource_tracker.ensure_running()  # starting it would unblock the signal
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


def _start(parent: int, folder: str) -> None:
    """Set up a worker process, which ends with its parent even if that is killed."""

    def follow_the_parent() -> None:
        import psutil  # on Windows, `os.getppid` never changes

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCH_SECONDS)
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
