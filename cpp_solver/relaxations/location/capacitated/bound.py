"""The Lagrangian bound of the capacitated p-median (Ceselli and Righini, 2005).

Give each group a price, and let a site *save* the most that a cluster about it can: its members'
prices less their costs, which is a knapsack. A partition costs the sum of the prices less what its
clusters save, and so at least that sum less the best savings that the regions allow together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.relaxations.location.capacitated.knapsack import Knapsack, fill, refund
from cpp_solver.relaxations.location.capacitated.services import (
    NOWHERE,
    Customers,
    Services,
    keep_only,
)
from cpp_solver.relaxations.location.regions import Regions, choose
from cpp_solver.relaxations.location.subgradient import Climb, Height, step_ahead, take_stock


class SiteLists(NamedTuple):
    """Each site's groups that may gain. Those before `free` are sure to be served if it opens."""

    start: Ints
    free: Ints
    group: NDArray[np.uint32]
    cost: Floats
    load: Floats
    taken: Flags
    sure_load: Ints
    is_open: Flags


class Choice(NamedTuple):
    """The relaxation's solution at some prices, by the sites' positions."""

    savings: Floats  # at most; exactly if solved
    slope: Floats  # of the site's last knapsack
    solved: Flags
    merit: Floats  # positive for those that are chosen


class Record(NamedTuple):
    """What the steps leave behind for branching and for the heuristic."""

    use: Floats  # sites by groups: how often it was served there, with late steps counting more
    total: Floats  # one number: what all the steps count for
    server: Ints  # of each group, in the step that came nearest to a partition; or NOWHERE


def make_lists(services: Services) -> SiteLists:
    sites, entries = len(services.sites), np.count_nonzero(services.allowed) + 1
    return SiteLists(
        start=np.empty(sites + 1, np.int64),
        free=np.empty(sites, np.int64),
        group=np.empty(entries, np.uint32),
        cost=np.empty(entries),
        load=np.empty(entries),
        taken=np.empty(entries, np.bool_),
        sure_load=np.empty(sites, np.int64),
        is_open=np.empty(sites, np.bool_),
    )


@inner_kernel
def list_groups(
    customers: Customers, services: Services, ceiling: Floats, lists: SiteLists
) -> None:
    (sites, allowed, home), count = services, 0
    for position, site in enumerate(sites):
        own, cost = customers.own[site], customers.cost[site]
        lists.start[position], lists.sure_load[position] = count, 0
        lists.is_open[position] = home[own] == position
        if not allowed[position, own]:  # it is closed: no load will fit
            lists.free[position], lists.sure_load[position] = count, customers.high + 1
            continue
        for group in range(len(home)) if lists.is_open[position] else range(own, own + 1):
            if group == own or home[group] == position:
                lists.group[count] = group
                lists.sure_load[position] += customers.load[group]
                count += 1
        lists.free[position] = count
        for group in range(len(home)):
            lists.group[count] = group
            gains = (cost[group] < ceiling[group]) | (customers.low > 0)
            count += allowed[position, group] & gains & (group != own) & (home[group] != position)
        for entry in range(lists.start[position], count):
            lists.cost[entry] = cost[lists.group[entry]]
            lists.load[entry] = customers.load[lists.group[entry]]
            lists.taken[entry] = True
    lists.start[len(sites)] = count


@inner_part
def _saving_at(
    customers: Customers, lists: SiteLists, prices: Floats, site: int, slope: float
) -> float:
    """A bound on the site's saving, whatever the slope."""
    saving = refund(slope, customers.low, customers.high)
    for entry in range(np.uint64(lists.start[site]), np.uint64(lists.start[site + 1])):
        margin = prices[lists.group[entry]] - lists.cost[entry] - slope * lists.load[entry]
        saving += margin if margin > 0 or entry < np.uint64(lists.free[site]) else 0.0
    return saving


@inner_part
def _solve(
    customers: Customers, lists: SiteLists, sack: Knapsack, prices: Floats, site: int
) -> tuple[float, float]:
    """The site's saving, and the slope of its knapsack."""
    free, sure, saving = lists.free[site], lists.sure_load[site], 0.0
    count = lists.start[site + 1] - free
    for entry in range(lists.start[site], free):
        saving += prices[lists.group[entry]] - lists.cost[entry]
    for entry in range(count):
        group = lists.group[free + entry]
        sack.profit[entry] = prices[group] - lists.cost[free + entry]
        sack.load[entry] = customers.load[group]
    gain, slope = fill(sack, count, customers.low - sure, customers.high - sure)
    for entry in range(count):
        lists.taken[free + entry] = sack.taken[entry]
    return saving + gain, slope


@inner_part
def _evaluate(
    customers: Customers,
    regions: Regions,
    lists: SiteLists,
    sack: Knapsack,
    choice: Choice,
    prices: Floats,
    lazily: bool,
) -> float:
    """The bound at these prices. Only a site that is chosen needs its knapsack solved."""
    savings, slope, solved, merit = choice
    for site in range(len(savings)):
        solved[site], merit[site] = False, merit[site] if lazily else 1.0
        if merit[site] <= 0:
            savings[site] = _saving_at(customers, lists, prices, site, slope[site])
    while True:
        for site in range(len(savings)):
            if merit[site] > 0 and not solved[site]:
                savings[site], slope[site] = _solve(customers, lists, sack, prices, site)
                solved[site] = True
        if not choose(regions, savings, lists.is_open, merit):
            return np.inf
        value, is_exact = 0.0, True
        for site in range(len(savings)):
            if merit[site] > 0:
                value -= savings[site]
                is_exact &= solved[site]
        if is_exact:
            for price in prices:
                value += price
            return value


@inner_kernel
def ascend(
    customers: Customers,
    regions: Regions,
    lists: SiteLists,
    sack: Knapsack,
    choice: Choice,
    climb: Climb,
    record: Record,
    height: Height,
    target: float,
    cutoff: float,
    first: int,
    stop: int,
) -> Height:
    """Take the node's steps of these numbers, and leave `choice` solved for the best prices."""
    nearest, is_last = np.inf, False
    while True:
        step_ahead(climb, height, target)
        prices = climb.prices if is_last else climb.trial
        reached = _evaluate(customers, regions, lists, sack, choice, prices, not is_last)
        if is_last or reached == np.inf:
            return Height(reached, height.step)
        first += 1
        record.total[0] += first**2
        for site in range(len(choice.merit)):
            for entry in range(lists.start[site], lists.start[site + 1] * (choice.merit[site] > 0)):
                climb.subgradient[lists.group[entry]] -= lists.taken[entry]
                record.use[site, lists.group[entry]] += lists.taken[entry] * first**2
        misses = 0.0
        for missed in climb.subgradient:
            misses += abs(missed)
        if misses < nearest:
            nearest = misses
            _note_servers(lists, choice.merit, record.server)
        height = take_stock(climb, height, reached)
        is_last = first == stop or height.value > cutoff or misses == 0


@inner_part
def _note_servers(lists: SiteLists, merit: Floats, server: Ints) -> None:
    """Of several sites that take a group, the last gets it; but a centre serves itself."""
    for group in range(len(server)):
        server[group] = NOWHERE
    for stop in lists.start[1:], lists.free:
        for site in range(len(merit)):
            for entry in range(lists.start[site], stop[site] * (merit[site] > 0)):
                if lists.taken[entry]:
                    server[lists.group[entry]] = site


def rounding_error(customers: Customers, choice: Choice, prices: Floats) -> float:
    size = np.abs(prices).sum() + np.abs(choice.slope).max() * customers.high
    return 10 * ROUNDING * float(size) * (1 + np.count_nonzero(choice.merit > 0))


@inner_kernel
def fix(
    customers: Customers,
    services: Services,
    lists: SiteLists,
    choice: Choice,
    losses: Floats,
    prices: Floats,
    gap: float,
) -> None:
    """Bar whatever would raise the bound by more than the gap. `losses` reverse each site."""
    for position, site in enumerate(services.sites):
        own, slope, row = customers.own[site], choice.slope[position], services.allowed[position]
        is_chosen = choice.merit[position] > 0
        slack = gap if is_chosen else gap - losses[position]
        if not slack >= 0:
            row[own] = False
            continue
        if is_chosen and losses[position] > gap:
            keep_only(services.allowed, own, position)
        slack += _saving_at(customers, lists, prices, position, slope) - choice.savings[position]
        for group in range(len(row)):
            margin = prices[group] - customers.cost[site, group] - slope * customers.load[group]
            if group != own and services.home[group] != position:
                if margin > slack and lists.is_open[position] and row[group]:
                    keep_only(services.allowed, group, position)
                row[group] &= margin >= -slack
