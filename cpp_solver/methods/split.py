"""The split: cut the longest edges of a minimum spanning tree.

The tree's edges between k clusters connect them. So k - 1 of those edges form a tree on the
clusters, and no cluster's split exceeds an edge that leaves it.
"""

import math

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.methods.solver import own_solver
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, SUM, WORST, Support
from cpp_solver.relaxations.location.spanning_tree import SpanningTree, spanning_tree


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
SOLVER = own_solver("split", SUPPORT, solve, bound="spanning tree")
