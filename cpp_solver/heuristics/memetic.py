"""A memetic search for the clique criterion with no rules: anneal single moves, and breed."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_part, vector_kernel
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.heuristics.cooling import (
    SLOW_TO_COOL,
    Calibration,
    Stage,
    anneal,
    quench,
    tolerated,
)
from cpp_solver.heuristics.population import Member, evolve
from cpp_solver.model.groups import merge, penalised
from cpp_solver.model.problem import renumbered
from cpp_solver.model.run import Run
from cpp_solver.model.support import LINKS, SUM, Support

# --------------------------------------------------------------------------------------------------
# Annealing for the clique criterion with no rules: move one item to its best other cluster.


class Pulls(NamedTuple):
    """The clusters in use are numbered from 0. Single precision is enough to guide a search."""

    cluster_of: Ints
    population: Ints
    pull: Any  # clusters by items: the weight between them
    best: Ints  # the best labels so far
    values: Floats  # of the current labels, and of the best


class MoveWalker:
    def __init__(self, weights: Any, rng: np.random.Generator) -> None:
        self.weights, self.rng = weights, rng
        self.n = n = len(weights)
        self.stride = 1 + 2 * WORK_PER_POLL // n
        pull = np.empty((n + 1, n), np.float32)  # only the rows in use take memory
        labels = np.empty((3, n + 1), np.int64)
        self.table = Pulls(labels[0, :n], labels[1], pull, labels[2, :n], np.empty(2))

    def start(self, labels: Ints) -> None:
        _fill(self.weights, self.table, labels)

    def walk(self, stage: Stage) -> int:
        return _walk(self.weights, self.table, stage, new_seed(self.rng))


@vector_kernel
def _fill(weights: Any, table: Pulls, labels: Ints) -> None:
    n = len(labels)
    for cluster in range(n + 1):
        table.population[cluster] = 0
    for item, cluster in enumerate(labels):
        table.cluster_of[item] = table.best[item] = cluster
        _add(table, cluster, weights[item], 1)
    value = 0.0
    for item, cluster in enumerate(labels):
        value += table.pull[cluster, item] / 2
    table.values[0] = table.values[1] = value


@inner_part
def _add(table: Pulls, cluster: int, row: Any, sign: int) -> None:
    pull, factor = table.pull[cluster], np.float32(sign)
    if table.population[cluster] == 0:
        for item in range(len(row)):
            pull[item] = row[item]
    else:
        for item in range(len(row)):
            pull[item] += factor * row[item]
    table.population[cluster] += sign


@inner_part
def _keep_if_best(table: Pulls) -> None:
    if table.values[0] < table.values[1]:
        table.values[1] = table.values[0]
        for item in range(len(table.best)):
            table.best[item] = table.cluster_of[item]


@vector_kernel
def _walk(weights: Any, table: Pulls, stage: Stage, seed: int) -> int:
    cluster_of, population, pull = table.cluster_of, table.population, table.pull
    n, used, uphill = len(cluster_of), 0, 0
    while population[used] > 0:
        used += 1
    item, temperature = below(seed, n), stage.temperature
    for _ in range(stage.steps):
        temperature *= stage.cooling
        item = item + 1 if item + 1 < n else 0
        at, own = np.uint64(item), cluster_of[item]
        here, pull[own, at] = pull[own, at], np.inf
        there = np.float32(0.0 if population[own] > 1 else np.inf)  # a new cluster
        for cluster in range(used):
            there = min(there, pull[cluster, at])
        pull[own, at] = here
        seed = advance(seed)
        if there - here > tolerated(temperature, seed):
            continue
        target = used
        for turn in range(used):
            cluster = own + 1 + turn - (used if own + 1 + turn >= used else 0)
            if pull[cluster, at] == there and cluster != own:
                target = cluster
                break
        if there > here:
            uphill += 1
            _keep_if_best(table)
        used += target == used
        table.values[0] += there - here
        cluster_of[item] = target
        _add(table, target, weights[item], 1)
        _add(table, own, weights[item], -1)
        if population[own] == 0:  # the last cluster takes its number
            used -= 1
            population[own], population[used] = population[used], 0
            for other in range(n):
                pull[own, other] = pull[used, other]
                cluster_of[other] = own if cluster_of[other] == used else cluster_of[other]
    _keep_if_best(table)
    return uphill


# --------------------------------------------------------------------------------------------------
# Evolve a population of annealed partitions, for the clique criterion with no rules.
#
# A child keeps together the items that both of its parents keep together. Annealing those blocks
# moves many items at once, which single moves cannot.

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

    def best_solution() -> Member:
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
        best_solution()
    heat = None
    while heat is None or heat.cut_short:
        heat = Calibration(walker, (problem.largest_weight or 1.0) * math.sqrt(n), 2, budget)
        yield best_solution().value
    hot, cold = (heat.temperature(rate) for rate in (HOT, COLD))

    def annealed(start: Ints, sweeps: float) -> Member:
        walker.start(start)
        walker.table.values[1] = np.inf  # a child must not just return to its start
        anneal(walker, hot, cold, sweeps, budget)
        return best_solution()

    def child_of(sweeps: float, mother: Ints, father: Ints) -> Member:
        block_of = np.unique(mother * n + father, return_inverse=True)[1]
        blocks = MoveWalker(_block_weights(weights, block_of, int(block_of.max()) + 1), rng)
        blocks.start(np.zeros(blocks.n, np.int64))
        anneal(blocks, BLOCK_HEAT * hot, cold, sweeps, budget)
        walker.start(renumbered(blocks.table.best[block_of]))
        return annealed(best_solution().labels, sweeps)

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
