"""Exact pricing for small clusters: a depth-first search for each size.

With r more members to pick, a candidate adds at least its weight to the chosen ones, plus half
of its r - 1 lightest weights, less its rewards. The r least of those sums bound the branch.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.groups import Groups
from cpp_solver.core.jit import inner_kernel, vector_kernel
from cpp_solver.core.problem import Problem
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.pricing.found import Found, record, room_for
from cpp_solver.pricing.protocol import Duals, Priced

MAX_SIZE = 24  # past this, the bound is too weak to help
WORK_PER_POLL = 3_000_000
GUESS_WIDTHS = (1, 3)
BLOCK_CELLS = 2_000_000


class Search(NamedTuple):
    """The search for clusters of `target` units. Units are sizes, or else counts of items."""

    target: int
    factor: float  # of the weights, in the cost of such a cluster
    weights: Floats
    apart: Flags
    units: Ints
    size: Ints
    size_reward: Floats  # by size; minus infinity where the rules forbid it
    lightest: Floats  # groups by units: half of the least that so many units of mates weigh
    cut_multipliers: Floats  # groups by cuts
    cut_rewards: Floats
    width: int  # branches tried at a node below the root
    keeps_best: bool  # find only the best cluster that each group leads


class Path(NamedTuple):
    """One entry, or row, for each depth."""

    chosen: Ints
    value: Floats  # the reduced cost so far, but for cuts and sizes
    floor: Floats  # the same, with what the cuts can still give apart from candidates' shares
    left: Ints  # units to pick
    size: Ints
    tally: Floats
    count: Ints  # of candidates
    position: Ints  # of the next one to try
    candidates: Ints  # by ascending score
    gain: Floats  # what each adds to `value`
    score: Floats  # the least that each adds to the reduced cost, for each of its units
    slope: Floats  # by cut
    least: Floats  # the least scores
    depth: Ints  # one number
    threshold: Floats  # for the current leader, and for the next


class BoundedPricer:
    takes_cuts = True
    lists = True

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.problem, self.groups, rules = problem, groups, problem.rules
        self.degree = np.zeros(len(groups.size))
        if problem.criterion.sign < 0:
            self.degree = np.bincount(group_of, problem.weights.sum(axis=1))
        self.units, self.targets = groups.size, range(rules.min_size, rules.max_size + 1)
        if not problem.is_clique:  # its cost depends on the count
            fewest = -(-rules.min_size // int(problem.size.max()))
            most = min(problem.n, rules.max_size // int(problem.size.min()))
            self.units, self.targets = groups.items, range(fewest, most + 1)
        self.lightest = _lightest(groups, self.units, self.targets.stop)
        self.nodes = 0

    def guess(self, duals: Duals, seeds: Bits, budget: Budget) -> Bits:
        for width in GUESS_WIDTHS:
            found = self._room_for_leaders()
            self._search(duals, -1e-6, found, budget, width, keeps_best=True)
            if len(found.clusters) > len(self.units) // 20:
                break
        return found.clusters

    def cheapest(self, duals: Duals, tolerance: float, budget: Budget) -> Priced:
        found = self._room_for_leaders()
        ended = self._search(duals, -tolerance, found, budget, len(self.units), keeps_best=True)
        return Priced(found.clusters, found.least(-tolerance) if ended else -np.inf)

    def list_all(self, duals: Duals, threshold: float, limit: int, budget: Budget) -> Priced:
        found = room_for(limit, len(self.units))
        ended = self._search(duals, threshold, found, budget, len(self.units), keeps_best=False)
        return Priced(found.clusters, found.least(threshold) if ended else -np.inf, ended)

    def _room_for_leaders(self) -> Found:
        return room_for(len(self.units) * len(self.targets) + 1, len(self.units))

    def _search(
        self, duals: Duals, threshold: float, found: Found, budget: Budget, width: int, keeps_best: bool
    ) -> bool:
        """Whether the search ran to its end."""
        problem, groups, rules = self.problem, self.groups, self.problem.rules
        size_reward = np.zeros(rules.max_size + 1) if not rules.sizes else duals.by_size.copy()
        size_reward[: rules.min_size] = -np.inf
        n, depths, cuts = len(self.units), self.targets.stop + 1, len(duals.cut_rewards)
        path = Path(
            np.empty(depths, np.int64),
            *np.empty((2, depths)),
            *np.empty((2, depths), np.int64),
            np.empty((depths, cuts)),
            *np.empty((2, depths), np.int64),
            np.empty((depths, n), np.int64),
            *np.empty((2, depths, n)),
            np.empty(cuts),
            np.empty(depths),
            np.empty(1, np.int64),
            np.empty(2),
        )
        multipliers = duals.cut_multipliers.astype(float)
        for target in self.targets:
            factor = additive_cost(problem.criterion.code, 1.0, 0.0, target, problem.n)
            outward = additive_cost(problem.criterion.code, 0.0, 1.0, target, problem.n)
            rewards = size_reward
            if (self.units == groups.size).all():
                rewards = np.where(np.arange(len(rewards)) == target, rewards, -np.inf)
            search = Search(
                target, factor, groups.weights, groups.apart, self.units, groups.size, rewards,
                self.lightest, multipliers, duals.cut_rewards, width, keeps_best,
            )  # fmt: skip
            path.threshold[:], path.depth[0] = threshold, -1
            gain = factor * groups.inner + outward * self.degree - duals.item
            while True:
                self.nodes += _descend(search, path, found, gain, -duals.cluster, rewards.max())
                if found.is_full or not budget.remains():
                    return False
                if path.depth[0] < 0:
                    break
        return True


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


@inner_kernel
def _cut_reward(search: Search, cut: int, tally: float) -> float:
    return search.cut_rewards[cut, min(int(tally), search.cut_rewards.shape[1] - 1)]


@inner_kernel
def _cut_lines(search: Search, path: Path, depth: int) -> float:
    """Bound each cut's final reward by a line in the tally still to come. Sum their intercepts.

    Any line above the reward will do. This one is tight where the tally is heading.
    """
    total, size = 0.0, path.size[depth]
    room = len(search.size_reward) - 1 - size
    while room > 0 and search.size_reward[size + room] == -np.inf:
        room -= 1
    for cut in range(len(path.slope)):
        tally = path.tally[depth, cut]
        now, full = _cut_reward(search, cut, tally), _cut_reward(search, cut, tally + room)
        if 2 * tally > size:  # through the reward for a cluster that stays inside
            slope = np.inf
            for more in range(room):
                slope = min(slope, (full - _cut_reward(search, cut, tally + more)) / (room - more))
            path.slope[cut] = slope if room else 0.0
            total += full - path.slope[cut] * room
        else:
            slope = -np.inf
            for more in range(1, room + 1):
                slope = max(slope, (_cut_reward(search, cut, tally + more) - now) / more)
            path.slope[cut] = slope if room else 0.0
            total += now
    return total


@vector_kernel
def _rank(search: Search, path: Path, depth: int, best_size_reward: float) -> None:
    """Score the candidates, drop those that cannot beat the threshold, and sort the rest."""
    candidates, gain, score = path.candidates[depth], path.gain[depth], path.score[depth]
    left, least, slope = path.left[depth], path.least, path.slope
    path.floor[depth] = path.value[depth] - best_size_reward - _cut_lines(search, path, depth)
    for rank in range(left):
        least[rank] = np.inf
    for at in range(path.count[depth]):
        group = candidates[at]
        units, reward = search.units[group], 0.0
        multipliers = search.cut_multipliers[group]
        for cut in range(len(slope)):
            reward += slope[cut] * multipliers[cut]
        mates = search.lightest[group, left - units]
        score[at] = (gain[at] - reward + search.factor * mates) / units if mates < np.inf else mates
        for _ in range(units):
            rank = left - 1
            if score[at] < least[rank]:
                while rank > 0 and least[rank - 1] > score[at]:
                    least[rank] = least[rank - 1]
                    rank -= 1
                least[rank] = score[at]
    slack = path.threshold[0] - path.floor[depth]
    for rank in range(left):
        slack -= least[rank]
    kept = 0
    for at in range(path.count[depth] if slack >= 0 else 0):
        group, its_gain, its_score = candidates[at], gain[at], score[at]
        if its_score - least[left - 1] <= slack:
            to = kept
            while to > 0 and score[to - 1] > its_score:
                candidates[to], gain[to], score[to] = candidates[to - 1], gain[to - 1], score[to - 1]
                to -= 1
            candidates[to], gain[to], score[to] = group, its_gain, its_score
            kept += 1
    path.count[depth], path.position[depth] = kept, 0


@inner_kernel
def _may_go_on(search: Search, path: Path, depth: int) -> bool:
    """Whether the candidates that have not been tried can still beat the threshold."""
    left, bound = path.left[depth], path.floor[depth]
    if depth > 0 and path.position[depth] >= search.width:
        return False
    for at in range(path.position[depth], path.count[depth]):
        units = min(left, search.units[path.candidates[depth, at]])
        bound += units * path.score[depth, at]
        left -= units
        if left == 0:
            return bound <= path.threshold[0]
    return False


@vector_kernel
def _descend(
    search: Search, path: Path, found: Found, gain: Floats, base: float, best_size_reward: float
) -> int:
    """Search on from `path.depth` for a while; -1 is both the start and the end. Count nodes."""
    depth, work, nodes, cuts = path.depth[0], 0, 0, len(path.slope)
    if depth < 0:
        depth = path.count[0] = path.size[0] = np.int64(0)
        path.value[0], path.left[0] = base, search.target
        for cut in range(cuts):
            path.tally[0, cut] = 0.0
        for group in range(len(gain)):
            if search.units[group] <= search.target:
                path.candidates[0, path.count[0]], path.gain[0, path.count[0]] = group, gain[group]
                path.count[0] += 1
        _rank(search, path, depth, best_size_reward)
    while depth >= 0 and work < WORK_PER_POLL:
        if depth == 0:
            path.threshold[0] = path.threshold[1]
        if not _may_go_on(search, path, depth):
            depth -= 1
            continue
        at, below = path.position[depth], depth + 1
        group = path.chosen[depth] = path.candidates[depth, at]
        path.position[depth] += 1
        value = path.value[below] = path.value[depth] + path.gain[depth, at]
        left = path.left[below] = path.left[depth] - search.units[group]
        size = path.size[below] = path.size[depth] + search.size[group]
        work, nodes = work + 1 + cuts + (path.count[depth] - at) * (1 + cuts // 8), nodes + 1
        if size >= len(search.size_reward):
            continue
        for cut in range(cuts):
            path.tally[below, cut] = path.tally[depth, cut] + search.cut_multipliers[group, cut]
        if left == 0:
            for cut in range(cuts):
                value -= _cut_reward(search, cut, path.tally[below, cut])
            value -= search.size_reward[size]
            if value < path.threshold[0]:
                if search.keeps_best:
                    found.count[0] -= path.threshold[0] < path.threshold[1]
                    path.threshold[0] = value
                record(found, path.chosen, below, value)
            continue
        count, row, apart = 0, search.weights[group], search.apart[group]
        for later in range(at + 1, path.count[depth]):
            other = path.candidates[below, count] = path.candidates[depth, later]
            path.gain[below, count] = path.gain[depth, later] + search.factor * row[other]
            count += (search.units[other] <= left) & ~apart[other]
        path.count[below], depth = count, below
        _rank(search, path, depth, best_size_reward)
    path.depth[0] = depth
    return nodes
