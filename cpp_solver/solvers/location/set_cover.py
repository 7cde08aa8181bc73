"""Decide whether k sets cover all the elements, by local search and branch-and-bound."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import pack
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.run import Run
from cpp_solver.solvers.location.subgradient import (
    Climb,
    Height,
    Pace,
    start_climb,
    step_ahead,
    take_stock,
)
from cpp_solver.tree.search import Node, TreeSearch

# --------------------------------------------------------------------------------------------------
# A table of truth values as lists, for kernels.


class Lists(NamedTuple):
    """Row r of a table is true at `entries[start[r]:start[r + 1]]`."""

    start: Ints
    entries: NDArray[np.uint32]


def lists_of(table: Flags) -> Lists:
    cells, (rows, columns) = np.flatnonzero(table), table.shape
    start = np.searchsorted(cells, np.arange(rows + 1) * columns)
    return Lists(start, cells.astype(np.uint32) % np.uint32(columns))


# --------------------------------------------------------------------------------------------------
# Which sets of a family lie inside others.


def containers(sets: Flags) -> Ints:
    """For each row, a maximal row that contains it. Of equal rows, only the first is maximal."""
    order = np.argsort(-np.count_nonzero(sets, axis=1), kind="stable")
    container = np.empty(len(sets), np.int64)
    _find_containers(pack(sets), order, np.empty_like(order), container)
    return container


def maximal(sets: Flags) -> Ints:
    """The rows that are their own containers."""
    return np.flatnonzero(containers(sets) == np.arange(len(sets)))


@inner_kernel
def _find_containers(sets: Bits, order: Ints, found: Ints, container: Ints) -> None:
    """`order` is by falling size, so a set can only lie inside one of those `found` before it."""
    count, words = 0, sets.shape[1]
    for row in order:
        container[row], start = row, 0
        while start < words and sets[row, start] == 0:
            start += 1
        for index in range(count):
            word = start
            while word < words and sets[row, word] & ~sets[found[index], word] == 0:
                word += 1
            if word == words:
                container[row] = found[index]
                break
        if container[row] == row:
            found[count] = row
            count += 1


# --------------------------------------------------------------------------------------------------
# Local search for a cover by k sets: swap one at a time, and weigh what stays uncovered.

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


# --------------------------------------------------------------------------------------------------
# Can k sets cover all the elements? Branch-and-bound, with a Lagrangian bound.
#
# Give each element a price of at least 0. A cover pays for every element, so it has at least
# sum(prices) + sum(1 - price of the set) sets, where the second sum is over its own sets. That is
# least when it takes exactly the sets for which the term is negative.

# Far above the rounding error of a bound, which is a sum of terms of about 1.
MARGIN = 1e-6
# Steps of the ascent at the root, and below it, where the parent's prices are a good start.
ROOT_STEPS, NODE_STEPS = 600, 100
PACE = Pace(first_step=0.6, growth=1.05, shrinkage=0.96, newest=0.15)
# The work that a node counts for, beside its ascent.
NODE_WORK = 200_000
# Local search gets this share of the effort: it finds most covers that exist, at once.
SWAP_SHARE = 8


class Remainder(NamedTuple):
    """What a node has still to cover, and with what."""

    sets: Ints
    elements: Ints
    prices: Floats  # of those
    taken: tuple[int, ...]


class Cover:
    """The question for one table, whose entry [s, e] says that set s holds element e."""

    def __init__(self, run: Run, table: Flags, k: int, effort: int) -> None:
        self._run, self._table, self._k, self._effort = run, table, k, effort
        self.problem, self.impossible = run.problem, False
        self._found: Ints | None = None
        self._steps = ROOT_STEPS

    def find(self, hint: Ints) -> Ints | None:
        """At most k sets that cover, if the effort suffices. `hint` is k sets that nearly do."""
        found, work = swap_sets(self._run, self._table, hint, self._effort // SWAP_SHARE)
        self._effort -= work
        if found is not None:
            return found
        sets, elements = self._table.shape
        prices = np.full(elements, self._k / elements)
        root = Node(Remainder(np.arange(sets), np.arange(elements), prices, ()))
        # No node has a better bound than another, so the search is depth first.
        search = TreeSearch(Run(self.problem, self._run.context, self._run.rng), self, root)
        while self._found is None and self._effort > 0 and search.run.goes_on():
            search.advance(search.explored + 1)
        self.impossible = self._found is None and not search.frontier
        return self._found

    def solve(self, node: Node, run: Run) -> list[Node]:
        if len(node.decisions.elements) == 0:
            self._found = np.array(node.decisions.taken)
            return []
        children, self._steps = self._children(node.decisions), NODE_STEPS
        return [Node(child) for child in children]

    def _children(self, node: Remainder) -> list[Remainder]:
        """Nodes of which one has a cover if this one has. The most promising is last."""
        self._effort -= NODE_WORK + len(node.sets) * len(node.elements)
        node, table = _without_dominated(node, self._table[node.sets][:, node.elements])
        left, holders = self._k - len(node.taken), np.count_nonzero(table, axis=0)
        if left == 0 or holders.min() == 0:
            return []
        if holders.min() == 1:
            forced = np.asarray(table[:, holders == 1].any(axis=1))
            return [_taking(node, table, forced, ~forced)] if forced.sum() <= left else []
        prices, usage = self._bound(table, node.prices, left)
        surplus = 1 - np.einsum("se,e->s", table, prices)
        bound = prices.sum() + np.minimum(surplus, 0).sum() - MARGIN
        if bound > left:
            return []
        node = node._replace(prices=prices)
        useful = bound + surplus <= left  # taking a set adds its surplus, if that is positive
        chosen = np.arange(len(table)) == np.where(useful, abs(usage - 0.5), 1).argmin()
        rest = useful & ~chosen
        return [node._replace(sets=node.sets[rest]), _taking(node, table, chosen, rest)]

    def _bound(self, table: Flags, prices: Floats, left: int) -> tuple[Floats, Floats]:
        """Better prices, and how often each set was taken of late: nearly a solution of the LP."""
        lists, usage = lists_of(table), np.zeros(len(table))
        climb, height = start_climb(prices, PACE)
        climb.ceiling[:] = 1.0
        steps = min(self._steps, 1 + 2 * WORK_PER_POLL // len(lists.entries))
        self._effort -= len(lists.entries) * _ascend(lists, climb, height, usage, left, steps)
        return climb.prices, usage


def _without_dominated(node: Remainder, table: Flags) -> tuple[Remainder, Flags]:
    """Drop each set that lies inside another, and each element that is covered with another."""
    sets = maximal(table)
    table = table[sets]
    elements = maximal(~table.T)
    reduced = Remainder(node.sets[sets], node.elements[elements], node.prices[elements], node.taken)
    return reduced, table[:, elements]


def _taking(node: Remainder, table: Flags, taken: Flags, rest: Flags) -> Remainder:
    bare = ~table[taken].any(axis=0)
    all_taken = (*node.taken, *node.sets[taken].tolist())
    return Remainder(node.sets[rest], node.elements[bare], node.prices[bare], all_taken)


@inner_kernel
def _ascend(sets: Lists, climb: Climb, height: Height, usage: Floats, left: int, steps: int) -> int:
    """Take steps until the bound passes `left`, and count them."""
    for taken in range(steps):
        step_ahead(climb, height, left + 0.5)
        reached = 0.0
        for element in range(len(climb.trial)):
            reached += climb.trial[element]
        for index in range(len(usage)):
            surplus = 1.0
            for entry in range(sets.start[index], sets.start[index + 1]):
                surplus -= climb.trial[sets.entries[entry]]
            usage[index] += ((surplus < 0) - usage[index]) * 2 / (taken + 2)
            if surplus < 0:
                reached += surplus
                for entry in range(sets.start[index], sets.start[index + 1]):
                    climb.subgradient[sets.entries[entry]] -= 1
        height = take_stock(climb, height, reached)
        if height.value > left + 2 * MARGIN:
            return taken + 1
    return steps
