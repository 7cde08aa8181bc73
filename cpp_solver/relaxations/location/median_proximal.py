"""The p-median's best prices, by the method of multipliers (Hestenes, 1969).

Subgradient steps shake every price, which drowns the small gain of a branching in a large problem.
Here each site keeps a *use* from 0 to 1, which rises while it saves more than its regions charge.
An item moves its price only if the sites that save on it are not used once in all. So the work
stays near the branching, and the uses tend to a solution of the LP. Only the prices reach a bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel, inner_part, kernel
from cpp_solver.relaxations.location.median_bound import Near
from cpp_solver.relaxations.location.regions import Regions


class Reach(NamedTuple):
    """For each item, the sites that are nearer than its ceiling, the nearest first."""

    start: Ints
    site: NDArray[np.uint32]  # by position
    distance: Floats
    ceiling: Floats


@kernel
def reach_of(weights: Floats, near: Near, sites: Ints) -> Reach:
    n = len(weights)
    start, filled = np.zeros(n + 1, np.int64), np.zeros(n, np.int64)
    site_of, distances = np.empty(0, np.uint32), np.empty(0, np.float64)
    for counts in (True, False):
        for position, site in enumerate(sites):
            is_listed = near.length[site] >= 0
            for entry in range(near.length[site] if is_listed else n):
                item = np.int64(near.items[site, entry]) if is_listed else entry
                distance = near.distances[site, entry] if is_listed else weights[site, item]
                if distance >= near.ceiling[item]:
                    continue
                if counts:
                    start[item + 1] += 1
                    continue
                place = start[item] + filled[item]
                while place > start[item] and distances[place - 1] > distance:
                    site_of[place], distances[place] = site_of[place - 1], distances[place - 1]
                    place -= 1
                site_of[place], distances[place] = position, distance
                filled[item] += 1
        if counts:
            for item in range(n):
                start[item + 1] += start[item]
            site_of, distances = np.empty(start[n], np.uint32), np.empty(start[n], np.float64)
    return Reach(start, site_of, distances, near.ceiling)


class PricesAndUses(NamedTuple):
    prices: Floats
    charges: Floats  # by region, for each centre in it
    use: Floats
    surplus: Floats  # a site's saving less its charges, times the rate; infinity if it is open


@inner_kernel
def sweep(reach: Reach, regions: Regions, iterate: PricesAndUses, rate: float, sweeps: int) -> None:
    """Adjust each charge and each price in turn, and then the uses.

    A site is about to be used for `use + surplus`, as far as that lies from 0 to 1.
    """
    _, charges, use, surplus = iterate
    for _ in range(sweeps):
        for region in range(len(charges)):
            total, responding = 0.0, 1.0
            for site in range(regions.first[region], regions.stop[region]):
                total += _clipped(use[site] + surplus[site])
                responding += _responds(use[site] + surplus[site])
            charge = max(
                charges[region] + (total - regions.most[region]) / (responding * rate), 0.0
            )
            charge += min(
                charges[region] + (total - regions.fewest[region]) / (responding * rate), 0.0
            )
            for site in range(regions.first[region], regions.stop[region]):
                surplus[site] -= rate * (charge - charges[region])
            charges[region] = charge
        for item in range(len(iterate.prices)):
            _reprice(reach, iterate, item, rate)
        for site in range(len(use)):
            use[site] = _clipped(use[site] + surplus[site])


@inner_part
def _clipped(level: float) -> float:
    return min(max(level, 0.0), 1.0)


@inner_part
def _responds(level: float) -> bool:
    return (level > 0) & (level < 1)


@inner_part
def _reprice(reach: Reach, iterate: PricesAndUses, item: int, rate: float) -> None:
    """Newton steps from one distance to the next, until the item is served once in all."""
    prices, _, use, surplus = iterate
    first, stop = np.uint64(reach.start[item]), np.uint64(reach.start[item + 1])
    entry, one = first, np.uint64(1)
    price, need, slope = prices[item], 1.0, rate
    while entry < stop and reach.distance[entry] < price:
        level = use[reach.site[entry]] + surplus[reach.site[entry]]
        need, slope, entry = need - _clipped(level), slope + rate * _responds(level), entry + one
    if need == 0:
        return
    rises = need > 0
    while (need > 0) == rises and need != 0:
        if rises:
            limit = reach.distance[entry] if entry < stop else reach.ceiling[item]
        else:
            limit = reach.distance[entry - one] if entry > first else 0.0
        if abs(need) <= abs(limit - price) * slope:
            price += need / slope
            break
        need, price = need - (limit - price) * slope, limit
        if entry == (stop if rises else first):
            break
        site = reach.site[entry if rises else entry - one]
        level, entry = use[site] + surplus[site], entry + one if rises else entry - one
        need += -_clipped(level) if rises else _clipped(level)
        slope += rate * (rises & _responds(level))
    entry = first
    while entry < stop and reach.distance[entry] < max(price, prices[item]):
        distance = reach.distance[entry]
        surplus[reach.site[entry]] += rate * (max(price, distance) - max(prices[item], distance))
        entry += one
    prices[item] = price
