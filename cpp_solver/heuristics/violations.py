"""How far a partition in slots is from keeping to the rules, and what a move does to that.

Violation is counted in items: a conflict (an apart pair inside a cluster) or an unmet wish counts
one, and so does a typical item's worth of a resource.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel
from cpp_solver.heuristics.slots import NOBODY, Change, Lists, lists_of
from cpp_solver.model.rules import SIZE, Rules, Wishes


class Loads(NamedTuple):
    """The resources, and how much of them each slot holds."""

    usage: Ints  # groups by resources; the last row, which is `NOBODY`'s, is zero
    scale: Floats  # the violation for one unit of each resource
    low: Ints  # slots by resources
    high: Ints
    total: Ints
    misfit: Floats  # each slot's violation
    required: int  # the slots from this one on may be empty


class Ties(NamedTuple):
    """The rules that bind a group to others."""

    apart: Lists  # for each group, those that it conflicts with
    wishes: Wishes
    stakes: Lists  # for each group, the wishes that it makes or may grant


def loads_of(rules: Rules, types: Ints, required: int) -> Loads:
    """From the rules on groups, and each slot's type."""
    usage, low, high = rules.usage, rules.low[types], rules.high[types]
    scale = np.count_nonzero(usage, axis=0).clip(1) / usage.sum(axis=0).clip(1)
    usage = np.vstack((usage, np.zeros_like(usage[0])))
    low, high, usage = (np.ascontiguousarray(table) for table in (low, high, usage))
    return Loads(usage, scale, low, high, np.zeros_like(low), np.zeros(len(types)), required)


def ties_of(rules: Rules, apart: Flags | None) -> Ties:
    n, (owner, start, wanted) = rules.n, rules.wishes
    pairs = np.empty(0, np.int64) if apart is None else np.flatnonzero(apart)
    wishes, base = np.arange(len(owner)), max(1, len(owner))
    stakes = np.union1d(owner * base + wishes, wanted * base + wishes.repeat(np.diff(start)))
    return Ties(
        lists_of(n, *np.divmod(pairs, n)),
        Wishes(*(np.ascontiguousarray(part, np.int64) for part in rules.wishes)),
        lists_of(n, *np.divmod(stakes, base)),
    )


@inner_kernel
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


@inner_kernel
def reload(loads: Loads, change: Change) -> None:
    slot, leaving, joining = change
    loads.misfit[slot] = misfit_after(loads, change)
    for resource in range(len(loads.scale)):
        loads.total[slot, resource] += loads.usage[joining, resource]
        loads.total[slot, resource] -= loads.usage[leaving, resource]


@inner_kernel
def relabel(ties: Ties, slot_of: Ints, group: int, target: int) -> int:
    """Move the group in `slot_of`, and return the rise in conflicts and unmet wishes."""
    if group == NOBODY:
        return 0
    rise, source = 0, slot_of[group]
    for entry in range(ties.apart.start[group], ties.apart.start[group + 1]):
        slot = slot_of[ties.apart.entries[entry]]
        rise += (slot == target) - (slot == source)
    for sign in range(-1, 2, 2):  # before, and after
        for entry in range(ties.stakes.start[group], ties.stakes.start[group + 1]):
            rise += sign * _is_unmet(ties.wishes, slot_of, ties.stakes.entries[entry])
        slot_of[group] = target
    return rise


@inner_kernel
def _is_unmet(wishes: Wishes, slot_of: Ints, wish: int) -> bool:
    entry, end = wishes.start[wish], wishes.start[wish + 1]
    while entry < end and slot_of[wishes.wanted[entry]] != slot_of[wishes.owner[wish]]:
        entry += 1
    return entry == end
