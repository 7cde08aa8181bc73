"""Grant the wishes that annealing leaves unmet, by a search that looks at nothing else.

Among thousands of items, a random move all but never grants the last few wishes. So each step here
draws one unmet wish, as focused Metropolis search does for satisfiability. It tries every way to
bring the owner and a wanted group together, alone or in a swap, and draws one of them by the
heat-bath rule. A move mostly leaves another wish unmet, so the fault wanders until it finds a gap.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.heuristics.cooling import EXPONENTIAL
from cpp_solver.heuristics.slots import NOBODY, Change, Slots, reseat
from cpp_solver.heuristics.violations import Loads, Ties, is_unmet, misfit_rise, relabel, reload
from cpp_solver.model.run import Run

# In unmet wishes. From about 0.37 on, the faults breed faster than they vanish.
TEMPERATURE = 0.3
GUMBEL = -np.log(EXPONENTIAL)  # the least of rises that are each lowered by such a draw is a sample
PATIENCE = 200  # steps without progress, for each wish
SWAP_WORK = 100


class Unmet(NamedTuple):
    """The unmet wishes, and some that have been met since they were listed."""

    wishes: Ints
    is_listed: Flags


def grant_wishes(run: Run, slots: Slots, loads: Loads, ties: Ties) -> None:
    """Change the partition in `slots` until each wish is met, or for long no more are."""
    count = fewest = len(ties.urgency)
    unmet = Unmet(np.arange(count), np.ones(count, np.bool_))
    waited, patience = 0, PATIENCE * count
    swaps_per_step = 2 * len(ties.wishes.wanted) / count * slots.length.max()
    steps = 1 + int(min(count, WORK_PER_POLL / SWAP_WORK / swaps_per_step))
    while count and waited < patience and run.budget.remains():
        count = _take_steps(slots, loads, ties, unmet, count, steps, new_seed(run.rng))
        waited = 0 if count < fewest else waited + steps
        fewest = min(fewest, count)


@inner_kernel
def _take_steps(
    slots: Slots, loads: Loads, ties: Ties, unmet: Unmet, count: int, steps: int, seed: int
) -> int:
    """`count` is the length of the list of unmet wishes. Return its new length."""
    wishes, slot_of = ties.wishes, slots.slot_of
    while count and steps:
        seed = advance(seed)
        place = below(seed, count)
        wish = unmet.wishes[place]
        if not is_unmet(wishes, slot_of, wish):
            count -= 1
            unmet.wishes[place], unmet.is_listed[wish] = unmet.wishes[count], False
            continue
        steps -= 1
        least, group, target, mate = 0.0, NOBODY, NOBODY, NOBODY
        for wanted in wishes.wanted[wishes.start[wish] : wishes.start[wish + 1]]:
            for guest, host in ((wishes.owner[wish], wanted), (wanted, wishes.owner[wish])):
                rise, leaving, seed = _draw_mate(slots, loads, ties, guest, host, seed)
                if rise < least:
                    least, group, target, mate = rise, guest, slot_of[host], leaving
        if group != NOBODY:
            _exchange(slots, loads, Change(slot_of[group], group, mate), target)
            count = _list_unmet(ties, slot_of, unmet, count, group)
            count = _list_unmet(ties, slot_of, unmet, count, mate)
    return count


@inner_part
def _draw_mate(
    slots: Slots, loads: Loads, ties: Ties, guest: int, host: int, seed: int
) -> tuple[float, int, int]:
    """Draw who makes way for the guest beside its host, if anyone.

    Return the rise in violation less its random allowance, that mate, and the next seed.
    """
    slot_of = slots.slot_of
    source, target = slot_of[guest], slot_of[host]
    length, least, best = slots.length[target], np.inf, NOBODY
    may_move_alone = slots.length[source] > 1 and length + 2 < slots.members.shape[1]
    own_rise = relabel(ties, slot_of, guest, target)[1]
    for place in range(length + may_move_alone):
        mate = int(slots.members[target, place]) if place < length else NOBODY
        misfit = misfit_rise(loads, Change(source, guest, mate))
        misfit += misfit_rise(loads, Change(target, mate, guest))
        if mate == host or misfit > 0:
            continue
        seed = advance(seed)
        rise = own_rise + misfit + relabel(ties, slot_of, mate, source)[1]
        rise -= TEMPERATURE * GUMBEL[below(seed, len(GUMBEL))]
        if mate != NOBODY:
            slot_of[mate] = target
        if rise < least:
            least, best = rise, mate
    slot_of[guest] = source
    return least, best, seed


@inner_part
def _exchange(slots: Slots, loads: Loads, change: Change, target: int) -> None:
    source, group, mate = change
    for each in (change, Change(target, mate, group)):
        reload(loads, each)
        reseat(slots, each)
    slots.slot_of[group] = target
    if mate != NOBODY:
        slots.slot_of[mate] = source


@inner_part
def _list_unmet(ties: Ties, slot_of: Ints, unmet: Unmet, count: int, moved: int) -> int:
    """Add to the list the wishes that this group's move has left unmet."""
    if moved != NOBODY:
        for wish in ties.stakes.entries[ties.stakes.start[moved] : ties.stakes.start[moved + 1]]:
            if not unmet.is_listed[wish] and is_unmet(ties.wishes, slot_of, wish):
                unmet.wishes[count], unmet.is_listed[wish] = wish, True
                count += 1
    return count
