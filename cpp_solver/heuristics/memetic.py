"""Evolve a population of annealed partitions, for the clique criterion with no rules.

A child keeps together the items that both of its parents keep together. Annealing those blocks
moves many items at once, which single moves cannot.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.jit import vector_kernel
from cpp_solver.heuristics.cooling import SLOW_TO_COOL, Calibration, anneal, quench
from cpp_solver.heuristics.moves import MoveWalker
from cpp_solver.heuristics.population import Member, evolve
from cpp_solver.model.groups import merge, penalised
from cpp_solver.model.problem import renumbered
from cpp_solver.model.run import Run
from cpp_solver.model.support import LINKS, SUM, Support

# Shares of the uphill moves that are taken when all is molten. At HOT the clusters are about to
# melt, so a child that is annealed from there keeps only its parents' outline.
HOT, COLD = 0.42, 0.1
BLOCK_HEAT = 4  # blocks weigh more than items
FIRST_SWEEPS = 100
MAX_SWEEPS = 1000
POPULATION = 10


SUPPORT = Support(SUM | LINKS, when=lambda problem: problem.is_clique and problem.rules.are_void)


def attempts(run: Run) -> Iterator[float]:
    problem, budget, rng = run.problem, run.budget, run.rng
    groups = merge(problem, problem.group_of)
    weights = penalised(groups.weights, groups.apart, np.empty(groups.weights.shape, np.float32))
    walker, n = MoveWalker(weights, rng), len(weights)

    def harvest() -> Member:
        labels = renumbered(walker.table.best)
        walker.start(labels)  # which also clears the rounding errors
        value = float(walker.table.values[1])
        if value + offset < run.upper + 1e-6 * abs(value):
            run.offer(labels[problem.group_of])
        return Member(value, labels)

    offset = float(groups.inner.sum())
    walker.start(np.zeros(n, np.int64))
    if n > SLOW_TO_COOL:
        run.offer(problem.group_of)
        quench(walker, budget)
        harvest()
    heat = None
    while heat is None or heat.cut_short:
        heat = Calibration(walker, (problem.largest_weight or 1.0) * math.sqrt(n), 2, budget)
        yield harvest().value
    hot, cold = (heat.temperature(rate) for rate in (HOT, COLD))

    def annealed(start: Ints, sweeps: float) -> Member:
        walker.start(start)
        walker.table.values[1] = np.inf  # a child must not just return to its start
        anneal(walker, hot, cold, sweeps, budget)
        return harvest()

    def child_of(sweeps: float, mother: Ints, father: Ints) -> Member:
        block_of = np.unique(mother * n + father, return_inverse=True)[1]
        blocks = MoveWalker(_block_weights(weights, block_of, int(block_of.max()) + 1), rng)
        blocks.start(np.zeros(blocks.n, np.int64))
        anneal(blocks, BLOCK_HEAT * hot, cold, sweeps, budget)
        walker.start(renumbered(blocks.table.best[block_of]))
        return annealed(harvest().labels, sweeps)

    for attempt in count():
        sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 3**attempt)
        founder = partial(annealed, np.zeros(n, np.int64), sweeps)
        yield evolve(run, min(POPULATION, 1 + 2 * attempt), founder, partial(child_of, sweeps))


@vector_kernel
def _block_weights(weights: Any, block_of: Ints, blocks: int) -> Any:
    rows = np.zeros((blocks, len(weights)), np.float32)
    for item, block in enumerate(block_of):
        for other in range(len(weights)):
            rows[block, other] += weights[item, other]
    merged = np.zeros((blocks, blocks), np.float32)
    for block in range(blocks):
        for item, other in enumerate(block_of):
            merged[block, other] += rows[block, item]
        merged[block, block] = 0.0
    return merged
