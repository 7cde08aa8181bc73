"""What a criterion says about itself, and the terms in which it is defined."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.jit import compiled_to_call
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.costs import MEMBERS_SIGNATURE, Cost

# --------------------------------------------------------------------------------------------------
# The terms of facility location: what each item demands, and where centres may and must be.


class Siting(NamedTuple):
    """By item. Each is None if the user gave none."""

    demand: Floats | None = None  # multiplies the item's cost
    candidates: Flags | None = None  # the fixed centres are among them
    fixed: Flags | None = None

    def __bool__(self) -> bool:
        return any(term is not None for term in self)


NO_SITING = Siting()


# --------------------------------------------------------------------------------------------------
# A partition of the user's matrix, in the terms that the criteria's definitions use.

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


# --------------------------------------------------------------------------------------------------
# What a criterion says about itself. The solvers go by these traits, and never by its name.

# From the weights, the numbers of members and of clusters allowed, and whether only the worst
# cluster counts: a cost that no partition goes below.
LeastCost = Callable[[Floats, range, range, bool], float]


@dataclass(frozen=True, eq=False)
class Criterion:
    """The search minimises a cluster's cost: its value, negated if the criterion is maximised."""

    name: str
    meaning: str  # completes "each cluster's"
    # Each cluster's value, from the definition. The last check uses this, and the search does not.
    values: Callable[[Partition], Floats]
    # The cost, in one of two ways: linear in a cluster's sums of weights, or as a function for
    # Numba of the weights and the members, of which there is at least one, in ascending order.
    linear: Cost | None = None
    of_members: Callable[[Floats, Ints], float] | None = None
    maximised: bool = False
    either_sense: bool = False  # the user may maximise it
    squares: bool = False  # the weights are squared distances
    looks_outside: bool = False  # it depends on the pairs that leave a cluster
    center: np.ufunc | None = None  # combines the weights in a centre's row, its own included
    one_pair: Literal["inside", "outside"] | None = None  # where the pair lies that sets the value
    min_members: int = 1  # that the rules must ensure, for the value to be defined
    least_cost: LeastCost | None = None
    with_masses: "Criterion | None" = None  # its form for items that differ in demand
    has_masses: bool = False  # it is such a form: the weights' diagonal holds the items' masses

    def __reduce__(self) -> tuple[Any, ...]:
        if self.has_masses:
            return getattr, (criterion_named(self.name), "with_masses")
        return criterion_named, (self.name,)

    @property
    def takes_demand(self) -> bool:
        return self.center is np.add or self.with_masses is not None

    @property
    def sign(self) -> int:
        return -1 if self.maximised else 1

    @property
    def additive(self) -> bool:
        return self.linear is not None

    @property
    def sums_pairs(self) -> bool:
        """The cost is the sum of the weights inside."""
        return self.linear == Cost(within=1.0)

    @property
    def sums_squares(self) -> bool:
        """The cost is the sum of the squared distances to the mean."""
        return self.squares and self.linear == Cost(within=1.0, per_member=1)

    @property
    def divides(self) -> bool:
        """So its values are not multiples of the weights' step."""
        return self.has_masses or (self.linear is not None and self.linear.per_member > 0)

    @property
    def needs_distances(self) -> bool:
        return self.squares or not self.additive

    @cached_property
    def cost(self) -> Cost:
        """As kernels take it."""
        return self.linear or Cost(address=self._compiled.address)

    @cached_property
    def _compiled(self) -> Any:
        assert self.of_members is not None
        return compiled_to_call(MEMBERS_SIGNATURE, self.of_members)
