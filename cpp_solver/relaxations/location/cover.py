"""Can k sets cover all the elements? Branch-and-bound, with a Lagrangian bound.

Give each element a price of at least 0. A cover pays for every element, so it has at least
sum(prices) + sum(1 - price of the set) sets, where the second sum is over its own sets. That is
least when it takes exactly the sets for which the term is negative.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.cover_swaps import Lists, lists_of, swap_sets
from cpp_solver.relaxations.location.dominance import maximal

# Far above the rounding error of a bound, which is a sum of terms of about 1.
MARGIN = 1e-6
# Steps of the ascent at the root, and below it, where the parent's prices are a good start.
ROOT_STEPS, NODE_STEPS = 600, 100
# Entries that one ascent may read: under a tenth of a second.
SLICE = 50_000_000
# The newest subgradient's share of the direction.
NEWEST = 0.2
# The step starts at this share of an average price, and falls evenly to this share of that.
FIRST_STEP, FALL = 0.7, 0.01
# The work that a node counts for, beside its ascent.
NODE_WORK = 200_000
# Local search gets this share of the effort: it finds most covers that exist, at once.
SWAP_SHARE = 8


class Node(NamedTuple):
    sets: Ints
    elements: Ints  # those not yet covered
    prices: Floats  # of those
    taken: tuple[int, ...]


class Climb(NamedTuple):
    prices: Floats  # the best
    trial: Floats
    direction: Floats
    usage: Floats  # how often each set was taken of late: nearly a solution of the LP


class Cover:
    """The question for one table, whose entry [s, e] says that set s holds element e."""

    def __init__(self, run: Run, table: Flags, k: int, effort: int) -> None:
        self._run, self._table, self._k, self._effort = run, table, k, effort
        self.impossible = False

    def find(self, hint: Ints) -> Ints | None:
        """At most k sets that cover, if the effort suffices. `hint` is k sets that nearly do."""
        found, work = swap_sets(self._run, self._table, hint, self._effort // SWAP_SHARE)
        self._effort -= work
        if found is not None:
            return found
        sets, elements = self._table.shape
        prices = np.full(elements, self._k / elements)
        stack = [Node(np.arange(sets), np.arange(elements), prices, ())]
        steps = ROOT_STEPS
        while stack:
            if self._effort <= 0 or not self._run.goes_on():
                return None
            node = stack.pop()
            if len(node.elements) == 0:
                return np.array(node.taken)
            stack += self._children(node, steps)
            steps = NODE_STEPS
        self.impossible = True
        return None

    def _children(self, node: Node, steps: int) -> list[Node]:
        """Nodes of which one has a cover if this one has. The most promising is last."""
        self._effort -= NODE_WORK + len(node.sets) * len(node.elements)
        node, table = _without_dominated(node, self._table[node.sets][:, node.elements])
        left, holders = self._k - len(node.taken), np.count_nonzero(table, axis=0)
        if left == 0 or holders.min() == 0:
            return []
        if holders.min() == 1:
            forced = np.asarray(table[:, holders == 1].any(axis=1))
            return [_taking(node, table, forced, ~forced)] if forced.sum() <= left else []
        bound, surplus, climb = self._bound(table, node.prices, left, steps)
        if bound > left:
            return []
        node = node._replace(prices=climb.prices)
        useful = bound + surplus <= left  # taking a set adds its surplus, if that is positive
        chosen = np.arange(len(table)) == np.where(useful, abs(climb.usage - 0.5), 1).argmin()
        rest = useful & ~chosen
        return [node._replace(sets=node.sets[rest]), _taking(node, table, chosen, rest)]

    def _bound(
        self, table: Flags, prices: Floats, left: int, steps: int
    ) -> tuple[float, Floats, Climb]:
        """The bound, each set's surplus (1 less its price), and the ascent that gave them."""
        lists, (sets, elements) = lists_of(table), table.shape
        climb = Climb(prices.copy(), prices.copy(), np.zeros(elements), np.zeros(sets))
        steps = min(steps, 1 + SLICE // len(lists.entries))
        self._effort -= len(lists.entries) * _climb(lists, climb, left, steps)
        surplus = 1 - np.einsum("se,e->s", table, climb.prices)
        return climb.prices.sum() + np.minimum(surplus, 0).sum() - MARGIN, surplus, climb


def _without_dominated(node: Node, table: Flags) -> tuple[Node, Flags]:
    """Drop each set that lies inside another, and each element that is covered with another."""
    sets = maximal(table)
    table = table[sets]
    elements = maximal(~table.T)
    reduced = Node(node.sets[sets], node.elements[elements], node.prices[elements], node.taken)
    return reduced, table[:, elements]


def _taking(node: Node, table: Flags, taken: Flags, rest: Flags) -> Node:
    bare = ~table[taken].any(axis=0)
    all_taken = (*node.taken, *node.sets[taken].tolist())
    return Node(node.sets[rest], node.elements[bare], node.prices[bare], all_taken)


@inner_kernel
def _climb(sets: Lists, climb: Climb, left: int, steps: int) -> int:
    """Take subgradient steps with momentum until the bound passes `left`, and count them."""
    prices, trial, direction, usage = climb
    value, length = -np.inf, FIRST_STEP * left / len(prices)
    decay = FALL ** (1 / steps)
    for taken in range(steps):
        reached = 0.0
        length *= decay
        newest = max(NEWEST, 1 / (taken + 1))
        for element in range(len(prices)):
            trial[element] = min(max(trial[element] + length * direction[element], 0.0), 1.0)
            direction[element] += newest * (1 - direction[element])
            reached += trial[element]
        for index in range(len(usage)):
            surplus = 1.0
            for entry in range(sets.start[index], sets.start[index + 1]):
                surplus -= trial[sets.entries[entry]]
            usage[index] += ((surplus < 0) - usage[index]) * 2 / (taken + 2)
            if surplus < 0:
                reached += surplus
                for entry in range(sets.start[index], sets.start[index + 1]):
                    direction[sets.entries[entry]] -= newest
        if reached > value:
            value = reached
            for element in range(len(prices)):
                prices[element] = trial[element]
        if value > left + 2 * MARGIN:
            return taken + 1
    return steps
