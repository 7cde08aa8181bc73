"""The Lagrangian bound of the p-median, raised by subgradient steps with momentum.

Give each item a price, and let a site *save* the sum of max(0, price - distance) over the items.
An item's distance to its centre is at least its price less what all the centres save on it. So,
whatever the prices, no k centres cost less than the sum of the prices less the k largest savings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.run import Run

# Distances that one call of a kernel may read: under a tenth of a second.
SLICE = 50_000_000
# Steps in a round. Between rounds, sites are fixed and the lists of near items are rebuilt.
STEPS = 40
# Within a round, a price may rise by this share of itself and of the average price.
HEADROOM = 0.1
# A site's near items are listed if they are at most one in so many. Else a scan is quicker.
LISTED = 6
# The newest subgradient's share of the direction, and the newest choice's of the sites' use.
NEWEST, NEWEST_USE = 0.1, 0.03
# The step, as a share of what would reach the target: at first, at most, and at least.
FIRST_STEP, LONGEST_STEP, SHORTEST_STEP = 0.05, 2.0, 1e-4
# It grows after a success, and shrinks after a failure: steady when one step in four succeeds.
GROWTH, SHRINKAGE = 1.03, 0.99


class Sites(NamedTuple):
    """The items that may be centres. The first `opened` must be."""

    items: Ints
    opened: int
    k: int


class Near(NamedTuple):
    """For each site, by position, the items that are nearer to it than their ceiling."""

    ceiling: Floats  # on each item's price
    length: Ints  # or -1 if they are too many to list
    items: NDArray[np.int32]
    distances: Floats


class Point(NamedTuple):
    prices: Floats
    savings: Floats  # by site


class Climb(NamedTuple):
    best: Point
    trial: Point
    ranking: Ints  # the positions of the sites; the first k are those that the trial chose
    subgradient: Floats
    direction: Floats
    usage: Floats  # how often each site was chosen of late: nearly a solution of the LP


class Ascent:
    """Prices that improve from round to round, for a set of sites that may shrink."""

    def __init__(self, weights: Floats) -> None:
        n = len(weights)
        self._weights = weights
        shape = n, n // LISTED + 1  # memory is only touched as far as the lists go
        self._near = Near(
            np.empty(n), np.empty(n, np.int64), np.empty(shape, np.int32), np.empty(shape)
        )

    def start(self, sites: Sites, prices: Floats) -> None:
        n, count = len(prices), len(sites.items)
        self.sites, self._value, self._step = sites, -np.inf, FIRST_STEP
        best, trial = Point(prices.copy(), np.zeros(count)), Point(prices.copy(), np.empty(count))
        self.climb = Climb(best, trial, np.arange(count), np.empty(n), np.zeros(n), np.zeros(count))

    def keep(self, positions: Ints, opened: int) -> None:
        """Go on with only these sites. The value stays a bound, since the choice has narrowed."""
        climb, count = self.climb, len(positions)
        self.sites = Sites(self.sites.items[positions], opened, self.sites.k)
        self.climb = climb._replace(
            best=Point(climb.best.prices, climb.best.savings[positions]),
            trial=Point(climb.trial.prices, np.empty(count)),
            ranking=np.arange(count),
            usage=climb.usage[positions],
        )

    def round(self, run: Run) -> bool:
        """Take some steps towards `run.upper`. False if the run ended before the first."""
        weights, near, prices = self._weights, self._near, self.climb.best.prices
        items, n = self.sites.items, len(weights)
        near.ceiling[:] = prices + HEADROOM * (prices + prices.mean())
        for first in range(0, len(items), rows := SLICE // n + 1):
            if not run.goes_on():
                return False
            _list_near(weights, items, near, first, min(first + rows, len(items)))
        counts = near.length[: len(items)]
        steps = min(STEPS, SLICE // int(np.where(counts < 0, n, counts + 1).sum()) + 1)
        for _ in range(STEPS // steps):
            self._value, self._step = _climb(
                weights, self.sites, near, self.climb, self._value, self._step, run.upper, steps
            )
            if run.closes(self._value) or not run.goes_on():
                break
        return True

    def bounds(self) -> tuple[float, Floats, Floats]:
        """The bound; and, for each site that is not yet open, the bounds if it opens or closes.

        Opening one that was not chosen displaces the weakest that was. Closing one that was
        chosen lets in the strongest that was not.
        """
        (prices, savings), (_, opened, k) = self.climb.best, self.sites
        free = savings[opened:]
        ranked = -np.sort(-free)
        weakest, strongest = ranked[k - opened - 1], ranked[k - opened]
        paid, saved = prices.sum(), savings[:opened].sum() + ranked[: k - opened].sum()
        bound = float(paid - saved - ROUNDING * (paid + 2 * saved))
        return bound, bound + np.maximum(weakest - free, 0), bound + np.maximum(free - strongest, 0)


@inner_kernel
def _list_near(weights: Floats, sites: Ints, near: Near, first: int, stop: int) -> None:
    for position in range(first, stop):
        row, count = weights[sites[position]], 0
        for item in range(len(row)):
            near.items[position, count], near.distances[position, count] = item, row[item]
            count += row[item] < near.ceiling[item]
            if count == near.items.shape[1]:
                count = -1
                break
        near.length[position] = count


@inner_kernel
def _climb(
    weights: Floats,
    sites: Sites,
    near: Near,
    climb: Climb,
    value: float,
    step: float,
    target: float,
    steps: int,
) -> tuple[float, float]:
    """Step along the average subgradient. `value` is the bound at the best prices.

    The steps go on from the trial, even a worse one: from the best they would stall at a kink.
    """
    best, trial, direction = climb.best, climb.trial, climb.direction
    for _ in range(steps):
        norm = 0.0
        for item in range(len(direction)):
            norm += direction[item] ** 2
        length = step * (target - value) / norm if norm > 0 else 0.0
        for item in range(len(direction)):
            price = trial.prices[item] + length * direction[item]
            trial.prices[item] = min(max(price, 0.0), near.ceiling[item])
        _save(weights, sites.items, near, trial)
        _choose(sites, trial.savings, climb.ranking)
        reached = _differentiate(weights, sites, near, climb)
        newest, newest_use = (NEWEST, NEWEST_USE) if value > -np.inf else (1.0, 1.0)
        for item in range(len(direction)):
            direction[item] += newest * (climb.subgradient[item] - direction[item])
        for rank, position in enumerate(climb.ranking):
            climb.usage[position] += newest_use * ((rank < sites.k) - climb.usage[position])
        if reached > value:
            value, step = reached, min(step * GROWTH, LONGEST_STEP)
            for item in range(len(direction)):
                best.prices[item] = trial.prices[item]
            for position in range(len(sites.items)):
                best.savings[position] = trial.savings[position]
        else:
            step = max(step * SHRINKAGE, SHORTEST_STEP)
        if value >= target:
            break
    return value, step


@inner_kernel
def _save(weights: Floats, sites: Ints, near: Near, point: Point) -> None:
    for position, site in enumerate(sites):
        saving = 0.0
        if near.length[position] < 0:
            for item in range(len(weights)):
                margin = point.prices[item] - weights[site, item]
                saving += margin if margin > 0 else 0.0
        for entry in range(near.length[position]):
            price = point.prices[np.uint32(near.items[position, entry])]
            margin = price - near.distances[position, entry]
            saving += margin if margin > 0 else 0.0
        point.savings[position] = saving


@inner_kernel
def _choose(sites: Sites, savings: Floats, ranking: Ints) -> None:
    """Bring the free sites that save most into the first k. Few change from step to step."""
    weakest = -1
    for rank in range(sites.k, len(ranking)):
        if weakest < 0:
            weakest = sites.opened
            for chosen in range(sites.opened, sites.k):
                if savings[ranking[chosen]] < savings[ranking[weakest]]:
                    weakest = chosen
        if savings[ranking[rank]] > savings[ranking[weakest]]:
            ranking[rank], ranking[weakest] = ranking[weakest], ranking[rank]
            weakest = -1


@inner_kernel
def _differentiate(weights: Floats, sites: Sites, near: Near, climb: Climb) -> float:
    """The trial's bound. Its subgradient is 1 less the number of centres that save on an item."""
    prices, value = climb.trial.prices, 0.0
    for item in range(len(prices)):
        climb.subgradient[item] = 1.0
        value += prices[item]
    for rank in range(sites.k):
        position = climb.ranking[rank]
        site = sites.items[position]
        value -= climb.trial.savings[position]
        if near.length[position] < 0:
            for item in range(len(prices)):
                climb.subgradient[item] -= weights[site, item] < prices[item]
        for entry in range(near.length[position]):
            item = near.items[position, entry]
            climb.subgradient[item] -= near.distances[position, entry] < prices[item]
    return value
