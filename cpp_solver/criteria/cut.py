"""The sum of the weights that leave a cluster: its rows, less twice its pairs."""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.criteria.costs import Cost
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.add, partition.to_outsiders(np.add))


CRITERION = Criterion(
    "cut",
    "total weight to the outside",
    values,
    Cost(within=2.0, degree=-1.0),
    maximised=True,
    looks_outside=True,
)
