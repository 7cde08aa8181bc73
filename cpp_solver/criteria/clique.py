"""The sum of the weights inside a cluster."""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.criteria.costs import Cost
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.add, partition.to_mates(np.add)) / 2


CRITERION = Criterion(
    "clique", "total weight of the pairs inside", values, Cost(within=1.0), either_sense=True
)
