"""The solution pool. It keeps the best partitions, and so owns the cutoff."""

import math
from bisect import insort
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.tolerances import EXACT_VALUE, RESOLUTION, VALUE_NOISE
from cpp_solver.model import precision
from cpp_solver.model.problem import Problem, renumbered

# The share of the tolerance that the cutoff uses. The rest is for rounding, and for a later
# partition whose tolerance is finer.
CUTOFF_SHARE = 0.4


class Incumbent(NamedTuple):
    value: float
    labels: Ints


class Pool:
    """Only a partition whose value is at most `cutoff` is still of interest. It never rises."""

    def __init__(
        self,
        problem: Problem,
        capacity: int = 1,
        tolerance: Callable[[Ints], float] | None = None,
        hidden: float = 0.0,
    ) -> None:
        """`hidden` is the magnitude of terms that cancelled while the weights were made."""
        self.problem, self.capacity, self.hidden = problem, capacity, hidden
        self.tolerance = tolerance or partial(precision.tolerance, problem)
        self.best: list[Incumbent] = []  # best first
        self._top = problem.n**2 * problem.largest_weight * 1.01 + 1  # no criterion costs more
        self._cutoff, self._is_stale = self._top, False

    def offer(self, labels: Ints, wins_ties: bool = False) -> bool:
        """Keep this partition if it is valid and among the best so far. It is checked here.

        It `wins_ties` if it comes from a search that sees finer differences than this pool.
        """
        labels = renumbered(labels)
        if not self.problem.allows(labels):
            return False
        value, is_full = self.problem.value(labels), len(self.best) == self.capacity
        if is_full:
            worst = self.best[-1].value
            if not (value < worst or (wins_ties and value <= worst + 2 * self.noise(worst))):
                return False
        if any(np.array_equal(labels, kept.labels) for kept in self.best):
            return False
        del self.best[self.capacity - 1 :]
        insort(self.best, Incumbent(value, labels), key=lambda kept: kept.value)
        self._is_stale = len(self.best) == self.capacity
        return True

    @property
    def cutoff(self) -> float:
        if self._is_stale:
            self._is_stale, (value, labels) = False, self.best[-1]
            if self.is_exact(value):
                self.cap(value - 1)
            else:
                finest = RESOLUTION * precision.magnitude(self.problem, value)
                margin = max(CUTOFF_SHARE * self.tolerance(labels), finest)
                self.cap(math.nextafter(value - margin, -math.inf))
        return self._cutoff

    def cap(self, cutoff: float) -> None:
        """Lose interest in the partitions above this value."""
        self._cutoff = min(self._cutoff, cutoff)

    def closes(self, bound: float) -> bool:
        """Whether a set of partitions with this bound may be given up."""
        return bound > self.cutoff

    @property
    def past_cutoff(self) -> float:
        """The least value that a partition can have if it was given up."""
        cutoff = self.cutoff
        return (
            math.inf if cutoff >= self._top else self.rounded_up(math.nextafter(cutoff, math.inf))
        )

    def rounded_up(self, bound: float) -> float:
        return float(math.ceil(bound)) if self.problem.integral and math.isfinite(bound) else bound

    def proves(self, incumbent: Incumbent, bound: float) -> bool:
        """Whether a partition is optimal, if this bound holds for all others."""
        gap = incumbent.value + self.noise(incumbent.value) - bound
        return gap <= 0 or gap <= self.tolerance(incumbent.labels)

    def noise(self, value: float) -> float:
        """How far off a computed value of about this size may be."""
        return 0.0 if self.is_exact(value) else VALUE_NOISE * self._size(value)

    def is_exact(self, value: float) -> bool:
        if not self.problem.integral:
            return False
        return 8 * self._top + self.hidden < EXACT_VALUE or self._size(value) < EXACT_VALUE

    def _size(self, value: float) -> float:
        return precision.magnitude(self.problem, value) + self.hidden
