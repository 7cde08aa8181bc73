"""The depth-first search for the cheap clusters of one size.

With r more members to pick, a candidate adds at least its weight to the chosen ones, plus half
of its r - 1 lightest weights, less its rewards. The r least of those sums bound the branch.
If few pairs attract, only those between candidates count among the lightest.
While a member has a wish unmet, the next to be picked is one that grants it.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part, vector_part
from cpp_solver.relaxations.clusters.pricers.allowed import Allowed, admits, is_granted, sifted
from cpp_solver.relaxations.clusters.pricers.found import Found, record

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
