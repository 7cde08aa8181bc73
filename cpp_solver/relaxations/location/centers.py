"""Sets of centres: the partition that one gives, and a first set."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.problem import Problem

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
