"""The largest distance from a cluster's best centre."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.minimum, partition.as_center(np.maximum))


def cost(weights: Floats, members: Ints) -> float:
    least = np.inf
    for center in members:
        reach = 0.0
        for item in members:
            reach = max(reach, weights[center, item])
            if reach >= least:
                break
        least = min(least, reach)
    return least


CRITERION = Criterion("radius", "radius", values, of_members=cost, center=np.maximum)
