"""The p-median under rules on clusters or links: a Lagrangian tree with knapsacks."""

import math

import numpy as np

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.solver import Solver, root_bound
from cpp_solver.model.evidence import needs_clusters
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import (
    DEMAND,
    LINKS,
    NUMBER,
    RESOURCES,
    SITES,
    SIZES,
    SUM,
    WISHES,
    Support,
)
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound
from cpp_solver.relaxations.location.capacitated.tree import (
    NAME,
    CapacitatedTree,
    binding_resources,
)
from cpp_solver.relaxations.location.centers import first_centers, sites_of
from cpp_solver.relaxations.location.median_swaps import swap_centers
from cpp_solver.tree.sharing import explore_shared

MAX_CELLS = 10_000_000  # sites times items
# Under rules that the knapsacks do not follow, the tree gets so many nodes before pricing does.
TRIAL_NODES = 300
PACE = 50_000  # nodes times items in a second
QUICK_ROOT = 500  # items; with more, a partition should not wait for the root's


def serves(problem: Problem) -> bool:
    if problem.criterion.center is not np.add or not needs_clusters(problem):
        return False
    return len(sites_of(problem)[0]) * problem.n <= MAX_CELLS


def solve(run: Run, search: LocalSearch, max_nodes: float = math.inf) -> None:
    run.journal.methods.append("p-median")
    raise_combinatorial_bound(run)
    problem, k = run.problem, run.problem.own_rules.max_clusters
    run.raise_lower(0.0, "no distance is negative", for_all=True)
    centers = swap_centers(run, first_centers(problem, k, run.rng), sites_of(problem)[0])
    follows_all = _follows_all_rules(problem)
    needs_help = not follows_all or problem.n > QUICK_ROOT

    def interlude() -> None:
        if needs_help or run.labels is None:
            search.improve()

    if needs_help:
        with run.budget.share(SETUP_SHARE):
            search.improve()
    with run.budget.share(1.0 if follows_all else SETUP_SHARE):
        if run.goes_on():
            tree, nodes = (
                CapacitatedTree(problem),
                max_nodes if follows_all else min(max_nodes, TRIAL_NODES),
            )
            explore_shared(run, tree, tree.root(centers), interlude, nodes, PACE)


def _follows_all_rules(problem: Problem) -> bool:
    """A knapsack has one resource, of which no item uses less than nothing."""
    rules, resources = problem.own_rules, binding_resources(problem.own_rules)
    if rules.typed or len(rules.wishes.owner) or problem.has_apart or len(resources) > 1:
        return False
    return bool(rules.usage[:, resources].min(initial=0) >= 0)


SOLVER = Solver(
    NAME,
    Support(SUM | DEMAND | NUMBER | SIZES | SITES, RESOURCES | WISHES | LINKS, serves),
    solve,
    root_bounds=root_bound("knapsacks", lambda run: solve(run, LocalSearch(run), max_nodes=1)),
)
