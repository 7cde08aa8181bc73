"""Dive for a partition: fix the heaviest fractional column, cut, and solve the LP again.

Where the root's gap is too wide to enumerate, it is mostly the partition that is poor.
"""

from collections import deque
from copy import deepcopy

import numpy as np

from cpp_solver.core.arrays import Bits, Flags
from cpp_solver.core.bits import unpack
from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters.column_generation import PricingStep, generate
from cpp_solver.relaxations.clusters.columns import Columns
from cpp_solver.relaxations.clusters.master import IN_USE, Master, MasterSolution
from cpp_solver.relaxations.clusters.sources import Enumerated, Generated

NAME = "diving"
GAP_SHARES = (1 / 4, 1 / 16, 1 / 64)  # the first whose columns are few enough is searched
MAX_COLUMNS = 30_000
DIVES = 3
NOISE = 0.1  # on the weights, so that the dives differ


def dive(master: Master, source: Generated, root: PricingStep, run: Run) -> None:
    for share in GAP_SHARES:
        gap = share * (run.cutoff - root.bound.value)
        columns = source.list_all(root.solution.duals, gap, MAX_COLUMNS, run.context)
        if columns is not None:
            for _ in range(DIVES):
                if run.goes_on():
                    _descend(deepcopy(master, {id(master.problem): master.problem}), columns, run)
            return


def _descend(master: Master, columns: Columns, run: Run) -> None:
    run.context.count(NAME)
    trial = Run(master.problem, run.context, run.rng)
    trial.pool.cap(run.cutoff)
    while solution := _solved(master, columns, trial):
        if master.add_violated_cuts(solution, run):
            solution = _solved(master, columns, trial)
        if solution is None:
            return
        weight, clusters = solution.weight, master.columns.clusters
        fractional = np.flatnonzero((weight > IN_USE) & (weight < 1 - IN_USE))
        if not len(fractional):
            if not solution.missed.any():
                run.offer(unpack(clusters[weight > IN_USE], master.problem.n).argmax(axis=0))
            return
        appeal = weight[fractional] * (1 + NOISE * run.rng.random(len(fractional)))
        fixed = clusters[fractional[appeal.argmax()]]
        is_left = _agree(clusters, fixed)
        if is_left[fractional].all():  # they differ in type alone
            return
        master.allow(master.allowed & is_left)
        columns = columns.select(_agree(columns.clusters, fixed))


def _solved(master: Master, columns: Columns, trial: Run) -> MasterSolution | None:
    """None once the dive cannot beat the best partition."""
    last = deque(generate(master, Enumerated(master.problem, columns), trial), 1)
    is_hopeful = last and last[0].converged and not trial.closes(last[0].solution.value)
    return last[0].solution if is_hopeful else None


def _agree(clusters: Bits, fixed: Bits) -> Flags:
    return ~(clusters & fixed).any(axis=1) | (clusters == fixed).all(axis=1)
