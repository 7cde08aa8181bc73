"""A partition of the user's matrix, in the terms that the criteria's definitions use."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import row_blocks
from cpp_solver.criteria.siting import NO_SITING, Siting

ROWS = 96  # items, in order of cluster, that are set against their clusters at once
OF_NOTHING: dict[np.ufunc, float] = {np.add: 0.0, np.maximum: -np.inf, np.minimum: np.inf}


class Partition:
    """`combine` is one of `np.add`, `np.maximum` and `np.minimum`."""

    def __init__(
        self, distances: Floats, labels: Ints, threshold: float = 0.0, siting: Siting = NO_SITING
    ) -> None:
        self.distances, self.labels, self.threshold = distances, labels, threshold
        self.n, self.count = len(labels), np.bincount(labels)
        self.siting = siting
        self.demand = np.ones(self.n) if siting.demand is None else siting.demand

    def to_mates(self, combine: np.ufunc, power: int = 1, by_demand: bool = False) -> Floats:
        """For each item, its distances to the other members of its cluster, combined."""
        combined, order = np.empty(self.n), np.argsort(self.labels, kind="stable")
        ends = self.count.cumsum()
        for top in range(0, self.n, ROWS):
            rows = order[top : top + ROWS]
            own = self.labels[rows]
            near = order[ends[own[0]] - self.count[own[0]] : ends[own[-1]]]
            is_mate = (own[:, None] == self.labels[near]) & (rows[:, None] != near)
            block = (self.distances[rows[:, None], near] - self.threshold) ** power
            block = block * self.demand[near] if by_demand else block
            combined[rows] = combine.reduce(np.where(is_mate, block, OF_NOTHING[combine]), axis=1)
        return combined

    def as_center(self, combine: np.ufunc) -> Floats:
        """For each item, its cluster's value about it; infinity if it may not be the centre."""
        values = self.to_mates(combine, by_demand=combine is np.add).clip(0)
        if (candidates := self.siting.candidates) is not None:
            values[~candidates] = np.inf
        if (fixed := self.siting.fixed) is not None:
            values[np.isin(self.labels, self.labels[fixed]) & ~fixed] = np.inf
        return values

    def to_outsiders(self, combine: np.ufunc) -> Floats:
        combined = np.empty(self.n)
        for rows in row_blocks(self.n):
            is_outside = self.labels[rows, None] != self.labels
            block = np.where(is_outside, self.distances[rows] - self.threshold, OF_NOTHING[combine])
            combined[rows] = combine.reduce(block, axis=1)
        return combined

    def by_cluster(self, combine: np.ufunc, of_items: Floats) -> Floats:
        combined = np.full(len(self.count), OF_NOTHING[combine])
        combine.at(combined, self.labels, of_items)
        return combined

    def centers(self, combine: np.ufunc) -> Ints:
        """Each cluster's first member about which its value is least."""
        order = np.lexsort((self.as_center(combine), self.labels))
        return order[self.count.cumsum() - self.count]
