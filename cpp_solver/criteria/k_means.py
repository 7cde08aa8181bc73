"""The sum of the squared distances to a cluster's mean, which its pairs alone determine."""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.criteria.costs import Cost
from cpp_solver.criteria.criterion import Criterion
from cpp_solver.criteria.partition import Partition


def values(partition: Partition) -> Floats:
    squares = partition.by_cluster(np.add, partition.to_mates(np.add, power=2)) / 2
    return squares / partition.count


CRITERION = Criterion(
    "k-means",
    "sum of squares about its mean",
    values,
    Cost(within=1.0, per_member=1),
    either_sense=True,
    squares=True,
)
