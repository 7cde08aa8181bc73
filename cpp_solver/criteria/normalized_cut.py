"""The mean of the weights that leave a cluster."""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.criteria.costs import Cost
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    cut = partition.by_cluster(np.add, partition.to_outsiders(np.add))
    return cut / (partition.count * (partition.n - partition.count))


CRITERION = Criterion(
    "normalized-cut",
    "mean weight to the outside",
    values,
    Cost(within=2.0, degree=-1.0, per_member=1, per_outsider=1),
    maximised=True,
    looks_outside=True,
)
