"""For the summed clique: look through all of a group's moves and swaps for one that would be taken.

In the cold, where the partition is decided, few random proposals are taken, and this is far quicker.
A swap's rise has a half for each group, and one of them is at most half of it. So a slot is passed
over if this group's half is too large there: what is missed shows up in the other group's turn.
"""

import numpy as np

from cpp_solver.core.jit import inner_kernel
from cpp_solver.core.random import advance, below
from cpp_solver.heuristics.proposals import Guide
from cpp_solver.heuristics.slot_costs import Sums
from cpp_solver.heuristics.slots import NOBODY, Change, Slots
from cpp_solver.heuristics.violations import Loads, misfit_after


@inner_kernel
def scan(
    guide: Guide,
    sums: Sums,
    slots: Slots,
    loads: Loads,
    group: int,
    threshold: float,
    price: float,
    seed: int,
) -> tuple[int, int]:
    """A target and a mate whose rise, with the price of misfits, is at most the threshold."""
    source, count, pull = np.uint64(slots.slot_of[group]), len(slots.length), sums.pull
    at, first = np.uint64(group), below(seed, count)
    here, reach = pull[source, at], max(threshold, threshold / 2 + guide.heaviest[group])
    for turn in range(first, first + count):
        target = np.uint64(turn - count if turn >= count else turn)
        half = pull[target, at] - here
        if half > reach or target == source:
            continue
        length, seed = slots.length[target], advance(seed)
        place = below(seed, length + 1)
        for _ in range(length + 1):
            place = place + 1 if place < length else 0
            mate, rise = NOBODY, half
            if place < length:
                other = np.uint32(slots.members[target, np.uint64(place)])
                mate = np.int64(other)
                rise += pull[source, other] - pull[target, other] - 2 * sums.weights[at, other]
            if rise > threshold:
                continue
            if mate == NOBODY or guide.kind[mate] != guide.kind[group]:
                misfit = misfit_after(loads, Change(np.int64(source), group, mate))
                misfit += misfit_after(loads, Change(np.int64(target), mate, group))
                rise += price * (misfit - loads.misfit[source] - loads.misfit[target])
            if rise <= threshold:
                return np.int64(target), mate
    return NOBODY, NOBODY
