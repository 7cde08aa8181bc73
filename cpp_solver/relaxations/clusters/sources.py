"""Where a node gets its columns: from a pricer, or from an enumeration of all that can matter."""

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.clusters.columns import Columns, make_columns, reduced_costs, translated
from cpp_solver.relaxations.clusters.pricers.protocol import Duals, Pricer

BLOCK = 200_000  # columns priced between two polls
BATCH = 150
SHORTLIST = 10_000


class Generated:
    """A pricer, which sees the node's groups, as the master sees it."""

    memory = None  # for the node's children

    def __init__(
        self, problem: Problem, pricer: Pricer, group_of: Ints, certifying: bool = False
    ) -> None:
        self.problem, self.pricer, self.group_of = problem, pricer, group_of
        self.takes_cuts = pricer.takes_cuts and not certifying  # the checker cannot
        self.leader = np.unique(group_of, return_index=True)[1]

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Columns:
        seeds = translated(seeds, self.leader)
        return self._columns(self.pricer.guess(self._merged(duals), seeds, context))

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> tuple[Columns, float]:
        context.count(self.pricer.name)
        context.count(f"{self.pricer.name} with cut rewards", len(duals.cut_rewards) > 0)
        priced = self.pricer.cheapest(self._merged(duals), tolerance, context)
        return self._columns(priced.clusters), priced.floor

    def list_all(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Columns | None:
        priced = self.pricer.list_all(self._merged(duals), threshold, limit, context)
        return self._columns(priced.clusters) if priced.complete else None

    def _merged(self, duals: Duals) -> Duals:
        multipliers = np.zeros((len(self.leader), len(duals.cut_rewards)), np.int64)
        np.add.at(multipliers, self.group_of, duals.cut_multipliers)
        return duals._replace(
            item=np.bincount(self.group_of, duals.item).astype(float), cut_multipliers=multipliers
        )

    def _columns(self, clusters: Bits) -> Columns:
        if len(self.leader) < self.problem.n:
            clusters = translated(clusters, self.group_of)
        return make_columns(self.problem, clusters)


class Enumerated:
    """Every column that a better partition can use. Pricing is a look at each, under any cuts."""

    takes_cuts = True

    def __init__(self, problem: Problem, columns: Columns) -> None:
        self.size, self.columns, self.memory = problem.rules.size, columns, columns
        self.shortlist = columns.select(np.arange(0))
        self.reduced = np.zeros(len(columns.cost))  # at the last exact pricing

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Columns:
        reduced = reduced_costs(self.shortlist, duals, self.size)
        return self.shortlist.select(_least(reduced, BATCH, -1e-6))

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> tuple[Columns, float]:
        cost = self.columns.cost
        for top in range(0, len(cost), BLOCK):
            if top and not context.budget.remains():
                return self.shortlist.select(np.arange(0)), -np.inf
            block = self.columns.select(slice(top, top + BLOCK))
            self.reduced[top : top + BLOCK] = reduced_costs(block, duals, self.size)
        if len(cost) > 3 * SHORTLIST:
            self.shortlist = self.columns.select(_least(self.reduced, SHORTLIST, np.inf))
        best = self.columns.select(_least(self.reduced, BATCH, -tolerance))
        return best, float(self.reduced.min(initial=0.0))

    def within(self, gap: float) -> Columns:
        return self.columns.select(self.reduced <= gap)


def _least(reduced: Floats, count: int, below: float) -> Ints:
    which = np.flatnonzero(reduced < below)
    return which if len(which) <= count else which[reduced[which].argpartition(count)[:count]]
