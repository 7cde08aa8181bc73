"""Column generation: where a node's columns come from, and the loop that prices them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import NO_BOUND, Bound, Run
from cpp_solver.solvers.columns.master import (
    IN_USE,
    Columns,
    Master,
    MasterSolution,
    make_columns,
    reduced_costs,
    translated,
)
from cpp_solver.solvers.columns.pricing import Duals, Pricer

# --------------------------------------------------------------------------------------------------
# Where a node gets its columns: from a pricer, or from an enumeration of all that can matter.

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

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Columns | None:
        priced = self.pricer.enumerate_columns(self._merged(duals), threshold, limit, context)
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


# --------------------------------------------------------------------------------------------------
# The column-generation loop.

MIN_COLUMNS, COLUMNS_PER_ROW = 500, 4  # past this many, the master is purged
ROOM_GROWTH = 1.02  # after each purge, which rules out a cycle


class PricingStep(NamedTuple):
    solution: MasterSolution
    columns: Columns  # that the master lacks
    bound: Bound = NO_BOUND  # only exact pricing gives one
    converged: bool = False  # the solution is the LP's own, and `bound` is at its duals


def generate(master: Master, source: Generated | Enumerated, run: Run) -> Iterator[PricingStep]:
    """Solve, add the columns that price out, and repeat, until none is missing."""
    room = float(MIN_COLUMNS + COLUMNS_PER_ROW * master.first_cut)
    while run.goes_on() and (solution := master.solve(run.budget)).solved:
        if len(master.allowed) > room:
            solution, room = master.purged(solution), room * ROOM_GROWTH
        for step in _pricings(master, source, solution, run):
            yield step
            if step.columns or run.finished:
                break
        if step.converged:
            return
        if step.columns:
            master.add_columns(step.columns)
            run.context.count("columns", len(step.columns.cost))
        else:
            master.widen(solution.missed)


def _pricings(
    master: Master, source: Generated | Enumerated, solution: MasterSolution, run: Run
) -> Iterator[PricingStep]:
    """A guess, and then exact pricing, which waits while the duals' box binds."""
    seeds = master.columns.clusters[solution.weight > IN_USE]
    yield PricingStep(solution, master.unseen(source.guess(solution.duals, seeds, run.context)))
    if run.closes(solution.value) or not master.can_widen(solution.missed):
        columns, floor = source.cheapest(
            solution.duals, _tolerance(run, solution.value), run.context
        )
        new = master.unseen(columns)
        yield PricingStep(solution, new, master.bound(solution, floor), converged=not new)


def _tolerance(run: Run, value: float) -> float:
    """A reduced cost that all clusters could have without costing the bound anything of use."""
    spare = value - run.cutoff if run.closes(value) else min(1e-6, run.upper - run.cutoff)
    return spare / (4 * run.problem.rules.max_clusters)
