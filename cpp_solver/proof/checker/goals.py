"""Goals, which are what the steps of a proof work on, and the rules within them."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.proof.checker.reading import Array, Fields, require

# --------------------------------------------------------------------------------------------------
# The rules on clusters, and what follows from them by arithmetic.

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


# --------------------------------------------------------------------------------------------------
# A goal says that no partition of a problem costs less than a target.
#
# Weights and multipliers are Python's integers, which cannot overflow, in units of 1 / ONE.

BITS = 192
ONE = 1 << BITS
INFINITE = 1 << 8000  # past any sum of doubles, in any unit
MAX_DENSE_ITEMS = 10_000


def fixed(multipliers: Array) -> Array:
    """Any multipliers give a true bound, so how they are rounded does not matter."""
    scaled = np.ldexp(multipliers.clip(-1e150, 1e150), BITS)
    return np.array(list(map(int, scaled.tolist())), object)


def target_in(fields: Fields) -> int:
    """No bound at all says that there is no partition."""
    return math.floor(fields.number("bound") * ONE) if fields.has("bound") else INFINITE


def renumbered(labels: Array) -> Array:
    """From 0, by first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[inverse])


def joined(n: int, pairs: Array) -> Array:
    """Label the components of the graph with these edges."""
    parent = list(range(n))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for first, second in pairs.tolist():
        parent[root(first)] = root(second)
    return renumbered(np.array(list(map(root, range(n)))))


def by_groups(combine: np.ufunc, matrix: Array, group: Array) -> Array:
    if group.max() + 1 == len(group):
        return matrix
    order = group.argsort(kind="stable")
    starts = np.searchsorted(group[order], np.arange(group.max() + 1))
    rows = combine.reduceat(matrix[order], starts)
    return np.asarray(combine.reduceat(rows[:, order], starts, axis=1))


@dataclass(frozen=True, eq=False)
class Dense:
    """A cluster costs half the sum of its block of `weights`, over its count if it `divides`.

    With `serves`, it costs the least row of that block whose member may serve all the members.
    """

    weights: Array  # symmetric, unless they are sites by items
    apart: Array
    group: Array  # items of one group share a cluster; numbered by first appearance
    rules: ClusterRules
    divides: bool = False
    parted: tuple[tuple[int, int], ...] = ()  # more pairs that are apart
    serves: Array | None = None  # sites by items

    @property
    def n(self) -> int:
        return len(self.group)

    @cached_property
    def groups_apart(self) -> Array:
        apart = self.apart.copy()
        for first, second in self.parted:
            apart[first, second] = apart[second, first] = True
        return by_groups(np.logical_or, apart, self.group)

    @cached_property
    def is_contradictory(self) -> bool:
        rules, size = self.rules, self.rules.merged(self.group).size
        too_few = min(len(size), rules.most) < rules.fewest
        return bool(too_few or size.max() > rules.max_size or self.groups_apart.diagonal().any())

    def merged(self) -> "Dense":
        """Each group as one item. The counts that a cost divides by are lost."""
        weights, rules = by_groups(np.add, self.weights, self.group), self.rules.merged(self.group)
        return Dense(weights, self.groups_apart, np.arange(len(weights)), rules)

    def listed(self) -> "Listed":
        pairs = np.column_stack(np.triu_indices(self.n, 1))
        apart = np.argwhere(self.groups_apart[np.ix_(self.group, self.group)])
        return Listed(pairs, self.weights[*pairs.T], 0, apart, self.group, self.rules, self.divides)


class Listed(NamedTuple):
    """The same by pairs, so that a large sparse problem can fall into parts first."""

    pairs: Array  # each at most once, and of two different items
    weights: Array
    missing: int | None  # the weight of any other pair; None keeps it apart
    apart: Array  # pairs
    group: Array
    rules: ClusterRules
    divides: bool = False

    def dense(self) -> Dense:
        require((n := len(self.group)) <= MAX_DENSE_ITEMS, "a part has too many items")
        weights = np.full((n, n), self.missing or 0, object)
        apart = np.full((n, n), self.missing is None)
        for matrix, listed, own in ((weights, self.weights, 0), (apart, False, False)):
            matrix[*self.pairs.T] = matrix[*self.pairs.T[::-1]] = listed
            np.fill_diagonal(matrix, own)
        apart[*self.apart.T] = apart[*self.apart.T[::-1]] = True
        return Dense(weights, apart, self.group, self.rules, self.divides)


@dataclass(frozen=True, eq=False)
class Goal:
    problem: Any  # Dense, Listed, or the p-median's Sites
    target: int
    grain: int  # every cost is a multiple of it; where it is 1, the claim allows for that much
    columns: Array | None = None  # as rows of bits: only partitions into these clusters count

    @cached_property
    def cutoff(self) -> int:
        """It is enough to show that every partition costs more than this."""
        if self.target > INFINITE // 2:
            require(isinstance(self.problem, Dense), "the claim has no bound")
            total = int(np.abs(self.problem.weights).sum())
            return total // 2 if self.problem.serves is None else total  # no partition costs more
        return (self.target - 1) // self.grain * self.grain

    def about(self, problem: Any, target: int | None = None) -> "Goal":
        target = self.target if target is None else target
        return replace(self, problem=problem, target=target, columns=None)

    def close(self, bound: int | Fraction) -> list["Goal"]:
        require(bound > self.cutoff, "its bound falls short of the claim")
        return []
