"""The mean squared distance to a cluster's mean."""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.criteria.costs import Cost
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    squares = partition.by_cluster(np.add, partition.to_mates(np.add, power=2)) / 2
    return squares / partition.count**2


CRITERION = Criterion("variance", "variance", values, Cost(within=1.0, per_member=2), squares=True)
