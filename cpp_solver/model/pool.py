"""The solution pool, and the precision to which it counts a partition as proved."""

import math
from bisect import insort
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.tolerances import EXACT_VALUE, OPTIMALITY, RESOLUTION, VALUE_NOISE
from cpp_solver.model.problem import Problem, renumbered

# --------------------------------------------------------------------------------------------------
# How close a proof must come, and how close doubles let it.

# A criterion on the pairs between clusters may take this share of its whole value as its scale.
OUTSIDE_SHARE = 1e-4
COARSE_BITS = 30  # weights with no more add up without rounding


def tolerance_of(problem: Problem, labels: Ints) -> float:
    """By how much a partition may beat this one, if this one is to be called optimal.

    The scale is what the clusters would cost if each weight inside were their median size, so
    that no outlier and no big-M inflates it. Nor does a constant: the pairs of a must-link do
    not count, and weights that all lie near one level count by their spread.
    """
    if problem.integral:
        return 0.5
    criterion, (median, share) = problem.criterion, problem.median_inside(labels)
    if problem.siting and criterion.center is not None:
        median, share = _median_service(problem, labels, criterion.center), 1.0
    scale = share * _unit_cost(problem, np.bincount(labels)) * min(median, problem.scales.spread)
    scale = scale or problem.ordinary_weight
    if not criterion.additive:
        scale = min(scale, abs(problem.value(labels)))
    if criterion.looks_outside and (problem.worst or criterion.divides or not criterion.additive):
        level, spread, _ = problem.scales
        varying = spread / abs(level) if spread < abs(level) else 1.0
        value = abs(problem.value(labels))
        scale = max(scale, OUTSIDE_SHARE * varying * value)
        # The weights inside say nothing of such a value, which large ones may have cancelled to.
        if value or _may_round_to_zero(problem):
            scale = min(scale, value)
    return OPTIMALITY * scale


def _may_round_to_zero(problem: Problem) -> bool:
    if problem.least_weight >= 0:
        return False
    steps = np.ldexp(problem.weights, COARSE_BITS - np.frexp(problem.largest_weight)[1])
    return not (steps == np.rint(steps)).all()


def _median_service(problem: Problem, labels: Ints, combine: np.ufunc) -> float:
    """Under a siting only the centres' rows mean anything: the others may be there to bar them."""
    served, least = [], problem.largest_weight
    for label in range(labels.max() + 1):
        members = np.flatnonzero(labels == label)
        center = members[combine.reduce(problem.weights[np.ix_(members, members)], axis=1).argmin()]
        row = problem.weights[center]
        served.append(row[members[problem.group_of[members] != problem.group_of[center]]])
        least = row.min(initial=least, where=row > 0)
    costs = np.sort(np.concatenate(served))
    return float(max(least, costs[(len(costs) - 1) // 2] if len(costs) else 0.0))


def magnitude(problem: Problem, value: float) -> float:
    """At most what the terms of a partition of this value add up to, without their signs."""
    criterion = problem.criterion
    if criterion.linear is None:
        is_one_weight = criterion.one_pair or criterion.center is np.maximum
        return 0.0 if problem.worst and is_one_weight else abs(value)
    if criterion.looks_outside:
        return abs(value) + 4 * sum(problem.pulls) / problem.n**criterion.linear.per_outsider
    return abs(value) + (2 * min(problem.pulls) if problem.least_weight < 0 else 0.0)


def _unit_cost(problem: Problem, count: Ints) -> float:
    """What clusters of these counts cost for the pairs inside, if each weighs 1."""
    linear = problem.criterion.linear
    if linear is None:
        costs = (count - 1.0) if problem.criterion.center is np.add else (count > 1) * 1.0
    else:
        divisor = count**linear.per_member * np.maximum(1, problem.n - count) ** linear.per_outsider
        costs = linear.within * count * (count - 1) / 2 / divisor
    return float(
        costs.min(initial=np.inf, where=costs > 0) if problem.worst and costs.any() else costs.sum()
    )


# --------------------------------------------------------------------------------------------------
# The solution pool. It keeps the best partitions, and so owns the cutoff.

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
        self.tolerance = tolerance or partial(tolerance_of, problem)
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
                finest = RESOLUTION * magnitude(self.problem, value)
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
        return magnitude(self.problem, value) + self.hidden
