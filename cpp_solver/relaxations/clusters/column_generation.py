"""The column-generation loop."""

from collections.abc import Iterator
from typing import NamedTuple

from cpp_solver.model.run import NO_BOUND, Bound, Run
from cpp_solver.relaxations.clusters.columns import Columns
from cpp_solver.relaxations.clusters.master import IN_USE, Master, MasterSolution
from cpp_solver.relaxations.clusters.sources import Enumerated, Generated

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
