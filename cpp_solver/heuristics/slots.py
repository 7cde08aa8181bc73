"""A partition in slots that changes a group at a time, and how far it is from meeting the rules."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.model.rules import SIZE, Rules, Wishes, no_wishes

# --------------------------------------------------------------------------------------------------
# A partition that changes a group at a time. Each cluster lives in a slot, which may be empty.

NOBODY = -1  # no group, or no slot


class Slots(NamedTuple):
    slot_of: Ints  # each group's
    members: Any  # a row for each slot
    length: Ints  # of each row


class Change(NamedTuple):
    """What a move does to one slot. Either group may be `NOBODY`."""

    slot: int
    leaving: int
    joining: int


class Adjacency(NamedTuple):
    """List i is `entries[start[i]:start[i + 1]]`."""

    start: Ints
    entries: Any


def lists_of(count: int, owners: Ints, entries: Ints) -> Adjacency:
    """`owners` is in ascending order."""
    return Adjacency(np.searchsorted(owners, np.arange(count + 1)), entries.astype(np.int32))


def empty_slots(groups: int, slots: int, room: int) -> Slots:
    members = np.empty((slots, room), np.int32)
    return Slots(np.full(groups, NOBODY), members, np.zeros(slots, np.int64))


@inner_part
def reseat(slots: Slots, change: Change) -> None:
    """Update the slot's members. `slot_of` is left to `violations.relabel`."""
    slot, leaving, joining = change
    if joining != NOBODY:
        slots.members[slot, slots.length[slot]] = joining
        slots.length[slot] += 1
    if leaving != NOBODY:
        slots.length[slot] -= 1
        place = 0
        while slots.members[slot, place] != leaving:
            place += 1
        slots.members[slot, place] = slots.members[slot, slots.length[slot]]


# --------------------------------------------------------------------------------------------------
# How far a partition in slots is from keeping to the rules, and what a move does to that.
#
# Violation is counted in items: a conflict (an apart pair inside a cluster) or an unmet wish counts
# one, and so does a typical item's worth of a resource. A rule that stays broken gets more weight,
# which leads out of local minima as the breakout method does (Morris, 1993).

CONFLICT_WEIGHT = 2.0
MAX_PENALTY_WEIGHT = 11.0


class Loads(NamedTuple):
    """The resources, and how much of them each slot holds."""

    usage: Ints  # groups by resources; the last row, which is `NOBODY`'s, is zero
    scale: Floats  # the violation for one unit of each resource
    low: Ints  # slots by resources
    high: Ints
    total: Ints
    misfit: Floats  # each slot's violation
    penalty_weight: Floats  # of each slot: the factor on its misfit
    required: int  # the slots from this one on may be empty


class PairRules(NamedTuple):
    """The rules that bind a group to others."""

    apart: Adjacency  # for each group, those that it conflicts with
    wishes: Wishes
    stakes: Adjacency  # for each group, the wishes that it makes or may grant
    penalty_weight: Floats  # of each wish


def loads_of(rules: Rules, types: Ints, required: int) -> Loads:
    """From the rules on groups, and each slot's type."""
    usage, low, high = rules.usage, rules.low[types], rules.high[types]
    scale = np.count_nonzero(usage, axis=0).clip(1) / np.abs(usage).sum(axis=0).clip(1)
    usage = np.vstack((usage, np.zeros_like(usage[0])))
    low, high, usage = (np.ascontiguousarray(table) for table in (low, high, usage))
    misfit, penalty_weight = np.zeros(len(types)), np.ones(len(types))
    return Loads(usage, scale, low, high, np.zeros_like(low), misfit, penalty_weight, required)


def pair_rules_of(rules: Rules, apart: Flags | None) -> PairRules:
    n, (owner, start, wanted) = rules.n, rules.wishes
    pairs = np.empty(0, np.int64) if apart is None else np.flatnonzero(apart)
    wishes, base = np.arange(len(owner)), max(1, len(owner))
    stakes = np.union1d(owner * base + wishes, wanted * base + wishes.repeat(np.diff(start)))
    return PairRules(
        lists_of(n, *np.divmod(pairs, n)),
        Wishes(*(np.ascontiguousarray(part, np.int64) for part in rules.wishes)),
        lists_of(n, *np.divmod(stakes, base)),
        np.ones(len(owner)),
    )


def without_wishes(pair_rules: PairRules) -> PairRules:
    nothing = np.empty(0, np.int64)
    stakes = lists_of(len(pair_rules.stakes.start) - 1, nothing, nothing)
    return PairRules(pair_rules.apart, no_wishes(), stakes, np.ones(0))


@inner_part
def misfit_after(loads: Loads, change: Change) -> float:
    slot, leaving, joining = change
    short = over = 0.0
    for resource in range(len(loads.scale)):
        total = loads.total[slot, resource]
        total += loads.usage[joining, resource] - loads.usage[leaving, resource]
        short += loads.scale[resource] * max(0, loads.low[slot, resource] - total)
        over += loads.scale[resource] * max(0, total - loads.high[slot, resource])
    if slot >= loads.required:  # emptying it may be the shorter way
        size = loads.total[slot, SIZE] + loads.usage[joining, SIZE] - loads.usage[leaving, SIZE]
        short = min(short, loads.scale[SIZE] * size)
    return short + over


@inner_part
def reload(loads: Loads, change: Change) -> None:
    slot, leaving, joining = change
    loads.misfit[slot] = misfit_after(loads, change)
    for resource in range(len(loads.scale)):
        loads.total[slot, resource] += loads.usage[joining, resource]
        loads.total[slot, resource] -= loads.usage[leaving, resource]


@inner_part
def misfit_rise(loads: Loads, change: Change) -> float:
    """Return the rise in a slot's violation, times its penalty weight."""
    return loads.penalty_weight[change.slot] * (
        misfit_after(loads, change) - loads.misfit[change.slot]
    )


@inner_part
def relabel(pair_rules: PairRules, slot_of: Ints, group: int, target: int) -> tuple[int, float]:
    """Move the group in `slot_of`. The rise in conflicts and unmet wishes, plain and weighted."""
    if group == NOBODY:
        return 0, 0.0
    rise, source = 0, slot_of[group]
    for entry in range(pair_rules.apart.start[group], pair_rules.apart.start[group + 1]):
        slot = slot_of[pair_rules.apart.entries[entry]]
        rise += int(slot == target) - int(slot == source)
    weighted = CONFLICT_WEIGHT * rise
    for sign in range(-1, 2, 2):  # before, and after
        for entry in range(pair_rules.stakes.start[group], pair_rules.stakes.start[group + 1]):
            wish = pair_rules.stakes.entries[entry]
            change = sign * is_unmet(pair_rules.wishes, slot_of, wish)
            rise, weighted = rise + change, weighted + change * pair_rules.penalty_weight[wish]
        slot_of[group] = target
    return rise, weighted


@inner_part
def press(loads: Loads, pair_rules: PairRules, slot_of: Ints, rate: float) -> None:
    """Move each broken rule's penalty weight towards the most, and each other's towards 1."""
    for slot, penalty_weight in enumerate(loads.penalty_weight):
        loads.penalty_weight[slot] += rate * (
            (MAX_PENALTY_WEIGHT if loads.misfit[slot] else 1.0) - penalty_weight
        )
    for wish, penalty_weight in enumerate(pair_rules.penalty_weight):
        aim = MAX_PENALTY_WEIGHT if is_unmet(pair_rules.wishes, slot_of, wish) else 1.0
        pair_rules.penalty_weight[wish] += rate * (aim - penalty_weight)


@inner_part
def is_unmet(wishes: Wishes, slot_of: Ints, wish: int) -> bool:
    entry, end = wishes.start[wish], wishes.start[wish + 1]
    while entry < end and slot_of[wishes.wanted[entry]] != slot_of[wishes.owner[wish]]:
        entry += 1
    return entry == end
