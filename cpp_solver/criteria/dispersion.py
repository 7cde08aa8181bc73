"""The smallest distance inside a cluster."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL, row_blocks
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    return partition.by_cluster(np.minimum, partition.to_mates(np.minimum))


def cost(weights: Floats, members: Ints) -> float:
    nearest = np.inf
    for position, item in enumerate(members):
        for earlier in range(position):
            nearest = min(nearest, weights[item, members[earlier]])
    return -nearest if len(members) > 1 else 0.0


def least_cost(weights: Floats, members: range, clusters: range, worst: bool) -> float:
    """An item with m mates has one that is no farther than its m-th farthest item.

    And two of any k + 1 items share a cluster, so the worst is at most their diameter.
    """
    n, most = len(weights), clusters[-1]
    rank = n - max(1, members[0] - 1)
    reach = np.concatenate([np.partition(weights[rows], rank)[:, rank] for rows in row_blocks(n)])
    if not worst:
        return -float(np.sort(reach)[-most:].sum()) * (1 + ROUNDING)
    ceiling = reach.min()
    for row in weights[: 1 + WORK_PER_POLL // (n + most**2)] if most < n else ():
        crowd = row.argpartition(most)[: most + 1]
        ceiling = min(ceiling, weights[np.ix_(crowd, crowd)].max())
    return -float(ceiling)


CRITERION = Criterion(
    "dispersion",
    "least distance inside",
    values,
    of_members=cost,
    maximised=True,
    one_pair="inside",
    min_members=2,
    least_cost=least_cost,
)
