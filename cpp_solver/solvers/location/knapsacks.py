"""The Lagrangian bound of the capacitated p-median, in which each site solves a knapsack."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.solvers.location.regions import Regions, choose
from cpp_solver.solvers.location.subgradient import Climb, Height, step_ahead, take_stock
from cpp_solver.solvers.quantile import quantile

# --------------------------------------------------------------------------------------------------
# The most profitable load between two bounds, by an expanding core (Pisinger, 1995).
#
# Charge a *slope* for each unit of load, and refund it for the bound that it presses on. At any
# slope, the entries that still gain give a bound on the profit. A choice falls short of that bound
# by the margins of the entries on which it differs, and by the slope times the room that it leaves.

# Exchanges that one search tries. After that, the bound at the best slope has to do.
MAX_TRIES = 2000
# A margin within this share of the charge is a tie, and is broken so that the first choice fits.
TIE = 1e-15


class Knapsack(NamedTuple):
    """ColorSizes for one problem at a time, whose entries come first in each array."""

    profit: Floats
    load: Ints
    taken: Flags  # the answer
    keys: Floats
    counts: Ints
    core: Ints  # the entries that may be dropped, and those that may be added, cheapest first
    rate: Floats  # of each of those: its margin for a unit of load
    path: Ints  # by depth: the next rank on each side, and the entry that was exchanged
    best_path: Ints


def make_knapsack(size: int) -> Knapsack:
    return Knapsack(
        profit=np.empty(size),
        load=np.empty(size, np.int64),
        taken=np.empty(size, np.bool_),
        keys=np.empty(size + 1),
        counts=np.empty(size, np.int64),
        core=np.empty((2, size), np.int64),
        rate=np.empty((2, size)),
        path=np.empty((size + 1, 3), np.int64),
        best_path=np.empty(size, np.int64),
    )


@inner_part
def refund(slope: float, low: int, high: int) -> float:
    return slope * (high if slope > 0 else low)


@inner_part
def fill(sack: Knapsack, count: int, low: int, high: int) -> tuple[float, float]:
    """No choice gains more than the first number; minus infinity if none fits. And the slope."""
    profit, load = sack.profit, sack.load
    wanted = 0
    for entry in range(count):
        wanted += load[entry] * (profit[entry] > 0)
    slope = 0.0
    if not low <= wanted <= high:
        ranked = 0
        for entry in range(count):
            sack.keys[ranked], sack.counts[ranked] = -profit[entry] / load[entry], load[entry]
            ranked += load[entry] > 0 and (profit[entry] > 0) == (wanted > high)
        slope = -quantile(
            sack.keys, sack.counts, ranked, high + 1 if wanted > high else low - wanted
        )
    if high < max(low, 0) or slope == -np.inf:
        return -np.inf, 0.0
    bound, total = refund(slope, low, high), 0
    for entry in range(count):
        margin = profit[entry] - slope * load[entry]
        sack.taken[entry] = margin > TIE * slope * load[entry]
        bound += max(margin, 0.0)
        total += load[entry] * sack.taken[entry]
    if not low <= wanted <= high:
        bound -= _least_loss(sack, count, low, high, slope, total, wanted > high)
    return bound, slope


@inner_part
def _least_loss(
    sack: Knapsack, count: int, low: int, high: int, slope: float, total: int, presses_up: bool
) -> float:
    """Exchange entries depth first: add while short of the bound that presses, and else drop."""
    target, price = high if presses_up else low, abs(slope)
    best = price * abs(target - total) if low <= total <= high else np.inf
    drops, adds = _rank_core(sack, count, slope, best)
    path, depth, length = sack.path, 0, 0
    path[0, 0] = path[0, 1] = 0
    sack.keys[0] = 0.0
    for _ in range(MAX_TRIES + 1):
        side = int(total < target + presses_up)
        rank, loss = path[depth, side], sack.keys[depth]
        hope = np.inf
        if rank < (adds if side else drops):
            rate = sack.rate[side, rank]
            hope = loss + abs(target - total) * (min(rate, price) if side == presses_up else rate)
        if hope < best:
            entry = sack.core[side, rank]
            path[depth, side] += 1
            loss += rate * sack.load[entry]
            if loss >= best:
                continue
            path[depth, 2] = entry
            total += sack.load[entry] * (2 * side - 1)
            depth += 1
            path[depth, 0], path[depth, 1] = path[depth - 1, 0], path[depth - 1, 1]
            sack.keys[depth] = loss
            if low <= total <= high and loss + price * abs(target - total) < best:
                best, length = loss + price * abs(target - total), depth
                for level in range(depth):
                    sack.best_path[level] = path[level, 2]
        elif depth == 0:
            break
        else:
            depth -= 1
            entry = path[depth, 2]
            total += sack.load[entry] * (1 if sack.taken[entry] else -1)
    else:
        best = 0.0
    for level in range(length):
        sack.taken[sack.best_path[level]] ^= True
    return best


@inner_part
def _rank_core(sack: Knapsack, count: int, slope: float, limit: float) -> tuple[int, int]:
    """Sort the entries whose margin is below the limit, and count those on each side."""
    drops = adds = 0
    for entry in range(count):
        margin = abs(sack.profit[entry] - slope * sack.load[entry])
        if margin < limit and sack.load[entry] > 0:
            side, rate = int(not sack.taken[entry]), margin / sack.load[entry]
            rank = adds if side else drops
            while rank > 0 and sack.rate[side, rank - 1] > rate:
                sack.core[side, rank] = sack.core[side, rank - 1]
                sack.rate[side, rank] = sack.rate[side, rank - 1]
                rank -= 1
            sack.core[side, rank], sack.rate[side, rank] = entry, rate
            drops, adds = drops + 1 - side, adds + side
    return drops, adds


# --------------------------------------------------------------------------------------------------
# Which sites may still serve which groups, at a node.

NOWHERE = -1


class Customers(NamedTuple):
    """The problem's groups, and the resource that the knapsacks follow."""

    cost: Floats  # sites by groups
    own: Ints  # the group of each site
    load: Ints
    low: int  # the bounds on a cluster's load
    high: int
    apart: Flags  # with no rows if no groups are apart


class Services(NamedTuple):
    """A site is closed if it may not serve its own group, and open if some group has no other."""

    sites: Ints  # ascending
    allowed: Flags  # these sites by groups
    home: Ints  # of each group: the position of its only site, or NOWHERE


@inner_kernel
def propagate(customers: Customers, services: Services) -> bool:
    """Draw the consequences of what is not allowed. False if some group is left with no site."""
    sites, allowed, home = services
    changed = True
    while changed:
        changed = False
        for group in range(len(home)):
            home[group] = NOWHERE
        for position, site in enumerate(sites):
            is_live, row = allowed[position, customers.own[site]], allowed[position]
            for group in range(len(home)):
                row[group] &= is_live
                served = position if home[group] == NOWHERE else len(sites)
                home[group] = served if row[group] else home[group]
        for group in range(len(home)):
            position = home[group]
            if position == NOWHERE:
                return False
            if position == len(sites):
                home[group] = NOWHERE
                continue
            own = customers.own[sites[position]]
            if home[own] != position:
                changed |= keep_only(allowed, own, position)
            for other in range(len(customers.apart)):
                if customers.apart[group, other] and allowed[position, other]:
                    allowed[position, other], changed = False, True
    return True


@inner_kernel
def keep_only(allowed: Flags, group: int, position: int) -> bool:
    """Bar the group from every other site, and say whether that is news."""
    changed = False
    for other in range(len(allowed)):
        if other != position and allowed[other, group]:
            allowed[other, group], changed = False, True
    return changed


# --------------------------------------------------------------------------------------------------
# The Lagrangian bound of the capacitated p-median (Ceselli and Righini, 2005).
#
# Give each group a price, and let a site *save* the most that a cluster about it can: its members'
# prices less their costs, which is a knapsack. A partition costs the sum of the prices less what
# its clusters save, and so at least that sum less the best savings that the regions allow together.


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
