"""The p-center: bisect on the radius, and cover a growing sample of the items."""

import math

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, SITES, SUM, WORST, Support
from cpp_solver.solvers.location.centers import (
    MAX_CELLS,
    Service,
    TooLarge,
    bisect,
    first_centers,
    isolate_outliers,
    relax,
    serve,
    sites_of,
)
from cpp_solver.solvers.location.set_cover import Cover
from cpp_solver.solvers.solver import own_solver, root_bound

# --------------------------------------------------------------------------------------------------
# Can k centres reach every item within a radius? Ask it of a growing sample of the items.

# The items that join the sample from each cluster, at most, when centres fail to reach them.
JOINERS = 3


class RadiusQuestion:
    """No centres reach all the items unless some reach the sample, so a "no" there is a proof."""

    def __init__(self, run: Run, centers: Ints) -> None:
        self._run, self._weights, self._centers = run, run.problem.weights, centers
        self._sample = centers.copy()
        self._sites, self._fixed = sites_of(run.problem)
        # A symmetric matrix is quicker to read by rows.
        self._to_sites = self._weights.T if run.problem.siting else self._weights

    def settles(self, radius: float, effort: int) -> bool:
        """The radius must reach each item from some site, and some centres must be free."""
        run, k, fixed = self._run, len(self._centers), self._fixed
        free = self._sites[fixed:]
        while run.goes_on():
            service = serve(self._weights, self._centers)
            if service.distance.max() < run.upper:
                run.offer(service.nearest)
            if run.upper <= radius:
                return True
            self._grow_sample(service, radius)
            if len(self._sample) * run.problem.n > MAX_CELLS:
                self._sample = self._centers.copy()  # a wider radius may do with fewer
                raise TooLarge
            distances = self._to_sites[self._sample]
            if run.problem.siting:
                distances = distances[:, self._sites]
            reached = distances <= radius
            table = reached[~reached[:, :fixed].any(axis=1), fixed:]
            cover = Cover(run, np.ascontiguousarray(table.T), k - fixed, effort)
            found = cover.find(np.searchsorted(free, self._centers[fixed:]))
            if cover.impossible:  # the sample's own optimum is one of its distances
                run.raise_lower(
                    float(distances.min(initial=math.inf, where=distances > radius)),
                    "set cover",
                    for_all=True,
                )
            if found is None:
                return cover.impossible
            found = free[np.unique(found)]
            spare = np.setdiff1d(self._centers[fixed:], found, assume_unique=True)
            self._centers = np.concatenate([self._centers[:fixed], found, spare])[:k]
        return False

    def _grow_sample(self, service: Service, radius: float) -> None:
        """Add the farthest missed items of each cluster, but none within reach of another."""
        missed = np.flatnonzero(service.distance > radius)
        missed = missed[np.argsort(-service.distance[missed], kind="stable")]
        joiners = [self._sample]
        for _ in range(JOINERS):
            farthest = np.full(len(self._centers), -1)
            clusters, first = np.unique(service.nearest[missed], return_index=True)
            farthest[clusters] = missed[first]
            joiners.append(missed[first])
            missed = missed[self._weights[farthest[service.nearest[missed]], missed] > radius]
        self._sample = np.unique(np.concatenate(joiners))


# --------------------------------------------------------------------------------------------------
# The p-center: bisect on the radius, and cover a growing sample of the items.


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
SOLVER = own_solver("p-center", SUPPORT, solve, root_bounds=root_bound("covering", solve))
