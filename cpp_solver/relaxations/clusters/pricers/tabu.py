"""Heuristic pricing for signed weights: a tabu search that adds and drops members."""

import numpy as np

from cpp_solver.core.arrays import Bits, Floats
from cpp_solver.core.bits import list_bits
from cpp_solver.core.jit import vector_kernel
from cpp_solver.core.random import advance, below
from cpp_solver.model.groups import Groups
from cpp_solver.relaxations.clusters.pricers.allowed import Allowed, admits
from cpp_solver.relaxations.clusters.pricers.found import Found, record


@vector_kernel
def tabu_search(
    groups: Groups,
    allowed: Allowed,
    gain: Floats,
    size_reward: Floats,
    starts: Bits,
    moves: int,
    seed: int,
    found: Found,
) -> None:
    """Record the best allowed cluster near each start, if its reduced cost is negative.

    `size_reward` holds the reward for a cluster too, and is minus infinity for a forbidden size.
    """
    n, largest, smallest = len(gain), len(size_reward) - 1, 1
    while size_reward[smallest] == -np.inf:
        smallest += 1
    members, best_members = np.empty(n, np.int64), np.empty(n, np.int64)
    change, way = np.empty(n, np.float64), np.empty(n, np.float64)  # way: 1 to add, -1 to drop
    frozen_until, conflicts = np.empty(n, np.int64), np.empty(n, np.int64)
    for start in starts:
        for group in range(n):
            change[group], way[group], frozen_until[group], conflicts[group] = (
                gain[group],
                1.0,
                0,
                0,
            )
        seed = advance(seed)
        tenure = 2 + below(seed, 4 + n // 8)
        given = list_bits(start, members)
        value, size, best, best_count = 0.0, 0, -1e-6, 0
        for move in range(-given, moves):
            chosen, least = -1, np.inf
            room, spare = largest - size, size - max(1, smallest - 1)
            if move < 0:
                chosen = members[move + given]
                if conflicts[chosen] or groups.size[chosen] > room:
                    continue
            else:
                for group in range(n):
                    step = way[group] * change[group]
                    if step < least and frozen_until[group] <= move and conflicts[group] == 0:
                        fits = groups.size[group] <= room if way[group] > 0 else spare > 0
                        if fits:
                            chosen, least = group, step
                if chosen < 0:
                    continue
                seed = advance(seed)
                frozen_until[chosen] = move + 2 + below(seed, tenure)
            sign, row, apart = way[chosen], groups.weights[chosen], groups.apart[chosen]
            value += sign * change[chosen]
            size, way[chosen] = size + int(sign) * groups.size[chosen], -sign
            for group in range(n):
                change[group] += sign * row[group]
                conflicts[group] += int(sign) * apart[group]
            if move >= 0 and value - size_reward[size] < best:
                count = 0
                for group in range(n):
                    members[count] = group
                    count += way[group] < 0
                if admits(allowed, members, count):
                    best, best_count = value - size_reward[size], count
                    members, best_members = best_members, members
        if best_count:
            record(found, best_members, best_count, best)
