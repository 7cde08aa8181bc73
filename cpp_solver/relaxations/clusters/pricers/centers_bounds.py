"""What a box of centres says about the clusters whose mean lies in it.

A group's *term* is `mass * |point - y|^2 - reward`, at the centre y.
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.relaxations.clusters.pricers.centers_local import Cloud, Terms
from cpp_solver.relaxations.quantile import quantile

STATE = np.dtype(
    [
        ("bound", np.float64),
        ("undecided", np.int64),  # groups
        ("size", np.int64),  # of the members
        ("mass", np.float64),
        ("constant", np.float64),
        ("halvings", np.int64),
        ("branch", np.int64),  # the group to decide on entry, or -1
        ("joins", np.bool_),  # whether that group does
    ],
    align=True,
)
# Where in its range a term is taken to lie when size is priced: low, since the bound is a minimum.
TYPICAL = 0.1


class Box(NamedTuple):
    """A node of the search. Its members' terms add up to mass |y|^2 - 2 y.moment + constant."""

    state: Any  # a record of type STATE
    low: Floats  # the corners
    high: Floats
    moment: Floats


class BoxScratch(NamedTuple):
    """The groups as the current node sees them."""

    order: Ints  # the undecided come first; a subtree only permutes those
    inside: Flags  # for the decided: whether it is a member
    least: Floats  # of its term over the box
    most: Floats
    rivalled: Flags  # it is apart from an undecided group
    keys: Floats  # with `counts`, the input of `quantile`
    counts: Ints
    center: Floats  # where the bound is attained


@inner_part
def decide(
    cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box, position: int, joins: bool
) -> None:
    """Settle the group at this position, which the last undecided group then takes."""
    order, last = scratch.order, box.state.undecided - 1
    group = order[position]
    order[position], order[last] = order[last], group
    box.state.undecided = last
    scratch.inside[group] = joins
    if joins:
        mass = cloud.mass[group]
        box.state.size += cloud.size[group]
        box.state.mass += mass
        box.state.constant -= terms.reward[group]
        for axis in range(len(box.moment)):
            box.moment[axis] += mass * cloud.points[group, axis]
            box.state.constant += mass * cloud.points[group, axis] ** 2


@inner_part
def measure(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """Find each undecided group's range over the box, and whether it has a rival."""
    axes, count = len(scratch.center), box.state.undecided
    for position in range(count):
        group = scratch.order[position]
        near = far = 0.0
        for axis in range(axes):
            below = box.low[axis] - cloud.points[group, axis]
            above = cloud.points[group, axis] - box.high[axis]
            near += max(max(below, above), 0.0) ** 2
            far += min(below, above) ** 2
        scratch.least[group] = cloud.mass[group] * near - terms.reward[group]
        scratch.most[group] = cloud.mass[group] * far - terms.reward[group]
        scratch.rivalled[group] = False
        if cloud.has_apart[group]:
            for other in range(count):
                scratch.rivalled[group] |= cloud.apart[group, scratch.order[other]]


@inner_part
def settle(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """Decide the groups that a best cluster takes, or leaves, at every centre in the box.

    A group whose term is never negative can be dropped once the least size is reached. One
    whose term is always negative can be added if it has no rival and there is room for all.
    """
    for _ in range(2):  # each rule may open the way for the other
        need, room = terms.min_size - box.state.size, terms.max_size - box.state.size
        total = 0
        for position in range(box.state.undecided - 1, -1, -1):
            group = scratch.order[position]
            if cloud.size[group] > room or (need <= 0 and scratch.least[group] >= 0):
                decide(cloud, terms, scratch, box, position, False)
            else:
                total += cloud.size[group]
        if total > room:
            break
        for position in range(box.state.undecided - 1, -1, -1):
            group = scratch.order[position]
            if scratch.most[group] < 0 and not scratch.rivalled[group]:
                decide(cloud, terms, scratch, box, position, True)
        if need <= 0:
            return
    _settle_by_exchange(cloud, terms, scratch, box)


@inner_part
def _settle_by_exchange(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """Where sizes bind, rank the *plain* groups: those of size 1 with no rival.

    Swapping two of them breaks no rule, so a best cluster holds those with the lowest terms:
    at most `room`, and at most `need` if the last term is positive. Likewise it holds at least
    `need - others`, and at least `room - others` if the next term is negative.
    """
    need, room = terms.min_size - box.state.size, terms.max_size - box.state.size
    others = 0
    for position in range(box.state.undecided):
        group = scratch.order[position]
        if cloud.size[group] != 1 or scratch.rivalled[group]:
            others += cloud.size[group]
    leave_above = min(
        _plain_rank(cloud, scratch, box, scratch.most, room),
        max(_plain_rank(cloud, scratch, box, scratch.most, need), 0.0),
    )
    take_below = max(
        _plain_rank(cloud, scratch, box, scratch.least, need - others + 1),
        min(_plain_rank(cloud, scratch, box, scratch.least, room - others + 1), 0.0),
    )
    for position in range(box.state.undecided - 1, -1, -1):
        group = scratch.order[position]
        if cloud.size[group] == 1:
            joins = scratch.most[group] < take_below and not scratch.rivalled[group]
            if joins or scratch.least[group] > leave_above:
                decide(cloud, terms, scratch, box, position, joins)


@inner_part
def _plain_rank(cloud: Cloud, scratch: BoxScratch, box: Box, values: Floats, rank: int) -> float:
    """The `rank`-th lowest value among the plain groups, counting from 1."""
    if rank <= 0 or rank > box.state.undecided:
        return -np.inf if rank <= 0 else np.inf
    count = 0
    for position in range(box.state.undecided):
        group = scratch.order[position]
        if cloud.size[group] == 1 and not scratch.rivalled[group]:
            scratch.keys[count], scratch.counts[count] = values[group], 1
            count += 1
    return quantile(scratch.keys, scratch.counts, count, rank)


@inner_part
def size_price(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> float:
    """A reward for each unit of size at which the groups that gain about meet the size rules."""
    need, room = terms.min_size - box.state.size, terms.max_size - box.state.size
    count, wanted = box.state.undecided, 0
    for position in range(count):
        group = scratch.order[position]
        typical = scratch.least[group] + TYPICAL * (scratch.most[group] - scratch.least[group])
        scratch.keys[position] = typical / cloud.size[group]
        scratch.counts[position] = cloud.size[group]
        wanted += cloud.size[group] * (typical < 0)
    if need <= wanted <= room:
        return 0.0
    return quantile(scratch.keys, scratch.counts, count, need if wanted < need else room + 1)


@inner_part
def chord_bound(
    cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box, price: float
) -> tuple[float, float]:
    """A bound B and a mass M: at a centre y in the box, no cluster is below B + M |y - center|^2.

    Paying `price` for each unit of size and charging it back for the most that the rules allow
    raises no cluster's cost. An undecided group then adds at least min(0, t), for its term t;
    that is concave, so above its chord over t's range. The chords sum to a round quadratic.
    """
    center, axes = scratch.center, len(scratch.center)
    mass, constant = box.state.mass, box.state.constant
    constant += price * ((terms.min_size if price > 0 else terms.max_size) - box.state.size)
    for axis in range(axes):
        center[axis] = box.moment[axis]
    for position in range(box.state.undecided):
        group = scratch.order[position]
        paid = price * cloud.size[group]
        least, most = scratch.least[group] - paid, max(scratch.most[group] - paid, 0.0)
        if least < 0:
            slope = least / (least - most)
            pull = slope * cloud.mass[group]
            mass += pull
            constant -= slope * (terms.reward[group] + paid + most)
            for axis in range(axes):
                center[axis] += pull * cloud.points[group, axis]
                constant += pull * cloud.points[group, axis] ** 2
    for axis in range(axes):
        moment = center[axis]
        free = moment / mass if mass > 0 else 0.0
        center[axis] = min(max(free, box.low[axis]), box.high[axis])
        constant += center[axis] * (mass * center[axis] - 2 * moment)
    return constant, mass
