"""Which move to try next: a slot for the group to go to, and perhaps a mate to swap with."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.core.random import advance, below, fraction
from cpp_solver.heuristics.slot_costs import Sums
from cpp_solver.heuristics.slots import NOBODY, Slots
from cpp_solver.heuristics.violations import Loads
from cpp_solver.model.rules import SIZE

# The chances of each kind of target, added up. The rest go to any slot, even an empty one.
TO_A_NEIGHBOUR, TO_ANY_GROUP, TO_THE_NEEDY = 0.875, 0.9375, 0.97
# The chance of a swap, where the group could move alone and where its size forbids that.
SWAP_BY_CHOICE, SWAP_BY_NEED = 0.375, 0.875
TOURNAMENT = 32  # mates compared


class Guide(NamedTuple):
    near: Ints  # each group's nearest groups
    kind: Ints  # groups of one kind use the same resources
    heaviest: Floats  # each group's greatest weight


@inner_part
def choose_target(guide: Guide, slots: Slots, group: int, needy: int, seed: int) -> int:
    """`needy` is a slot that is too small, or `NOBODY`."""
    draw, seed = fraction(seed), advance(seed)
    count, reach = guide.near.shape
    if draw <= TO_A_NEIGHBOUR and reach:
        return slots.slot_of[guide.near[group, below(seed, reach)]]
    if draw <= TO_ANY_GROUP:
        return slots.slot_of[below(seed, count)]
    if draw <= TO_THE_NEEDY and needy != NOBODY:
        return needy
    return below(seed, len(slots.length))


@inner_part
def wants_swap(loads: Loads, group: int, source: int, target: int, seed: int) -> bool:
    size = loads.usage[group, SIZE]
    left, joined = loads.total[source, SIZE] - size, loads.total[target, SIZE] + size
    fits = left >= loads.low[source, SIZE] or joined <= loads.low[target, SIZE]
    fits &= joined <= loads.high[target, SIZE]
    return fraction(seed) <= (SWAP_BY_CHOICE if fits else SWAP_BY_NEED)


@inner_part
def choose_mate(
    guide: Guide, sums: Sums, slots: Slots, group: int, target: int, surcharge: float, seed: int
) -> int:
    """Any member of the target or, with a table of pulls, the best of a random run of them.

    One of another kind would change the slots' loads, and bears the surcharge.
    """
    length = slots.length[target]
    if length == 0:
        return NOBODY
    place = below(seed, length)
    mate, least = slots.members[target, place], np.inf
    if len(sums.pull):
        here, there, row = sums.pull[slots.slot_of[group]], sums.pull[target], sums.weights[group]
        for _ in range(min(length // 2, TOURNAMENT)):
            other = np.uint32(slots.members[target, place])
            rise = here[other] - there[other] - 2 * row[other]
            rise += surcharge * (guide.kind[other] != guide.kind[group])
            if rise < least:
                mate, least = other, rise
            place = place + 1 if place + 1 < length else 0
    return mate


@inner_part
def next_needy(loads: Loads, slot: int) -> int:
    """The first slot after this one that is too small, or `NOBODY`."""
    for _ in range(len(loads.misfit)):
        slot = slot + 1 if slot + 1 < len(loads.misfit) else 0
        if loads.misfit[slot] > 0 and loads.total[slot, SIZE] < loads.low[slot, SIZE]:
            return slot
    return NOBODY
