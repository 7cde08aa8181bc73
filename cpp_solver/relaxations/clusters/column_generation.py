"""The column-generation loop."""

from collections.abc import Iterator

import numpy as np

from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters.columns import reduced_costs
from cpp_solver.relaxations.clusters.master import IN_USE, Master, Solution
from cpp_solver.relaxations.clusters.sources import Generated, Listed

# Past this many columns the dearest are dropped. Pricing brings back any that matter.
MIN_COLUMNS, COLUMNS_PER_ROW = 500, 4
# With large clusters the LP has many optimal duals, and returns extreme ones. Their running
# average is far nearer to those that price out.
LARGE_CLUSTER = 20
SMOOTHING = 0.9


def generate(
    run: Run, master: Master, source: Generated | Listed
) -> Iterator[tuple[Solution, float]]:
    """Add columns until none is missing. Yield each exactly priced solution, with its bound."""
    budget, average = run.budget, None
    room = float(MIN_COLUMNS + COLUMNS_PER_ROW * master.first_cut)
    smooths = run.labels is not None and np.bincount(run.labels).max() >= LARGE_CLUSTER
    while budget.remains() and (solution := master.solve(budget)).solved:
        if len(master.allowed) > room:
            solution, room = _purged(master, solution), room * 1.02  # which rules out a cycle
        seeds = master.columns.clusters[solution.weight > IN_USE]
        if smooths and isinstance(source, Generated) and not len(master.idle):
            average = _mixed(average or solution, solution)
            if master.add_columns(guessed := source.guess(average.duals, seeds, budget)):
                continue
            if not len(guessed.cost) and run.closes(hope := master.bound(average, 0.0)):
                columns, floor = source.cheapest(average.duals, _tolerance(run, hope), budget)
                if run.closes(bound := master.bound(average, floor)):
                    yield solution, bound
                    return
                if master.add_columns(columns):
                    continue
        if master.add_columns(source.guess(solution.duals, seeds, budget)):
            continue
        if (
            solution.missed.any()
            and not run.closes(solution.value)
            and master.widen(solution.missed)
        ):
            continue
        columns, floor = source.cheapest(solution.duals, _tolerance(run, solution.value), budget)
        bound = master.bound(solution, floor)
        yield solution, bound
        if run.closes(bound) or not master.add_columns(columns):
            return


def _mixed(old: Solution, new: Solution) -> Solution:
    """Rewards are linear in the duals, so a mixture gives a true bound too."""
    a, b = SMOOTHING, 1 - SMOOTHING
    duals = new.duals._replace(
        item=a * old.duals.item + b * new.duals.item,
        cluster=a * old.duals.cluster + b * new.duals.cluster,
        by_size=a * old.duals.by_size + b * new.duals.by_size,
    )
    return new._replace(duals=duals, rewards=a * old.rewards + b * new.rewards)


def _tolerance(run: Run, value: float) -> float:
    """A reduced cost that all clusters could have without costing the bound anything of use."""
    spare = value - run.cutoff if run.closes(value) else min(1e-6, run.upper - run.cutoff)
    return spare / (4 * run.problem.rules.max_clusters)


def _purged(master: Master, solution: Solution) -> Solution:
    reduced = reduced_costs(master.columns, solution.duals, master.problem.size)
    reduced[~master.allowed] = np.inf
    keep = master.allowed & (reduced <= max(1e-6, np.sort(reduced)[len(reduced) // 3]))
    master.keep_columns(keep)
    master.last = solution._replace(weight=solution.weight[keep])
    return master.last
