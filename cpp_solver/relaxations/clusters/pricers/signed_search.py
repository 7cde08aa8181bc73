"""The branch-and-bound that lists the clusters of low reduced cost under signed weights.

A node writes its cost as a sum of squares. It then tries to list its clusters outright, by
fixing one spin after another until the squares pass the threshold. That is a thousand times
cheaper a step than a new bound, so the node branches only if the listing runs long.
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, inner_part, vector_part
from cpp_solver.model.groups import Groups
from cpp_solver.relaxations.clusters.pricers.allowed import Allowed, admits, is_granted, sifted
from cpp_solver.relaxations.clusters.pricers.found import Found, record
from cpp_solver.relaxations.clusters.pricers.sum_of_squares import (
    LANES,
    RANK,
    Workspace,
    factorise,
    pair_discount,
    relax,
)

SWEEPS, SETTLING_SWEEPS = 10, 5  # with the discounts moving, and then with them fixed
DISCOUNT_STEP = 0.3  # these two are in typical weights
FIRST_SHIFT = 0.05
MARGIN = 1e-11  # of the weights' magnitudes, for the rounding in the factor


class Task(NamedTuple):
    groups: Groups
    allowed: Allowed
    gain: Floats  # of each group alone
    size_reward: Floats  # with the reward for a cluster; minus infinity for a forbidden size
    best_size_reward: float
    threshold: float
    needed_pull: Floats  # list only clusters whose every member has a lower pull to the rest
    typical: float  # weight
    listing_effort: float  # steps for each pair of free groups, before a node branches
    work: int  # for one call


class Frames(NamedTuple):
    """One for each chosen group. Leaving a group out changes the top frame in place."""

    chosen: Ints
    value: Floats
    size: Ints
    is_free: Flags
    pull: Floats  # each group's weight to the chosen ones
    vectors: Any
    discount: Any
    depth: Ints  # of the top frame, and of the lowest one that is to be searched


def new_frames(n: int) -> Frames:
    return Frames(
        np.empty(n + 1, np.int64),
        np.zeros(n + 1),
        np.zeros(n + 1, np.int64),
        np.ones((n + 1, n), np.bool_),
        np.zeros((n + 1, n)),
        np.empty((n + 1, RANK, n), np.float32),
        np.empty((n + 1, n, n), np.float32),  # only the frames in use take memory
        np.zeros(2, np.int64),
    )


@inner_part
def _consider(task: Task, members: Ints, count: int, found: Found) -> None:
    """Record the cluster if it qualifies. This alone decides, from the exact weights."""
    value, size = 0.0, 0
    for member in members[:count]:
        pull = 0.0
        for other in members[:count]:
            pull += task.groups.weights[member, other]
            if task.groups.apart[member, other]:
                return
        if count > 1 and pull >= task.needed_pull[member]:
            return
        value, size = value + task.gain[member] + pull / 2, size + task.groups.size[member]
    is_cheap = size < len(task.size_reward) and value - task.size_reward[size] < task.threshold
    if is_cheap and admits(task.allowed, members, count):
        record(found, members, count, value - task.size_reward[size])


@vector_part
def _gather(task: Task, frames: Frames, depth: int, free: Ints) -> int:
    """List the groups that may still join, and count them; -1 if the frame is hopeless."""
    is_free, pull, weights = frames.is_free[depth], frames.pull[depth], task.groups.weights
    room, count = len(task.size_reward) - 1 - frames.size[depth], 0
    for group in range(len(is_free) + depth):
        is_chosen = group >= len(is_free)
        at = frames.chosen[group - len(is_free)] if is_chosen else group
        if is_chosen or is_free[at]:
            row, best_pull = weights[at], pull[at]
            for other in range(len(row)):
                best_pull += min(0.0, row[other]) * is_free[other]
            repelled = best_pull >= task.needed_pull[at] and depth > is_chosen
            if is_chosen and repelled:
                return -1
            if not is_chosen:
                is_free[at] = not repelled and task.groups.size[at] <= room
                free[count] = at
                count += is_free[at]
    allowed, chosen = task.allowed, frames.chosen
    count = sifted(allowed, chosen, depth, free, count, task.groups.size, room)
    for group in chosen[:depth]:
        for wish in range(allowed.first_wish[group], allowed.first_wish[group + 1]):
            if not (
                is_granted(allowed, wish, chosen, depth) or is_granted(allowed, wish, free, count)
            ):
                return -1
    for group in range(len(is_free)):
        is_free[group] = False
    for at in range(count):
        is_free[free[at]] = True
    return count


@vector_part
def _load(
    task: Task, frames: Frames, depth: int, free: Ints, count: int, space: Workspace
) -> float:
    """Copy the frame's free part to the workspace, and sum its magnitudes."""
    width, magnitude = -(-count // LANES) * LANES, 0.0
    for j in range(count):
        group = free[j]
        space.gain[j] = task.gain[group] + frames.pull[depth, group]
        magnitude += abs(space.gain[j])
        for k in range(count):
            space.weights[j, k] = task.groups.weights[group, free[k]]
            space.discount[j, k] = frames.discount[depth, group, free[k]]
            space.least_discount[j, k] = -np.inf if task.groups.apart[group, free[k]] else 0.0
            magnitude += abs(space.weights[j, k]) + abs(space.discount[j, k])
        for k in range(count, width):
            space.weights[j, k] = space.discount[j, k] = space.least_discount[j, k] = 0.0
    for axis in range(RANK):
        for k in range(width):
            space.vectors[axis, k] = frames.vectors[depth, axis, free[k]] if k < count else 0.0
    return magnitude


@vector_part
def _store(space: Workspace, free: Ints, count: int, frames: Frames, depth: int) -> None:
    for j in range(count):
        for k in range(count):
            frames.discount[depth, free[j], free[k]] = space.discount[j, k]
        for axis in range(RANK):
            frames.vectors[depth, axis, free[j]] = space.vectors[axis, j]


@vector_part
def _list_within(
    task: Task, space: Workspace, count: int, depth: int, slack: float, steps: int, found: Found
) -> int:
    """Consider each choice whose squares and discounts fit in `slack`. Return the steps left.

    Row a of the factor involves only the spins from a on, so they are fixed from the last.
    """
    factor, order, free, members = space.factor, space.order, space.free, space.members
    joined, used, rows, owed = space.joined, space.used, space.rows, space.owed
    for a in range(count):
        resting = factor[a, count]
        for b in range(a, count):
            resting -= factor[a, b]
        rows[0, a], owed[0, a] = resting, 0.0
    level, a, spent = 0, count - 1, 0.0
    while steps > 0:
        steps -= 1
        if a < 0:
            _consider(task, members, depth + level, found)
        else:
            row, raised = rows[level, a], rows[level, a] + 2 * factor[a, a]
            without = spent + row * row
            within = spent + raised * raised + owed[level, a]
            if within <= slack:
                joined[level], used[level] = a, without
                members[depth + level], j = free[order[a]], order[a]
                for b in range(a):
                    rows[level + 1, b] = rows[level, b] + 2 * factor[b, a]
                    apart = space.least_discount[j, order[b]] < 0
                    owed[level + 1, b] = (
                        np.inf if apart else owed[level, b] + pair_discount(space, j, order[b])
                    )
                steps -= a // 4
                level, a, spent = level + 1, a - 1, within
                continue
            if without <= slack:
                a, spent = a - 1, without
                continue
        while level > 0 and used[level - 1] > slack:
            level -= 1
        if level == 0:
            return max(steps, 1)
        level -= 1
        a, spent = joined[level] - 1, used[level]
    return 0


@vector_part
def _sort_by(keys: Floats, count: int, order: Ints) -> None:
    for j in range(count):
        to = j
        while to > 0 and keys[order[to - 1]] > keys[j]:
            order[to] = order[to - 1]
            to -= 1
        order[to] = j


@vector_part
def _most_telling(space: Workspace, count: int) -> int:
    """The group to branch on: undecided in the relaxation, and with heavy weights."""
    pick, best = 0, -np.inf
    for j in range(count):
        tension, share = 0.0, space.vectors[0, j]
        for k in range(count):
            tension += abs(space.weights[j, k])
        appeal = (share + 0.02) * (1.02 - share) * tension * tension
        if appeal > best:
            pick, best = j, appeal
    return pick


@inner_kernel
def search(task: Task, frames: Frames, space: Workspace, found: Found) -> None:
    """Go on from `frames.depth` for a while."""
    n, free, members = len(task.gain), space.free, space.members
    depth, work = frames.depth[0], 0
    while depth >= frames.depth[1] and work < task.work:
        count = _gather(task, frames, depth, free)
        if count < 0:
            depth -= 1
            continue
        magnitude = _load(task, frames, depth, free, count, space) + task.typical
        sweeps = SWEEPS * (1 if depth else 3)
        relax(space, count, sweeps, DISCOUNT_STEP * task.typical)
        relax(space, count, SETTLING_SWEEPS, 0.0)
        _sort_by(space.lengths, count, space.order)  # the surest spins are fixed first
        shift, constant = FIRST_SHIFT * task.typical, -np.inf
        while not constant > -np.inf and shift < np.inf:  # with no factor, the node branches
            constant = factorise(space, task.groups.weights, free, count, shift)
            shift, work = 2.5 * shift, work + count * count * count // 4
        slack = task.threshold + task.best_size_reward - frames.value[depth] - constant
        slack += MARGIN * (magnitude + shift * count)
        for position in range(depth):
            members[position] = frames.chosen[position]
        steps, before = 2 + int(task.listing_effort * count * count), found.filled[0]
        work += 10 * n * n + sweeps * 4 * count * count + 10 * steps
        if constant == -np.inf:
            steps = 0
        if slack < 0 or _list_within(task, space, count, depth, slack, steps, found):
            depth -= 1
            continue
        found.filled[0] = before
        _store(space, free, count, frames, depth)
        _choose(task, frames, depth, free[_most_telling(space, count)])
        depth += 1
        _store(space, free, count, frames, depth)
    frames.depth[0] = depth


@vector_part
def _choose(task: Task, frames: Frames, depth: int, group: int) -> None:
    """The next frame holds the group. This one goes on without it."""
    frames.chosen[depth], frames.is_free[depth, group] = group, False
    frames.value[depth + 1] = frames.value[depth] + task.gain[group] + frames.pull[depth, group]
    frames.size[depth + 1] = frames.size[depth] + task.groups.size[group]
    for other in range(len(task.gain)):
        apart = task.groups.apart[group, other]
        frames.is_free[depth + 1, other] = frames.is_free[depth, other] and not apart
        frames.pull[depth + 1, other] = (
            frames.pull[depth, other] + task.groups.weights[group, other]
        )
