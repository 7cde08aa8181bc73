"""The LP on clusters: choose clusters so that each item is in exactly one.

Its rows are the items, the number of clusters, one for each exact size, and the cuts. Each row
may be missed at a price. That keeps the LP feasible and holds the duals in a box, which widens
until no row is missed.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.bits import unpack
from cpp_solver.core.budget import Budget
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import ROUNDING
from cpp_solver.relaxations.clusters.columns import Columns
from cpp_solver.relaxations.clusters.gomory_cuts import Cuts, no_cuts
from cpp_solver.relaxations.clusters.pricers.protocol import Duals
from cpp_solver.relaxations.highs import DUAL_SIMPLEX, PRIMAL_SIMPLEX, Highs, Outcome

IN_USE = 1e-7


class Solution(NamedTuple):
    value: float  # of the LP on the columns at hand: an estimate, and no bound
    weight: Floats  # of each column
    duals: Duals
    rewards: float  # what any partition collects from the duals, but for its number of clusters
    missed: Flags  # which of the prices are paid
    solved: bool


def _sparse(matrix: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    line, index = matrix.nonzero()
    return np.searchsorted(line, np.arange(len(matrix))), index, matrix[line, index].astype(float)


class Master:
    def __init__(self, problem: Problem, low: Floats, high: Floats, scale: float) -> None:
        """The items' duals start between `low` and `high`; a cluster costs about `scale`."""
        self.problem, n, rules = problem, problem.n, problem.rules
        self.sizes, self.quotas = np.unique(np.array(rules.sizes, np.int64), return_counts=True)
        self.highs = Highs(scale)
        self.highs.set(dual_feasibility_tolerance=1e-9)
        self.highs.add_rows(
            np.concatenate((np.ones(n), [rules.min_clusters], self.quotas)),
            np.concatenate((np.ones(n), [rules.max_clusters], self.quotas)),
        )
        self.first_cut = rows = n + 1 + len(self.sizes)
        wide = np.full(rows - n, 10 * scale)
        # Missing a row from below, from above, and missing the cuts.
        self.price = np.concatenate((high, wide, -low, wide, [100 * scale]))
        self.top_price = 1e3 * (n * n * problem.largest_weight + scale)  # far past any cutoff
        width = np.concatenate((np.maximum(high - low, 1e-3 * scale), wide))
        self.widening = np.concatenate((width, width, self.price[-1:]))
        entries = np.arange(2 * rows + 1), np.tile(np.arange(rows), 2), np.repeat([1.0, -1.0], rows)
        self.highs.add_columns(self.price, np.full(len(self.price), np.inf), entries)
        self.columns = Columns(np.empty((0, -(-n // 64)), np.uint64), np.empty(0))
        self.allowed = np.empty(0, np.bool_)
        self.last: Solution | None = None
        self.known: set[bytes] = set()
        self.cuts = no_cuts(n, rules.max_size)
        self.idle = np.empty(0, np.int64)  # solves since each cut last had a dual
        self.simplex = DUAL_SIMPLEX

    def add_columns(self, columns: Columns) -> int:
        """Count those that were new."""
        fresh = []
        for index, cluster in enumerate(columns.clusters):
            if (key := cluster.tobytes()) not in self.known:
                self.known.add(key)
                fresh.append(index)
        if not fresh:
            return 0
        new, size = columns.select(np.array(fresh)), self.problem.size
        members = unpack(new.clusters, self.problem.n)
        blocks: list[np.ndarray] = [members, np.ones((len(fresh), 1), np.bool_)]
        if len(self.sizes):
            blocks.append((members @ size)[:, None] == self.sizes)
        if len(self.idle):
            blocks.append(self.cuts.of_clusters(members, size))
        self.highs.add_columns(new.cost, np.full(len(fresh), np.inf), _sparse(np.hstack(blocks)))
        self.columns = self.columns.joined(new)
        self.allowed = np.concatenate((self.allowed, np.ones(len(fresh), np.bool_)))
        self.simplex = PRIMAL_SIMPLEX
        return len(fresh)

    def keep_columns(self, keep: Flags) -> None:
        self.highs.delete_columns(len(self.price) + np.flatnonzero(~keep))
        self.known -= {cluster.tobytes() for cluster in self.columns.clusters[~keep]}
        self.columns, self.allowed = self.columns.select(keep), self.allowed[keep]

    def allow(self, allowed: Flags) -> None:
        changed = np.flatnonzero(allowed != self.allowed)
        upper = np.where(allowed[changed], np.inf, 0.0)
        self.highs.set_bounds(len(self.price) + changed, np.zeros(len(changed)), upper)
        self.allowed, self.simplex = allowed, DUAL_SIMPLEX

    def add_cuts(self, cuts: Cuts) -> None:
        count, members = len(cuts.least), unpack(self.columns.clusters, self.problem.n)
        matrix = np.hstack((np.ones((count, 1)), cuts.of_clusters(members, self.problem.size).T))
        start, column, value = _sparse(matrix)
        entries = start, column + len(self.price) - 1, value
        self.highs.add_rows(cuts.least, np.full(count, np.inf), entries)
        self.cuts = self.cuts.joined(cuts)
        self.idle = np.concatenate((self.idle, np.zeros(count, np.int64)))
        self.simplex = DUAL_SIMPLEX

    def keep_cuts(self, keep: Flags) -> None:
        self.highs.delete_rows(self.first_cut + np.flatnonzero(~keep))
        self.cuts, self.idle = self.cuts.select(keep), self.idle[keep]

    def widen(self, missed: Flags) -> bool:
        """Whether any of these prices could still rise."""
        missed = missed & (self.price < self.top_price)
        self.price[missed] += self.widening[missed]
        self.widening[missed] *= 2
        self.highs.set_costs(np.flatnonzero(missed), self.price[missed])
        self.simplex = PRIMAL_SIMPLEX
        return bool(missed.any())

    def solve(self, budget: Budget) -> Solution:
        problem, n = self.problem, self.problem.n
        outcome = self.highs.solve(budget, simplex=self.simplex)
        while outcome is Outcome.UNBOUNDED and self.widen(np.ones(len(self.price), np.bool_)):
            outcome = self.highs.solve(budget, simplex=self.simplex)  # no duals fitted the box
        values, duals = self.highs.solution()
        by_size = np.full(problem.rules.max_size + 1 if len(self.sizes) else 0, -np.inf)
        by_size[self.sizes] = duals[n + 1 : self.first_cut]
        active = duals[self.first_cut :] > 0
        self.idle = (self.idle + 1) * ~active
        cuts, prices = self.cuts.select(active), duals[self.first_cut :][active]
        terms = np.concatenate((duals[:n], by_size[self.sizes] * self.quotas, prices * cuts.least))
        magnitude = np.abs(terms).sum() + abs(duals[n]) * n + n * problem.largest_weight
        multipliers = np.ascontiguousarray((cuts.inside * problem.size).T)
        self.last = Solution(
            problem.offset + self.highs.objective(),
            values[len(self.price) :],
            Duals(
                duals[:n], float(duals[n]), by_size, multipliers, prices[:, None] * cuts.coefficient
            ),
            problem.offset + terms.sum() - 10 * ROUNDING * (magnitude + abs(problem.offset)),
            values[: len(self.price)] > IN_USE,
            outcome is Outcome.OPTIMAL,
        )
        return self.last

    def bound(self, solution: Solution, floor: float) -> float:
        """A partition costs its rewards plus its clusters' reduced costs, each at least `floor`."""
        each, rules = solution.duals.cluster + min(floor, 0.0), self.problem.rules
        return solution.rewards + each * (rules.min_clusters if each > 0 else rules.max_clusters)
