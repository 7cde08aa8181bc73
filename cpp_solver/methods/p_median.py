"""The p-median: swaps for a partition, and a tree of Lagrangian bounds for the proof."""

import math
from functools import partial

import numpy as np

from cpp_solver.methods.solver import own_solver, root_bound
from cpp_solver.model.evidence import needs_clusters
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import (
    CASES,
    CLUSTER_RULES,
    DEMAND,
    LINKS,
    NUMBER,
    SITES,
    SUM,
    WORST,
    Support,
)
from cpp_solver.relaxations.location.centers import clusters_about, first_centers, sites_of
from cpp_solver.relaxations.location.median_swaps import swap_centers
from cpp_solver.relaxations.location.median_tree import Counts, MedianTree
from cpp_solver.relaxations.location.relaxation import relax
from cpp_solver.tree.node import Node
from cpp_solver.tree.sharing import explore_shared

PACE = 200_000  # nodes times items in a second


def serves(problem: Problem) -> bool:
    return problem.criterion.center is np.add


def solve(run: Run, max_nodes: float = math.inf) -> None:
    """Solve the summed problem without size rules and links, which bounds any other."""
    if SUPPORT.is_exact(run.problem):
        run.budget.alarm = None  # no search alongside can keep up with its own dives
    k = min(run.problem.rules.max_clusters, run.problem.n)  # one more centre never costs more
    # The worst of at most k clusters costs at least a k-th of their sum.
    run = relax(run, worst=False, divisor=k if run.problem.worst else 1)
    run.raise_lower(0.0, "no distance is negative", for_all=True)
    centers = first_centers(problem := run.problem, k, run.rng)
    run.offer(clusters_about(problem, centers))
    if run.labels is None:  # the rules ask for more clusters than there can be
        return
    centers = swap_centers(run, centers, sites_of(problem)[0])
    if run.goes_on():
        explore_shared(
            run, MedianTree(problem), Node(Counts(), centers), max_nodes=max_nodes, pace=PACE
        )


SUPPORT = Support(SUM | DEMAND | NUMBER | SITES, WORST | CLUSTER_RULES | LINKS | CASES, serves)
SOLVER = own_solver("p-median", SUPPORT, solve, bound="Lagrangian")._replace(
    certifies=lambda problem: not needs_clusters(problem),
    root_bounds=root_bound("Lagrangian", partial(solve, max_nodes=1)),
)
