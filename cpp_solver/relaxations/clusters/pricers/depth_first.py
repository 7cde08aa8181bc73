"""Exact pricing for small clusters: a depth-first search for each size."""

from collections.abc import Iterator

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.core.effort import BLOCK_CELLS
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.groups import Groups, degrees
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.clusters.pricers.allowed import Allowed, allowances
from cpp_solver.relaxations.clusters.pricers.depth_first_search import SizeSearch, descend, new_path
from cpp_solver.relaxations.clusters.pricers.found import Found, room_for
from cpp_solver.relaxations.clusters.pricers.protocol import Duals, Priced

MAX_SIZE = 24  # past this, the bound is too weak to help
MAX_ITEMS_ANY_SIZE = 96
GUESS_WIDTHS = (1, 3)
SPARSE_DEGREE = 3  # times the size of a cluster, for the group that attracts the most


class DepthFirstPricer:
    name = "depth-first pricer"
    takes_cuts = True
    lists = True

    @staticmethod
    def serves(problem: Problem) -> bool:
        fits = problem.n <= MAX_ITEMS_ANY_SIZE or problem.rules.max_size <= MAX_SIZE
        return problem.criterion.additive and not problem.worst and fits

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.problem, self.groups, rules = problem, groups, problem.rules
        self.allowances = allowances(rules, group_of)
        self.degree = degrees(problem, group_of)
        self.units, self.targets = groups.size, range(rules.min_size, rules.max_size + 1)
        if not problem.is_clique:  # its cost depends on the count
            self.units, self.targets = groups.items, problem.rules.member_counts
        self.lightest = _lightest(groups, self.units, self.targets.stop)
        self.attracted = _attracted(groups, self.targets.stop)

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        for width in GUESS_WIDTHS:
            found = self._room_for_leaders()
            self._search(duals, -1e-6, found, context, width, keeps_best=True)
            if len(found.clusters) > len(self.units) // 20:
                break
        return found.clusters

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        found = self._room_for_leaders()
        ended = self._search(duals, -tolerance, found, context, len(self.units), keeps_best=True)
        return Priced(found.clusters, found.least(-tolerance) if ended else -np.inf)

    def list_all(self, duals: Duals, threshold: float, limit: int, context: Context) -> Priced:
        found = room_for(limit, len(self.units))
        ended = self._search(duals, threshold, found, context, len(self.units), keeps_best=False)
        return Priced(found.clusters, found.least(threshold) if ended else -np.inf, ended)

    def _room_for_leaders(self) -> Found:
        return room_for(
            len(self.units) * len(self.targets) * len(self.allowances) + 1, len(self.units)
        )

    def _kinds(self, duals: Duals) -> Iterator[tuple[Allowed, int, Floats]]:
        """What each search is for: its rules, its number of units, and its rewards by size."""
        counts_size = (self.units == self.groups.size).all()
        for allowed in self.allowances:
            rewards = allowed.size_reward(duals, self.problem.rules)
            for target in self.targets:
                if not counts_size:
                    yield allowed, target, rewards
                elif rewards[target] > -np.inf:
                    is_target = np.arange(len(rewards)) == target
                    yield allowed, target, np.where(is_target, rewards, -np.inf)

    def _search(
        self,
        duals: Duals,
        threshold: float,
        found: Found,
        context: Context,
        width: int,
        keeps_best: bool,
    ) -> bool:
        """Whether the search ran to its end."""
        problem, groups = self.problem, self.groups
        path = new_path(len(self.units), self.targets.stop + 1, len(duals.cut_rewards))
        multipliers = duals.cut_multipliers.astype(float)
        for allowed, target, rewards in self._kinds(duals):
            factor = additive_cost(problem.criterion.cost, 1.0, 0.0, target, problem.n)
            outward = additive_cost(problem.criterion.cost, 0.0, 1.0, target, problem.n)
            search = SizeSearch(
                target, factor, groups.weights, groups.apart, self.units, groups.size, allowed,
                rewards, self.lightest, self.attracted, multipliers, duals.cut_rewards, width,
                keeps_best,
            )  # fmt: skip
            path.threshold[:], path.depth[0] = threshold, -1
            gain = factor * groups.inner + outward * self.degree - duals.item
            while True:
                descend(search, path, found, gain, -duals.cluster, rewards.max())
                if found.is_full or not context.budget.remains():
                    return False
                if path.depth[0] < 0:
                    break
        return True


def _attracted(groups: Groups, most: int) -> Ints:
    attracts = (groups.weights < 0) & ~groups.apart
    degree = attracts.sum(axis=1)
    if not 0 < degree.max() <= SPARSE_DEGREE * most or degree.mean() > most:
        return np.empty((len(degree), 0), np.int64)
    first = np.argsort(~attracts, axis=1, kind="stable")[:, : degree.max()]
    own = np.arange(len(degree))[:, None]
    return np.where(attracts[own, first], first, own)


def _lightest(groups: Groups, units: Ints, most: int) -> Floats:
    """A mate of u units counts as u mates of one unit each."""
    n = len(units)
    table = np.full((n, most + 1), np.inf)
    table[:, 0] = 0.0
    owner = np.repeat(np.arange(n), np.minimum(units, most))
    height, width = 1 + BLOCK_CELLS // len(owner), min(most, len(owner))
    for top in range(0, n, height):
        rows = slice(top, top + height)
        block = np.where(groups.apart[rows], np.inf, groups.weights[rows] / units)
        block[np.arange(len(block)), top + np.arange(len(block))] = np.inf
        block = np.partition(block[:, owner] if len(owner) > n else block, width - 1)[:, :width]
        table[rows, 1 : width + 1] = np.sort(block).cumsum(axis=1) / 2
    return table
