"""The most profitable load between two bounds, by an expanding core (Pisinger, 1995).

Charge a *slope* for each unit of load, and refund it for the bound that it presses on. At any
slope, the entries that still gain give a bound on the profit. A choice falls short of that bound by
the margins of the entries on which it differs, and by the slope times the room that it leaves.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.relaxations.quantile import quantile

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
