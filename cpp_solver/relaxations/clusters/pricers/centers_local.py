"""The k-means pricing problem, and local search on it."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, inner_part, kernel

# A move must gain this share of the reward at stake, so that rounding cannot make it cycle.
LEAST_GAIN = 1e-12
# Sweeps over the groups from one start, beyond one for each step or swap that sizes may force.
MAX_SWEEPS = 50


class Cloud(NamedTuple):
    """The groups of a node, as heavy points."""

    points: Floats
    mass: Floats  # of its items together; perhaps 0
    size: Ints  # its weight in the size rules
    twin: Ints  # equal for groups of the same point, mass and size
    apart: Flags
    has_apart: Flags  # whether its row of `apart` holds any


class Terms(NamedTuple):
    """A cluster costs `constant`, plus its points' sum of squares, less its members' rewards."""

    reward: Floats
    constant: float
    min_size: int
    max_size: int


@inner_kernel
def squared_distance(points: Floats, row: int, center: Floats) -> float:
    total = 0.0
    for axis in range(len(center)):
        total += (points[row, axis] - center[axis]) ** 2
    return total


@kernel
def descend(
    cloud: Cloud, terms: Terms, usable: Flags, clusters: Flags, costs: Floats, work: int
) -> int:
    """Improve clusters in place until the work is spent, and count those that are done.

    One that cannot be brought within the rules keeps the cost that it came with.
    """
    center = np.zeros(cloud.points.shape[1], np.float64)
    blocked = np.empty(len(usable), np.int64)  # how many reasons keep each group out
    for row in range(len(clusters)):
        if work <= 0:
            return row
        inside, mass, size = clusters[row], 0.0, 0
        for group in range(len(inside)):
            blocked[group] = 0 if usable[group] else 1
        for group in range(len(inside)):
            if inside[group]:
                inside[group] = False
                if blocked[group] == 0:
                    mass, size = _flip(cloud, group, inside, blocked, center, mass, size)
        if size == 0:
            continue
        for _ in range(MAX_SWEEPS + terms.max_size // 2 + terms.min_size):
            work -= 2 * cloud.points.size
            mass, size, moved = _sweep(cloud, terms, inside, blocked, center, mass, size)
            if not moved:
                break
        if terms.min_size <= size <= terms.max_size:
            costs[row] = terms.constant
            for group in range(len(inside)):
                if inside[group]:
                    squares = cloud.mass[group] * squared_distance(cloud.points, group, center)
                    costs[row] += squares - terms.reward[group]
    return len(clusters)


@inner_part
def _sweep(
    cloud: Cloud, terms: Terms, inside: Flags, blocked: Ints, center: Floats, mass: float, size: int
) -> tuple[float, int, bool]:
    """Add or drop each group for which that pays, moving the centre along.

    If the sizes allow none, take the best step towards them, or swap two groups.
    """
    moved = False
    joiner, leaver, joining, leaving = -1, -1, np.inf, -np.inf
    for group in range(len(inside)):
        if blocked[group]:
            continue
        own, reward = cloud.mass[group], terms.reward[group]
        squares = own * squared_distance(cloud.points, group, center)
        margin, excess = LEAST_GAIN * abs(reward), squares - reward
        if inside[group]:
            pays = mass > own and squares * mass > (reward + margin) * (mass - own)
            fits = size - cloud.size[group] >= terms.min_size
            if excess - margin > leaving:
                leaver, leaving = group, excess - margin
        else:
            pays = squares * mass < (reward - margin) * (mass + own)
            fits = size + cloud.size[group] <= terms.max_size
            if excess < joining and (fits or size >= terms.min_size):
                joiner, joining = group, excess
        if pays and fits:
            mass, size = _flip(cloud, group, inside, blocked, center, mass, size)
            moved = True
    if moved:
        return mass, size, True
    joins = joiner >= 0 and size < terms.min_size
    leaves = size > terms.max_size and mass > cloud.mass[leaver]
    if joiner >= 0 and joining < leaving and not (joins or leaves):
        swapped = size + cloud.size[joiner] - cloud.size[leaver]
        joins = leaves = terms.min_size <= swapped <= terms.max_size
    if joins:
        mass, size = _flip(cloud, joiner, inside, blocked, center, mass, size)
    if leaves:
        mass, size = _flip(cloud, leaver, inside, blocked, center, mass, size)
    return mass, size, joins or leaves


@inner_part
def _flip(
    cloud: Cloud, group: int, inside: Flags, blocked: Ints, center: Floats, mass: float, size: int
) -> tuple[float, int]:
    """Add or drop a group, keeping `center` the mean. Returns the new mass and size."""
    sign = -1 if inside[group] else 1
    inside[group] = sign > 0
    grown = mass + sign * cloud.mass[group]
    pull = sign * cloud.mass[group] / grown if grown > 0 else 0.0
    for axis in range(len(center)):
        center[axis] += pull * (cloud.points[group, axis] - center[axis])
    if cloud.has_apart[group]:
        for other in range(len(inside)):
            blocked[other] += sign * cloud.apart[group, other]
    return grown, size + sign * cloud.size[group]
