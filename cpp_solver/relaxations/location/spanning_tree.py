"""A minimum spanning tree in which linked items are joined first."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel
from cpp_solver.model.groups import connected

# The length of an edge inside a group: shorter than any other.
LINK = -1.0


class SpanningTree(NamedTuple):
    """Its edges, from the longest to the shortest."""

    first: Ints
    second: Ints
    length: Floats

    def clusters(self, count: int) -> Ints:
        """What is left when the `count - 1` longest edges are cut."""
        return connected(len(self.length) + 1, self.first[count - 1 :], self.second[count - 1 :])

    def summed_split(self, count: int) -> float:
        """Of those clusters. The shortest edge that leaves a set is as short as one in the tree."""
        labels, splits = self.clusters(count), np.full(count, np.inf)
        for ends in self.first, self.second:
            np.minimum.at(splits, labels[ends[: count - 1]], self.length[: count - 1])
        return float(splits.sum())


def spanning_tree(weights: Floats, group_of: Ints) -> SpanningTree:
    """By Prim's method, which reads each distance once."""
    n = len(weights)
    tree = SpanningTree(np.arange(n), np.zeros(n, np.int64), np.full(n, np.inf))
    _grow(weights, group_of, tree)
    order = 1 + np.argsort(-tree.length[1:], kind="stable")
    return SpanningTree(tree.first[order], tree.second[order], tree.length[order])


@inner_kernel
def _grow(weights: Floats, group_of: Ints, tree: SpanningTree) -> None:
    """The items before `step` are in the tree. Each later one has its shortest edge to them."""
    items, parent, length = tree
    for step in range(1, len(items)):
        newest, nearest = items[step - 1], step
        for position in range(step, len(items)):
            item = items[position]
            distance = LINK if group_of[item] == group_of[newest] else weights[newest, item]
            if distance < length[position]:
                parent[position], length[position] = newest, distance
            if length[position] < length[nearest]:
                nearest = position
        items[step], items[nearest] = items[nearest], items[step]
        parent[step], parent[nearest] = parent[nearest], parent[step]
        length[step], length[nearest] = length[nearest], length[step]
