"""How far a partition in slots is from keeping to the rules, and what a move does to that.

Violation is counted in items: a conflict (an apart pair inside a cluster) or an unmet wish counts
one, and so does a typical item's worth of a resource. A rule that stays broken grows more urgent,
which leads out of local minima as the breakout method does (Morris, 1993).
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.heuristics.slots import NOBODY, Adjacency, Change, lists_of
from cpp_solver.model.rules import SIZE, Rules, Wishes, no_wishes

CONFLICT_URGENCY = 2.0
MOST_URGENCY = 11.0


class Loads(NamedTuple):
    """The resources, and how much of them each slot holds."""

    usage: Ints  # groups by resources; the last row, which is `NOBODY`'s, is zero
    scale: Floats  # the violation for one unit of each resource
    low: Ints  # slots by resources
    high: Ints
    total: Ints
    misfit: Floats  # each slot's violation
    urgency: Floats  # of each slot: the factor on its misfit
    required: int  # the slots from this one on may be empty


class Ties(NamedTuple):
    """The rules that bind a group to others."""

    apart: Adjacency  # for each group, those that it conflicts with
    wishes: Wishes
    stakes: Adjacency  # for each group, the wishes that it makes or may grant
    urgency: Floats  # of each wish


def loads_of(rules: Rules, types: Ints, required: int) -> Loads:
    """From the rules on groups, and each slot's type."""
    usage, low, high = rules.usage, rules.low[types], rules.high[types]
    scale = np.count_nonzero(usage, axis=0).clip(1) / np.abs(usage).sum(axis=0).clip(1)
    usage = np.vstack((usage, np.zeros_like(usage[0])))
    low, high, usage = (np.ascontiguousarray(table) for table in (low, high, usage))
    misfit, urgency = np.zeros(len(types)), np.ones(len(types))
    return Loads(usage, scale, low, high, np.zeros_like(low), misfit, urgency, required)


def ties_of(rules: Rules, apart: Flags | None) -> Ties:
    n, (owner, start, wanted) = rules.n, rules.wishes
    pairs = np.empty(0, np.int64) if apart is None else np.flatnonzero(apart)
    wishes, base = np.arange(len(owner)), max(1, len(owner))
    stakes = np.union1d(owner * base + wishes, wanted * base + wishes.repeat(np.diff(start)))
    return Ties(
        lists_of(n, *np.divmod(pairs, n)),
        Wishes(*(np.ascontiguousarray(part, np.int64) for part in rules.wishes)),
        lists_of(n, *np.divmod(stakes, base)),
        np.ones(len(owner)),
    )


def without_wishes(ties: Ties) -> Ties:
    nothing = np.empty(0, np.int64)
    stakes = lists_of(len(ties.stakes.start) - 1, nothing, nothing)
    return Ties(ties.apart, no_wishes(), stakes, np.ones(0))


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
    """Weighted by urgency."""
    return loads.urgency[change.slot] * (misfit_after(loads, change) - loads.misfit[change.slot])


@inner_part
def relabel(ties: Ties, slot_of: Ints, group: int, target: int) -> tuple[int, float]:
    """Move the group in `slot_of`. The rise in conflicts and unmet wishes, plain and weighted."""
    if group == NOBODY:
        return 0, 0.0
    rise, source = 0, slot_of[group]
    for entry in range(ties.apart.start[group], ties.apart.start[group + 1]):
        slot = slot_of[ties.apart.entries[entry]]
        rise += int(slot == target) - int(slot == source)
    weighted = CONFLICT_URGENCY * rise
    for sign in range(-1, 2, 2):  # before, and after
        for entry in range(ties.stakes.start[group], ties.stakes.start[group + 1]):
            wish = ties.stakes.entries[entry]
            change = sign * is_unmet(ties.wishes, slot_of, wish)
            rise, weighted = rise + change, weighted + change * ties.urgency[wish]
        slot_of[group] = target
    return rise, weighted


@inner_part
def press(loads: Loads, ties: Ties, slot_of: Ints, rate: float) -> None:
    """Move the urgency of each broken rule towards the most, and of each other towards 1."""
    for slot, urgency in enumerate(loads.urgency):
        loads.urgency[slot] += rate * ((MOST_URGENCY if loads.misfit[slot] else 1.0) - urgency)
    for wish, urgency in enumerate(ties.urgency):
        aim = MOST_URGENCY if is_unmet(ties.wishes, slot_of, wish) else 1.0
        ties.urgency[wish] += rate * (aim - urgency)


@inner_part
def is_unmet(wishes: Wishes, slot_of: Ints, wish: int) -> bool:
    entry, end = wishes.start[wish], wishes.start[wish + 1]
    while entry < end and slot_of[wishes.wanted[entry]] != slot_of[wishes.owner[wish]]:
        entry += 1
    return entry == end
