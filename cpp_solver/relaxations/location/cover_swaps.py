"""Local search for a cover by k sets: swap one at a time, and weigh what stays uncovered."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.lists import Lists, lists_of

# Swaps in one call, each with a random number of its own.
SWAPS = 1000


class Swaps(NamedTuple):
    chosen: Ints
    covers: Ints  # how many of the chosen sets hold each element
    weight: Ints  # of each element: it grows while the element is uncovered
    gain: Ints  # of each set: the weight of its uncovered elements
    moved: Ints  # when each set last came or went


def swap_sets(run: Run, table: Flags, hint: Ints, effort: int) -> tuple[Ints | None, int]:
    """A cover by as many sets as `hint` has, perhaps with repeats, or None; and the work done."""
    sets, holders = lists_of(table), lists_of(table.T)
    covers = np.count_nonzero(table[hint], axis=0)
    gain = np.count_nonzero(table[:, covers == 0], axis=1)
    search = Swaps(hint.copy(), covers, np.ones_like(covers), gain, np.zeros_like(gain))
    work = clock = 0
    while not covers.all() and work < effort and run.goes_on():
        draws = run.rng.integers(len(covers), size=SWAPS)
        work += _swap(sets, holders, search, draws, clock, min(WORK_PER_POLL, effort - work))
        clock += SWAPS
    return search.chosen if covers.all() else None, work + table.size // 8


@inner_kernel
def _swap(sets: Lists, holders: Lists, search: Swaps, draws: Ints, clock: int, limit: int) -> int:
    """Drop the set that is missed least, and cover a random bare element by its best set."""
    chosen, covers, weight, gain, moved = search
    work = 0
    for draw in draws:
        clock += 1
        bare = -1
        for offset in range(len(covers)):
            element = draw + offset - (len(covers) if draw + offset >= len(covers) else 0)
            if covers[element] == 0:
                bare = element
                work += _credit(holders, gain, element, 1)
                weight[element] += 1
        if bare < 0 or work >= limit:
            break
        slot, least = 0, np.inf
        for position, index in enumerate(chosen):
            loss = moved[index] / clock  # below 1, so it only breaks ties: the oldest first
            for entry in range(sets.start[index], sets.start[index + 1]):
                element = sets.entries[entry]
                loss += weight[element] * (covers[element] == 1)
            work += sets.start[index + 1] - sets.start[index]
            if loss < least and moved[index] != clock - 1:
                slot, least = position, loss
        work += _toggle(sets, holders, search, chosen[slot], -1) + 4 * len(covers)
        moved[chosen[slot]], most = clock, -np.inf
        for entry in range(holders.start[bare], holders.start[bare + 1]):
            index = holders.entries[entry]
            merit = gain[index] - moved[index] / clock if moved[index] != clock - 1 else -1.0
            if merit > most:
                chosen[slot], most = index, merit
        work += _toggle(sets, holders, search, chosen[slot], 1)
        moved[chosen[slot]] = clock
    return work


@inner_part
def _toggle(sets: Lists, holders: Lists, search: Swaps, index: int, sign: int) -> int:
    work = 0
    for entry in range(sets.start[index], sets.start[index + 1]):
        element = sets.entries[entry]
        if search.covers[element] == (sign < 0):
            work += _credit(holders, search.gain, element, -sign * search.weight[element])
        search.covers[element] += sign
    return work


@inner_part
def _credit(holders: Lists, gain: Ints, element: int, amount: int) -> int:
    for entry in range(holders.start[element], holders.start[element + 1]):
        gain[holders.entries[entry]] += amount
    return holders.start[element + 1] - holders.start[element]
