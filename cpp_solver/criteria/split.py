"""The smallest distance from a cluster to the outside."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.minimum, partition.to_outsiders(np.minimum))


def cost(weights: Floats, members: Ints) -> float:
    n, count, nearest = len(weights), len(members), np.inf
    for item in members:
        start = 0
        for position in range(count + 1):  # the outsiders lie between the members
            stop = members[position] if position < count else n
            for outsider in range(start, stop):
                nearest = min(nearest, weights[item, outsider])
            start = stop + 1
    return -nearest if count < n else 0.0


CRITERION = Criterion(
    "split",
    "least distance to the outside",
    values,
    of_members=cost,
    maximised=True,
    looks_outside=True,
    one_pair="outside",
)
