"""The worst diameter: bisect on it, and colour a growing sample of the items."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.heuristics.outliers import isolate_outliers
from cpp_solver.methods.solver import own_solver
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, SUM, WORST, Support
from cpp_solver.relaxations.location.centers import first_centers, serve
from cpp_solver.relaxations.location.diameter import (
    DiameterQuestion,
    linked_spans,
    settles_with_sizes,
)
from cpp_solver.relaxations.location.relaxation import relax
from cpp_solver.relaxations.location.thresholds import MAX_CELLS, bisect

SIZED = "colouring with sizes"
MAX_SIZED_COLORS, MAX_SIZED_GROUPS = 10, 1000  # each step looks at every set of colours
SIZED_EFFORT = 4 * WORK_PER_POLL  # for one threshold; harder ones are left to branch-and-price


def serves(problem: Problem) -> bool:
    return problem.criterion.one_pair == "inside" and not problem.criterion.maximised


def solve(run: Run) -> None:
    problem, rules = run.problem, run.problem.rules
    if not problem.worst:
        isolate_outliers(run)
    _solve_without_sizes(run)
    has_only_sizes = rules.bind_clusters and rules.are_plain and len(rules.cluster_counts) == 1
    is_small = rules.max_clusters <= MAX_SIZED_COLORS and problem.n_groups <= MAX_SIZED_GROUPS
    if problem.worst and has_only_sizes and is_small and run.context.is_on(SIZED) and run.goes_on():
        run.context.count(SIZED)
        bisect(run, partial(settles_with_sizes, run, linked_spans(problem)), SIZED_EFFORT)


def _solve_without_sizes(run: Run) -> None:
    """For the worst diameter, which bounds the sum too."""
    run = relax(run, worst=True, links=run.problem.n**2 <= MAX_CELLS)
    problem, spans = run.problem, linked_spans(run.problem)
    k = min(problem.rules.max_clusters, len(spans))  # splitting a cluster never widens it
    if k < problem.rules.min_clusters:
        run.raise_lower(math.inf, "too few groups")
        return
    run.raise_lower(float(spans.diagonal().max()), "the widest group", for_all=True)
    of_groups = replace(problem, weights=spans, group_of=np.arange(len(spans)))
    centers = first_centers(of_groups, k, run.rng)
    service = serve(spans, centers)
    run.offer(service.nearest.clip(0)[problem.group_of])
    # The centres and the group farthest from them are at least that far apart, and two must meet.
    run.raise_lower(float(service.distance.max()), "k + 1 scattered items", for_all=True)
    bisect(run, DiameterQuestion(run, spans, centers).settles)


SUPPORT = Support(WORST | NUMBER, SUM | CLUSTER_RULES | LINKS | CASES, serves)
SOLVER = own_solver("diameter", SUPPORT, solve, bound="colouring")
