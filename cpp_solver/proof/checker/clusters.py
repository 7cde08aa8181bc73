"""Check the bound of the LP on clusters: prices under which no cluster has a low reduced cost."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cpp_solver.proof.checker import searches
from cpp_solver.proof.checker.goals import INFINITE, Dense, Goal, by_groups, fixed
from cpp_solver.proof.checker.reading import Array, Fields, require
from cpp_solver.proof.checker.searches import Findings, Pricing

# --------------------------------------------------------------------------------------------------
# The p-median under rules on clusters or links: a cluster costs its cheapest site's row.


def evident(goal: Goal, _: Fields) -> list[Goal]:
    """Each item is served from the nearest site; or the links leave one partition, or none."""
    problem = goal.problem
    if problem.is_contradictory:
        return []
    costs = np.where(problem.serves, problem.weights, INFINITE)
    if np.triu(~problem.groups_apart, 1).any():
        return goal.close(costs.min(axis=0).sum())
    if not problem.rules.allow(problem.group):
        return []
    clusters = problem.group == np.arange(problem.group.max() + 1)[:, None]
    return goal.close(sum(costs[each][:, each].sum(axis=1).min() for each in clusters))


def about_each(pricing: Pricing, service: Array, group: Array) -> Iterator[tuple[int, Pricing]]:
    """Once its centre is chosen, a cluster's cost is linear: the centre's group, and its gains."""
    for site, costs in enumerate(service):
        gain = pricing.gain.copy()
        np.add.at(gain, group, costs)
        yield int(group[site]), pricing._replace(gain=gain)


# --------------------------------------------------------------------------------------------------
# Prices and weights in 64 bits, for speed: rounded down to a grid on which no sum can overflow.

GRID_BITS = 58
MAX_MODULUS = 1 << 20
NO_LIMIT = 1 << 62


class Prices:
    """A step's prices and the problem's weights, on the grid."""

    def __init__(self, goal: Goal, step: Fields) -> None:
        problem, rules, n = goal.problem, goal.problem.rules, goal.problem.n
        sizes, counts = np.unique(np.array(rules.sizes, np.int64), return_counts=True)
        item, of_size = fixed(step.numbers("items", n)), fixed(step.numbers("sizes", len(sizes)))
        cluster, floor = fixed(step.numbers("cluster_and_floor", 2))
        of_cut = fixed(step.numbers("cuts", signed=False))
        rewards = np.abs(np.concatenate((item, of_size, of_cut, [cluster, floor]))).sum()
        weights, deep = _clipped(problem, rewards * (n + 2) + 2 * abs(goal.cutoff) + 1)
        reach = 4 * (int(np.abs(weights).sum()) + rewards) + abs(goal.cutoff)
        self.shift = shift = max(0, reach.bit_length() - GRID_BITS)
        self.lowest = deep >> (shift + 1)  # that a floor may be
        self.weights, self.item = (np.array(each >> shift, np.int64) for each in (weights, item))
        self.service = None  # sites by items
        if problem.serves is not None:
            self.service, self.weights = self.weights, np.zeros_like(self.weights)
        self.cluster, self.floor, self.rules = cluster >> shift, min(floor >> shift, 0), rules
        self.sizes, self.of_size = sizes, np.array(of_size >> shift, np.int64)
        self.moduli = step.wholes("moduli", 2, MAX_MODULUS, len(of_cut))
        sets = step.wholes("sets", -128, 127, len(of_cut) * -(-n // 8)).astype(np.uint8)
        self.shares = np.unpackbits(sets.reshape(-1, -(-n // 8)), 1, n, "little") * rules.size
        self.remainders = self.shares.sum(axis=1) % self.moduli
        peaks = self.remainders * (self.moduli - self.remainders)
        self.of_cut = np.array(of_cut >> shift, np.int64) // peaks.clip(1)
        collected = (self.item, self.of_size * counts.astype(object), self.of_cut * peaks)
        # How much the reduced costs and the clusters' own price may add up to, within the cutoff.
        self.room = (goal.cutoff >> shift) - sum(sum(each.tolist()) for each in collected)

    def gap(self, floor: int) -> int:
        """If no reduced cost is below the floor, none within the cutoff is above this."""
        require(floor >= self.lowest, "a cluster is too cheap")
        counts = self.rules.fewest, self.rules.most
        return int(self.room - min(count * (self.cluster + floor) for count in counts))

    def closing_floor(self) -> int:
        """The lowest floor under which the gap is negative."""
        counts = self.rules.fewest, self.rules.most
        floor = max(self.room // count + 1 for count in counts) - self.cluster
        return int(max(floor, self.lowest))

    def of_columns(self, columns: Array, apart: Array) -> Array:
        """Their reduced costs."""
        pricing = self.by_group(items := np.arange(len(apart)), apart)
        if self.service is None:
            return np.asarray(searches.reduced_costs(pricing, columns))
        least = np.full(len(columns), searches.BARRED)
        for site, own in about_each(pricing, self.service, items):
            held = np.flatnonzero(columns[:, site // 8] >> site % 8 & 1)
            least[held] = np.minimum(least[held], searches.reduced_costs(own, columns[held]))
        return least

    def by_group(self, group: Array, apart: Array) -> Pricing:
        weights, rules = by_groups(np.add, self.weights, group).copy(), self.rules.merged(group)
        gain, shares = weights.diagonal() // 2, np.zeros((len(apart), len(self.moduli)), np.int64)
        np.fill_diagonal(weights, 0)
        np.subtract.at(gain, group, self.item)
        np.add.at(shares, group, self.shares.T)
        usage, high = np.ascontiguousarray(rules.usage.T), np.array(rules.high, np.int64)
        cuts = shares, self.moduli, self.remainders, self.of_cut
        pull = np.full(len(apart), NO_LIMIT)
        rewards = self.cluster, self.sizes, self.of_size
        weights, apart = np.ascontiguousarray(weights), np.ascontiguousarray(apart)
        return Pricing(weights, apart, gain, usage, high, pull, *rewards, *cuts)


def _clipped(problem: Dense, stake: int) -> tuple[Array, int]:
    """Cut off the weights that would make the grid coarse for nothing; and the lower cut-off.

    A cluster with an attraction that is cut off has a reduced cost below half of it. No floor may
    be that low, so the step fails if the rules allow such a cluster. A repulsion is only lowered,
    to where it still keeps its pair out of every cluster of interest.
    """
    weights = np.where(problem.apart, 0, problem.weights)
    deep = -2 * (stake + np.maximum(weights, 0).sum())
    weights = np.maximum(weights, deep)
    heavy = stake - np.minimum(weights, 0).sum()
    if problem.serves is not None:
        weights[~problem.serves] = heavy
    return np.minimum(weights, heavy), deep


# --------------------------------------------------------------------------------------------------
# The bound of the LP on clusters: prices under which no cluster has a low reduced cost.
#
# A partition costs the rewards that its clusters collect, plus their reduced costs.

# From the gains, weights and apart pairs of the free groups, and what it returned last before: an
# order of those groups, a triangular factor, and what to hand on. None of it is trusted.
Hint = Callable[[Array, Array, Array, Array, Any], tuple[Array, Array, int, Any]]
Report = Callable[[float], object]  # takes the share of the work that is done

MAX_COLUMNS, MAX_BYTES = 5_000_000, 1 << 31


def prices(goal: Goal, step: Fields, hint: Hint, report: Report) -> list[Goal]:
    """Close the goal, or else list the clusters that a partition within the cutoff can use."""
    problem, lists = goal.problem, step.flag("lists")
    require(not problem.divides, "it holds only for sums of pairs")
    if problem.is_contradictory or (goal.columns is not None and not len(goal.columns)):
        return [goal] if lists else []
    if goal.columns is None:
        columns = _searched(problem, Prices(goal, step), step, hint, report)
    else:
        columns = _sifted(goal.columns, problem, Prices(goal, step), lists)
    return [replace(goal, columns=columns)] if lists else []


def _sifted(columns: Array, problem: Dense, on_grid: Prices, lists: bool) -> Array:
    reduced = on_grid.of_columns(columns, problem.apart)
    gap = on_grid.gap(min(0, int(reduced.min())))
    require(lists or gap < 0, "its bound falls short of the claim")
    return columns[reduced <= min(gap, searches.BARRED - 1) if gap >= 0 else slice(0)]


def _searched(problem: Dense, on_grid: Prices, step: Fields, hint: Hint, report: Report) -> Array:
    """No cluster may be below the floor. If the step `lists`, those that fit into the gap."""
    require(not len(on_grid.moduli), "cuts need a list of clusters")
    pricing, lists = on_grid.by_group(problem.group, problem.groups_apart), step.flag("lists")
    floor = on_grid.floor if lists else on_grid.closing_floor()
    require(floor <= 0, "its bound falls short of the claim")
    below = max(floor, on_grid.gap(floor) + 1) if lists else floor
    # No reduced cost is as large as these limits.
    floor, below = (min(max(each, -(1 << GRID_BITS)), 1 << GRID_BITS) for each in (floor, below))
    if problem.rules.splittable:
        # Some optimal partition has no member that could leave to be alone at no cost. And some
        # cheapest cluster has none whose leaving would not raise its reduced cost.
        pricing = pricing._replace(pull=0 * pricing.gain if lists else -pricing.gain)
    bits = np.packbits(np.arange(len(pricing.gain))[:, None] == problem.group, 1, "little")
    room = min(MAX_COLUMNS, MAX_BYTES // bits.shape[1]) if lists else 0
    columns = np.zeros((room, bits.shape[1]), np.uint8)
    found = Findings(floor, below, bits, columns, np.zeros(2, np.int64))
    if on_grid.service is not None:
        by_site = about_each(pricing, on_grid.service, problem.group)
        for site, (first, own) in enumerate(by_site):
            report(site / problem.n)
            _by_count(own, found, lambda share: None, first)
    else:
        _try_the_cheapest_pair(pricing, found)
        if step.flag("by_count"):
            _by_count(pricing, found, report)
        else:
            _by_squares(pricing, found, hint, report)
    require(not found.state[searches.FAULT], "a cluster is too cheap, or too many are listed")
    return columns[: found.state[searches.FILLED]].copy()


def _try_the_cheapest_pair(pricing: Pricing, found: Findings) -> None:
    """Find at once the fault that a changed weight makes. The search might come to it last."""
    costs = pricing.weights + pricing.gain + pricing.gain[:, None]
    pair = np.unique(np.unravel_index(costs.argmin(), costs.shape))
    searches.consider(pricing, pair, found._replace(below=found.floor))  # so it lists nothing


def _by_count(pricing: Pricing, found: Findings, report: Report, first: int | None = None) -> None:
    """Search for each number of groups, and this or else each group as the first."""
    if len(pricing.sizes) > 1:  # each has its own reward, so a search of its own prunes far more
        for place, exact in enumerate(pricing.sizes):
            high, own = np.append([exact, -exact], pricing.high[2:]), slice(place, place + 1)
            one = pricing._replace(
                high=high, sizes=pricing.sizes[own], of_size=pricing.of_size[own]
            )
            report(place / len(pricing.sizes))
            _by_count(one, found, lambda share: None, first)
        return
    size, n = pricing.usage[:, 0], len(pricing.gain)
    most = int(np.searchsorted(np.sort(size).cumsum(), pricing.high[0], "right"))
    require(int(np.abs(pricing.usage).max()) * (most + 1) < NO_LIMIT, "the limits are too large")
    others = pricing.weights[~np.eye(n, dtype=bool)].reshape(n, n - 1)
    lightest = np.pad(np.sort(others)[:, :most].cumsum(axis=1), ((0, 0), (1, 0))) >> 1
    order = np.argsort(-size, kind="stable")  # the largest leave the least room
    if first is not None:
        order = np.lexsort((pricing.gain, np.arange(n) != first))
    for count in range(1, most + 1):
        for place in range(n - count + 1 if first is None else 1):
            if not found.state[searches.FAULT]:
                searches.by_count(pricing, lightest, order[place:], count, found)
        report(count / most)


def _by_squares(pricing: Pricing, found: Findings, hint: Hint, report: Report) -> None:
    """Branch on groups, until a sum of squares lists all that is left in a few steps."""
    weights, size = pricing.weights, pricing.usage[:, 0]
    attraction, frames = np.minimum(weights, 0), [(np.arange(0), np.arange(len(size)), None, 0)]
    while frames and not found.state[searches.FAULT]:
        # Each branching counts as halving the work.
        report(1 - sum(0.5**depth for *_, depth in frames))
        chosen, free, memory, depth = frames.pop()
        pull = weights[chosen].sum(axis=0)
        is_repelled = pull + attraction[free].sum(axis=0) >= pricing.pull
        if len(chosen) > 1 and is_repelled[chosen].any():
            continue
        if len(chosen):
            fits = size[free] <= pricing.high[0] - size[chosen].sum()
            free = free[fits & ~is_repelled[free] & ~pricing.apart[chosen[-1], free]]
        gain, factor, pick = pricing.gain + pull, np.zeros((0, 1), np.int64), 0
        if len(free):
            order, guess, pick, memory = hint(gain, weights, pricing.apart, free.copy(), memory)
            require(sorted(order.tolist()) == free.tolist() and pick in free, "a hint is malformed")
            factor = _safe_factor(guess, len(free))
        members = np.concatenate((chosen, order if len(free) else free))
        value = int(pricing.gain[chosen].sum() + pull[chosen].sum() // 2)
        if not searches.by_squares(pricing, members, len(chosen), value, gain, factor, found):
            rest = free[free != pick]
            frames += [
                (each, rest, memory, depth + 1) for each in (chosen, np.append(chosen, pick))
            ]


def _safe_factor(guess: Array, count: int) -> Array:
    """Whole numbers, whose rows' squares cannot add up to an overflow. Zeros will do too."""
    factor = np.triu(np.nan_to_num(guess).clip(-(1 << 31), 1 << 31).astype(np.int64))
    fits = sum(total**2 for total in np.abs(factor).sum(axis=1).tolist()) < 1 << 61
    is_safe = fits and factor.shape == (count, count + 1)
    return np.ascontiguousarray(factor) if is_safe else np.zeros((count, count + 1), np.int64)
