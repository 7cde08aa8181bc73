"""Prices and weights in 64 bits, for speed: rounded down to a grid on which no sum can overflow."""

import numpy as np

from cpp_solver.proof.checker import centers, searches
from cpp_solver.proof.checker.goals import ONE, Dense, Goal, by_groups, fixed
from cpp_solver.proof.checker.reading import Array, Fields, require
from cpp_solver.proof.checker.searches import Pricing

GRID_BITS = 58
MAX_MODULUS = 1 << 20
NO_LIMIT = 1 << 62


class Prices:
    """A step's prices and the problem's weights, on the grid."""

    def __init__(self, goal: Goal, step: Fields) -> None:
        problem, rules, n = goal.problem, goal.problem.rules, goal.problem.n
        sizes, counts = np.unique(np.array(rules.sizes, np.int64), return_counts=True)
        item, of_size = fixed(step.numbers("items", n)), fixed(step.numbers("sizes", len(sizes)))
        cluster, floor = fixed(step.numbers("cluster_and_floor", 2))
        of_cut = fixed(step.numbers("cuts", signed=False))
        rewards = np.abs(np.concatenate((item, of_size, of_cut, [cluster, floor]))).sum()
        weights, deep = _clipped(problem, rewards * (n + 2) + abs(goal.cutoff) + ONE)
        reach = 4 * (int(np.abs(weights).sum()) + rewards) + abs(goal.cutoff)
        self.shift = shift = max(0, reach.bit_length() - GRID_BITS)
        self.lowest = deep >> (shift + 1)  # that a floor may be
        self.weights, self.item = (np.array(each >> shift, np.int64) for each in (weights, item))
        self.service = None  # sites by items
        if problem.serves is not None:
            self.service, self.weights = self.weights, np.zeros_like(self.weights)
        self.cluster, self.floor, self.rules = cluster >> shift, min(floor >> shift, 0), rules
        self.sizes, self.of_size = sizes, np.array(of_size >> shift, np.int64)
        self.moduli = step.wholes("moduli", 2, MAX_MODULUS, len(of_cut))
        sets = step.wholes("sets", -128, 127, len(of_cut) * -(-n // 8)).astype(np.uint8)
        self.shares = np.unpackbits(sets.reshape(-1, -(-n // 8)), 1, n, "little") * rules.size
        self.remainders = self.shares.sum(axis=1) % self.moduli
        peaks = self.remainders * (self.moduli - self.remainders)
        self.of_cut = np.array(of_cut >> shift, np.int64) // peaks.clip(1)
        collected = (self.item, self.of_size * counts.astype(object), self.of_cut * peaks)
        # How much the reduced costs and the clusters' own price may add up to, within the cutoff.
        self.room = (goal.cutoff >> shift) - sum(sum(each.tolist()) for each in collected)

    def gap(self, floor: int) -> int:
        """If no reduced cost is below the floor, none within the cutoff is above this."""
        require(floor >= self.lowest, "a cluster is too cheap")
        counts = self.rules.fewest, self.rules.most
        return int(self.room - min(count * (self.cluster + floor) for count in counts))

    def closing_floor(self) -> int:
        """The lowest floor under which the gap is negative."""
        counts = self.rules.fewest, self.rules.most
        floor = max(self.room // count + 1 for count in counts) - self.cluster
        return int(max(floor, self.lowest))

    def of_columns(self, columns: Array, apart: Array) -> Array:
        """Their reduced costs."""
        pricing = self.by_group(items := np.arange(len(apart)), apart)
        if self.service is None:
            return np.asarray(searches.reduced_costs(pricing, columns))
        least = np.full(len(columns), searches.BARRED)
        for site, own in centers.about_each(pricing, self.service, items):
            held = np.flatnonzero(columns[:, site // 8] >> site % 8 & 1)
            least[held] = np.minimum(least[held], searches.reduced_costs(own, columns[held]))
        return least

    def by_group(self, group: Array, apart: Array) -> Pricing:
        weights, rules = by_groups(np.add, self.weights, group).copy(), self.rules.merged(group)
        gain, shares = weights.diagonal() // 2, np.zeros((len(apart), len(self.moduli)), np.int64)
        np.fill_diagonal(weights, 0)
        np.subtract.at(gain, group, self.item)
        np.add.at(shares, group, self.shares.T)
        usage, high = np.ascontiguousarray(rules.usage.T), np.array(rules.high, np.int64)
        cuts = shares, self.moduli, self.remainders, self.of_cut
        pull = np.full(len(apart), NO_LIMIT)
        rewards = self.cluster, self.sizes, self.of_size
        weights, apart = np.ascontiguousarray(weights), np.ascontiguousarray(apart)
        return Pricing(weights, apart, gain, usage, high, pull, *rewards, *cuts)


def _clipped(problem: Dense, stake: int) -> tuple[Array, int]:
    """Cut off the weights that would make the grid coarse for nothing; and the lower cut-off.

    A cluster with an attraction that is cut off has a reduced cost below half of it. No floor may
    be that low, so the step fails if the rules allow such a cluster. A repulsion is only lowered,
    to where it still keeps its pair out of every cluster of interest.
    """
    weights = np.where(problem.apart, 0, problem.weights)
    deep = -2 * (stake + np.maximum(weights, 0).sum())
    weights = np.maximum(weights, deep)
    heavy = stake - np.minimum(weights, 0).sum()
    if problem.serves is not None:
        weights[~problem.serves] = heavy
    return np.minimum(weights, heavy), deep
