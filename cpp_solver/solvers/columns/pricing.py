"""What all pricers share: their protocol, the store for their clusters, and the rules."""

from typing import NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import add_bit
from cpp_solver.core.context import Context
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.groups import Groups
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules, misfit

# --------------------------------------------------------------------------------------------------
# What the LP on clusters asks of a pricer.
#
# A pricer works on the groups of one node, and its clusters are rows of bits over those groups. It
# may drop a rule: the master takes only the clusters that are allowed, and the floor stays true.


class Duals(NamedTuple):
    """A cluster's reduced cost is its cost less all of these rewards."""

    item: Floats  # for each member
    cluster: float  # once
    by_type: Floats  # by its type
    cut_multipliers: Ints  # members by cuts: a cut's tally is the sum over the members
    cut_rewards: Floats  # cuts by tallies; a tally past the last column earns the last column

    def by_size(self, rules: Rules) -> Floats:
        """The most that a cluster of each size earns for its type: minus infinity if none fits."""
        rewards = np.full(rules.max_size + 1, -np.inf)
        for low, high, reward in zip(
            rules.low[:, SIZE], rules.high[:, SIZE], self.by_type, strict=True
        ):
            rewards[max(1, low) : high + 1] = np.maximum(rewards[max(1, low) : high + 1], reward)
        return rewards


class Priced(NamedTuple):
    clusters: Bits  # they obey the node's sizes and links; repeats are allowed
    floor: float  # no cluster has a lower reduced cost; minus infinity if nothing is known
    complete: bool = False  # every cluster that was asked for is here


class Pricer(Protocol):
    name: str
    takes_cuts: bool  # if not, its duals never hold any
    lists: bool  # whether `enumerate_columns` is worth a try

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None: ...

    @staticmethod
    def serves(problem: Problem) -> bool: ...

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        """Quickly find clusters of negative reduced cost, starting from those in use."""

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        """Find clusters of negative reduced cost, and bound the least one within `tolerance`."""

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Priced:
        """Find every cluster whose reduced cost is at most `threshold`, or give up at `limit`."""


# --------------------------------------------------------------------------------------------------
# Where a pricing kernel puts the clusters that it finds.


class Found(NamedTuple):
    rows: Bits
    reduced: Floats
    filled: Ints  # one number: the rows in use

    @property
    def clusters(self) -> Bits:
        return self.rows[: self.filled[0]]

    @property
    def is_full(self) -> bool:
        return bool(self.filled[0] == len(self.rows))

    def least(self, otherwise: float) -> float:
        return float(self.reduced[: self.filled[0]].min(initial=otherwise))

    def extend(self, clusters: Bits, reduced: Floats) -> None:
        """As far as there is room."""
        start = self.filled[0]
        self.filled[0] = end = min(start + len(reduced), len(self.reduced))
        self.rows[start:end], self.reduced[start:end] = (
            clusters[: end - start],
            reduced[: end - start],
        )


def room_for(clusters: int, n: int) -> Found:
    rows = np.empty((clusters, -(-n // 64)), np.uint64)  # only the rows in use take memory
    return Found(rows, np.empty(clusters), np.zeros(1, np.int64))


@inner_kernel
def record(found: Found, members: Ints, count: int, reduced: float) -> None:
    """Once it is full, clusters are lost: the caller must then claim nothing."""
    at = found.filled[0]
    if at < len(found.reduced):
        row = found.rows[at]
        for word in range(len(row)):
            row[word] = 0
        for position in range(count):
            add_bit(row, members[position])
        found.reduced[at], found.filled[0] = reduced, at + 1


# --------------------------------------------------------------------------------------------------
# The rules beyond size, as the pricing kernels take them.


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
