"""Can k sets cover all the elements? Branch-and-bound, with a Lagrangian bound.

Give each element a price of at least 0. A cover pays for every element, so it has at least
sum(prices) + sum(1 - price of the set) sets, where the second sum is over its own sets. That is
least when it takes exactly the sets for which the term is negative.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.cover_swaps import swap_sets
from cpp_solver.relaxations.location.dominance import maximal
from cpp_solver.relaxations.location.lists import Lists, lists_of
from cpp_solver.relaxations.location.subgradient import (
    Climb,
    Height,
    Pace,
    start_climb,
    step_ahead,
    take_stock,
)
from cpp_solver.tree.node import Node
from cpp_solver.tree.search import TreeSearch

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
