"""Odd wheels: `x(hub : rim) - x(along the rim) <= (q - 1) / 2`, for a cycle of odd length q.

The left side counts the arcs of the rim that lie in the hub's cluster, and at most (q - 1) / 2
arcs fit with a gap after each.
"""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.jit import kernel
from cpp_solver.core.rows import Rows
from cpp_solver.relaxations.edges.inequalities.family import Family, RowForm

MIN_VIOLATION = 0.02
RIM_PRICE = 1e-3  # prefers short rims
MAX_RIM = 15
WHEELS_PER_HUB = 3
MAX_LOOKS = 50_000_000


def odd_wheels() -> Family:
    return Family("odd wheel", _separate, RowForm.WHEEL)


@kernel
def _separate(x: Floats) -> Rows:
    """Give the rim edge jk the length `(1 - x[hub, j] - x[hub, k]) / 2 + x[j, k]`.

    A wheel is violated when its rim is shorter than 1/2. Dijkstra's algorithm finds the
    shortest odd cycle through an item, on states (item, parity).
    """
    n = len(x)
    most = WHEELS_PER_HUB * n
    start, limit = np.zeros(most + 1, np.int64), np.empty(most, np.float64)
    edge = np.empty(2 * MAX_RIM * most, np.int64)
    coefficient = np.empty(2 * MAX_RIM * most, np.float64)
    near, previous = np.empty(n, np.int64), np.empty(2 * n, np.int64)
    distance, settled = np.empty(2 * n, np.float64), np.empty(2 * n, np.bool_)
    on_rim = np.zeros(n, np.int64)
    count = looks = stamp = 0
    for hub in range(n):
        size, enough = 0, count + WHEELS_PER_HUB
        for item in range(n):
            if MIN_VIOLATION < x[hub, item] < 1 - MIN_VIOLATION:
                near[size] = item
                size += 1
        for source in range(size - 2):
            if count == enough or looks > MAX_LOOKS:
                break
            for state in range(2 * source, 2 * size):
                distance[state], settled[state] = 0.5 - MIN_VIOLATION, False
            state, goal = 2 * source, 2 * source + 1
            distance[state] = 0.0
            while state >= 0 and state != goal:
                settled[state], j = True, near[state // 2]
                closest, least = -1, 0.5 - MIN_VIOLATION
                for other in range(2 * source, 2 * size):
                    k = near[other // 2]
                    if (other + state) % 2 == 1 and k != j:
                        length = max(0.0, (1 - x[hub, j] - x[hub, k]) / 2 + x[j, k]) + RIM_PRICE
                        if distance[state] + length < distance[other]:
                            distance[other], previous[other] = distance[state] + length, state
                    if not settled[other] and distance[other] < least:
                        closest, least = other, distance[other]
                state = closest
                looks += size
            entry, stamp = start[count], stamp + 1
            while state > 2 * source and entry < start[count] + 2 * MAX_RIM:
                j, k = near[state // 2], near[previous[state] // 2]
                if on_rim[j] == stamp:  # a walk, but no cycle
                    break
                on_rim[j] = stamp
                edge[entry], coefficient[entry] = min(hub, j) * n + max(hub, j), 1.0
                edge[entry + 1], coefficient[entry + 1] = min(j, k) * n + max(j, k), -1.0
                entry, state = entry + 2, previous[state]
            if state == 2 * source:
                limit[count], start[count + 1] = (entry - start[count]) // 4, entry
                count += 1
    entries = start[count]
    return Rows(start[: count + 1], edge[:entries], coefficient[:entries], limit[:count])
