"""The worst diameter: bisect on it, and colour a growing sample of the items."""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.heuristics.outliers import isolate_outliers
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.centers import first_centers, serve
from cpp_solver.relaxations.location.diameter import DiameterQuestion, linked_spans
from cpp_solver.relaxations.location.relaxation import relax
from cpp_solver.relaxations.location.thresholds import MAX_CELLS, bisect


def serves(problem: Problem) -> bool:
    return problem.criterion.one_pair == "inside" and not problem.criterion.maximised


def solve(run: Run) -> None:
    """Solve for the worst diameter without size rules, which bounds the sum too."""
    if not run.problem.worst:
        isolate_outliers(run)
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
