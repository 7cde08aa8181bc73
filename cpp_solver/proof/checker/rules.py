"""The rules on clusters, and what follows from them by arithmetic."""

from typing import NamedTuple

import numpy as np

from cpp_solver.proof.checker.reading import Array

MAX_USAGE = 1 << 62
MAX_ROUNDS = 50  # of tightening


class ClusterRules(NamedTuple):
    """No cluster's total of a row of `usage` exceeds that row's `high`.

    Each even row is followed by its negative, whose `high` is a lower bound. Size comes first.
    The magnitudes in a row add up to less than MAX_USAGE, so that no total overflows.
    """

    usage: Array
    high: tuple[int, ...]
    fewest: int  # clusters
    most: int
    sizes: tuple[int, ...] = ()  # if there are any, exactly these, in ascending order
    splittable: bool = False  # the greatest size is the only rule; the others follow from it

    @classmethod
    def on_size(cls, size: Array, low: int, high: int, fewest: int = 1) -> "ClusterRules":
        return cls(np.stack((size, -size)), (high, -low), fewest, len(size))

    @classmethod
    def capping(cls, size: Array, high: int) -> "ClusterRules":
        high = max(high, 1)
        rules = cls.on_size(size, int(size.min()), high, -(-int(size.sum()) // high))
        return rules._replace(splittable=True)

    @property
    def size(self) -> Array:
        return np.asarray(self.usage[0])

    @property
    def min_size(self) -> int:
        return -self.high[1]

    @property
    def max_size(self) -> int:
        return self.high[0]

    def merged(self, group: Array) -> "ClusterRules":
        usage = np.zeros((group.max() + 1, len(self.usage)), np.int64)
        np.add.at(usage, group, self.usage.T)
        return self._replace(usage=np.ascontiguousarray(usage.T))

    def allow(self, labels: Array) -> bool:
        totals = self.merged(labels).usage.tolist()
        return (
            self.fewest <= len(totals[0]) <= self.most
            and all(max(row) <= high for row, high in zip(totals, self.high, strict=True))
            and self.sizes in ((), tuple(sorted(totals[0])))
        )

    def tightened(self) -> "ClusterRules":
        """The same partitions. If there is none, `most` may become 0."""
        high, fewest, most = list(self.high), self.fewest, self.most
        for _ in range(MAX_ROUNDS):
            before = (*high, fewest, most)
            for row, usage in enumerate(self.usage):
                total, low = int(usage.sum()), -high[row ^ 1]
                left = total - min((fewest - 1) * low, (most - 1) * low)  # by the other clusters
                high[row] = top = min(high[row], _greatest_total(usage), left)
                # k clusters hold at most k * top.
                fewest = max(fewest, -(-total // top)) if top > 0 else fewest
                most = min(most, total // top) if top < 0 else most
                if top < low or fewest > most or top == 0 < total:
                    return self._replace(most=0)
            if before == (*high, fewest, most):
                break
        return self._replace(high=tuple(high), fewest=fewest, most=most)

    def high_of(self, usage: Array) -> int:
        """A bound on any cluster's total of this usage."""
        rows = np.flatnonzero((self.usage == usage).all(axis=1))
        return min([_greatest_total(usage), *(self.high[row] for row in rows)])

    def highs_by_item(self, usage: Array) -> Array:
        """The same for the cluster of each item, which may be too large for some of `sizes`."""
        if self.sizes and (usage == -self.size).all():
            fitting = np.searchsorted(self.sizes[:-1], self.size)
            return -np.array(self.sizes, object)[fitting]  # type: ignore[no-any-return]
        return np.full(len(usage), self.high_of(usage), object)

    def squared_totals(self, usage: Array) -> tuple[int, int]:
        """The least and the greatest sum of the squares of the clusters' totals."""
        if self.sizes and (usage == self.size).all():
            return (known := sum(size**2 for size in self.sizes)), known
        total, low, high = sum(usage.tolist()), -self.high_of(-usage), self.high_of(usage)
        # Each total t has (t - low)(t - high) <= 0.
        greatest = (low + high) * total - min(k * low * high for k in (self.fewest, self.most))
        return 2 * fewest_pairs(abs(total), self.most) + abs(total), greatest


def fewest_pairs(total: int, clusters: int) -> int:
    """The least sum of s(s - 1)/2 over at most so many whole numbers s with this total."""
    each, more = divmod(max(total, 0), clusters)
    return clusters * each * (each - 1) // 2 + more * each


def _greatest_total(usage: Array) -> int:
    return int(sum(usage[usage > 0].tolist()) or usage.max())
