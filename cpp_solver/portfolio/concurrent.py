"""A second local search, which runs alongside a long proof until it settles.

It has a thread if there is a core to spare, and otherwise takes turns with the proof. What it
finds is held back for half of the time limit, so that a run that finishes by then repeats.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.workers import SHORT_RUN
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.tree.dispatch import POLL_SECONDS

HELD_BACK = 0.5  # of the time limit
FIRST_TURN = 0.1  # of the time limit; a thread starts after a second at the latest
LEAST_DELAY = 0.1  # seconds
SEED = 0x5EED


class ConcurrentSearch:
    def __init__(self, run: Run) -> None:
        self.run, self._began, self._seconds = run, run.budget.elapsed(), run.budget.left()
        self._own: Run | None = None
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        run = self.run
        self._own = Run(
            run.problem,
            replace(run.context, budget=Budget(self._left())),
            np.random.default_rng(SEED),
        )
        self._search = LocalSearch(self._own)
        if run.context.workers.cores > 1:
            self._thread = threading.Thread(target=self._in_thread)
            self._thread.start()
        else:
            run.budget.alarm = self._began + FIRST_TURN * self._seconds, self._take_turn

    def hand_over(self) -> None:
        own, is_late = self._own, self._left() < (1 - HELD_BACK) * self._seconds
        if own is not None and is_late and own.upper < self.run.upper:
            self.run.offer(own.pool.best[0].labels)

    def stop(self) -> None:
        if self._own is not None:
            self._own.budget.interrupted = True
        if self._thread is not None:
            self._thread.join()
        if self._own is not None and self._own.labels is not None and not self.run.finished:
            self.run.offer(self._own.labels)

    def _left(self) -> float:
        return self._began + self._seconds - self.run.budget.elapsed()

    def _in_thread(self) -> None:
        budget, workers = self._search.run.budget, self.run.context.workers

        def give_way() -> None:
            """Until it would have its first turn, it takes no core from the proof's workers."""
            while (is_early := budget.elapsed() < FIRST_TURN * self._seconds) and workers.is_busy:
                time.sleep(POLL_SECONDS)
            budget.alarm = (0.0, give_way) if is_early else None

        budget.restart()
        budget.alarm = 0.0, give_way
        self._search.settle()

    def _take_turn(self) -> None:
        budget, began = self.run.budget, self.run.budget.elapsed()
        self._search.improve()
        if not self._search.settled:
            budget.alarm = 2 * budget.elapsed() - began, self._take_turn


@contextmanager
def searching_concurrently(run: Run) -> Iterator[None]:
    budget, on_change = run.budget, run.on_change
    if budget.left() == math.inf:  # the proof will find the best partition itself
        yield
        return
    side = ConcurrentSearch(run)

    def also_hand_over(run: Run) -> None:
        on_change(run)
        side.hand_over()

    delay = max(LEAST_DELAY, min(SHORT_RUN, FIRST_TURN * budget.left()))
    budget.alarm, run.on_change = (budget.elapsed() + delay, side.start), also_hand_over
    try:
        yield
    finally:
        budget.alarm, run.on_change = None, on_change
        side.stop()
