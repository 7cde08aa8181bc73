"""The p-center: bisect on the radius, and cover a growing sample of the items."""

import numpy as np

from cpp_solver.heuristics.outliers import isolate_outliers
from cpp_solver.methods.solver import own_solver
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, SITES, SUM, WORST, Support
from cpp_solver.relaxations.location.centers import first_centers, serve, sites_of
from cpp_solver.relaxations.location.radius import RadiusQuestion
from cpp_solver.relaxations.location.relaxation import relax
from cpp_solver.relaxations.location.thresholds import bisect


def serves(problem: Problem) -> bool:
    return problem.criterion.center is np.maximum


def solve(run: Run) -> None:
    """Solve for the worst radius without size rules and links, which bounds the sum too."""
    problem, weights, (sites, fixed) = run.problem, run.problem.weights, sites_of(run.problem)
    k = min(problem.rules.max_clusters, len(sites))  # one more centre never costs more
    if not problem.worst:
        isolate_outliers(run)
    run = relax(run, worst=True)
    run.raise_lower(0.0, "no distance is negative", for_all=True)
    centers = first_centers(problem, k, run.rng)
    service = serve(weights, centers)
    run.offer(service.nearest)
    if run.labels is None:  # the rules ask for more clusters than there can be
        return
    if problem.siting:
        nearest = serve(weights, centers if k == fixed else sites).distance
        run.raise_lower(float(nearest.max()), "each item's nearest site", for_all=True)
    elif run.goes_on():
        # Of k + 1 items two share a centre, whose radius is at least the second nearest of them.
        scattered = np.append(centers, service.distance.argmax())
        run.raise_lower(
            float(serve(weights, scattered).second_distance.min()),
            "k + 1 scattered items",
            for_all=True,
        )
    bisect(run, RadiusQuestion(run, centers).settles)


SUPPORT = Support(WORST | NUMBER | SITES, SUM | CLUSTER_RULES | LINKS | CASES, serves)
SOLVER = own_solver("p-center", SUPPORT, solve, bound="covering")
