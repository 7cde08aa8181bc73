"""The rules beyond size, as the pricing kernels take them."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.model.rules import SIZE, Rules, misfit
from cpp_solver.relaxations.clusters.pricers.protocol import Duals


class Allowed(NamedTuple):
    """For the types of cluster that differ in size alone. It is over a node's groups."""

    types: Flags
    usage: Ints  # groups by resources
    low: Ints
    high: Ints
    first_wish: Ints  # group g owns the wishes from `first_wish[g]` up to `first_wish[g + 1]`
    grants: Flags  # wishes by groups

    def size_reward(self, duals: Duals, rules: Rules) -> Floats:
        return duals._replace(by_type=np.where(self.types, duals.by_type, -np.inf)).by_size(rules)


def allowances(rules: Rules, group_of: Ints) -> list[Allowed]:
    merged = rules.merged(group_of)
    owner, others = merged.wishes.owner, slice(SIZE + 1, None)
    unmet = np.flatnonzero(~merged.wanted[np.arange(len(owner)), owner])
    unmet = unmet[np.argsort(owner[unmet], kind="stable")]
    wishes = np.searchsorted(owner[unmet], np.arange(merged.n + 1)), merged.wanted[unmet]
    low, high, usage = rules.low[:, others], rules.high[:, others], merged.usage[:, others].copy()
    alike = ((low[:, None] == low) & (high[:, None] == high)).all(axis=2)
    return [
        Allowed(types, usage, low[first].copy(), high[first].copy(), *wishes)
        for first, types in enumerate(alike)
        if types.argmax() == first
    ]


@inner_part
def is_granted(allowed: Allowed, wish: int, members: Ints, count: int) -> bool:
    granted = False
    for position in range(count):
        granted |= allowed.grants[wish, members[position]]
    return granted


@inner_part
def total_of(allowed: Allowed, resource: int, members: Ints, count: int) -> int:
    total = 0
    for position in range(count):
        total += allowed.usage[members[position], resource]
    return total


@inner_part
def admits(allowed: Allowed, members: Ints, count: int) -> bool:
    fine = True
    for resource in range(len(allowed.low)):
        total = total_of(allowed, resource, members, count)
        fine &= misfit(total, allowed.low[resource], allowed.high[resource]) == 0
    for position in range(count):
        group = members[position]
        for wish in range(allowed.first_wish[group], allowed.first_wish[group + 1]):
            fine &= is_granted(allowed, wish, members, count)
    return fine


@inner_part
def sifted(
    allowed: Allowed, members: Ints, count: int, others: Ints, length: int, units: Ints, left: int
) -> int:
    """Keep those of the `others` that the resources let join, at the front, and count them.

    They may bring `left` more units at most. -1 means that no choice of them will do.
    """
    for resource in range(len(allowed.low)):
        gains = losses = most = least = 0
        for at in range(length):
            use = allowed.usage[others[at], resource]
            gains, losses = gains + max(use, 0), losses + min(use, 0)
            most, least = max(most, use), min(least, use)
        total = total_of(allowed, resource, members, count)
        low, high, kept = allowed.low[resource] - total, allowed.high[resource] - total, 0
        if gains < low or losses > high:
            return -1
        for at in range(length):
            group = others[kept] = others[at]
            use, more = allowed.usage[group, resource], min(left - units[group], length)
            kept += (use + more * most >= low) & (use + max(losses, more * least) <= high)
        length = kept
    return length
