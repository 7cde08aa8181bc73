"""What a criterion says about itself. The solvers go by these traits, and never by its name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import compiled_to_call
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.costs import MEMBERS_SIGNATURE, Cost
from cpp_solver.criteria.partition import Partition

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
