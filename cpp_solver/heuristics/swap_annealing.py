"""Simulated annealing by moves and swaps, for any criterion under any rules.

The parts come from the inside out: the cost of a move, the choice of one, the kernel that takes
the steps, the walker that feeds it, the annealings, and at the end the order of the attempts.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import BLOCK_CELLS, SETUP_SHARE, WORK_PER_POLL, row_blocks
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.random import advance, below, fraction, new_seed
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.costs import Cost, additive_cost, cluster_cost
from cpp_solver.criteria.criterion import NO_SITING
from cpp_solver.heuristics import starts
from cpp_solver.heuristics.cooling import (
    SLOW_TO_COOL,
    Calibration,
    Stage,
    anneal,
    quench,
    tolerated,
)
from cpp_solver.heuristics.population import Member, better, evolve, overlaps
from cpp_solver.heuristics.repair import rebalanced
from cpp_solver.heuristics.slots import (
    NOBODY,
    Change,
    Loads,
    PairRules,
    Slots,
    empty_slots,
    loads_of,
    misfit_rise,
    pair_rules_of,
    press,
    relabel,
    reload,
    reseat,
    without_wishes,
)
from cpp_solver.model.groups import Groups, connected, degrees, merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, misfit
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import restriction
from cpp_solver.model.support import CASES, DEMAND, RULES, SITES, SUM, WORST, Support

# --------------------------------------------------------------------------------------------------
# Each group's nearest groups, in one pass over the weights.

CHUNK = 64  # entries that are passed over together if none of them is near


@inner_kernel
def find_nearest(weights: Floats, factor: Floats, top: int, near: Ints, kept: Floats) -> None:
    """Fill `near` for the rows from `top` on, by the weights times each column's factor."""
    n, last = len(weights), near.shape[1] - 1
    for at in range(len(near)):
        group, row, nearest = top + at, weights[top + at], near[at]
        for place in range(last + 1):
            kept[place], nearest[place] = np.inf, group
        chunks = -(-n // CHUNK)
        for turn in range(chunks):  # from the group's own on, so that ties do not all go to one
            start = (group // CHUNK + turn) % chunks * CHUNK
            stop, limit, hits = min(n, start + CHUNK), kept[last], 0
            for column in range(np.uint64(start), np.uint64(stop)):
                hits += row[column] * factor[column] < limit
            for other in range(start, stop if hits else 0):
                distance, place = row[other] * factor[other], last
                if distance < kept[last] and other != group:
                    while place > 0 and kept[place - 1] > distance:
                        kept[place], nearest[place] = kept[place - 1], nearest[place - 1]
                        place -= 1
                    kept[place], nearest[place] = distance, other


# --------------------------------------------------------------------------------------------------
# What a slot would cost after a move, from tallies that spare a pass over the cluster's pairs.
#
# An additive criterion keeps sums for each slot. One with a centre, or with one pair inside, keeps
# each item's reach: its distances to its mates, combined. Any other is computed from the members.

WITHIN, DEGREE, MASS = range(3)  # the columns of `Sums.own` and `Sums.total`
PER_MASS = Cost(within=1.0, per_member=1)


class Sums(NamedTuple):
    weights: Floats  # between groups
    own: Floats  # what each group brings along; the last row, which is `NOBODY`'s, is zero
    total: Floats  # for each slot
    pull: Floats  # slots by groups: the weight between them; no rows if clusters are small


class Reaches(NamedTuple):
    to_group: Floats  # groups by items: the item's reach over that group alone
    first_item: Ints  # of each group
    next_item: Ints  # in the same group, or `NOBODY`
    reach: Floats  # of each item, over its own cluster
    trial: Floats  # the same, after the move that was last tried
    adds: bool  # a reach is a sum, and otherwise a maximum
    centered: bool  # a cluster costs its least reach, and otherwise its greatest


class Listing(NamedTuple):
    weights: Floats  # between items
    group_of: Ints
    members: Ints  # scratch


class Costs(NamedTuple):
    """Only one of `sums`, `reaches` and `listing` is in use."""

    formula: Cost
    of_slot: Floats
    sums: Sums
    reaches: Reaches
    listing: Listing


def has_sums(problem: Problem) -> bool:
    return problem.criterion.additive or problem.criterion.has_masses


def groups_of(problem: Problem) -> Groups:
    """With masses, a pair weighs so much more, and a sum of squares is additive again."""
    if problem.criterion.has_masses:
        weights = problem.weights * np.outer(problem.masses, problem.masses)
        np.fill_diagonal(weights, 0.0)
        problem = replace(problem, weights=weights)
    return merge(problem, problem.group_of)


def has_reaches(problem: Problem) -> bool:
    criterion = problem.criterion
    return criterion.center is not None or criterion.one_pair == "inside"


def costs_of(problem: Problem, groups: Groups, slots: int, tabled: bool) -> Costs:
    n, group_of = len(groups.size), problem.group_of
    own = np.zeros((n + 1, 3))
    step = 2.0 ** (np.frexp(problem.masses.sum())[1] - 50)  # its multiples add up without drift
    masses = np.bincount(group_of, np.ceil(problem.masses / step) * step)
    own[:n] = np.column_stack((groups.inner, degrees(problem, group_of), masses))
    sums = Sums(groups.weights, own, np.zeros((slots, 3)), np.zeros((slots * tabled, n)))
    listing = Listing(problem.weights, group_of, np.empty(problem.n, np.int64))
    formula = PER_MASS if problem.criterion.has_masses else problem.criterion.cost
    return Costs(formula, np.zeros(slots), sums, _reaches_of(problem), listing)


def _reaches_of(problem: Problem) -> Reaches:
    criterion, group_of = problem.criterion, problem.group_of
    order = np.argsort(group_of, kind="stable")
    starts = np.flatnonzero(np.diff(group_of[order], prepend=NOBODY))
    next_item = np.empty(problem.n, np.int64)
    next_item[order] = np.roll(order, -1)
    next_item[order[starts - 1]] = NOBODY
    to_group = np.empty((0, 0))
    if has_reaches(problem):
        # A centre's distances are its row. Symmetric weights need no copy.
        to_group = np.ascontiguousarray(problem.weights.T if problem.siting else problem.weights)
        if criterion.maximised:
            to_group = -to_group
            np.fill_diagonal(to_group, -problem.largest_weight)
        if problem.has_groups:
            to_group = (criterion.center or np.maximum).reduceat(to_group[order], starts)
    reach, trial = np.zeros((2, problem.n))
    adds, centered = criterion.center is np.add, criterion.center is not None
    return Reaches(to_group, order[starts], next_item, reach, trial, adds, centered)


@inner_part
def cost_after(costs: Costs, slots: Slots, change: Change) -> float:
    """A change in which nobody moves computes the reaches afresh."""
    if not costs.formula.address:
        within, degree, mass = _sums_after(costs.sums, slots, change)
        n = len(costs.listing.group_of)
        return additive_cost(costs.formula, within, degree, mass, n)  # type: ignore[arg-type]
    if len(costs.reaches.to_group):
        return _cost_by_reaches(costs.reaches, slots, change)
    return _cost_by_listing(costs.formula, costs.listing, slots.slot_of, change)


@inner_part
def update_sums(sums: Sums, slots: Slots, change: Change) -> None:
    """Before the members change."""
    slot, leaving, joining = change
    within, degree, mass = _sums_after(sums, slots, change)
    sums.total[slot, WITHIN], sums.total[slot, DEGREE] = within, degree
    sums.total[slot, MASS] = mass
    if len(sums.pull):
        pull, lost, gained = sums.pull[slot], sums.weights[leaving], sums.weights[joining]
        loses, gains = 1.0 * (leaving != NOBODY), 1.0 * (joining != NOBODY)
        for other in range(len(pull)):
            pull[other] += gains * gained[other] - loses * lost[other]


@inner_part
def update_reaches(reaches: Reaches, slots: Slots, slot: int) -> None:
    """Adopt those of the last trial, after the members have changed."""
    for place in range(slots.length[slot] if len(reaches.to_group) else 0):
        item = reaches.first_item[slots.members[slot, place]]
        while item != NOBODY:
            reaches.reach[item] = reaches.trial[item]
            item = reaches.next_item[item]


@inner_part
def _sums_after(sums: Sums, slots: Slots, change: Change) -> tuple[float, float, float]:
    slot, leaving, joining = change
    own, total = sums.own, sums.total
    within = total[slot, WITHIN] + own[joining, WITHIN] - own[leaving, WITHIN]
    within += _pull(sums, slots, joining, slot) - _pull(sums, slots, leaving, slot)
    if leaving != NOBODY and joining != NOBODY:
        within -= sums.weights[leaving, joining]
    degree = total[slot, DEGREE] + own[joining, DEGREE] - own[leaving, DEGREE]
    return within, degree, total[slot, MASS] + own[joining, MASS] - own[leaving, MASS]


@inner_part
def _pull(sums: Sums, slots: Slots, group: int, slot: int) -> float:
    if group == NOBODY:
        return 0.0
    if len(sums.pull):
        return sums.pull[slot, group]
    total, place = 0.0, 0
    while place < slots.length[slot]:
        total += sums.weights[group, np.uint32(slots.members[slot, place])]
        place += 1
    return total


@inner_part
def _cost_by_reaches(reaches: Reaches, slots: Slots, change: Change) -> float:
    slot, leaving, joining = change
    to_group, length = reaches.to_group, slots.length[slot]
    least, greatest = np.inf, -np.inf
    for place in range(length + (joining != NOBODY)):
        group = slots.members[slot, place] if place < length else joining
        item = reaches.first_item[group] if group != leaving else NOBODY
        while item != NOBODY:
            reach = reaches.reach[item]
            is_stale = group == joining or leaving == joining
            if leaving != NOBODY and reaches.adds:
                reach -= to_group[leaving, item]
            elif leaving != NOBODY:
                is_stale |= to_group[leaving, item] >= reach
            if is_stale:
                reach = _reach_over(reaches, slots.members[slot, :length], leaving, item)
            if joining != NOBODY:
                added = to_group[joining, item]
                reach = reach + added if reaches.adds else max(reach, added)
            reaches.trial[item] = reach
            least, greatest = min(least, reach), max(greatest, reach)
            item = reaches.next_item[item]
    if least > greatest:  # the slot is empty
        return 0.0
    return least if reaches.centered else greatest


@inner_part
def _reach_over(reaches: Reaches, members: Ints, leaving: int, item: int) -> float:
    total, greatest = 0.0, -np.inf
    for place in range(len(members)):
        if members[place] != leaving:
            distance = reaches.to_group[np.uint32(members[place]), item]
            total, greatest = total + distance, max(greatest, distance)
    return total if reaches.adds else greatest


@inner_part
def _cost_by_listing(formula: Cost, listing: Listing, slot_of: Ints, change: Change) -> float:
    count = 0
    for item, group in enumerate(listing.group_of):
        if group == change.joining or (slot_of[group] == change.slot and group != change.leaving):
            listing.members[count] = item
            count += 1
    return cluster_cost(formula, listing.weights, listing.members[:count])


# --------------------------------------------------------------------------------------------------
# Which move to try next: a slot for the group to go to, and perhaps a mate to swap with.

# The chances of each kind of target, added up. The rest go to any slot, even an empty one.
TO_A_NEIGHBOUR, TO_ANY_GROUP, TO_THE_NEEDY = 0.875, 0.9375, 0.97
# The chance of a swap, where the group could move alone and where its size forbids that.
SWAP_BY_CHOICE, SWAP_BY_NEED = 0.375, 0.875
TOURNAMENT = 32  # mates compared


class Guide(NamedTuple):
    near: Ints  # each group's nearest groups
    kind: Ints  # groups of one kind use the same resources
    heaviest: Floats  # each group's greatest weight


@inner_part
def choose_target(guide: Guide, slots: Slots, group: int, underfull: int, seed: int) -> int:
    """`underfull` is a slot that is too small, or `NOBODY`."""
    draw, seed = fraction(seed), advance(seed)
    count, reach = guide.near.shape
    if draw <= TO_A_NEIGHBOUR and reach:
        return slots.slot_of[guide.near[group, below(seed, reach)]]
    if draw <= TO_ANY_GROUP:
        return slots.slot_of[below(seed, count)]
    if draw <= TO_THE_NEEDY and underfull != NOBODY:
        return underfull
    return below(seed, len(slots.length))


@inner_part
def wants_swap(loads: Loads, group: int, source: int, target: int, seed: int) -> bool:
    size = loads.usage[group, SIZE]
    left, joined = loads.total[source, SIZE] - size, loads.total[target, SIZE] + size
    fits = left >= loads.low[source, SIZE] or joined <= loads.low[target, SIZE]
    fits &= joined <= loads.high[target, SIZE]
    return fraction(seed) <= (SWAP_BY_CHOICE if fits else SWAP_BY_NEED)


@inner_part
def choose_mate(
    guide: Guide, sums: Sums, slots: Slots, group: int, target: int, surcharge: float, seed: int
) -> int:
    """Any member of the target or, with a table of pulls, the best of a random run of them.

    One of another kind would change the slots' loads, and bears the surcharge.
    """
    length = slots.length[target]
    if length == 0:
        return NOBODY
    place = below(seed, length)
    mate, least = slots.members[target, place], np.inf
    if len(sums.pull):
        here, there, row = sums.pull[slots.slot_of[group]], sums.pull[target], sums.weights[group]
        for _ in range(min(length // 2, TOURNAMENT)):
            other = np.uint32(slots.members[target, place])
            rise = here[other] - there[other] - 2 * row[other]
            rise += surcharge * (guide.kind[other] != guide.kind[group])
            if rise < least:
                mate, least = other, rise
            place = place + 1 if place + 1 < length else 0
    return mate


@inner_part
def next_underfull(loads: Loads, slot: int) -> int:
    """The first slot after this one that is too small, or `NOBODY`."""
    for _ in range(len(loads.misfit)):
        slot = slot + 1 if slot + 1 < len(loads.misfit) else 0
        if loads.misfit[slot] > 0 and loads.total[slot, SIZE] < loads.low[slot, SIZE]:
            return slot
    return NOBODY


# --------------------------------------------------------------------------------------------------
# For the summed clique: look through all of a group's moves and swaps for one that would be taken.
#
# In the cold, where a partition is decided, few random proposals are taken, and this is far
# quicker. A swap's rise has a half for each group, and one of them is at most half of it. So a slot
# is passed over if this group's half is too large there: what is missed shows up in the other
# group's turn.


@inner_part
def scan(
    guide: Guide,
    sums: Sums,
    slots: Slots,
    loads: Loads,
    group: int,
    threshold: float,
    price: float,
    seed: int,
) -> tuple[int, int]:
    """A target and a mate whose rise, with the price of misfits, is at most the threshold."""
    source, count, pull = slots.slot_of[group], len(slots.length), sums.pull
    # Unsigned indices spare the test for negative ones.
    at, first, home = np.uint64(group), below(seed, count), np.uint64(source)
    here, reach = pull[home, at], max(threshold, threshold / 2 + guide.heaviest[group])
    for turn in range(first, first + count):
        target = turn - count if turn >= count else turn
        away = np.uint64(target)
        half = pull[away, at] - here
        if half > reach or target == source:
            continue
        length, seed = slots.length[away], advance(seed)
        place = below(seed, length + 1)
        for _ in range(length + 1):  # the place after the last member stands for no mate
            place = place + 1 if place < length else 0
            mate, rise = NOBODY, half
            if place < length:
                mate = slots.members[away, np.uint64(place)]
                other = np.uint32(mate)
                rise += pull[home, other] - pull[away, other] - 2 * sums.weights[at, other]
            if rise > threshold:
                continue
            if mate == NOBODY or guide.kind[mate] != guide.kind[group]:
                rise += price * misfit_rise(loads, Change(source, group, mate))
                rise += price * misfit_rise(loads, Change(target, mate, group))
            if rise <= threshold:
                return target, mate
    return NOBODY, NOBODY


# --------------------------------------------------------------------------------------------------
# The kernel that anneals any criterion under any rules, by moving and swapping groups.
#
# Breaking a rule is allowed at a price, which rises while the violation is above an allowance and
# falls otherwise (strategic oscillation).

FEWEST_STEPS = 64  # between two looks at the price; otherwise half a sweep, which it takes to act
SCANS_PER_DRAW = 16
PRICE_UP, PRICE_DOWN = 1.1, 0.95
FIRST_PRICE = 3  # temperatures
PRESSING, PRESSING_IN_REPAIR = 0.01, 0.002  # the rate at which penalty weights change
STRICT_FROM = 0.7  # the progress at which the allowance has fallen to nothing
# With the aggregate worst, a cluster counts in full above a ceiling this far below the best value,
# and by this share beneath it.
CEILING_DROP, SLACK_SHARE = 0.1, 0.05

GAUGES = np.dtype(
    [
        ("worst", np.bool_),  # the aggregate
        ("repairs", np.bool_),  # costs count for nothing, and the first valid partition ends it
        ("scans", np.bool_),  # see `scan`
        ("min_clusters", np.int64),
        ("max_clusters", np.int64),
        (
            "allowed_violation",
            np.float64,
        ),  # the allowance, for each unit of progress to `STRICT_FROM`
        ("least_price", np.float64),
        ("top_price", np.float64),
        ("price", np.float64),
        ("clusters", np.int64),  # slots in use
        ("broken", np.int64),  # conflicts, unmet wishes, and clusters too many or too few
        ("violation", np.float64),  # that and the slots' misfits, at the last look
        ("best", np.float64),  # the value of `Walk.best`
        ("ceiling", np.float64),
    ],
    align=True,
)


class Walk(NamedTuple):
    slots: Slots
    costs: Costs
    loads: Loads
    pair_rules: PairRules
    guide: Guide
    gauges: Any  # a record of `GAUGES`
    best: Ints  # each group's slot in the best valid partition so far


@inner_kernel
def fill(walk: Walk, slot_of: Ints) -> None:
    """Place every group. The slots must be empty, and their tallies zero."""
    slots, costs, gauges = walk.slots, walk.costs, walk.gauges
    gauges.broken = (
        len(walk.pair_rules.apart.entries) // 2
    )  # as all groups are together, in no slot
    for group, slot in enumerate(slot_of):
        gauges.broken += relabel(walk.pair_rules, slots.slot_of, group, slot)[0]
        _apply(walk, Change(slot, NOBODY, group))
    gauges.clusters = 0
    for slot in range(len(slots.length)):
        reload(walk.loads, Change(slot, NOBODY, NOBODY))
        if not gauges.repairs:
            costs.of_slot[slot] = cost_after(costs, slots, Change(slot, NOBODY, NOBODY))
            update_reaches(costs.reaches, slots, slot)
        gauges.clusters += slots.length[slot] > 0
    gauges.broken += misfit(gauges.clusters, gauges.min_clusters, gauges.max_clusters)


@inner_kernel
def take_steps(walk: Walk, stage: Stage, seed: int) -> int:
    """Try a move of each group in turn, and count the uphill moves taken."""
    slots, gauges, count = walk.slots, walk.gauges, len(walk.best)
    group, underfull, uphill, temperature = below(seed, count), NOBODY, 0, stage.temperature
    has_fallen, next_look = False, 0
    if stage.progress == 0:
        gauges.price = FIRST_PRICE * temperature
    for step in range(stage.steps + 1):
        if has_fallen or step in (next_look, stage.steps):
            has_fallen = False
            _take_stock(walk)
            if step == stage.steps or (gauges.repairs and gauges.violation == 0):
                break
        if step == next_look:
            next_look += max(FEWEST_STEPS, count // 2)
            is_too_far = _steer(walk, stage.progress + step * stage.pace)
            underfull = next_underfull(walk.loads, underfull) if is_too_far else NOBODY
        temperature *= stage.cooling
        group = group + 1 if group + 1 < count else 0
        threshold, seed = tolerated(temperature, advance(seed)), advance(advance(seed))
        if gauges.scans and below(seed, SCANS_PER_DRAW if gauges.violation == 0 else 2):
            seed = advance(seed)
            target, mate = scan(
                walk.guide, walk.costs.sums, slots, walk.loads, group, threshold, gauges.price, seed
            )
        else:
            target, mate, seed = _draw(walk, group, underfull, advance(seed))
        if target != NOBODY and slots.length[target] + 1 < slots.members.shape[1]:
            changes = Change(slots.slot_of[group], group, mate), Change(target, mate, group)
            rise = _try(walk, changes, threshold)
            uphill += rise > 0
            has_fallen = rise < 0 and gauges.scans  # such steps are long enough to bear a look
    return uphill


@inner_part
def _draw(walk: Walk, group: int, underfull: int, seed: int) -> tuple[int, int, int]:
    """A random target and mate, and the next seed."""
    slots, source = walk.slots, walk.slots.slot_of[group]
    target = choose_target(walk.guide, slots, group, underfull, seed)
    mate, seed = NOBODY, advance(advance(seed))
    if target == source:
        return NOBODY, NOBODY, seed
    if wants_swap(walk.loads, group, source, target, seed):
        surcharge, seed = walk.gauges.price * below(advance(seed), 2), advance(advance(seed))
        mate = choose_mate(walk.guide, walk.costs.sums, slots, group, target, surcharge, seed)
    return target, mate, seed


@inner_part
def _try(walk: Walk, changes: tuple[Change, Change], threshold: float) -> float:
    """Make the move if the energy rises by no more than this. Return the rise made."""
    slots, costs, loads, gauges = walk.slots, walk.costs, walk.loads, walk.gauges
    (source, group, mate), target = changes[0], changes[1].slot
    rise = source_cost = target_cost = 0.0
    clusters = gauges.clusters
    for change in changes:
        before = slots.length[change.slot]
        after = before + (change.joining != NOBODY) - (change.leaving != NOBODY)
        clusters += int(after > 0) - int(before > 0)
        if not gauges.repairs:
            source_cost, target_cost = target_cost, cost_after(costs, slots, change)
            rise += _energy(gauges, target_cost, after)
            rise -= _energy(gauges, costs.of_slot[change.slot], before)
    if rise > threshold and gauges.broken + loads.misfit[source] + loads.misfit[target] == 0:
        return 0.0  # it can mend nothing
    broken = misfit(clusters, gauges.min_clusters, gauges.max_clusters)
    broken -= misfit(gauges.clusters, gauges.min_clusters, gauges.max_clusters)
    violation = float(broken)
    for change in changes:
        count, weighted = relabel(walk.pair_rules, slots.slot_of, change.joining, change.slot)
        broken, violation = broken + count, violation + weighted + misfit_rise(loads, change)
    rise += gauges.price * violation
    if rise > threshold:
        slots.slot_of[group] = source
        if mate != NOBODY:
            slots.slot_of[mate] = target
        return 0.0
    for change in changes:
        _apply(walk, change)
        update_reaches(costs.reaches, slots, change.slot)
    costs.of_slot[source], costs.of_slot[target] = source_cost, target_cost
    gauges.clusters, gauges.broken = clusters, gauges.broken + broken
    return rise


@inner_part
def _apply(walk: Walk, change: Change) -> None:
    if not (walk.costs.formula.address or walk.gauges.repairs):
        update_sums(walk.costs.sums, walk.slots, change)
    reload(walk.loads, change)
    reseat(walk.slots, change)


@inner_part
def _energy(gauges: Any, cost: float, members: int) -> float:
    if not gauges.worst:
        return cost
    excess = cost - gauges.ceiling if members else 0.0
    return max(excess, SLACK_SHARE * excess)


@inner_part
def _steer(walk: Walk, progress: float) -> bool:
    """Adjust the price and the penalty weights, and say whether the violation is too high."""
    gauges = walk.gauges
    is_too_far = gauges.violation > gauges.allowed_violation * max(0.0, STRICT_FROM - progress)
    price = gauges.price * (PRICE_UP if is_too_far else PRICE_DOWN)
    gauges.price = min(gauges.top_price, max(gauges.least_price, price))
    if is_too_far:
        rate = PRESSING_IN_REPAIR if gauges.repairs else PRESSING
        press(walk.loads, walk.pair_rules, walk.slots.slot_of, rate)
    return is_too_far


@inner_part
def _take_stock(walk: Walk) -> None:
    """Keep a valid partition if it is the best."""
    gauges, violation = walk.gauges, float(walk.gauges.broken)
    for slot in range(len(walk.loads.misfit)):
        violation += walk.loads.misfit[slot]
    gauges.violation = violation
    if violation > 0:
        return
    value = -np.inf if gauges.worst else 0.0
    for slot, cost in enumerate(walk.costs.of_slot):
        if walk.slots.length[slot]:
            value = max(value, cost) if gauges.worst else value + cost
    if value < gauges.best:
        gauges.best, gauges.ceiling = value, value - CEILING_DROP * abs(value)
        for group, slot in enumerate(walk.slots.slot_of):
            walk.best[group] = slot


# --------------------------------------------------------------------------------------------------
# A problem laid out for the kernel, and the partitions that go in and come out.

SMALL_CLUSTER = 16  # up to here, adding up a cluster's weights beats keeping a table of pulls
FEW_SLOTS = 64  # but with so few, scanning the table pays whatever their size
MAX_TABLE = 50 * BLOCK_CELLS
STEP_WORK = 50  # a step's own, beside that of its costs and rules
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 8, 20
PRICE_RANGE = 1e9  # of a lenient walk
REPAIR_HEAT = (0.2, 0.1)  # in the violation of one item, and of the finest resource's unit


class SwapWalker:
    def __init__(self, run: Run) -> None:
        problem = run.problem
        self.run, self.groups = run, groups_of(problem)
        self.rules = rules = problem.rules.merged(problem.group_of)
        self.n = n = rules.n
        self.types, required = starts.slot_types(rules)
        self.slots = slots = len(self.types)
        self.typical = n / (slots if rules.min_size > 1 else rules.min_clusters)  # members
        is_few = problem.is_clique and slots <= FEW_SLOTS
        tabled = (self.typical > SMALL_CLUSTER or is_few) and slots * n <= MAX_TABLE
        self.scans = tabled and problem.is_clique
        heaviest = self.groups.weights.max(axis=1) if self.scans else np.empty(0)
        self.state = Walk(
            empty_slots(n, slots, min(n, 3 * rules.max_size + 8) + 1),
            costs_of(problem, self.groups, slots, tabled and has_sums(problem)),
            loads_of(rules, self.types, required),
            pair_rules_of(rules, self.groups.apart if problem.has_apart else None),
            Guide(np.empty((n, 0), np.int64), starts.kinds(rules), heaviest),
            np.zeros(1, GAUGES).view(np.recarray)[0],
            np.empty(n, np.int64),
        )
        self.stride = 1 + int(WORK_PER_POLL / self._work_per_step())
        self.initial_temperature = self._greatest_pull()
        gauges = self.state.gauges
        gauges.worst = problem.worst
        gauges.min_clusters, gauges.max_clusters = rules.min_clusters, rules.max_clusters
        # At this price the least violation outweighs any gain.
        most_gain = 4 * (problem.largest_weight or 1.0) * problem.n * self.groups.items.max()
        self._dearest = most_gain / self.state.loads.scale.min()
        self._cheapest = most_gain / PRICE_RANGE

    def _work_per_step(self) -> float:
        problem, pair_rules = self.run.problem, self.state.pair_rules
        rules = (len(pair_rules.apart.entries) + 8 * len(pair_rules.stakes.entries)) / self.n
        members = min(self.typical, self.rules.max_size)
        if has_sums(problem):
            costs = self.n if len(self.state.costs.sums.pull) else members
        elif has_reaches(problem):
            costs = 8 * members * problem.n / self.n
        else:
            costs = problem.n * (2 + problem.n / self.slots)
        return STEP_WORK + costs + rules + 4 * self.rules.usage.shape[1]

    def _greatest_pull(self) -> float:
        """About the most that one item adds to a cluster's cost. At that temperature all melts."""
        problem = self.run.problem
        largest, criterion = problem.largest_weight or 1.0, problem.criterion
        if not criterion.additive:
            return largest * problem.masses.max()
        mates = max(2, problem.n // self.slots)
        unit = additive_cost(criterion.cost, 1.0, 0.0, min(mates, problem.n - 1), problem.n)
        return largest * (unit or 1.0) * mates

    def find_neighbours(self) -> bool:
        """Whether there was time."""
        count = max(FEWEST_NEIGHBOURS, 3 * self.n // self.slots - 1)
        count = min(self.n - 1, count, MOST_NEIGHBOURS)
        near, problem = np.empty((self.n, count), np.int64), self.run.problem
        criterion, distances = problem.criterion, self.groups.weights
        if problem.siting:
            distances = merge(replace(problem, weights=problem.distances), problem.group_of).weights
        factor = (1 if criterion.looks_outside else criterion.sign) / self.groups.items
        for rows in row_blocks(self.n if count else 0):
            if not self.run.budget.remains():
                return False
            find_nearest(distances, factor, rows.start, near[rows], np.empty(count))
        self.state = self.state._replace(guide=self.state.guide._replace(near=near))
        return True

    def dealt(self, slots: int) -> Ints:
        """A random start in so many of the first slots."""
        quota = starts.quotas(self.rules, self.types[:slots])
        return starts.dealt(self.rules.size, self.state.guide.kind, quota, self.run.rng)

    def slots_of(self, labels: Ints) -> Ints:
        """A valid partition, with its clusters in slots of their types."""
        types = self.run.problem.rules.types_of(labels)
        assert types is not None
        rank = np.empty(len(types), np.int64)
        for each in np.unique(types):
            clusters = types == each
            rank[clusters] = np.flatnonzero(self.types == each)[: np.count_nonzero(clusters)]
        slot_of = np.empty(self.n, np.int64)
        slot_of[self.run.problem.group_of] = rank[labels]
        return slot_of

    def start(self, slot_of: Ints, allowed_violation: float = 0.0) -> None:
        """`allowed_violation` is the violation to put up with at first, for each group.

        With none, the price stays at its top: among many clusters a broken rule is slow to mend.
        """
        gauges = self.state.gauges
        gauges.repairs, gauges.scans, gauges.allowed_violation = (
            False,
            self.scans,
            allowed_violation * self.n,
        )
        gauges.price = gauges.top_price = self._dearest
        gauges.least_price = self._cheapest if allowed_violation else self._dearest
        self._fill(slot_of)

    def repaired(self, slot_of: Ints, sweeps: int) -> Ints:
        """Anneal the violation alone, until there is none or the sweeps are done."""
        gauges = self.state.gauges
        gauges.repairs, gauges.scans, gauges.allowed_violation = True, False, 0.0
        gauges.least_price = gauges.price = gauges.top_price = 1.0
        self._fill(slot_of)
        self._fill(self._recolored(sweeps))
        hot, cold = REPAIR_HEAT[0], REPAIR_HEAT[1] * self.state.loads.scale.min()
        anneal(self, hot, cold, sweeps, self.run.budget)
        return self._rebalanced(self.state.slots.slot_of.copy())

    def mended(self, sweeps: int) -> Ints:
        """The present partition, with few changes that leave little violation or none."""
        return self._rebalanced(self._recolored(sweeps))

    def granted(self, slot_of: Ints, sweeps: int) -> Ints:
        """Search on for a first partition, if wishes may be what stands in its way.

        It repairs the other rules with no regard to wishes, and then grants those alone.
        """
        pair_rules = self.state.pair_rules
        if self.run.labels is not None or not len(pair_rules.wishes.owner):
            return slot_of
        from cpp_solver.heuristics.repair import grant_wishes

        self.state = self.state._replace(pair_rules=without_wishes(pair_rules))
        slot_of = self.repaired(slot_of, sweeps)
        self.state = self.state._replace(pair_rules=pair_rules)
        self._fill(slot_of)
        grant_wishes(self.run, self.state.slots, self.state.loads, pair_rules)
        self.run.offer(self.state.slots.slot_of[self.run.problem.group_of])
        return self.state.slots.slot_of.copy()

    def _recolored(self, sweeps: int) -> Ints:
        slot_of, apart = self.state.slots.slot_of.copy(), self.state.pair_rules.apart
        if not (self.state.gauges.broken and len(apart.entries)):
            return slot_of
        from cpp_solver.heuristics.repair import recolored

        return recolored(self.run, apart, slot_of, self.slots, sweeps)

    def _rebalanced(self, slot_of: Ints) -> Ints:
        loads, pair_rules = self.state.loads, self.state.pair_rules
        if loads.scale.min() == 1 or self.slots == 1:  # single moves can meet any bound on a count
            return slot_of
        free = np.diff(pair_rules.apart.start + pair_rules.stakes.start) == 0
        return rebalanced(self.run, loads, self.groups.weights, slot_of, free)

    def _fill(self, slot_of: Ints) -> None:
        room = int(np.bincount(slot_of).max()) + 1
        if room > self.state.slots.members.shape[1]:  # a start may be far from valid
            self.state = self.state._replace(slots=empty_slots(self.n, self.slots, room))
        slots, costs, loads, pair_rules, _, gauges, best = self.state
        loads.penalty_weight[:], pair_rules.penalty_weight[:] = 1.0, 1.0
        slots.slot_of.fill(NOBODY)
        for tally in slots.length, costs.sums.total, costs.sums.pull, loads.total:
            tally.fill(0)
        best[:] = slot_of
        gauges.best, gauges.ceiling = math.inf, 0.0
        fill(self.state, slot_of)

    def walk(self, stage: Stage) -> int:
        return take_steps(self.state, stage, new_seed(self.run.rng))

    def best_solution(self) -> Member:
        """Offer the best valid partition since the start. With none, return the present one."""
        value, slot_of = float(self.state.gauges.best), self.state.best
        if value == math.inf:
            return Member(value, self.state.slots.slot_of.copy())
        self.run.offer(slot_of[self.run.problem.group_of])
        return Member(value, slot_of.copy())


# --------------------------------------------------------------------------------------------------
# Two ways to cross partitions in slots.


def best_of_both(problem: Problem, one: Ints, other: Ints, slots: int) -> Ints:
    """The better of the two in each region: a set of slots that holds the same groups in both.

    This is partition crossover (Whitley, Hains and Howe, 2009). With many clusters, an annealing
    that is worse on the whole is still better in places.
    """
    region_of = connected(slots, one, other)
    combine, costs = np.maximum if problem.worst else np.add, []
    for slot_of in one, other:
        used, labels = np.unique(slot_of, return_inverse=True)
        costs.append(np.full(slots, -np.inf if problem.worst else 0.0))
        combine.at(costs[-1], region_of[used], problem.costs(labels[problem.group_of]))
    return np.where((costs[0] < costs[1])[region_of[one]], one, other)


def grafted(mother: Ints, father: Ints, slots: int, distance: Floats) -> Ints:
    """The mother, with the half of the father's clusters that lies at the least distance."""
    father = _aligned(father, mother, slots)
    count = np.bincount(father, minlength=slots)
    mean = np.where(count, np.bincount(father, distance, slots) / count.clip(1), np.inf)
    is_grafted = mean <= np.median(mean[count > 0])
    return np.where(is_grafted[father] | is_grafted[mother], father, mother)


def _aligned(slot_of: Ints, model: Ints, slots: int) -> Ints:
    """The same clusters, each in the free slot of the model that it shares most with."""
    ours, theirs, shared = overlaps(slot_of, model)
    order, new_slot, free = np.argsort(-shared), [-1] * slots, set(range(slots))
    for old, new in zip(ours[order].tolist(), theirs[order].tolist(), strict=True):
        if new_slot[old] < 0 and new in free:
            new_slot[old] = new
            free.remove(new)
    return np.array([new if new >= 0 else free.pop() for new in new_slot])[slot_of]


# --------------------------------------------------------------------------------------------------
# Annealings under rules: from a random start, from a partition, or from a cross of two.

# Each is the lower of two temperatures: that at which this share of the uphill moves of a molten
# state is still taken, and this multiple of an item's share of the cost.
HOT, WARM, COLD = (0.5, 2.5), (0.15, 0.5), (0.025, 0.08)
WARM_FOR_MANY = (0.25, 0.8)  # very many clusters have no outline to keep
MOST_LOWERING = 20  # of the first by the second
# The violation put up with at the start, for each group. Strict walks suit very many clusters.
# Lenient ones pass items round in cycles, and loose ones can change the number of clusters.
STRICT, LENIENT, LOOSE = 0.0, 0.02, 0.2
VERY_MANY = 200  # clusters
MAX_LEAD = 3  # of lenient walks over strict ones, or the reverse, in the trials so far
MENDING_SHARE = 8  # the sweeps of an annealing, over those of mending it


class Annealer:
    def __init__(self, walker: SwapWalker, heat: Calibration) -> None:
        self.walker, self.run = walker, walker.run
        are_many = walker.rules.min_clusters > VERY_MANY
        self.lead = -MAX_LEAD if are_many else 0
        share = float(np.abs(walker.state.costs.of_slot).sum()) / walker.n
        self.hot, self.warm, self.cold = (
            max(min(measured := heat.temperature(rate), most * share), measured / MOST_LOWERING)
            for rate, most in (HOT, WARM_FOR_MANY if are_many else WARM, COLD)
        )

    def trial(self, sweeps: int, is_loose: bool) -> float:
        """A strict and a lenient annealing. The kind that wins is used more from now on."""
        most, fewest = self.walker.slots, self.walker.rules.min_clusters
        strict = self._from_random(sweeps, STRICT, most).value
        slots = int(self.run.rng.integers(min(fewest, most), most + 1)) if is_loose else most
        lenient = self._from_random(sweeps, LOOSE if is_loose else LENIENT, slots).value
        self.lead = min(
            MAX_LEAD, max(-MAX_LEAD, self.lead + (lenient < strict) - (lenient > strict))
        )
        return min(strict, lenient)

    def founder(self, sweeps: int) -> Member:
        return self._from_random(sweeps, self._allowed_violation(), self.walker.slots)

    def child_of(self, sweeps: int, mother: Ints, father: Ints) -> Member:
        walker = self.walker
        distance = walker.groups.weights[self.run.rng.integers(walker.n)]
        start = grafted(mother, father, walker.slots, distance)
        child = self._annealed(start, self._allowed_violation(), self.warm, sweeps)
        return better(child, self._best_of_both(mother, child.labels))

    def polish(self, sweeps: int) -> bool:
        """Anneal the best partition from a warm state, and say whether that improved it."""
        run, before = self.run, self.run.upper
        if run.labels is not None and run.goes_on():
            best = self.walker.slots_of(run.labels)
            self._annealed(best, self._allowed_violation(), self.warm, sweeps)
            self._best_of_both(best, self.walker.state.slots.slot_of)
        return run.upper < before

    def _allowed_violation(self) -> float:
        is_lenient = self.run.rng.uniform(-MAX_LEAD - 1, MAX_LEAD + 1) < self.lead
        return LENIENT if is_lenient else STRICT

    def _from_random(self, sweeps: int, allowed_violation: float, slots: int) -> Member:
        start = self.walker.dealt(slots)
        if allowed_violation == STRICT:
            start = self.walker.repaired(start, sweeps)
        return self._annealed(start, allowed_violation, self.hot, sweeps)

    def _annealed(self, start: Ints, allowed_violation: float, heat: float, sweeps: int) -> Member:
        walker, budget = self.walker, self.run.budget
        walker.start(start, allowed_violation)
        anneal(walker, heat, self.cold, sweeps, budget)
        found = walker.best_solution()
        if walker.state.gauges.violation > 0 and budget.remains():
            walker.start(walker.mended(sweeps // MENDING_SHARE))
            anneal(walker, self.cold, self.cold, sweeps / MENDING_SHARE, budget)
            found = better(found, walker.best_solution())
        return found

    def _best_of_both(self, one: Ints, other: Ints) -> Member:
        self.walker.start(best_of_both(self.run.problem, one, other, self.walker.slots))
        quench(self.walker, self.run.budget)
        return self.walker.best_solution()


# --------------------------------------------------------------------------------------------------
# The search for any criterion under any rules: how its attempts follow one another.

CALIBRATION_SWEEPS, FIRST_POLISH, FIRST_SWEEPS, MAX_SWEEPS = 8, 16, 250, 8000
TRIALS = 3  # attempts with single annealings, before those with a population
FIRST_POPULATION, MAX_POPULATION = 4, 10
POLISH_PATIENCE = 2  # failures in a row
GENTLE = (0.25, 0.03)  # temperatures that keep a start's outline, in an item's share of the cost
LEAST_GAIN = 1e-3  # of the value, for a descent to go on
SLOW_TO_SCORE = 100  # items
SUPPORT = Support(SUM | WORST | DEMAND | RULES | SITES, relaxes=CASES)


def attempts(run: Run) -> Iterator[float]:
    _start_compact(run)
    walker = SwapWalker(run)
    start = walker.repaired(walker.dealt(walker.slots), FIRST_SWEEPS)
    if run.labels is None:
        run.offer(start[run.problem.group_of])
    while not walker.find_neighbours():
        yield math.inf
    is_large = walker.n > SLOW_TO_COOL
    if is_large or not run.problem.criterion.additive:
        walker.start(start if run.labels is None else walker.slots_of(run.labels))
        _descend(walker)
    if is_large:
        yield run.upper
    heat = None
    while heat is None or heat.cut_short:
        walker.start(start)
        heat = Calibration(walker, walker.initial_temperature, CALIBRATION_SWEEPS, run.budget)
        yield walker.best_solution().value
    annealer = Annealer(walker, heat)
    if is_large:
        yield from _while_polishing_pays(annealer, FIRST_POLISH, growth=4)
    for attempt in count():
        sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 2**attempt)
        start = walker.granted(start, sweeps)
        if attempt < TRIALS or run.labels is None:
            value = annealer.trial(sweeps, is_loose=attempt % 2 == 1)
        else:
            value = _evolve(annealer, attempt - TRIALS)
        has_paid = annealer.polish(sweeps)
        yield value
        if has_paid and attempt >= TRIALS - 1:
            yield from _while_polishing_pays(annealer, sweeps)


def _descend(walker: SwapWalker) -> None:
    before, run = math.inf, walker.run
    while run.budget.remains():
        quench(walker, run.budget)
        value = walker.best_solution().value
        if not value < before - LEAST_GAIN * abs(value):
            return
        before = value


def _while_polishing_pays(annealer: Annealer, sweeps: int, growth: int = 2) -> Iterator[float]:
    """With many clusters it pays for long, and a fresh start would be far behind."""
    failures = 0
    while failures < POLISH_PATIENCE:
        failures = 0 if annealer.polish(sweeps) else failures + 1
        sweeps = min(MAX_SWEEPS, growth * sweeps)
        if not failures:
            yield annealer.run.upper


def _evolve(annealer: Annealer, generation: int) -> float:
    sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 2**generation)
    size = min(MAX_POPULATION, FIRST_POPULATION + 2 * generation)
    founder, child_of = partial(annealer.founder, sweeps), partial(annealer.child_of, sweeps // 2)
    return evolve(annealer.run, size, founder, child_of)


def _start_compact(run: Run) -> None:
    """Compact clusters suit most criteria, and the summed clique is far quicker to anneal."""
    problem, criterion = run.problem, run.problem.criterion
    is_slow = problem.worst or not (criterion.additive or criterion.has_masses)
    is_spread_out = criterion.maximised and not criterion.looks_outside
    if problem.n > SLOW_TO_SCORE and is_slow and not is_spread_out:
        clique = replace(problem, criterion=criterion_named("clique"), worst=False)
        compact = restriction(run, replace(clique, weights=problem.distances, siting=NO_SITING))
        with run.budget.share(SETUP_SHARE):
            list(islice(attempts(compact), 2))


def complete(run: Run, labels: Ints) -> None:
    """Deal the items labelled -1 to the spare slots, and anneal gently."""
    walker, problem = SwapWalker(run), run.problem
    slots, taken = walker.slots, int(labels.max()) + 1
    if run.labels is None or problem.rules.typed or taken >= slots or not walker.find_neighbours():
        return
    slot_of = np.empty(walker.n, np.int64)
    slot_of[problem.group_of] = labels
    loose = np.flatnonzero(slot_of < 0)
    spare = min(
        slots - taken, max(1, int(walker.groups.size[loose].sum()) // problem.rules.min_size)
    )
    slot_of[loose] = taken + np.arange(len(loose)) % spare
    share = abs(run.upper) / problem.n or 1.0
    walker.start(slot_of, LENIENT)
    anneal(walker, GENTLE[0] * share, GENTLE[1] * share, 2 * FIRST_SWEEPS, run.budget)
    walker.best_solution()
