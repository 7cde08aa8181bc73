"""The column-generation loop."""

import math
from collections.abc import Iterator

from cpp_solver.core.run import Run
from cpp_solver.pricing.columns import reduced_costs
from cpp_solver.search.master import IN_USE, Master, Solution
from cpp_solver.search.sources import Generated, Listed

MAX_WIDENINGS = 60
COLUMNS_PER_ROW = 12  # past this, the dearer half is dropped; pricing brings back any that matter
MIN_COLUMNS = 1000


def generate(run: Run, master: Master, source: Generated | Listed, exact: bool = True) -> Iterator[tuple[Solution, float]]:
    """Add columns until none is missing. Yield each solution that is priced exactly, with its bound.

    Unless `exact`, yield only the last solution, with no bound, once guessing finds no more.
    """
    budget, widenings, value_at_purge = run.budget, 0, math.inf
    while budget.remains():
        solution = master.solve(budget)
        if not solution.solved:
            return
        if len(master.allowed) > MIN_COLUMNS + COLUMNS_PER_ROW * master.first_cut and solution.value < value_at_purge:
            solution, value_at_purge = _purged(master, solution), solution.value - 1e-9 * abs(solution.value)
        seeds = master.columns.clusters[solution.weight > IN_USE]
        if master.add_columns(source.guess(solution.duals, seeds, budget)):
            continue
        if solution.missed.any() and not run.closes(solution.value) and widenings < MAX_WIDENINGS:
            master.widen(solution.missed)
            widenings, value_at_purge = widenings + 1, math.inf
            continue
        if not exact and not run.closes(solution.value):
            yield solution, -math.inf
            return
        columns, floor = source.cheapest(solution.duals, _tolerance(run, solution), budget)
        bound = master.bound(solution, floor)
        yield solution, bound
        if run.closes(bound) or not master.add_columns(columns):
            return


def _tolerance(run: Run, solution: Solution) -> float:
    """A reduced cost that all clusters could have without costing the bound anything of use."""
    spare = solution.value - run.cutoff
    if spare <= 0:
        spare = min(1e-3, run.upper - run.cutoff)
    return spare / (4 * run.problem.rules.max_clusters)


def _purged(master: Master, solution: Solution) -> Solution:
    reduced = reduced_costs(master.columns, solution.duals, master.problem.size)
    reduced[~master.allowed] = math.inf
    keep = reduced <= max(1e-6, sorted(reduced[master.allowed])[master.allowed.sum() // 3] if master.allowed.any() else 0)
    master.keep_columns(keep)
    return solution._replace(weight=solution.weight[keep])
