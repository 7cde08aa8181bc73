"""What the solvers of the location criteria share: centres, starts, relaxing and bisection."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.siting import sited_rules
from cpp_solver.model.subproblems import mean_cost, relaxation

# --------------------------------------------------------------------------------------------------
# Sets of centres: the partition that one gives, and a first set.

# An item's first price lies this far from its nearest centre's distance to the second's.
FIRST_PRICE = 0.3


class Service(NamedTuple):
    """Each item's nearest and second nearest centre, as a position in the list of centres."""

    nearest: Ints
    distance: Floats
    second: Ints
    second_distance: Floats


def serve(weights: Floats, centers: Ints) -> Service:
    """A centre is its own nearest, so `nearest` has a cluster for each of distinct centres."""
    n = len(weights)
    service = Service(np.full(n, -1), np.full(n, np.inf), np.full(n, -1), np.full(n, np.inf))
    _rank(weights, centers, service)
    return service


def clusters_about(problem: Problem, centers: Ints) -> Ints:
    """Each item joins its nearest centre, even if it has no demand."""
    return serve(problem.distances, centers).nearest


def sites_of(problem: Problem) -> tuple[Ints, int]:
    """The items that may be centres; so many of the first must be."""
    _, candidates, fixed = problem.siting
    sites = np.arange(problem.n) if candidates is None else np.flatnonzero(candidates)
    if fixed is None:
        return sites, 0
    return sites[np.argsort(~fixed[sites], kind="stable")], int(fixed.sum())


def first_centers(problem: Problem, count: int, rng: np.random.Generator) -> Ints:
    return spread_centers(problem.distances, count, rng, *sites_of(problem))


def spread_centers(
    weights: Floats, count: int, rng: np.random.Generator, sites: Ints | None = None, fixed: int = 0
) -> Ints:
    """The first `fixed` sites, and then others, each the farthest from those before."""
    sites = np.arange(len(weights)) if sites is None else sites
    centers, is_free = np.empty(count, np.int64), np.zeros(len(weights), np.bool_)
    is_free[sites] = True
    distance = weights[rng.integers(len(weights))]
    for position in range(count):
        center = sites[position] if position < fixed else np.where(is_free, distance, -1).argmax()
        centers[position], is_free[center] = center, False
        distance = np.minimum(distance, weights[center]) if position else weights[center]
    return centers


def first_prices(problem: Problem, centers: Ints) -> Floats:
    service = serve(problem.weights, centers)
    regret = service.second_distance - service.distance if len(centers) > 1 else 0.0
    return service.distance + FIRST_PRICE * regret


@inner_kernel
def _rank(weights: Floats, centers: Ints, service: Service) -> None:
    for position, center in enumerate(centers):
        for item in range(len(weights)):
            consider(service, item, position, weights[center, item], item == center)


@inner_part
def consider(service: Service, item: int, position: int, distance: float, own: bool) -> None:
    """Let an item rank one more centre, which is the item itself if `own`."""
    if own or distance < service.distance[item]:
        service.second[item] = service.nearest[item]
        service.second_distance[item] = service.distance[item]
        service.nearest[item], service.distance[item] = position, distance
    elif distance < service.second_distance[item]:
        service.second[item], service.second_distance[item] = position, distance


# --------------------------------------------------------------------------------------------------
# One large cluster, and outliers alone: often nearly the least sum of radii or diameters.


def isolate_outliers(run: Run) -> None:
    """Those that are farthest from the best single centre."""
    problem = run.problem
    center = problem.distances.max(axis=1).argmin()
    outliers = np.argsort(-problem.distances[center])[: problem.rules.max_clusters - 1]
    labels = np.zeros(problem.n, np.int64)
    labels[outliers] = 1 + np.arange(len(outliers))
    run.offer(labels)


# --------------------------------------------------------------------------------------------------
# A run on the problem without the rules that a specialised search cannot follow.


def relax(run: Run, *, worst: bool, links: bool = False, divisor: int = 1) -> Run:
    """With this aggregate, and no rule but the number of clusters, the siting and `links`."""
    problem, rules = run.problem, run.problem.own_rules
    drops_links = problem.has_links and not links
    if worst == problem.worst and not (drops_links or rules.bind_clusters):
        return run
    free = Rules.on_size(rules.size, 1, rules.total_size, rules.min_clusters, rules.max_clusters)
    free, sited = sited_rules(free, problem.siting)
    unsited = problem.unsited and problem.unsited._replace(rules=free)
    relaxed = replace(problem, rules=sited, unsited=unsited, worst=worst)
    lift_bound = float if divisor == 1 else partial(mean_cost, fewest=1, most=divisor)
    return relaxation(run, relaxed.unlinked() if drops_links else relaxed, lift_bound)


# --------------------------------------------------------------------------------------------------
# Minimise a largest distance by asking, of one threshold after another, whether it can be met.

# The effort grows by this factor when the questions are too hard, so a third of it is repeated.
GROWTH = 4
# Where to ask, between the bounds. Thresholds near the optimum are the hard ones, so when the
# middle is too hard, one nearer to a bound may still move that bound.
SHARES = (1 / 2, 3 / 4, 1 / 4, 7 / 8, 1 / 8)
# The most entries of a table that a search builds, so that no step on it takes long.
MAX_CELLS = 16_000_000


class TooLarge(Exception):
    """A question needs a table of more than `MAX_CELLS`."""


def bisect(run: Run, settles: Callable[[float, int], bool], most_effort: float = math.inf) -> None:
    """`settles(threshold, effort)` is true if it moved one of the run's bounds past it."""
    effort = WORK_PER_POLL
    while effort <= most_effort and run.goes_on():
        too_hard, too_large = set(), 0
        for share in SHARES:
            while run.goes_on() and (threshold := _between(run, share)) not in too_hard:
                try:
                    if not settles(threshold, effort):
                        too_hard.add(threshold)
                except TooLarge:
                    too_large += 1
                    break
        if too_large and not too_hard:
            return
        effort *= GROWTH


def _between(run: Run, share: float) -> float:
    if run.labels is None:  # is there any partition at all?
        return run.problem.largest_weight
    threshold = min(run.lower + share * (run.upper - run.lower), run.cutoff)
    return float(math.floor(threshold)) if run.problem.integral else threshold
