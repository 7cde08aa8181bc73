"""The sum of the distances from a cluster's medoid."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.minimum, partition.as_center(np.add))


def cost(weights: Floats, members: Ints) -> float:
    least = np.inf
    for center in members:
        total = 0.0
        for item in members:
            total += weights[center, item]
            if total >= least:
                break
        least = min(least, total)
    return least


CRITERION = Criterion(
    "p-median", "total distance to its centre", values, of_members=cost, center=np.add
)
