"""The problem as the solvers see it: scaled, by index, and always to be minimised."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import kernel


@dataclass(frozen=True)
class Criterion:
    """A row of the table of criteria."""

    name: str
    code: int  # how kernels know it
    costs: Callable[[Floats, Ints], Floats]  # weights, labels -> cost of each cluster
    sign: int = 1  # -1 for a separation criterion, whose cost is its negated value
    squares: bool = False  # the weights are squared distances
    divides: bool = False  # so its values are not multiples of the weights' step
    additive: bool = False  # a function of a cluster's count and its sums of weights

    @property
    def needs_distances(self) -> bool:
        return self.squares or not self.additive


@dataclass(frozen=True)
class Rules:
    """Bounds on the clusters' sizes, in item weights, and on their number."""

    min_size: int
    max_size: int
    min_clusters: int
    max_clusters: int
    sizes: tuple[int, ...] = ()  # if given, exactly these, in ascending order

    def are_local(self, size: Ints) -> bool:
        """Whether, for items of these sizes, they say no more than `max_size` does."""
        implied = -(-int(size.sum()) // self.max_size)
        splittable = self.min_size <= size.min() and self.max_clusters >= len(size)
        return bool(splittable and self.min_clusters <= implied and not self.sizes)


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise `offset` plus the sum, or the largest, of the clusters' costs.

    Labels number the clusters from 0 and skip no number. No code writes to these arrays.
    """

    weights: Floats
    size: Ints  # each item's weight in the size rules
    apart: Flags  # symmetric: pairs that may not share a cluster
    group_of: Ints  # items of one group must share a cluster; numbered like labels
    rules: Rules
    criterion: Criterion
    worst: bool = False
    offset: float = 0.0
    integral: bool = False  # every partition's value is a whole number
    points: Floats | None = None  # whose squared distances are the weights, for k-means

    @property
    def n(self) -> int:
        return len(self.size)

    @cached_property
    def total_size(self) -> int:
        return int(self.size.sum())

    @cached_property
    def largest_weight(self) -> float:
        return float(max(self.weights.max(), -self.weights.min()))

    @cached_property
    def has_apart(self) -> bool:
        return bool(self.apart.any())

    @cached_property
    def has_groups(self) -> bool:
        return int(self.group_of.max()) + 1 < self.n

    @property
    def is_clique(self) -> bool:
        return self.criterion.name == "clique" and not self.worst

    @cached_property
    def has_size_rules(self) -> bool:
        """Some rule on sizes says more than the bounds on the number of clusters do."""
        rules, lightest = self.rules, int(self.size.min())
        room = self.total_size - (rules.min_clusters - 1) * lightest
        return bool(rules.sizes) or rules.min_size > lightest or rules.max_size < room

    @property
    def member_counts(self) -> range:
        """The numbers of items that a cluster of an allowed size may hold."""
        fewest = -(-self.rules.min_size // int(self.size.max()))
        return range(fewest, min(self.n, self.rules.max_size // int(self.size.min())) + 1)

    @property
    def has_number_rules(self) -> bool:
        """Some bound on the number of clusters says more than those on sizes do."""
        rules, total = self.rules, self.total_size
        fewest, most = -(-total // rules.max_size), min(self.n, total // rules.min_size)
        return rules.min_clusters > fewest or rules.max_clusters < most

    @cached_property
    def is_free(self) -> bool:
        """Clusters may have any size and any number."""
        return self.rules.max_size >= self.total_size and self.rules.are_local(self.size)

    def value(self, labels: Ints) -> float:
        costs = self.criterion.costs(self.weights, labels)
        return self.offset + float(costs.max() if self.worst else costs.sum())

    def allows(self, labels: Ints) -> bool:
        rules = self.rules
        sizes = np.bincount(labels, self.size).tolist()
        return (
            rules.min_clusters <= len(sizes) <= rules.max_clusters
            and rules.min_size <= min(sizes)
            and max(sizes) <= rules.max_size
            and (not rules.sizes or tuple(sorted(sizes)) == rules.sizes)
            and not (self.has_groups and _splits_a_group(self.group_of, labels))
            and not (self.has_apart and _joins_an_apart_pair(self.apart, labels))
        )


def _splits_a_group(group_of: Ints, labels: Ints) -> bool:
    label_of_group = np.empty_like(labels)
    label_of_group[group_of] = labels
    return bool((label_of_group[group_of] != labels).any())


@kernel
def _joins_an_apart_pair(apart: Flags, labels: Ints) -> bool:
    joined = False
    for i in range(len(labels)):
        for j in range(i):
            joined |= apart[i, j] & (labels[i] == labels[j])
    return joined


@kernel
def renumbered(labels: Ints) -> Ints:
    """The same partition, numbered from 0 by first appearance. No label may be negative."""
    highest = 0
    for label in labels:
        highest = max(highest, label)
    number = np.zeros(highest + 1, np.int64)
    result = np.empty(len(labels), np.int64)
    used = 0
    for item, label in enumerate(labels):
        if number[label] == 0:
            used += 1
            number[label] = used
        result[item] = number[label] - 1
    return result
