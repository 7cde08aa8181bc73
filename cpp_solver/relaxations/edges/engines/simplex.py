"""The LP on edges, solved by HiGHS from its last basis."""

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.relaxations.edges.model import Answer, EdgeLP
from cpp_solver.relaxations.highs import Highs, Outcome


class Simplex:
    """An edge gets a column only once a row mentions it."""

    def __init__(self, n: int, largest_cost: float) -> None:
        self.highs = Highs(largest_cost)
        self.column_of = np.full(n * n, -1, np.int32)
        self.edges = np.empty(0, np.int64)
        self.serials = np.empty(0, np.int64)

    def solve(self, lp: EdgeLP, cutoff: float, budget: Budget) -> Answer:
        self._follow(lp)
        lower, upper = lp.lower[self.edges].astype(float), lp.upper[self.edges].astype(float)
        self.highs.set_bounds(np.arange(len(self.edges)), lower, upper)
        at_one = np.where(lp.cost < 0, lp.upper, lp.lower) & (self.column_of < 0)
        inside = cutoff - lp.cost[at_one].sum()
        # The margin keeps the recomputed bound above the cutoff too.
        outcome = self.highs.solve(budget, cutoff=inside + 1e-3 + 1e-7 * abs(inside))
        values, duals = self.highs.solution()
        if outcome is Outcome.INFEASIBLE and (ray := self.highs.dual_ray()) is not None:
            return Answer(self.edges, values, -ray, converged=False, is_ray=True)
        return Answer(self.edges, values, -duals, outcome is Outcome.OPTIMAL)

    def _follow(self, lp: EdgeLP) -> None:
        """Make HiGHS's rows those of `lp`, which only drops rows and appends others."""
        self.highs.delete_rows(np.flatnonzero(~np.isin(self.serials, lp.serials)))
        new = lp.rows.select(lp.serials > self.serials.max(initial=-1))
        edges = np.unique(new.edge[self.column_of[new.edge] < 0])
        self.column_of[edges] = len(self.edges) + np.arange(len(edges))
        self.edges = np.concatenate((self.edges, edges))
        self.highs.add_columns(lp.cost[edges], np.ones(len(edges)))
        entries = new.start, self.column_of[new.edge].astype(np.int64), new.coefficient
        self.highs.add_rows(np.full(len(new.limit), -np.inf), new.limit, entries)
        self.serials = lp.serials
