"""For the summed clique: look through all of a group's moves and swaps for one that would be taken.

In the cold, where a partition is decided, few random proposals are taken, and this is far quicker.
A swap's rise has a half for each group, and one of them is at most half of it. So a slot is passed
over if this group's half is too large there: what is missed shows up in the other group's turn.
"""

import numpy as np

from cpp_solver.core.jit import inner_part
from cpp_solver.core.random import advance, below
from cpp_solver.heuristics.proposals import Guide
from cpp_solver.heuristics.slot_costs import Sums
from cpp_solver.heuristics.slots import NOBODY, Change, Slots
from cpp_solver.heuristics.violations import Loads, misfit_rise


@inner_part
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
    source, count, pull = slots.slot_of[group], len(slots.length), sums.pull
    # Unsigned indices spare the test for negative ones.
    at, first, home = np.uint64(group), below(seed, count), np.uint64(source)
    here, reach = pull[home, at], max(threshold, threshold / 2 + guide.heaviest[group])
    for turn in range(first, first + count):
        target = turn - count if turn >= count else turn
        away = np.uint64(target)
        half = pull[away, at] - here
        if half > reach or target == source:
            continue
        length, seed = slots.length[away], advance(seed)
        place = below(seed, length + 1)
        for _ in range(length + 1):  # the place after the last member stands for no mate
            place = place + 1 if place < length else 0
            mate, rise = NOBODY, half
            if place < length:
                mate = slots.members[away, np.uint64(place)]
                other = np.uint32(mate)
                rise += pull[home, other] - pull[away, other] - 2 * sums.weights[at, other]
            if rise > threshold:
                continue
            if mate == NOBODY or guide.kind[mate] != guide.kind[group]:
                rise += price * misfit_rise(loads, Change(source, group, mate))
                rise += price * misfit_rise(loads, Change(target, mate, group))
            if rise <= threshold:
                return target, mate
    return NOBODY, NOBODY
