"""The largest distance inside a cluster."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.maximum, partition.to_mates(np.maximum).clip(0))


def cost(weights: Floats, members: Ints) -> float:
    widest = 0.0
    for position, item in enumerate(members):
        for earlier in range(position):
            widest = max(widest, weights[item, members[earlier]])
    return widest


CRITERION = Criterion("diameter", "diameter", values, of_members=cost, one_pair="inside")
