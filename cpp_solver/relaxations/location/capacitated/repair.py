"""Make a partition of the clusters that the relaxation chose, by moving and swapping groups."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.jit import inner_part, kernel
from cpp_solver.model.rules import misfit
from cpp_solver.relaxations.location.capacitated.services import NOWHERE, Customers

# The price of a broken rule grows by this factor whenever no move pays, so many times at most.
GROWTH, RISES = 4.0, 8
LEAST_GAIN = 1e-9  # of the price, so that rounding cannot make moves cycle


class Clusters(NamedTuple):
    labels: Ints  # of the groups
    members: Ints  # by label; so many as `length` says
    length: Ints
    totals: Ints  # of load
    foes: Ints  # groups by labels: how many it is apart from


@kernel
def repair(customers: Customers, centers: Ints, labels: Ints, price: float) -> float:
    """Improve the groups' labels in place, and return their cost; infinity if a rule is broken.

    A label is a position in `centers`, or NOWHERE. `price` is the first for a unit of overload.
    """
    count, k, load = len(labels), len(centers), customers.load
    cost = np.empty((count, k), np.float64)
    totals, foes = np.zeros(k, np.int64), np.zeros((count, k), np.int64)
    members, length = np.empty((k, count), np.int64), np.zeros(k, np.int64)
    clusters = Clusters(labels, members, length, totals, foes)
    for group in range(count):
        nearest = 0
        for label in range(k):
            cost[group, label] = customers.cost[centers[label], group]
            nearest = label if cost[group, label] < cost[group, nearest] else nearest
        label, labels[group] = nearest if labels[group] == NOWHERE else labels[group], NOWHERE
        _move(customers, clusters, group, label)
    heavy = 1 + customers.high // 8  # the overload that a pair of foes counts for
    for _ in range(RISES):
        moved = True
        while moved:
            moved = False
            for group in range(count):
                here = labels[group]
                if customers.own[centers[here]] == group:
                    continue
                before = misfit(totals[here], customers.low, customers.high)
                best, target, mate = -LEAST_GAIN * price, NOWHERE, NOWHERE
                for there in range(k):
                    rise = cost[group, there] - cost[group, here]
                    rise += price * heavy * (foes[group, there] - foes[group, here])
                    # Of two groups that gain by a swap, one gains by its own half.
                    relief = min(before + max(0, customers.low - totals[there]), load[group])
                    if there == here or rise >= price * relief:
                        continue
                    for place in range(-1, length[there]):
                        shift, change, other = load[group], rise, NOWHERE
                        if place >= 0:
                            other = members[there, place]
                            if customers.own[centers[there]] == other:
                                continue
                            shift -= load[other]
                            shunned = foes[other, here] - foes[other, there]
                            if len(customers.apart):
                                shunned -= 2 * customers.apart[group, other]
                            change += cost[other, here] - cost[other, there]
                            change += price * heavy * shunned
                        change += price * _overload(customers, totals, here, there, shift)
                        if change < best:
                            best, target, mate = change, there, other
                if target != NOWHERE:
                    moved = True
                    _move(customers, clusters, group, target)
                    if mate != NOWHERE:
                        _move(customers, clusters, mate, here)
        value, broken = 0.0, 0
        for group, label in enumerate(labels):
            value += cost[group, label]
            broken += foes[group, label] + misfit(totals[label], customers.low, customers.high)
        if not broken:
            return value
        price *= GROWTH
    return np.inf


@inner_part
def _overload(customers: Customers, totals: Ints, here: int, there: int, shift: int) -> int:
    """The change in it, if so much load moves."""
    low, high = customers.low, customers.high
    after = misfit(totals[here] - shift, low, high) + misfit(totals[there] + shift, low, high)
    return after - misfit(totals[here], low, high) - misfit(totals[there], low, high)


@inner_part
def _move(customers: Customers, clusters: Clusters, group: int, target: int) -> None:
    labels, members, length, totals, foes = clusters
    source = labels[group]
    if source != NOWHERE:
        length[source] -= 1
        for place in range(length[source]):
            if members[source, place] == group:
                members[source, place] = members[source, length[source]]
        totals[source] -= customers.load[group]
    labels[group], members[target, length[target]] = target, group
    length[target] += 1
    totals[target] += customers.load[group]
    for other in range(len(customers.apart)):
        foes[other, source] -= customers.apart[group, other] & (source != NOWHERE)
        foes[other, target] += customers.apart[group, other]
