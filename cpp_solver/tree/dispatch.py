"""Deal out tasks to the workers, and take their results in order.

A result depends on its task alone. So it does not matter who works it out: a worker, or a thread
here while the workers are starting or if one was lost.
"""

import pickle
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.workers import SHORT_RUN, stopping_if_cancelled

BACKLOG = 4  # tasks that are out for each worker, so that a slow one holds up no other
POLL_SECONDS = 0.05
REHEARSAL_SECONDS = 0.05  # of a first task, in which a worker loads its kernels


class Job(NamedTuple):
    work: Callable[[Any, Any, Context], Any]  # of the shared data and a task
    shared_data: Any  # what all tasks share
    is_compiled: bool = False  # it holds no lock of Python's, so threads are as good as processes


class Switches(NamedTuple):
    """The part of a context that a task takes along. Its clock and counts are its own."""

    off: frozenset[str]
    certifying: bool


@dataclass(eq=False)
class Call:
    task: Any
    future: Future[tuple[Any, Counter[str]]] | None = None
    is_here: bool = False  # it runs here, or must since a worker failed

    @property
    def is_running(self) -> bool:
        return self.future is not None and not self.future.done()


def work_through(
    job: Job, hand_out: Callable[[], Any], take: Callable[[Any, Any], bool], context: Context
) -> None:
    """Do a job's tasks while there is time.

    `hand_out` gives a task or None. `take` gets each with its result, and says whether to go on.
    """

    def deliver(call: Call) -> bool:
        assert call.future is not None
        result, counts = call.future.result()
        context.counts.update(counts)
        return take(call.task, result)

    if context.workers.size == 1:
        while context.budget.remains() and (task := hand_out()) is not None:
            if not take(task, job.work(job.shared_data, task, context)):
                return
        return
    with Dispatcher(job, context) as dispatcher:
        calls = dispatcher.calls
        while context.budget.remains():
            while len(calls) < BACKLOG * context.workers.size and (task := hand_out()) is not None:
                calls.append(Call(task))
            if not calls or (dispatcher.finish_first() and not deliver(calls.popleft())):
                return
        for call in dispatcher.wind_up():
            deliver(call)


class Dispatcher(ExitStack):
    def __init__(self, job: Job, context: Context) -> None:
        super().__init__()
        self.job, self.budget, self.workers = job, context.budget, context.workers
        self._switches = Switches(context.off, context.certifying)
        self.calls: deque[Call] = deque()
        is_local = self.workers.client is None
        self._seats_here = self.workers.size if job.is_compiled and is_local else 1
        self._seats_apart = self.workers.size - self._seats_here * is_local
        self._threads = self.enter_context(ThreadPoolExecutor(self._seats_here))
        self._budgets: list[Budget] = []  # of the threads
        self._is_over = False
        self._message: Any = None
        self._rehearsal: Future[Any] | None = None
        self.workers.is_busy = True
        self.callback(self.workers.cancel_tasks)
        self.callback(self._stop)

    def finish_first(self) -> bool:
        """Keep everyone at work for a moment, and tell whether the first call has its result."""
        self._take_back_failures()
        self._seat()
        if (first := self.calls[0]).future is not None and not first.is_running:
            return first.is_here or _has_result(first.future)
        wait(self._running(), POLL_SECONDS, FIRST_COMPLETED)
        return False

    def wind_up(self) -> list[Call]:
        """The calls that have something to show, once the time is over."""
        self._stop()
        wait(self._running(), POLL_SECONDS)
        self._threads.shutdown()
        ended = (call for call in self.calls if call.future and call.future.done())
        return [call for call in ended if call.future and _has_result(call.future)]

    def _running(self) -> list[Future[Any]]:
        return [call.future for call in self.calls if call.future and call.is_running]

    def _seat(self) -> None:
        are_ready = self._workers_are_ready()
        taken = Counter(call.is_here for call in self.calls if call.is_running)
        for call in (call for call in self.calls if call.future is None):
            if are_ready and not call.is_here and taken[False] < self._seats_apart:
                call.future = self._send(call.task, self.budget.left())
                taken[False] += 1
            elif taken[True] < self._seats_here and (
                call.is_here or not (are_ready and self.workers.client)
            ):
                call.future = self._threads.submit(self._work_here, call.task, self.budget.left())
                call.is_here = True
                taken[True] += 1

    def _workers_are_ready(self) -> bool:
        """Have the workers load their kernels on a first task, and tell whether they have."""
        if self.workers.is_alone:
            return False
        is_due = self.workers.client or self.budget.elapsed() > SHORT_RUN
        if self._rehearsal is None and is_due:
            for _ in range(self._seats_apart):
                self._rehearsal = self._send(self.calls[0].task, REHEARSAL_SECONDS)
        rehearsal = self._rehearsal
        return rehearsal is not None and rehearsal.done() and not self._has_failed(rehearsal)

    def _send(self, task: Any, seconds: float) -> Future[Any] | None:
        try:
            if self._message is None:
                message = self.workers.posted(pickle.dumps((self.job, self._switches)))
                self._message = self.enter_context(message)
            return self.workers.submit(_work_apart, self._message, task, seconds)
        except BrokenExecutor:  # a process was lost
            self.workers.replace_processes()
        except Exception as error:  # such as no temporary folder, no semaphore or no scheduler
            self.workers.go_alone(error)
        self._rehearsal = None
        return None

    def _take_back_failures(self) -> None:
        """Do here what a worker failed at, or what no worker is left for."""
        are_lost = self.workers.has_lost_its_cluster()
        if are_lost:
            self.workers.report("Dask had no worker for some of the search, which went on here")
        for call in self.calls:
            if call.future is not None and not call.is_here:
                has_failed = self._has_failed(call.future) if call.future.done() else are_lost
                if has_failed:
                    call.future, call.is_here = None, True
        if are_lost and self._rehearsal is not None and self._rehearsal.done():
            self.workers.cancel_tasks()
            self._rehearsal = None  # the next one waits until a worker has come back

    def _has_failed(self, future: Future[Any]) -> bool:
        """Tell whether a worker's call has failed, and report it if so."""
        if _has_result(future):
            return False
        cause = "it was cancelled" if future.cancelled() else str(future.exception())
        headline = cause.partition("\n")[0].partition(". ")[0]
        self.workers.report(f"A worker failed, and its work was done here: {headline}")
        return True

    def _work_here(self, task: Any, seconds: float) -> tuple[Any, Counter[str]]:
        self._budgets.append(budget := Budget(seconds))
        budget.interrupted |= self._is_over
        try:
            return _work(self.job, self._switches, task, budget)
        finally:
            self._budgets.remove(budget)

    def _stop(self) -> None:
        self._is_over, self.workers.is_busy = True, False
        for budget in self._budgets.copy():
            budget.interrupted = True


def _has_result(future: Future[Any]) -> bool:
    return not future.cancelled() and future.exception() is None


def _work(job: Job, switches: Switches, task: Any, budget: Budget) -> tuple[Any, Counter[str]]:
    context = Context(budget, switches.off, switches.certifying)
    return job.work(job.shared_data, task, context), context.counts


def _work_apart(message: bytes | Path, task: Any, seconds: float) -> tuple[Any, Counter[str]]:
    job, switches = _opened(message)
    with stopping_if_cancelled(budget := Budget(seconds)):
        return _work(job, switches, task, budget)


@lru_cache(maxsize=1)
def _opened(message: bytes | Path) -> tuple[Job, Switches]:
    return pickle.loads(message.read_bytes() if isinstance(message, Path) else message)
