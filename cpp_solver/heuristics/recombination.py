"""Take the better of two partitions in each region where they differ.

This is partition crossover (Whitley, Hains and Howe, 2009). With many clusters, an annealing that
is worse on the whole is still better in places.
"""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import Problem


def recombined(problem: Problem, one: Ints, other: Ints, slots: int) -> Ints:
    """Both give each item's slot. A region is a set of slots that holds the same items in both."""
    region_of = connected(slots, one, other)
    combine, costs = np.maximum if problem.worst else np.add, []
    for slot_of in one, other:
        used, labels = np.unique(slot_of, return_inverse=True)
        costs.append(np.full(slots, -np.inf if problem.worst else 0.0))
        combine.at(costs[-1], region_of[used], problem.costs(labels))
    return np.where((costs[0] < costs[1])[region_of[one]], one, other)
