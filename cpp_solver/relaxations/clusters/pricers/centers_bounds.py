"""What a box of centres says about the clusters whose mean lies in it.

A group's *term* is `mass * |point - y|^2 - reward`, at the centre y.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel
from cpp_solver.relaxations.clusters.pricers.centers_local import Cloud, Terms

# A node is a row of numbers. Its members' terms add up to MASS |y|^2 - 2 y.moment + CONSTANT.
# It ends with three vectors: the box's low corner, its high corner, and that moment.
BOUND, OPEN, SIZE, MASS, CONSTANT, HALVINGS, GROUP, JOINS, VECTORS = range(9)
# Where in its range a term is taken to lie when size is priced: low, since the bound is a minimum.
TYPICAL = 0.1


class Scratch(NamedTuple):
    """The groups as the current node sees them."""

    order: Ints  # its first OPEN entries are undecided; a subtree only permutes those
    inside: Flags  # for the decided: whether it is a member
    least: Floats  # of its term over the box
    most: Floats
    rivalled: Flags  # it is apart from an undecided group
    keys: Floats  # with `counts`, the input of `_quantile`
    counts: Ints
    center: Floats  # where the bound is attained


@inner_kernel
def decide(
    cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats, position: int, joins: bool
) -> None:
    """Settle the group at this position, which the last undecided group then takes."""
    order, last = scratch.order, int(node[OPEN]) - 1
    group = order[position]
    order[position], order[last] = order[last], group
    node[OPEN] = last
    scratch.inside[group] = joins
    if joins:
        axes, mass = len(scratch.center), cloud.mass[group]
        node[SIZE] += cloud.size[group]
        node[MASS] += mass
        node[CONSTANT] -= terms.reward[group]
        for axis in range(axes):
            node[VECTORS + 2 * axes + axis] += mass * cloud.points[group, axis]
            node[CONSTANT] += mass * cloud.points[group, axis] ** 2


@inner_kernel
def measure(cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats) -> None:
    """Find each undecided group's range over the box, and whether it has a rival."""
    axes, count = len(scratch.center), int(node[OPEN])
    for position in range(count):
        group = scratch.order[position]
        near = far = 0.0
        for axis in range(axes):
            below = node[VECTORS + axis] - cloud.points[group, axis]
            above = cloud.points[group, axis] - node[VECTORS + axes + axis]
            near += max(max(below, above), 0.0) ** 2
            far += min(below, above) ** 2
        scratch.least[group] = cloud.mass[group] * near - terms.reward[group]
        scratch.most[group] = cloud.mass[group] * far - terms.reward[group]
        scratch.rivalled[group] = False
        if cloud.has_apart[group]:
            for other in range(count):
                scratch.rivalled[group] |= cloud.apart[group, scratch.order[other]]


@inner_kernel
def settle(cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats) -> None:
    """Decide the groups that a best cluster takes, or leaves, at every centre in the box.

    A group whose term is never negative can be dropped once the least size is reached. One
    whose term is always negative can be added if it has no rival and there is room for all.
    """
    for _ in range(2):  # each rule may open the way for the other
        need, room = terms.min_size - node[SIZE], terms.max_size - node[SIZE]
        total = 0
        for position in range(int(node[OPEN]) - 1, -1, -1):
            group = scratch.order[position]
            if cloud.size[group] > room or (need <= 0 and scratch.least[group] >= 0):
                decide(cloud, terms, scratch, node, position, False)
            else:
                total += cloud.size[group]
        if total > room:
            break
        for position in range(int(node[OPEN]) - 1, -1, -1):
            group = scratch.order[position]
            if scratch.most[group] < 0 and not scratch.rivalled[group]:
                decide(cloud, terms, scratch, node, position, True)
        if need <= 0:
            return
    _settle_by_exchange(cloud, terms, scratch, node)


@inner_kernel
def _settle_by_exchange(cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats) -> None:
    """Where sizes bind, rank the *plain* groups: those of size 1 with no rival.

    Swapping two of them breaks no rule, so a best cluster holds those with the lowest terms:
    at most `room`, and at most `need` if the last term is positive. Likewise it holds at least
    `need - others`, and at least `room - others` if the next term is negative.
    """
    need, room = terms.min_size - int(node[SIZE]), terms.max_size - int(node[SIZE])
    others = 0
    for position in range(int(node[OPEN])):
        group = scratch.order[position]
        if cloud.size[group] != 1 or scratch.rivalled[group]:
            others += cloud.size[group]
    leave_above = min(
        _plain_rank(cloud, scratch, node, scratch.most, room),
        max(_plain_rank(cloud, scratch, node, scratch.most, need), 0.0),
    )
    take_below = max(
        _plain_rank(cloud, scratch, node, scratch.least, need - others + 1),
        min(_plain_rank(cloud, scratch, node, scratch.least, room - others + 1), 0.0),
    )
    for position in range(int(node[OPEN]) - 1, -1, -1):
        group = scratch.order[position]
        if cloud.size[group] == 1:
            joins = scratch.most[group] < take_below and not scratch.rivalled[group]
            if joins or scratch.least[group] > leave_above:
                decide(cloud, terms, scratch, node, position, joins)


@inner_kernel
def _plain_rank(cloud: Cloud, scratch: Scratch, node: Floats, values: Floats, rank: int) -> float:
    """The `rank`-th lowest value among the plain groups, counting from 1."""
    if rank <= 0 or rank > node[OPEN]:
        return -np.inf if rank <= 0 else np.inf
    count = 0
    for position in range(int(node[OPEN])):
        group = scratch.order[position]
        if cloud.size[group] == 1 and not scratch.rivalled[group]:
            scratch.keys[count], scratch.counts[count] = values[group], 1
            count += 1
    return _quantile(scratch.keys, scratch.counts, count, rank)


@inner_kernel
def _quantile(keys: Floats, counts: Ints, length: int, target: int) -> float:
    """The lowest key up to which the counts reach `target`, or infinity. Spoils both arrays."""
    answer = np.inf
    while length > 0:
        pivot, reached = keys[length // 2], 0
        for index in range(length):
            reached += counts[index] * (keys[index] <= pivot)
        enough = reached >= target
        if enough:
            answer = pivot
        else:
            target -= reached
        kept = 0
        for index in range(length):
            key = keys[index]
            keys[kept], counts[kept] = key, counts[index]
            kept += key < pivot if enough else key > pivot
        length = kept
    return answer


@inner_kernel
def size_price(cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats) -> float:
    """A reward for each unit of size at which the groups that gain about meet the size rules."""
    need, room = terms.min_size - int(node[SIZE]), terms.max_size - int(node[SIZE])
    count, wanted = int(node[OPEN]), 0
    for position in range(count):
        group = scratch.order[position]
        typical = scratch.least[group] + TYPICAL * (scratch.most[group] - scratch.least[group])
        scratch.keys[position] = typical / cloud.size[group]
        scratch.counts[position] = cloud.size[group]
        wanted += cloud.size[group] * (typical < 0)
    if need <= wanted <= room:
        return 0.0
    return _quantile(scratch.keys, scratch.counts, count, need if wanted < need else room + 1)


@inner_kernel
def chord_bound(
    cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats, price: float
) -> tuple[float, float]:
    """A bound B and a mass M: at a centre y in the box, no cluster is below B + M |y - center|^2.

    Paying `price` for each unit of size and charging it back for the most that the rules allow
    raises no cluster's cost. An undecided group then adds at least min(0, t), for its term t;
    that is concave, so above its chord over t's range. The chords sum to a round quadratic.
    """
    center, axes = scratch.center, len(scratch.center)
    mass, constant = node[MASS], node[CONSTANT]
    constant += price * ((terms.min_size if price > 0 else terms.max_size) - node[SIZE])
    for axis in range(axes):
        center[axis] = node[VECTORS + 2 * axes + axis]
    for position in range(int(node[OPEN])):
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
        center[axis] = min(max(free, node[VECTORS + axis]), node[VECTORS + axes + axis])
        constant += center[axis] * (mass * center[axis] - 2 * moment)
    return constant, mass
