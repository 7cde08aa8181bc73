"""The problem as the solvers see it: scaled, by index, and always to be minimised."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.core.tolerances import HUGE_RATIO
from cpp_solver.criteria.costs import cluster_costs, members_by_cluster
from cpp_solver.criteria.criterion import NO_SITING, Criterion, Siting
from cpp_solver.model.rules import Rules
from cpp_solver.model.support import Features, features_of

SAMPLE = 2000  # weights


class WeightScales(NamedTuple):
    """From a sample of the weights, so that a few huge ones change nothing."""

    median: float
    spread: float  # about the median, of those that differ from it
    small: float  # one in twenty of those that are not 0 is smaller


class Unsited(NamedTuple):
    """What the weights and the rules were before demand and centres were stated in them."""

    distances: Floats  # symmetric, and good only for ranking: its scale is its own
    rules: Rules


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise the sum, or the largest, of the clusters' costs.

    Labels number the clusters from 0 and skip no number. No code writes to these arrays.
    The weights are symmetric, with a zero diagonal, unless there is a `siting`: see its module.
    """

    weights: Floats
    apart: Flags  # symmetric: pairs that may not share a cluster
    group_of: Ints  # items of one group must share a cluster; numbered like labels
    rules: Rules
    criterion: Criterion
    worst: bool = False
    integral: bool = False  # every weight, and every partition's value, is a whole number
    points: Floats | None = None  # whose squared distances are the weights
    siting: Siting = NO_SITING
    unsited: Unsited | None = None
    exact_weights: bool = False  # nothing was rounded when they were made from the user's

    @cached_property
    def features(self) -> Features:
        return features_of(self)

    @property
    def distances(self) -> Floats:
        """Symmetric, whatever the siting: for telling which items are near each other."""
        return self.unsited.distances if self.unsited else self.weights

    @property
    def own_rules(self) -> Rules:
        """Without the resources that only say where centres may be."""
        return self.unsited.rules if self.unsited else self.rules

    @cached_property
    def masses(self) -> Floats:
        """Of the points, in a sum of squares. Some may be 0."""
        return self.weights.diagonal().copy() if self.criterion.has_masses else np.ones(self.n)

    @property
    def n(self) -> int:
        return len(self.group_of)

    @cached_property
    def n_groups(self) -> int:
        return int(self.group_of.max()) + 1

    @property
    def has_groups(self) -> bool:
        return self.n_groups < self.n

    @cached_property
    def has_apart(self) -> bool:
        return bool(self.apart.any())

    @property
    def has_links(self) -> bool:
        return self.has_groups or self.has_apart

    @cached_property
    def is_clique(self) -> bool:
        return self.criterion.sums_pairs and not self.worst

    @cached_property
    def is_k_means(self) -> bool:
        """The least sum of squares, and not the greatest."""
        return self.criterion.sums_squares and not self.worst and self.least_weight >= 0

    @property
    def is_weighted_k_means(self) -> bool:
        return self.criterion.has_masses and not self.worst and self.least_weight >= 0

    @cached_property
    def least_weight(self) -> float:
        return float(self.weights.min())

    @cached_property
    def largest_weight(self) -> float:
        """In magnitude."""
        return max(float(self.weights.max()), -self.least_weight)

    @cached_property
    def pulls(self) -> tuple[float, float]:
        """The attraction and the repulsion: the negative and the positive weights, in magnitude."""
        attraction, repulsion = signed_sums(self.weights)
        return float(attraction.sum()) / 2, float(repulsion.sum()) / 2

    @cached_property
    def scales(self) -> WeightScales:
        sample = np.sort(self.sample_of_weights())
        median = float(sample[len(sample) // 2]) if len(sample) else 0.0
        deviations = np.abs(sample - median)
        deviations = np.sort(deviations[deviations > 4e-15 * abs(median)])  # more than rounding
        sizes = np.sort(np.abs(sample[sample != 0]))
        small = float(sizes[len(sizes) // 20]) if len(sizes) else self.largest_weight
        spread = 2 * float(deviations[len(deviations) // 2]) if len(deviations) else np.inf
        return WeightScales(median, spread, small)

    @property
    def ordinary_weight(self) -> float:
        """The size of the weights, or of their differences, that tell good partitions apart."""
        return min(self.scales.small, self.scales.spread) or 1.0

    @property
    def has_huge_weights(self) -> bool:
        largest = self.largest_weight
        if (fixed := self.siting.fixed) is not None:  # their columns only bar other centres
            largest = float(self.weights.max(initial=0.0, where=~fixed))
        if self.integral and largest <= 100 * HUGE_RATIO:
            return False
        return largest > HUGE_RATIO * self.ordinary_weight

    def sample_of_weights(self) -> Floats:
        cells = np.arange(0, self.n**2, (self.n**2 // SAMPLE) | 1)
        cells = cells[(cells % (self.n + 1) > 0) & ~self.apart.ravel()[cells]]
        sample = self.weights.ravel()[cells]
        return sample if sample.any() else self.weights[self.weights != 0][:SAMPLE]

    def median_inside(self, labels: Ints) -> tuple[float, float]:
        """Of the pairs inside clusters that no must-link puts there: at least half their median
        size and at most that, and their share of all pairs inside. If most of them weigh 0, the
        others count, each as a small weight."""
        counts = self.exponents_inside(labels)
        exponent, sizes = (
            int(np.searchsorted(counts.cumsum(), counts.sum() / 2)),
            np.bincount(labels),
        )
        median = 2.0 ** (exponent - 1023) if exponent else self.scales.small
        return median, 2 * counts[0 if exponent else 1 :].sum() / max(1, sizes @ (sizes - 1))

    def exponents_inside(self, labels: Ints) -> Ints:
        return _exponents_inside(self.weights.view(np.int64), self.group_of, labels)

    def on_items(self, items: Ints, rules: Rules) -> "Problem":
        """These items alone, with their links, under other rules and with no siting."""
        pairs, points = np.ix_(items, items), None if self.points is None else self.points[items]
        parts = self.weights[pairs], self.apart[pairs], renumbered(self.group_of[items])
        return Problem(*parts, rules, self.criterion, self.worst, self.integral, points)

    def unlinked(self) -> "Problem":
        return replace(self, apart=np.zeros(self.apart.shape, np.bool_), group_of=np.arange(self.n))

    def costs(self, labels: Ints) -> Floats:
        return cluster_costs(self.criterion.cost, self.weights, labels)

    def value(self, labels: Ints) -> float:
        costs = self.costs(labels)
        return float(costs.max() if self.worst else costs.sum())

    def allows(self, labels: Ints) -> bool:
        return (
            (self.rules.are_void or self.rules.types_of(labels) is not None)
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
def _exponents_inside(bits: Ints, group_of: Ints, labels: Ints) -> Ints:
    """Count the weights by their binary exponent, which takes one pass and no memory."""
    counts = np.zeros(2048, np.int64)
    start, members = members_by_cluster(labels)
    for position, item in enumerate(members):
        for mate in members[start[labels[item]] : position]:
            counts[(bits[item, mate] >> 52) & 2047] += group_of[item] != group_of[mate]
    return counts


@vector_kernel
def signed_sums(weights: Floats) -> tuple[Floats, Floats]:
    """Each row's negative and positive entries, summed in magnitude."""
    negative, positive = np.empty(len(weights), np.float64), np.empty(len(weights), np.float64)
    for item in range(len(weights)):
        below = above = 0.0
        for other in range(len(weights)):
            weight = weights[item, other]
            below -= weight if weight < 0 else 0.0
            above += weight if weight > 0 else 0.0
        negative[item], positive[item] = below, above
    return negative, positive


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
