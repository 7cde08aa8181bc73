"""Polish large clusters of fixed size: each cluster of a cycle passes one item to the next.

Where three clusters meet, such a cycle can gain although no swap does.
"""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import vector_kernel
from cpp_solver.heuristics.swaps import Setting, Slots, transfer

MAX_WORK = 100_000_000


@vector_kernel
def pass_round(setting: Setting, slots: Slots) -> None:
    """For the clique criterion with a table, groups of one size and no pairs apart."""
    k, n = slots.pull.shape
    rise, mover = np.empty((k, k), np.float64), np.empty((k, k), np.int64)
    cycle = np.empty(k, np.int64)
    for _ in range(MAX_WORK // (k * n + k**3)):
        for source in range(k):
            for target in range(k):
                rise[source, target] = np.inf
                for group in slots.members[source, : slots.length[source] * (target != source)]:
                    change = slots.pull[target, group] - slots.pull[source, group]
                    if change < rise[source, target]:
                        rise[source, target], mover[source, target] = change, group
        count, total = _negative_cycle(rise, cycle), 0.0
        for at in range(count):  # an item that arrives is not with the one that leaves
            target, source, earlier = cycle[at], cycle[(at + 1) % count], cycle[(at + 2) % count]
            leaving, arriving = mover[source, target], mover[earlier, source]
            total += rise[source, target] - setting.groups.weights[leaving, arriving]
        if total >= 0:
            return
        for at in range(count):
            transfer(setting, slots, mover[cycle[(at + 1) % count], cycle[at]], cycle[at])
        for slot in range(k):
            slots.cost[slot] = slots.within[slot]


@vector_kernel
def _negative_cycle(length: Floats, cycle: Ints) -> int:
    """Bellman and Ford's search. Write a cycle's nodes, backwards, and count them."""
    k, last = len(length), -1
    distance, before = np.zeros(k, np.float64), np.zeros(k, np.int64)
    for _ in range(k):
        last = -1
        for source in range(k):
            for target in range(k):
                if distance[source] + length[source, target] < distance[target] - 1e-6:
                    distance[target] = distance[source] + length[source, target]
                    before[target], last = source, target
        if last < 0:
            return 0
    for _ in range(k):  # k steps back from a node that still changes lead onto the cycle
        last = before[last]
    cycle[0], count = last, 1
    while before[cycle[count - 1]] != last:
        cycle[count] = before[cycle[count - 1]]
        count += 1
    return count
