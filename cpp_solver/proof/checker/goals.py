"""A goal says that no partition of a problem costs less than a target.

Weights and multipliers are Python's integers, which cannot overflow, in units of 1 / ONE.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.proof.checker.reading import Array, Fields, require
from cpp_solver.proof.checker.rules import ClusterRules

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
