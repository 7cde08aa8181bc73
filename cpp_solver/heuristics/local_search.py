"""The one front of the local searches: ask for more, and it tries harder."""

import math
from collections.abc import Iterator
from importlib import import_module

from cpp_solver.core.arrays import Ints
from cpp_solver.model.run import Run

# It has settled once this many attempts, each longer than the last, reach the same best value,
# or this many in a row find nothing better.
AGREEMENTS = 3
PATIENCE = 30
NAME = "local search"
# Modules with a `SUPPORT`, and `attempts(run)`, which yields the best value of each
# independent attempt. The first that covers the problem is used, and no later one is imported.
RANKING = ("multilevel", "memetic", "k_means", "swap_annealing")


class LocalSearch:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._is_on = run.context.is_on(NAME)
        self.attempts = 0
        self.made_before = 0  # by a run whose checkpoint this one goes on from
        self._search = _attempts(run)
        self._best = math.inf
        self._agreements = self._failures = 0

    def improve(self, attempts: int = 1) -> None:
        """Make more attempts. The first is quick, and always made."""
        for _ in range(attempts if self._is_on else 0):
            if self.attempts and not self.run.goes_on():
                return
            self.attempts += 1
            if self.attempts <= self.made_before and self.run.labels is not None:
                continue
            if (value := next(self._search, None)) is None:  # no heuristic knows this problem
                self._is_on = False
                return
            if math.isfinite(value) and math.isclose(value, self._best, rel_tol=1e-7):
                self._agreements += 1
            elif value < self._best:
                self._best, self._agreements, self._failures = value, 1, 0
            self._failures += 1

    @property
    def settled(self) -> bool:
        return self._agreements > AGREEMENTS or self._failures > PATIENCE or not self._is_on

    def settle(self) -> None:
        self.improve()
        while not self.settled and self.run.goes_on():
            self.improve()

    def persist(self) -> None:
        """Use what time is left. With no limit, stop once settled."""
        self.settle()
        while self.run.goes_on() and math.isfinite(self.run.budget.seconds) and self._is_on:
            self.improve()


def complete(run: Run, labels: Ints) -> None:
    """Start from these clusters, and place the items whose label is -1."""
    if run.problem.rules.bind_clusters and run.context.is_on(NAME):
        from cpp_solver.heuristics.swap_annealing import complete

        complete(run, labels)


def _attempts(run: Run) -> Iterator[float]:
    for heuristic in (import_module(f"{__package__}.{name}") for name in RANKING):
        if heuristic.SUPPORT.covers(run.problem):
            yield from heuristic.attempts(run)
            return
