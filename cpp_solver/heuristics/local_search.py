"""The one front of the local searches: ask for more, and it tries harder."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from cpp_solver.core.arrays import Ints
from cpp_solver.core.techniques import is_on
from cpp_solver.criteria import criterion_named
from cpp_solver.model.run import Run

# It has settled once this many attempts, each longer than the last, reach the same best value,
# or this many in a row find nothing better.
AGREEMENTS = 3
PATIENCE = 30
SLOW_TO_SCORE = 100  # items
NAME = "local search"


class LocalSearch:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.attempts = 0
        self._search = _choose(run)
        self._best = math.inf
        self._agreements = self._failures = 0

    def improve(self, attempts: int = 1) -> None:
        """Make more attempts. The first is quick, and always made."""
        for _ in range(attempts if is_on(NAME) else 0):
            if self.attempts and not self.run.goes_on():
                return
            value = next(self._search)
            self.attempts += 1
            if math.isfinite(value) and math.isclose(value, self._best, rel_tol=1e-7):
                self._agreements += 1
            elif value < self._best:
                self._best, self._agreements, self._failures = value, 1, 0
            self._failures += 1

    @property
    def settled(self) -> bool:
        return self._agreements > AGREEMENTS or self._failures > PATIENCE or not is_on(NAME)

    def settle(self) -> None:
        self.improve()
        while not self.settled and self.run.goes_on():
            self.improve()

    def persist(self) -> None:
        """Use what time is left. With no limit, stop once settled."""
        self.settle()
        while self.run.goes_on() and math.isfinite(self.run.budget.seconds) and is_on(NAME):
            self.improve()


def complete(run: Run, labels: Ints) -> None:
    """Start from these clusters, and place the items whose label is -1."""
    if run.problem.rules.bind_clusters and is_on(NAME):
        from cpp_solver.heuristics.constrained import complete

        complete(run, labels)


def _choose(run: Run) -> Iterator[float]:
    # Each is imported only when chosen, since setting up a module's kernels takes time.
    problem = run.problem
    if problem.is_clique and problem.rules.are_void:
        from cpp_solver.heuristics.memetic import evolve

        yield from evolve(run)
    elif (
        problem.is_k_means
        and problem.points is not None
        and not (problem.rules.bind_clusters or problem.has_links)
    ):
        from cpp_solver.heuristics import k_means

        for attempt in count():
            k_means.improve(run, 2 ** min(attempt, 10))
            yield run.upper
    else:
        from cpp_solver.heuristics.constrained import anneal_under_rules

        if problem.n > SLOW_TO_SCORE and (problem.worst or not problem.criterion.additive):
            # Compact clusters suit every criterion, and the summed clique is far quicker to anneal.
            compact = replace(problem, criterion=criterion_named("clique"), worst=False)
            proxy = Run(compact, run.budget, run.rng)
            with run.budget.share(0.4):
                LocalSearch(proxy).improve(3)
            if proxy.labels is not None:
                run.offer(proxy.labels)
        yield from anneal_under_rules(run)
