"""The Lagrangian bound of the p-median (Cornuéjols, Fisher and Nemhauser, 1977).

Give each item a price, and let a site *save* the sum of max(0, price - distance) over the items.
An item's distance to its centre is at least its price less what all the centres save on it. So,
whatever the prices, no k centres cost less than the sum of the prices less the k largest savings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.regions import Regions, choose, reversal_losses
from cpp_solver.relaxations.location.subgradient import (
    Climb,
    Height,
    Pace,
    start_climb,
    step_ahead,
    take_stock,
)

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
