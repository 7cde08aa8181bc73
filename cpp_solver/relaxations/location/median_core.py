"""The sites of a node that are in use or nearly so, on which the prices are worked out."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.median_bound import Near, lagrangian, savings_at
from cpp_solver.relaxations.location.median_proximal import PricesAndUses, reach_of, sweep
from cpp_solver.relaxations.location.regions import Count, regions_of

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
