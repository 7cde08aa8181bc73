"""What a slot would cost after a move, from tallies that spare a pass over the cluster's pairs.

An additive criterion keeps sums for each slot. One with a centre, or with one pair inside, keeps
each item's reach: its distances to its mates, combined. Any other is computed from the members.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.criteria.costs import Cost, additive_cost, cluster_cost
from cpp_solver.heuristics.slots import NOBODY, Change, Slots
from cpp_solver.model.groups import Groups, degrees, merge
from cpp_solver.model.problem import Problem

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
