"""A partition of the user's matrix, in the terms that the criteria's definitions use."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import row_blocks
from cpp_solver.criteria.siting import NO_SITING, Siting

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
        return self._rows(combine, np.equal, power, self.siting.demand if by_demand else None)

    def as_center(self, combine: np.ufunc) -> Floats:
        """For each item, its cluster's value about it; infinity if it may not be the centre."""
        values = self.to_mates(combine, by_demand=combine is np.add).clip(0)
        if (candidates := self.siting.candidates) is not None:
            values[~candidates] = np.inf
        if (fixed := self.siting.fixed) is not None:
            values[np.isin(self.labels, self.labels[fixed]) & ~fixed] = np.inf
        return values

    def to_outsiders(self, combine: np.ufunc) -> Floats:
        return self._rows(combine, np.not_equal, 1)

    def by_cluster(self, combine: np.ufunc, of_items: Floats) -> Floats:
        combined = np.full(len(self.count), OF_NOTHING[combine])
        combine.at(combined, self.labels, of_items)
        return combined

    def centers(self, combine: np.ufunc) -> Ints:
        """Each cluster's first member about which its value is least."""
        order = np.lexsort((self.as_center(combine), self.labels))
        return order[self.count.cumsum() - self.count]

    def _rows(
        self, combine: np.ufunc, counts: np.ufunc, power: int, factor: Floats | None = None
    ) -> Floats:
        combined, nothing = np.empty(self.n), OF_NOTHING[combine]
        for rows in row_blocks(self.n):
            block = (
                self.distances[rows] - self.threshold if self.threshold else self.distances[rows]
            )
            block = np.where(counts(self.labels[rows, None], self.labels), block, nothing)
            np.fill_diagonal(block[:, rows], nothing)
            block = block if power == 1 else block**power
            combined[rows] = combine.reduce(block if factor is None else block * factor, axis=1)
        return combined
