"""The sum of the squared distances to a cluster's mean, which its pairs alone determine."""

from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.costs import Cost
from cpp_solver.criteria.criterion import Criterion, Partition


def values(partition: Partition) -> Floats:
    of_items = partition.demand * partition.to_mates(np.add, power=2, by_demand=True)
    squares, mass = (partition.by_cluster(np.add, each) for each in (of_items, partition.demand))
    return np.divide(squares / 2, mass, out=np.zeros(len(mass)), where=mass > 0)


def cost_with_masses(weights: Floats, members: Ints) -> float:
    squares = mass = 0.0
    for position, item in enumerate(members):
        row = 0.0
        for mate in members[:position]:
            row += weights[mate, mate] * weights[item, mate]
        squares += weights[item, item] * row
        mass += weights[item, item]
    return squares / mass if mass > 0 else 0.0


def least_cost_with_masses(weights: Floats, members: range, clusters: range, worst: bool) -> float:
    """An item's share is half its mass times a mean of its weights, which a maximiser negates."""
    total = float(weights.diagonal() @ weights.min(axis=1).clip(max=0)) / 2
    return total * (1 + 100 * ROUNDING) / (clusters[0] if worst else 1)


_UNIT_MASSES = Criterion(
    "k-means",
    "sum of squares about its mean",
    values,
    Cost(within=1.0, per_member=1),
    either_sense=True,
    squares=True,
)
CRITERION = replace(
    _UNIT_MASSES,
    with_masses=replace(
        _UNIT_MASSES,
        linear=None,
        of_members=cost_with_masses,
        least_cost=least_cost_with_masses,
        has_masses=True,
    ),
)
