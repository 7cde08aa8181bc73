"""The split criterion, by a minimum spanning tree."""

import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, SUM, WORST, Support
from cpp_solver.solvers.solver import own_solver, root_bound

# --------------------------------------------------------------------------------------------------
# A minimum spanning tree in which linked items are joined first.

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


# --------------------------------------------------------------------------------------------------
# The split: cut the longest edges of a minimum spanning tree.
#
# The tree's edges between k clusters connect them. So k - 1 of those edges form a tree on the
# clusters, and no cluster's split exceeds an edge that leaves it.


def serves(problem: Problem) -> bool:
    return problem.criterion.one_pair == "outside"


def solve(run: Run) -> None:
    """Exact for the worst split with no size rules and no pairs apart. Otherwise a bound."""
    problem, rules = run.problem, run.problem.rules
    most = min(rules.max_clusters, int(problem.group_of.max()) + 1)
    if most < rules.min_clusters:
        run.raise_lower(math.inf, "too few groups")
        return
    tree = spanning_tree(problem.weights, problem.group_of)
    if problem.worst:
        # The shortest of k - 1 edges is at most the (k - 1)-th longest of all.
        run.offer(tree.clusters(rules.min_clusters))
        run.raise_lower(-float(tree.length[rules.min_clusters - 2]), "spanning tree", for_all=True)
    else:
        _bound_the_sum(run, tree, np.arange(rules.min_clusters, most + 1))


def _bound_the_sum(run: Run, tree: SpanningTree, counts: Ints) -> None:
    # Root the clusters' tree at an end of its shortest edge. The root's split is at most that
    # edge, and every other cluster's at most the edge to its parent.
    ceilings = (np.cumsum(tree.length) + tree.length)[counts - 2]
    run.raise_lower(-float(ceilings.max()) * (1 + ROUNDING), "spanning tree", for_all=True)
    best, best_count = -math.inf, counts[0]
    for index in np.argsort(-ceilings, kind="stable"):
        if ceilings[index] <= best or not run.goes_on():
            break
        if (value := tree.summed_split(counts[index])) > best:
            best, best_count = value, counts[index]
    run.offer(tree.clusters(best_count))


SUPPORT = Support(WORST | NUMBER, SUM | CLUSTER_RULES | LINKS | CASES, serves)
SOLVER = own_solver("split", SUPPORT, solve, root_bounds=root_bound("spanning tree", solve))
