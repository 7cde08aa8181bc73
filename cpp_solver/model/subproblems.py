"""Solve a subproblem in a run of its own, whose findings flow back to the parent as they come.

Its relation to the parent's problem says what flows:

- an *equivalent* has the same optimum, and gives partitions, bounds and the proof;
- a *relaxation* has no greater optimum, and gives bounds, and any partitions that happen to fit;
- a *restriction* gives partitions, and never a bound.

Sums (components) and disjunctions (cases) combine several, through `follow`. The parent's pool
checks each partition, so only a bound can be false.
"""

import math
from collections.abc import Callable

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.tolerances import EXACT_VALUE, ROUNDING, VALUE_NOISE
from cpp_solver.model.pool import Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Restated, Run


def follow(
    child: Run,
    take_partition: Callable[[Ints], object] = lambda labels: None,
    take_bound: Callable[[], None] = lambda: None,
) -> Run:
    """Make these calls now and at each change of the child: the first, for a new best partition."""
    taken = None

    def report(_: Run) -> None:
        nonlocal taken
        if child.labels is not None and child.labels is not taken:
            taken = child.labels
            take_partition(taken)
        take_bound()

    child.on_change = report
    report(child)
    return child


def restriction(parent: Run, problem: Problem, lift: Callable[[Ints], Ints] = np.asarray) -> Run:
    """Return a run whose partitions are offered to the parent, once `lift` has completed them."""
    return follow(parent.beside(problem), lambda labels: parent.offer(lift(labels)))


def relaxation(
    parent: Run,
    problem: Problem,
    lift_bound: Callable[[float], float] = float,
    warm: bool = True,
) -> Run:
    """Return a run on the same items, whose bound gives the parent's by `lift_bound`.

    Each of the parent's partitions must be allowed there. If `warm`, it starts from the best.
    """
    child = parent.beside(problem)
    if warm and parent.labels is not None:
        child.offer(parent.labels)

    def take_bound() -> None:
        parent.raise_lower(lift_bound(child.lower), child.bound.reason, for_all=True)

    return follow(child, parent.offer, take_bound)


def mean_cost(total: float, fewest: int, most: int) -> float:
    """Lift a bound on the sum to the worst cluster, which costs at least the mean."""
    return total * (1 - ROUNDING) / most if total > 0 else total * (1 + ROUNDING) / fewest


def equivalent(
    parent: Run,
    problem: Problem,
    stands_for: Ints | None = None,
    offset: float = 0.0,
    unit: float = 1.0,
    hidden: float = 0.0,
    step: str = "",
    merges: Ints | None = None,
) -> Run:
    """Return a run on a problem with the same optimum, whose end is the parent's too.

    The parent's item i is its item `stands_for[i]`, and its value v is the parent's
    `offset + unit * v`. It never sees the offset, so a huge one drowns nothing. For `hidden`, see
    `Pool`. A certificate names the `step`, and lists its `merges`.
    """
    index = np.arange(parent.problem.n) if stands_for is None else stands_for
    hidden, certifying = (parent.pool.hidden + hidden) / unit, parent.context.certifying
    pool = Pool(problem, 1, lambda labels: parent.pool.tolerance(labels[index]) / unit, hidden)
    child = parent.beside(problem, pool)

    def doubt(value: float) -> float:
        """Bound the error in converting a value of about this size."""
        size = abs(offset) + abs(value) + hidden * unit
        whole = parent.problem.integral and problem.integral and size < EXACT_VALUE
        return 0.0 if whole or not math.isfinite(value) else VALUE_NOISE * size

    def lift_bound(bound: float) -> float:
        return offset + unit * bound - doubt(unit * bound)

    def take_bound() -> None:
        parent.root_bound = max(parent.root_bound, lift_bound(child.root_bound))
        reason = Restated(step, child, merges) if certifying else child.bound.reason
        if child.finished:
            parent.conclude(lift_bound(child.lower), reason, child.proved)
        else:
            parent.raise_lower(lift_bound(child.lower), reason, for_all=True)

    if parent.labels is not None:
        start = np.empty(problem.n, np.int64)
        start[index] = parent.labels
        child.offer(start)
    elif math.isfinite(parent.pool.past_cutoff):  # someone else holds a partition
        pool.cap((parent.cutoff - offset + doubt(parent.cutoff)) / unit)
    if not certifying:  # the parent's reason says nothing in the child's terms
        known = (parent.lower - offset - doubt(parent.lower)) / unit
        child.raise_lower(known, parent.bound.reason, for_all=True)
    return follow(child, lambda labels: parent.offer(labels[index], wins_ties=True), take_bound)
