"""Local search for the p-median: swap a centre for another item whenever that pays."""

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.centers import Service, clusters_about, consider, serve

NAME = "swaps of centres"
# A swap must gain this share of the cost, so that rounding cannot make it cycle.
LEAST_GAIN = 1e-12
# A swap costs as much as so many trials, since it reads the matrix by columns.
SWAP_WORK = 16


def rounded(weights: Floats, sites: Ints, prices: Floats, k: int) -> Ints:
    """The first k sites, but those last that mostly save on the same items as earlier ones."""
    repeats = np.zeros(len(sites), np.bool_)
    _mark_repeats(weights, sites[: 2 * k], prices, np.zeros(len(prices), np.bool_), repeats)
    return sites[np.argsort(repeats, kind="stable")[:k]]


@inner_kernel
def _mark_repeats(
    weights: Floats, sites: Ints, prices: Floats, served: Flags, repeats: Flags
) -> None:
    for position, site in enumerate(sites):
        balance = 0.0
        for item in range(len(prices)):
            saving = max(prices[item] - weights[site, item], 0.0)
            balance += -saving if served[item] else saving
        repeats[position] = balance < 0
        if balance >= 0:
            for item in range(len(prices)):
                served[item] |= weights[site, item] < prices[item]


def swap_centers(run: Run, centers: Ints, candidates: Ints) -> Ints:
    """Swap until no candidate improves the centres. Offer their partition, and return them."""
    weights, centers = run.problem.weights, centers.copy()
    service, loss = serve(weights, centers), np.empty(len(centers))
    candidates = run.rng.permutation(candidates)
    turn, end = 0, len(candidates) * run.context.is_on(NAME)
    while turn < end and run.goes_on():
        turn, end = _try_swaps(
            weights, centers, service, candidates, loss, turn, end, WORK_PER_POLL // 2
        )
    if service.distance.sum() < run.upper:
        run.offer(clusters_about(run.problem, centers))
    return centers


@inner_kernel
def _try_swaps(
    weights: Floats,
    centers: Ints,
    service: Service,
    candidates: Ints,
    loss: Floats,
    turn: int,
    end: int,
    work: int,
) -> tuple[int, int]:
    """Try the candidates in turn, each against all centres at once. A swap puts off the `end`."""
    while turn < end and work > 0:
        candidate = candidates[turn % len(candidates)]
        turn += 1
        if centers[service.nearest[candidate]] == candidate:
            continue
        work -= len(weights)
        for position in range(len(centers)):
            loss[position] = 0.0
        gain = cost = 0.0
        for item in range(len(weights)):
            offered, current = weights[candidate, item], service.distance[item]
            kept = min(offered, current)
            cost += current
            gain += current - kept
            loss[service.nearest[item]] += min(offered, service.second_distance[item]) - kept
        leaving = 0
        for position in range(len(centers)):
            if loss[position] < loss[leaving]:
                leaving = position
        if gain - loss[leaving] > LEAST_GAIN * cost:
            centers[leaving] = candidate
            _reassign(weights, centers, service, leaving)
            work -= SWAP_WORK * len(weights)
            end = turn + len(candidates)
    return turn, end


@inner_part
def _reassign(weights: Floats, centers: Ints, service: Service, changed: int) -> None:
    """Bring the service up to date after the centre at one position has changed."""
    for item in range(len(weights)):
        first, stop = changed, changed + 1
        if service.nearest[item] == changed or service.second[item] == changed:
            service.distance[item] = service.second_distance[item] = np.inf
            first, stop = 0, len(centers)
        for position in range(first, stop):
            center = centers[position]
            consider(service, item, position, weights[center, item], item == center)
