"""The compiled searches for every cluster whose reduced cost is below a limit, in 64 bits.

The magnitudes of all weights and rewards add up to less than 2**57, and those of a factor's
squares to less than 2**61, so nothing here overflows.
"""

import time
from typing import NamedTuple

import numba
import numpy as np

from cpp_solver.proof.checker.reading import Array

BARRED = 1 << 62  # the reduced cost of a cluster that is not allowed
FILLED, FAULT = 0, 1
STEPS_PER_PAIR = 20  # of free groups, before the search by squares gives up
STEPS_PER_PAUSE = 1 << 18


compiled = numba.njit(nogil=True)


class Pricing(NamedTuple):
    weights: Array  # zero on the diagonal
    apart: Array
    gain: Array  # a group's cost alone, less its price
    usage: Array  # groups by resources
    high: Array
    pull: Array  # a cluster of several counts only if each member's weight to the rest is less
    of_cluster: int
    sizes: Array  # if there are any, a cluster has one of these
    of_size: Array
    shares: Array  # groups by cuts
    moduli: Array
    remainders: Array
    of_cut: Array


class Findings(NamedTuple):
    floor: int  # a reduced cost below this is a fault
    below: int
    bits: Array  # each group's items
    columns: Array
    state: Array  # how many columns are filled, and whether there is a fault


@compiled
def reduced_cost(pricing: Pricing, members: Array) -> int:
    """This alone decides about a cluster. The searches only skip those that cannot qualify."""
    value, twice_the_pairs, size = -pricing.of_cluster, 0, 0
    for member in members:
        pull = 0
        for other in members:
            pull += pricing.weights[member, other]
            if pricing.apart[member, other]:
                return BARRED
        if len(members) > 1 and pull >= pricing.pull[member]:
            return BARRED
        value, twice_the_pairs = value + pricing.gain[member], twice_the_pairs + pull
        size += pricing.usage[member, 0]
    for resource in range(len(pricing.high)):
        total = 0
        for member in members:
            total += pricing.usage[member, resource]
        if total > pricing.high[resource]:
            return BARRED
    fits = len(pricing.sizes) == 0
    for place in range(len(pricing.sizes)):
        if pricing.sizes[place] == size:
            value, fits = value - pricing.of_size[place], True
    for cut in range(len(pricing.moduli)):
        share, m, q = 0, pricing.moduli[cut], pricing.remainders[cut]
        for member in members:
            share += pricing.shares[member, cut]
        if share:  # subadditive modulo m, so a partition collects at least its value at q
            value -= pricing.of_cut[cut] * min(share % m * (m - q), (m - share % m) * q)
    return value + twice_the_pairs // 2 if fits and len(members) else BARRED


@compiled
def reduced_costs(pricing: Pricing, columns: Array) -> Array:
    reduced, members = np.empty(len(columns), np.int64), np.empty(len(pricing.gain), np.int64)
    for column in range(len(columns)):
        count = 0
        for byte in range(columns.shape[1]):
            for bit in range(8 if columns[column, byte] else 0):
                if columns[column, byte] >> bit & 1:
                    members[count], count = 8 * byte + bit, count + 1
        reduced[column] = reduced_cost(pricing, members[:count])
    return reduced


@compiled
def consider(pricing: Pricing, members: Array, found: Findings) -> None:
    value, row = reduced_cost(pricing, members), found.state[FILLED]
    if value >= found.below:
        return
    if value < found.floor or row == len(found.columns):
        found.state[FAULT] = 1
        return
    for byte in range(found.bits.shape[1]):
        found.columns[row, byte] = 0
        for member in members:
            found.columns[row, byte] |= found.bits[member, byte]
    found.state[FILLED] += 1


@compiled
def cost_limit(pricing: Pricing, found: Findings) -> int:
    """A cluster can qualify only if its weights and gains add up to less than this."""
    best = pricing.of_size[0] if len(pricing.of_size) else 0
    for reward in pricing.of_size:
        best = max(best, reward)
    return int(found.below + pricing.of_cluster + best)


@numba.njit
def _let_python_run() -> None:
    with numba.objmode():
        time.sleep(0)


@numba.njit  # it keeps the interpreter's lock, to let Python act on Ctrl-C now and then
def by_count(pricing: Pricing, lightest: Array, groups: Array, count: int, found: Findings) -> None:
    """Consider the clusters of `count` of these groups that hold the first.

    With r members to add, one adds at least its *score*: its gain, its weight to the chosen ones,
    and half of its r - 1 lightest weights. Each depth keeps its candidates in order of score.
    """
    usage, limit, shape = pricing.usage, cost_limit(pricing, found), (count + 1, len(groups))
    free, added, score = (
        np.empty(shape, np.int64),
        np.empty(shape, np.int64),
        np.empty(shape, np.int64),
    )
    members, value = np.empty(count, np.int64), np.zeros(count + 1, np.int64)
    at, stop = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    room = np.empty((count + 1, len(pricing.high)), np.int64)
    least = np.empty(len(pricing.high), np.int64)  # that any of the groups uses
    for resource in range(len(least)):
        room[0, resource], least[resource] = pricing.high[resource], BARRED
        for group in groups:
            least[resource] = min(least[resource], usage[group, resource])
    for place, group in enumerate(groups):
        free[0, place], added[0, place] = group, pricing.gain[group]
    depth, stop[0], steps = 0, len(groups), 0
    while depth >= 0 and not found.state[FAULT]:
        steps += 1
        if steps % STEPS_PER_PAUSE == 0:
            _let_python_run()
        place, left = at[depth], count - depth
        is_over, bound = place + left > stop[depth] or (depth == 0 and place > 0), value[depth]
        for later in range(place, place if is_over or depth == 0 else place + left):
            bound += score[depth, later]
        if is_over or (depth > 0 and bound >= limit):
            depth -= 1
            continue
        at[depth], members[depth] = place + 1, free[depth, place]
        if left == 1:
            consider(pricing, members, found)
            continue
        chosen, kept = members[depth], 0
        value[depth + 1] = value[depth] + added[depth, place]
        for resource in range(len(least)):
            room[depth + 1, resource] = room[depth, resource] - usage[chosen, resource]
        for later in range(place + 1, stop[depth]):
            # In place of the last of the best candidates, this one must keep within the limit.
            if depth > 0 and bound - score[depth, place + left - 1] + score[depth, later] >= limit:
                break
            group = free[depth, later]
            fits = not pricing.apart[chosen, group]
            for resource in range(len(least)):
                needed = usage[group, resource] + (left - 2) * least[resource]
                fits &= needed <= room[depth + 1, resource]
            if fits:
                more = added[depth, later] + pricing.weights[chosen, group]
                own, to, row = more + lightest[group, left - 2], kept, depth + 1
                while to > 0 and score[row, to - 1] > own:
                    free[row, to], added[row, to] = free[row, to - 1], added[row, to - 1]
                    score[row, to], to = score[row, to - 1], to - 1
                free[row, to], added[row, to], score[row, to], kept = group, more, own, kept + 1
        depth += 1
        at[depth], stop[depth] = 0, kept


@compiled
def by_squares(
    pricing: Pricing,
    groups: Array,
    base: int,
    value: int,
    gain: Array,
    factor: Array,
    found: Findings,
) -> bool:
    """Consider the clusters of the first `base` groups and any others. False if it gives up.

    For any factor, the others add `|factor @ (x, 1)|**2` plus a remainder, which is computed
    exactly. Its negative terms go to the slack. Row a involves only x[a:], so the search decides
    from the last group on, and turns back once the squares and the positive terms pass the slack.
    """
    free, members, m = groups[base:], groups.copy(), len(groups) - base
    rest, slack = np.zeros((m + 1, m + 1), np.int64), cost_limit(pricing, found) - value
    for row in range(m):
        for a in range(row, m + 1):
            for b in range(row, a + 1):
                rest[a, b] -= factor[row, a] * factor[row, b]
    rows, owed = np.empty((m + 1, m), np.int64), np.empty((m + 1, m), np.int64)
    slack -= rest[m, m]
    for a in range(m):
        alone = gain[free[a]] + rest[a, a] + 2 * rest[m, a]
        rows[0, a], owed[0, a], slack = factor[a, m], max(alone, 0), slack - min(alone, 0)
        for b in range(a):
            pair = pricing.weights[free[a], free[b]] + 2 * rest[a, b]
            if pricing.apart[free[a], free[b]]:
                rest[a, b] = BARRED
            else:
                rest[a, b], slack = max(pair, 0), slack - min(pair, 0)
    # For each group that has joined: its place, and what is spent if it stays out after all.
    place, otherwise = np.empty(m + 1, np.int64), np.empty(m + 1, np.int64)
    level, a, spent, filled = 0, m - 1, 0, found.state[FILLED]
    steps = 10 + STEPS_PER_PAIR * m * m
    while steps > 0 and not found.state[FAULT]:
        steps -= 1
        if spent >= slack or a < 0:
            if spent < slack:
                consider(pricing, members[: base + level], found)
            if level == 0:
                return True
            level -= 1
            a, spent = place[level] - 1, otherwise[level]
            continue
        without = spent + rows[level, a] ** 2
        within = spent + (rows[level, a] + factor[a, a]) ** 2 + owed[level, a]
        if within < slack and owed[level, a] < BARRED:
            place[level], otherwise[level], members[base + level] = a, without, free[a]
            for b in range(a):
                rows[level + 1, b] = rows[level, b] + factor[b, a]
                owed[level + 1, b] = min(owed[level, b], BARRED - rest[a, b]) + rest[a, b]
            level, spent, steps = level + 1, within, steps - a // 4
        else:
            spent = without
        a -= 1
    found.state[FILLED] = filled
    return False


CALLED_FROM_PYTHON = reduced_costs, consider, by_count, by_squares
