"""Clusters as columns: their costs, their reduced costs, and how they look from a node."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import add_bit, has_bit, list_bits, unpack, words_for
from cpp_solver.core.effort import BLOCK_CELLS
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.criteria.costs import Cost, cluster_cost
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.clusters.pricers.protocol import Duals


class Columns(NamedTuple):
    """Clusters of the problem's items."""

    clusters: Bits
    cost: Floats
    type: Ints

    def __bool__(self) -> bool:
        return len(self.cost) > 0

    def select(self, which: Flags | Ints | slice) -> "Columns":
        return Columns(self.clusters[which], self.cost[which], self.type[which])

    def joined(self, other: "Columns") -> "Columns":
        return Columns._make(map(np.concatenate, zip(self, other, strict=True)))


def make_columns(problem: Problem, clusters: Bits) -> Columns:
    """A column for each type that a cluster fits. They have the sizes that the rules allow."""
    types = np.zeros(len(clusters), np.int64)
    if not problem.rules.are_plain and len(clusters):
        blocks = np.array_split(clusters, 1 + len(clusters) * problem.n // BLOCK_CELLS)
        fits = [problem.rules.types_fitted(unpack(block, problem.n)) for block in blocks]
        which, types = np.argwhere(np.concatenate(fits)).T.copy()
        clusters = clusters[which]
    return Columns(clusters, column_costs(problem.criterion.cost, problem.weights, clusters), types)


@kernel
def column_costs(cost: Cost, weights: Floats, clusters: Bits) -> Floats:
    costs, members = np.empty(len(clusters), np.float64), np.empty(len(weights), np.int64)
    for column, cluster in enumerate(clusters):
        costs[column] = cluster_cost(cost, weights, members[: list_bits(cluster, members)])
    return costs


@vector_kernel
def reduced_costs(columns: Columns, duals: Duals, size: Ints) -> Floats:
    n, cuts = duals.cut_multipliers.shape
    reduced, members = np.empty(len(columns.cost), np.float64), np.empty(n, np.int64)
    tally, last = np.zeros(cuts, np.int64), duals.cut_rewards.shape[1] - 1
    start, cut_of = np.zeros(n + 1, np.int64), np.empty(n * cuts, np.uint32)  # each item's cuts
    for item in range(n):
        start[item + 1] = start[item]
        for cut in range(cuts):
            if duals.cut_multipliers[item, cut]:
                cut_of[start[item + 1]] = cut
                start[item + 1] += 1
    for column, cluster in enumerate(columns.clusters):
        value = columns.cost[column] - duals.cluster - duals.by_type[columns.type[column]]
        for member in members[: list_bits(cluster, members)]:
            value -= duals.item[member]
            for entry in range(np.uint64(start[member]), np.uint64(start[member + 1])):
                tally[cut_of[entry]] += size[member]
        for cut in range(cuts):
            value -= duals.cut_rewards[cut, np.uint64(min(tally[cut], last))]
            tally[cut] = 0
        reduced[column] = value
    return reduced


@kernel
def obeying(clusters: Bits, together: Ints, apart: Ints) -> Flags:
    """Which clusters hold both or neither of each together pair, and no apart pair."""
    obeys = np.empty(len(clusters), np.bool_)
    for column, cluster in enumerate(clusters):
        fine = True
        for pair in together:
            fine &= has_bit(cluster, pair[0]) == has_bit(cluster, pair[1])
        for pair in apart:
            fine &= not (has_bit(cluster, pair[0]) and has_bit(cluster, pair[1]))
        obeys[column] = fine
    return obeys


@kernel
def translated(clusters: Bits, source: Ints) -> Bits:
    """The same clusters over other elements: element e is in a cluster if `source[e]` was."""
    result = np.zeros((len(clusters), words_for(len(source))), np.uint64)
    for column, cluster in enumerate(clusters):
        for element, origin in enumerate(source):
            if has_bit(cluster, origin):
                add_bit(result[column], element)
    return result
