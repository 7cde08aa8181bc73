"""How kernels evaluate any criterion's cost."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel, instruction, interpreted_at, kernel

MEMBERS_SIGNATURE = "float64(float64[:, ::1], int64[::1])"


class Cost(NamedTuple):
    """A cluster of m of the n items, whose pairs weigh W and whose rows D, costs

        (within * W + degree * D) / (m ** per_member * (n - m) ** per_outsider)

    For a given m that is linear in both sums, which pricers and bounds rely on. A cost of any
    other kind has the `address` of its function instead.
    """

    within: float = 0.0
    degree: float = 0.0
    per_member: int = 0  # up to 2
    per_outsider: int = 0  # up to 1, and only with `per_member`
    address: int = 0


@inner_kernel
def additive_cost(cost: Cost, within: float, degree: float, count: int, n: int) -> float:
    total = cost.within * within + cost.degree * degree
    if cost.per_member == 0:
        return total
    divisor = (
        count * (count if cost.per_member > 1 else 1) * (n - count if cost.per_outsider else 1)
    )
    return total / divisor if divisor else 0.0


@instruction(lambda address, *arguments: interpreted_at[address](*arguments))
def _call(_: Any, address: Any, weights: Any, members: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments[1:]])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return types.float64(types.int64, types.float64[:, ::1], types.int64[::1]), emit


@inner_kernel
def cluster_cost(cost: Cost, weights: Floats, members: Ints) -> float:
    """The cost of the cluster of these members, which are in ascending order."""
    if cost.address:
        return _call(cost.address, weights, members) if len(members) else 0.0
    within = degree = 0.0
    for position, item in enumerate(members):
        row = 0.0
        for earlier in range(position):
            row += weights[item, members[earlier]]
        within += row
        for other in range(len(weights) if cost.degree else 0):
            degree += weights[item, other]
    return additive_cost(cost, within, degree, len(members), len(weights))


@kernel
def members_by_cluster(labels: Ints) -> tuple[Ints, Ints]:
    """Cluster c is `members[start[c]:start[c + 1]]`, in ascending order."""
    start = np.zeros(len(labels) + 2, np.int64)
    clusters = 0
    for label in labels:
        start[label + 2] += 1
        clusters = max(clusters, label + 1)
    for label in range(clusters):
        start[label + 2] += start[label + 1]
    members = np.empty(len(labels), np.int64)
    for item, label in enumerate(labels):
        members[start[label + 1]] = item
        start[label + 1] += 1
    return start[: clusters + 1], members


@kernel
def cluster_costs(cost: Cost, weights: Floats, labels: Ints) -> Floats:
    start, members = members_by_cluster(labels)
    costs = np.empty(len(start) - 1, np.float64)
    for label in range(len(costs)):
        costs[label] = cluster_cost(cost, weights, members[start[label] : start[label + 1]])
    return costs
