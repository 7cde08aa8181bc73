"""Sets of centres: the partition that one gives, and a first set."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel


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


def spread_centers(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Distinct centres, each the farthest from those before."""
    centers, taken = np.empty(count, np.int64), np.zeros(len(weights), np.bool_)
    distance = weights[rng.integers(len(weights))]
    for position in range(count):
        centers[position] = center = np.where(taken, -1.0, distance).argmax()
        taken[center] = True
        distance = np.minimum(distance, weights[center]) if position else weights[center]
    return centers


@inner_kernel
def _rank(weights: Floats, centers: Ints, service: Service) -> None:
    for position, center in enumerate(centers):
        for item in range(len(weights)):
            consider(service, item, position, weights[center, item], item == center)


@inner_kernel
def consider(service: Service, item: int, position: int, distance: float, own: bool) -> None:
    """Let an item rank one more centre, which is the item itself if `own`."""
    if own or distance < service.distance[item]:
        service.second[item] = service.nearest[item]
        service.second_distance[item] = service.distance[item]
        service.nearest[item], service.distance[item] = position, distance
    elif distance < service.second_distance[item]:
        service.second[item], service.second_distance[item] = position, distance
