"""The LP on edges, solved roughly by dual coordinate ascent.

This is the proximal method of multipliers. The point is `clip(anchor - step * reduced cost)`.
Each row in turn shifts its dual to undo its own violation, and then the anchor moves to the
point. A pass costs one look at each entry, and degeneracy, which slows the simplex method on
these LPs, does it no harm.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.core.rows import Rows
from cpp_solver.solvers.edges.lp import Answer, EdgeLP

STEP = 1.0  # in units of one over the typical weight
PASSES = 20  # between two rounds of separation
PASSES_PER_ANCHOR = 2


class UsedEdges(NamedTuple):
    """The edges that some row mentions, side by side for the cache's sake."""

    edge: Ints
    of_entry: Ints
    lower: Floats
    upper: Floats


class DualAscent:
    def __init__(self, anchor: Floats, typical_weight: float) -> None:
        """The nearer `anchor` is to the LP's optimum, the fewer passes are needed."""
        self.anchor = anchor.ravel()
        self.step = STEP / typical_weight

    def solve(self, lp: EdgeLP, cutoff: float, budget: Budget) -> Answer:
        columns = _columns(lp.rows, lp.lower, lp.upper)
        passes = int(min(PASSES, PASSES_PER_ANCHOR + 2.5 * WORK_PER_POLL / (len(lp.rows.edge) + 1)))
        shift, anchor = lp.duals * self.step, self.anchor[columns.edge]
        _ascend(
            lp.rows,
            columns,
            lp.cost[columns.edge] * self.step,
            shift,
            anchor,
            passes,
            PASSES_PER_ANCHOR,
        )
        self.anchor[columns.edge] = anchor
        return Answer(columns.edge, anchor, shift / self.step, converged=False)


@kernel
def _columns(rows: Rows, lower: Flags, upper: Flags) -> UsedEdges:
    number = np.zeros(len(lower), np.int64)
    room = min(len(lower), len(rows.edge))
    edges, of_entry = np.empty(room, np.int64), np.empty(len(rows.edge), np.int64)
    low, high = np.empty(room, np.float64), np.empty(room, np.float64)
    count = 0
    for entry, edge in enumerate(rows.edge):
        if number[edge] == 0:
            edges[count], low[count], high[count] = edge, lower[edge], upper[edge]
            count += 1
            number[edge] = count
        of_entry[entry] = number[edge] - 1
    return UsedEdges(edges[:count], of_entry, low[:count], high[:count])


@vector_kernel
def _ascend(
    rows: Rows,
    columns: UsedEdges,
    cost: Floats,
    duals: Floats,
    anchor: Floats,
    passes: int,
    per: int,
) -> None:
    """Costs and duals come multiplied by the step. `free` is the point before it is clipped."""
    start, coefficient = rows.start, rows.coefficient
    of_entry, lower, upper = columns.of_entry, columns.lower, columns.upper
    free = np.empty(len(cost), np.float64)
    for column in range(len(free)):
        free[column] = anchor[column] - cost[column]
    for row, dual in enumerate(duals):
        for entry in range(start[row], start[row + 1]):
            free[of_entry[entry]] -= dual * coefficient[entry]
    for done in range(1, passes + 1):
        for row in range(len(duals)):
            excess, norm = -rows.limit[row], 0.0
            for entry in range(np.uint64(start[row]), np.uint64(start[row + 1])):
                at = np.uint64(of_entry[entry])
                excess += coefficient[entry] * min(upper[at], max(lower[at], free[at]))
                norm += coefficient[entry] ** 2
            change = max(excess / norm, -duals[row])
            if change != 0:
                duals[row] += change
                for entry in range(np.uint64(start[row]), np.uint64(start[row + 1])):
                    free[np.uint64(of_entry[entry])] -= change * coefficient[entry]
        if done % per == 0:
            for column in range(len(free)):
                point = min(upper[column], max(lower[column], free[column]))
                free[column] += point - anchor[column]
                anchor[column] = point
