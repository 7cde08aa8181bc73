"""Exact pricing for small clusters: a depth-first search for each size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.core.effort import BLOCK_CELLS, WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part, vector_part
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.groups import Groups, degrees
from cpp_solver.model.problem import Problem
from cpp_solver.solvers.columns.pricing import (
    Allowed,
    Duals,
    Found,
    Priced,
    admits,
    allowances,
    is_granted,
    record,
    room_for,
    sifted,
)

# --------------------------------------------------------------------------------------------------
# The depth-first search for the cheap clusters of one size.
#
# With r more members to pick, a candidate adds at least its weight to the chosen ones, plus half of
# its r - 1 lightest weights, less its rewards. The r least of those sums bound the branch. If few
# pairs attract, only those between candidates count among the lightest. While a member has a wish
# unmet, the next to be picked is one that grants it.

READS_PER_CANDIDATE = 7


class SizeSearch(NamedTuple):
    """The search for clusters of `target` units. Units are sizes, or else counts of items."""

    target: int
    factor: float  # of the weights, in the cost of such a cluster
    weights: Floats
    apart: Flags
    units: Ints
    size: Ints
    allowed: Allowed
    size_reward: Floats  # by size; minus infinity where the rules forbid it
    lightest: Floats  # groups by units: half of the least that so many units of mates weigh
    attracted: Ints  # groups by the few that each attracts, padded with itself; or no columns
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
    length: Ints  # of the list of candidates
    position: Ints  # of the next one to try
    granting: Ints  # so many lead the list since one of them must be picked; otherwise 0
    candidates: Ints  # by ascending score
    gain: Floats  # what each adds to `value`
    score: Floats  # the least that each adds to the reduced cost, for each of its units
    slope: Floats  # by cut
    least: Floats  # the least scores
    is_listed: Floats  # by group: 1 for a candidate, while they are scored
    passed: Ints  # the candidates that the resources allow
    depth: Ints  # one number
    threshold: Floats  # for the current leader, and for the next


def new_path(n: int, depths: int, cuts: int) -> Path:
    return Path(
        chosen=np.empty(depths, np.int64),
        value=np.empty(depths),
        floor=np.empty(depths),
        left=np.empty(depths, np.int64),
        size=np.empty(depths, np.int64),
        tally=np.empty((depths, cuts)),
        length=np.empty(depths, np.int64),
        position=np.empty(depths, np.int64),
        granting=np.empty(depths, np.int64),
        candidates=np.empty((depths, n), np.int64),
        gain=np.empty((depths, n)),
        score=np.empty((depths, n)),
        slope=np.empty(cuts),
        least=np.empty(depths),
        is_listed=np.zeros(n),
        passed=np.empty(n + 1, np.int64),
        depth=np.empty(1, np.int64),
        threshold=np.empty(2),
    )


@inner_part
def _cut_reward(search: SizeSearch, cut: int, tally: float) -> float:
    return search.cut_rewards[cut, min(int(tally), search.cut_rewards.shape[1] - 1)]


@inner_part
def _cut_lines(search: SizeSearch, path: Path, depth: int) -> float:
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


@inner_part
def _sift(search: SizeSearch, path: Path, depth: int) -> None:
    candidates, gain, passed = path.candidates[depth], path.gain[depth], path.passed
    length, left, kept = path.length[depth], path.left[depth], 0
    for at in range(length):
        passed[at] = candidates[at]
    path.length[depth] = max(
        0, sifted(search.allowed, path.chosen, depth, passed, length, search.units, left)
    )
    for at in range(length):
        if kept < path.length[depth] and candidates[at] == passed[kept]:
            candidates[kept], gain[kept] = candidates[at], gain[at]
            kept += 1


@inner_part
def _put_granting_first(allowed: Allowed, path: Path, depth: int) -> None:
    """Of the members' unmet wishes, take the one that the fewest candidates grant."""
    candidates, gain, length = path.candidates[depth], path.gain[depth], path.length[depth]
    hardest, fewest = -1, length + 1
    for position in range(depth):
        member = path.chosen[position]
        for wish in range(allowed.first_wish[member], allowed.first_wish[member + 1]):
            if not is_granted(allowed, wish, path.chosen, depth):
                count = 0
                for at in range(length):
                    count += allowed.grants[wish, candidates[at]]
                if count < fewest:
                    hardest, fewest = wish, count
    if fewest == 0:
        path.length[depth] = 0
    for at in range(length if hardest >= 0 else 0):
        if allowed.grants[hardest, candidates[at]]:
            to = path.granting[depth]
            candidates[at], candidates[to] = candidates[to], candidates[at]
            gain[at], gain[to] = gain[to], gain[at]
            path.granting[depth] += 1


@vector_part
def _rank(search: SizeSearch, path: Path, depth: int, best_size_reward: float) -> None:
    """Score the candidates, drop those that cannot beat the threshold, and sort the rest."""
    if len(search.allowed.low):
        _sift(search, path, depth)
    candidates, gain, score = path.candidates[depth], path.gain[depth], path.score[depth]
    left, least, slope = path.left[depth], path.least, path.slope
    path.floor[depth] = path.value[depth] - best_size_reward - _cut_lines(search, path, depth)
    for rank in range(left):
        least[rank] = np.inf
    is_sparse, is_listed = search.attracted.shape[1] > 0, path.is_listed
    for at in range(path.length[depth] * is_sparse):
        is_listed[candidates[at]] = 1.0
    for at in range(path.length[depth]):
        group = candidates[at]
        units, reward = search.units[group], 0.0
        multipliers = search.cut_multipliers[group]
        for cut in range(len(slope)):
            reward += slope[cut] * multipliers[cut]
        mates, pull = search.lightest[group, left - units], 0.0
        for other in search.attracted[group]:
            pull += is_listed[other] * search.weights[group, other]
        mates = max(mates, pull / 2) if is_sparse else mates
        score[at] = (gain[at] - reward + search.factor * mates) / units if mates < np.inf else mates
        for _ in range(units):
            rank = left - 1
            if score[at] < least[rank]:
                while rank > 0 and least[rank - 1] > score[at]:
                    least[rank] = least[rank - 1]
                    rank -= 1
                least[rank] = score[at]
    for at in range(path.length[depth] * is_sparse):
        is_listed[candidates[at]] = 0.0
    slack = path.threshold[0] - path.floor[depth]
    for rank in range(left):
        slack -= least[rank]
    kept = 0
    for at in range(path.length[depth] if slack >= 0 else 0):
        group, its_gain, its_score = candidates[at], gain[at], score[at]
        if its_score - least[left - 1] <= slack:
            to = kept
            while to > 0 and score[to - 1] > its_score:
                candidates[to], gain[to], score[to] = (
                    candidates[to - 1],
                    gain[to - 1],
                    score[to - 1],
                )
                to -= 1
            candidates[to], gain[to], score[to] = group, its_gain, its_score
            kept += 1
    path.length[depth], path.position[depth], path.granting[depth] = kept, 0, 0
    if kept and len(search.allowed.grants):
        _put_granting_first(search.allowed, path, depth)


@inner_part
def _may_go_on(search: SizeSearch, path: Path, depth: int) -> bool:
    """Whether the candidates that have not been tried can still beat the threshold."""
    left, bound = path.left[depth], path.floor[depth]
    if depth > 0 and path.position[depth] >= search.width:
        return False
    if path.granting[depth]:
        return path.position[depth] < path.granting[depth]
    for at in range(path.position[depth], path.length[depth]):
        units = min(left, search.units[path.candidates[depth, at]])
        bound += units * path.score[depth, at]
        left -= units
        if left == 0:
            return bound <= path.threshold[0]
    return False


@inner_kernel
def descend(
    search: SizeSearch, path: Path, found: Found, gain: Floats, base: float, best_size_reward: float
) -> None:
    """Search on from `path.depth` for a while; -1 is both the start and the end."""
    depth, work, cuts = path.depth[0], 0, len(path.slope)
    if depth < 0:
        depth += 1
        path.length[0] = path.size[0] = 0
        path.value[0], path.left[0] = base, search.target
        for cut in range(cuts):
            path.tally[0, cut] = 0.0
        for group in range(len(gain)):
            if search.units[group] <= search.target:
                path.candidates[0, path.length[0]], path.gain[0, path.length[0]] = (
                    group,
                    gain[group],
                )
                path.length[0] += 1
        _rank(search, path, depth, best_size_reward)
    while depth >= 0 and work < WORK_PER_POLL // READS_PER_CANDIDATE:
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
        work += 1 + cuts + (path.length[depth] - at) * (1 + cuts // 8)
        if size >= len(search.size_reward):
            continue
        for cut in range(cuts):
            path.tally[below, cut] = path.tally[depth, cut] + search.cut_multipliers[group, cut]
        if left == 0:
            for cut in range(cuts):
                value -= _cut_reward(search, cut, path.tally[below, cut])
            value -= search.size_reward[size]
            if value < path.threshold[0] and admits(search.allowed, path.chosen, below):
                if search.keeps_best:
                    found.filled[0] -= path.threshold[0] < path.threshold[1]
                    path.threshold[0] = value
                record(found, path.chosen, below, value)
            continue
        count, row, apart = 0, search.weights[group], search.apart[group]
        for later in range(at + 1, path.length[depth]):
            other = path.candidates[below, count] = path.candidates[depth, later]
            path.gain[below, count] = path.gain[depth, later] + search.factor * row[other]
            count += (search.units[other] <= left) & ~apart[other]
        path.length[below], depth = count, below
        _rank(search, path, depth, best_size_reward)
    path.depth[0] = depth


# --------------------------------------------------------------------------------------------------
# Exact pricing for small clusters: a depth-first search for each size.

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

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Priced:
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
