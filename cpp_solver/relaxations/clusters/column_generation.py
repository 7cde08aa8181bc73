"""The column-generation loop."""

from collections.abc import Iterator
from typing import NamedTuple

from cpp_solver.model.run import NO_BOUND, Bound, Run
from cpp_solver.relaxations.clusters.columns import Columns
from cpp_solver.relaxations.clusters.master import IN_USE, Master, MasterSolution
from cpp_solver.relaxations.clusters.sources import Enumerated, Generated
from cpp_solver.relaxations.clusters.stabilisation import smoothed

MIN_COLUMNS, COLUMNS_PER_ROW = 500, 4  # past this many, the master is purged
ROOM_GROWTH = 1.02  # after each purge, which rules out a cycle


class PricingStep(NamedTuple):
    solution: MasterSolution
    columns: Columns  # that the master lacks
    bound: Bound = NO_BOUND  # only exact pricing gives one
    converged: bool = False  # the solution is the LP's own, and `bound` is at its duals


def generate(
    master: Master, source: Generated | Enumerated, run: Run, smooths: bool
) -> Iterator[PricingStep]:
    """Solve, add the columns that price out, and repeat, until none is missing."""
    average, room = None, float(MIN_COLUMNS + COLUMNS_PER_ROW * master.first_cut)
    while run.goes_on() and (solution := master.solve(run.budget)).solved:
        if len(master.allowed) > room:
            solution, room = master.purged(solution), room * ROOM_GROWTH
        average = smoothed(average or solution, solution) if smooths else None
        for step in _pricings(master, source, solution, average, run):
            yield step
            if step.columns or run.finished:
                break
        if step.converged:
            return
        if step.columns:
            master.add_columns(step.columns)
        else:
            master.widen(solution.missed)


def _pricings(
    master: Master,
    source: Generated | Enumerated,
    solution: MasterSolution,
    average: MasterSolution | None,
    run: Run,
) -> Iterator[PricingStep]:
    """Ever dearer ways to find columns. Exact pricing waits while the duals' box binds."""
    seeds = master.columns.clusters[solution.weight > IN_USE]

    def exactly(at: MasterSolution, value: float) -> PricingStep:
        columns, floor = source.cheapest(at.duals, _tolerance(run, value), run.budget)
        new = master.unseen(columns)
        return PricingStep(solution, new, master.bound(at, floor), at is solution and not new)

    if average is not None:
        guessed = source.guess(average.duals, seeds, run.budget)
        yield PricingStep(solution, master.unseen(guessed))
        if not guessed and run.closes(hope := master.bound(average, 0.0).value):
            yield exactly(average, hope)
    yield PricingStep(solution, master.unseen(source.guess(solution.duals, seeds, run.budget)))
    if run.closes(solution.value) or not master.can_widen(solution.missed):
        yield exactly(solution, solution.value)


def _tolerance(run: Run, value: float) -> float:
    """A reduced cost that all clusters could have without costing the bound anything of use."""
    spare = value - run.cutoff if run.closes(value) else min(1e-6, run.upper - run.cutoff)
    return spare / (4 * run.problem.rules.max_clusters)
