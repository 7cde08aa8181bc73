"""The Lagrangian bound of the p-median, and the two methods that find its prices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part, kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.run import Run
from cpp_solver.solvers.location.regions import Count, Regions, choose, regions_of, reversal_losses
from cpp_solver.solvers.location.subgradient import (
    Climb,
    Height,
    Pace,
    start_climb,
    step_ahead,
    take_stock,
)

# --------------------------------------------------------------------------------------------------
# The Lagrangian bound of the p-median (Cornuéjols, Fisher and Nemhauser, 1977).
#
# Give each item a price, and let a site *save* the sum of max(0, price - distance) over the items.
# An item's distance to its centre is at least its price less what all the centres save on it. So,
# whatever the prices, no k centres cost less than the sum of the prices less the k largest savings.

# Steps in a round. Between rounds, sites are fixed and the lists of near items are renewed.
STEPS = 40
# Within a round, a price may rise by this share of itself and of the average price.
HEADROOM = 0.1
# A site's near items are listed if they are at most one in so many. Else a scan is quicker.
LISTED = 6
TOO_MANY, UNLISTED = -1, -2
# The newest choice's share of the sites' use.
NEWEST_USE = 0.03
# Steady when one step in four succeeds.
PACE = Pace(first_step=0.05, growth=1.03, shrinkage=0.99, newest=0.1)


class Near(NamedTuple):
    """For each site, the items that are nearer to it than their ceiling."""

    ceiling: Floats  # on each item's price
    length: Ints  # or TOO_MANY, or UNLISTED
    items: NDArray[np.uint32]
    distances: Floats


def make_near(n: int) -> Near:
    shape = n, n // LISTED + 1  # memory is only touched as far as the lists go
    return Near(np.zeros(n), np.full(n, UNLISTED), np.empty(shape, np.uint32), np.empty(shape))


def renew(
    weights: Floats, near: Near, sites: Ints, prices: Floats, run: Run, afresh: bool = False
) -> bool:
    """List these sites' items, under ceilings that leave the prices room. False if the run ends.

    Unless they are set `afresh`, the ceilings only rise, and so soon suit every node.
    """
    headroom = HEADROOM * (prices + prices.mean())
    if afresh or (prices + headroom / 8 > near.ceiling).any():
        np.maximum(prices + headroom, 0.0 if afresh else near.ceiling, out=near.ceiling)
        near.length[:] = UNLISTED
    for first in range(0, len(sites), rows := WORK_PER_POLL // len(weights) + 1):
        if not run.goes_on():
            return False
        _list_near(weights, sites[first : first + rows], near)
    return True


def savings_at(weights: Floats, near: Near, sites: Ints, prices: Floats) -> Floats:
    """The sites must be listed, and the prices under their ceilings."""
    _save(weights, near, sites, prices, savings := np.empty(len(sites)))
    return savings


def lagrangian(
    regions: Regions, prices: Floats, savings: Floats, is_open: Flags
) -> tuple[float, Flags, Floats]:
    """The bound, the sites that it chooses, and by how much it rises if each site is reversed."""
    if not choose(regions, savings, is_open, merit := np.empty(len(savings))):
        return np.inf, is_open, np.zeros(len(savings))
    paid, saved = prices.sum(), savings[merit > 0].sum()
    bound = float(paid - saved - ROUNDING * (paid + 2 * saved))
    return bound, merit > 0, reversal_losses(regions, savings, is_open, merit)


class LiveSites(NamedTuple):
    """The items that may still be centres."""

    items: Ints
    is_open: Flags
    use: Floats  # how often each was chosen of late: nearly a solution of the LP
    savings: Floats  # at the best prices
    trial_savings: Floats
    merit: Floats  # positive for those that are chosen


class Ascent:
    """Subgradient steps from rough prices, for a set of sites that may shrink."""

    def __init__(
        self, weights: Floats, near: Near, items: Ints, is_open: Flags, prices: Floats
    ) -> None:
        self._weights, self._near = weights, near
        self.sites = LiveSites(items, is_open.copy(), *np.zeros((4, len(items))))
        climb, self._height = start_climb(prices, PACE)
        self._climb, self.prices = climb._replace(ceiling=near.ceiling), climb.prices

    def keep(self, which: Flags) -> None:
        """Go on with only these sites. The value stays a bound, since the choice has narrowed."""
        self.sites = LiveSites._make(field[which] for field in self.sites)

    def round(self, run: Run, regions: Regions) -> bool:
        """Take some steps towards `run.upper`. False if the run ended before the first."""
        weights, near, items = self._weights, self._near, self.sites.items
        if not renew(weights, near, items, self.prices, run, afresh=True):
            return False
        work = np.where(near.length[items] < 0, len(weights), near.length[items] + 1).sum()
        steps = min(STEPS, WORK_PER_POLL // int(work) + 1)
        for _ in range(STEPS // steps):
            self._height = _ascend(
                weights, self.sites, regions, near, self._climb, self._height, run.upper, steps
            )
            if run.closes(self._height.value) or not run.goes_on():
                break
        return True


@inner_kernel
def _list_near(weights: Floats, sites: Ints, near: Near) -> None:
    for site in sites:
        if near.length[site] == UNLISTED:
            row, count = weights[site], 0
            for item in range(len(row)):
                near.items[site, count], near.distances[site, count] = item, row[item]
                count += row[item] < near.ceiling[item]
                if count == near.items.shape[1]:
                    count = TOO_MANY
                    break
            near.length[site] = count


@inner_kernel
def _ascend(
    weights: Floats,
    sites: LiveSites,
    regions: Regions,
    near: Near,
    climb: Climb,
    height: Height,
    target: float,
    steps: int,
) -> Height:
    for _ in range(steps):
        step_ahead(climb, height, target)
        _save(weights, near, sites.items, climb.trial, sites.trial_savings)
        choose(regions, sites.trial_savings, sites.is_open, sites.merit)
        reached = _differentiate(weights, sites, near, climb)
        newest = NEWEST_USE if height.value > -np.inf else 1.0
        for position in range(len(sites.items)):
            sites.use[position] += newest * ((sites.merit[position] > 0) - sites.use[position])
        for position in range(len(sites.items) if reached > height.value else 0):
            sites.savings[position] = sites.trial_savings[position]
        height = take_stock(climb, height, reached)
        if height.value >= target:
            break
    return height


@inner_kernel
def _save(weights: Floats, near: Near, sites: Ints, prices: Floats, savings: Floats) -> None:
    for position, site in enumerate(sites):
        saving = 0.0
        if near.length[site] < 0:
            for item in range(len(weights)):
                margin = prices[item] - weights[site, item]
                saving += margin if margin > 0 else 0.0
        for entry in range(near.length[site]):
            margin = prices[near.items[site, entry]] - near.distances[site, entry]
            saving += margin if margin > 0 else 0.0
        savings[position] = saving


@inner_part
def _differentiate(weights: Floats, sites: LiveSites, near: Near, climb: Climb) -> float:
    """The trial's bound. Its subgradient is 1 less the number of centres that save on an item."""
    prices, value = climb.trial, 0.0
    for item in range(len(prices)):
        value += prices[item]
    for position, site in enumerate(sites.items):
        if sites.merit[position] > 0:
            value -= sites.trial_savings[position]
            if near.length[site] < 0:
                for item in range(len(prices)):
                    climb.subgradient[item] -= weights[site, item] < prices[item]
            for entry in range(near.length[site]):
                item = near.items[site, entry]
                climb.subgradient[item] -= near.distances[site, entry] < prices[item]
    return value


# --------------------------------------------------------------------------------------------------
# The p-median's best prices, by the method of multipliers (Hestenes, 1969).
#
# Subgradient steps shake every price, which drowns the small gain of a branching in a large
# problem. Here each site keeps a *use* from 0 to 1, which rises while it saves more than its
# regions charge. An item moves its price only if the sites that save on it are not used once in
# all. So the work stays near the branching, and the uses tend to a solution of the LP. Only the
# prices reach a bound.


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


# --------------------------------------------------------------------------------------------------
# The sites of a node that are in use or nearly so, on which the prices are worked out.

# A site's use rises in one sweep by this many times its surplus, as a share of a cluster's prices.
RATE = 60.0
# A dive opens the sites in this much use, and at least one, and then sweeps so many times.
NEARLY_OPEN, DIVE_SWEEPS, MAX_DIVE = 0.75, 10, 50
SETTLED = 0.1  # a use this near to 0 or 1


class Standing(NamedTuple):
    """Where the search for prices stands. It is what a node hands down."""

    sites: Ints  # the numbers of those that are left, in ascending order
    items: Ints
    is_open: Flags
    use: Floats
    prices: Floats
    charges: dict[Count | None, float]  # None stands for all the sites

    def of_sites(self, which: Flags) -> "Standing":
        sites, items, is_open, use, *others = self
        return Standing._make((sites[which], items[which], is_open[which], use[which], *others))


class Core:
    def __init__(self, run: Run, near: Near, k: int, items: Ints) -> None:
        self._run, self._weights, self._near, self._k = run, run.problem.weights, near, k
        self._reach = reach_of(self._weights, near, items)

    def swept(self, standing: Standing, counts: tuple[Count, ...], sweeps: int) -> Standing:
        """The standing of the core's own sites, after some sweeps under these decisions."""
        (sites, _, is_open, use, prices, charges), keys = standing, (*counts, None)
        regions = regions_of(counts, sites, self._k, self._k)
        rate = RATE * self._k / (prices.sum() or 1.0)
        surplus = np.where(is_open, np.inf, self._savings(standing))
        charged = np.array([charges.get(key, 0.0) for key in keys])
        for first, stop, charge in zip(regions.first, regions.stop, charged, strict=True):
            surplus[first:stop] -= charge
        iterate = PricesAndUses(prices.copy(), charged, use.copy(), rate * surplus)
        sweeps = min(sweeps, 1 + WORK_PER_POLL // (1 + len(self._reach.site)))
        sweep(self._reach, regions, iterate, rate, sweeps)
        charges = dict(zip(keys, charged.tolist(), strict=True))
        return standing._replace(use=iterate.use, prices=iterate.prices, charges=charges)

    def estimate(self, standing: Standing, counts: tuple[Count, ...]) -> float:
        """What the bound would be if there were no other sites."""
        regions = regions_of(counts, standing.sites, self._k, self._k)
        return lagrangian(regions, standing.prices, self._savings(standing), standing.is_open)[0]

    def dived(self, standing: Standing, counts: tuple[Count, ...]) -> Standing:
        """Open the sites in most use, a few at a time, and let the others adapt."""
        for _ in range(MAX_DIVE):
            use = np.where(standing.use < 1 - SETTLED, standing.use, 0.0)
            if use.max() <= SETTLED or not self._run.goes_on():
                break
            opens = use > NEARLY_OPEN
            opens[(use * self._run.rng.uniform(0.8, 1, len(use))).argmax()] = True
            standing = standing._replace(is_open=standing.is_open | opens)
            standing = self.swept(standing, counts, DIVE_SWEEPS)
        return standing

    def _savings(self, standing: Standing) -> Floats:
        return savings_at(self._weights, self._near, standing.items, standing.prices)
