"""How close a proof must come, and how close doubles let it."""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.tolerances import OPTIMALITY
from cpp_solver.model.problem import Problem

# A criterion on the pairs between clusters may take this share of its whole value as its scale.
OUTSIDE_SHARE = 1e-4
COARSE_BITS = 30  # weights with no more add up without rounding


def tolerance(problem: Problem, labels: Ints) -> float:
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
