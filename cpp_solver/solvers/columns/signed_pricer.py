"""Pricing for the clique criterion with clusters of any size, by a sum of squares."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import list_bits, pack
from cpp_solver.core.context import Context
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part, vector_kernel, vector_part
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.core.tolerances import RESOLUTION
from cpp_solver.model.groups import Groups
from cpp_solver.model.problem import Problem
from cpp_solver.solvers.columns.pricing import (
    Allowed,
    Duals,
    Found,
    Priced,
    admits,
    allowances,
    is_granted,
    record,
    room_for,
    sifted,
)
from cpp_solver.tree.dispatch import BACKLOG, Job, work_through
from cpp_solver.tree.identity import digest

# --------------------------------------------------------------------------------------------------
# Rewrite a binary quadratic cost as a constant plus a sum of squares.
#
# With spins s = 2x - 1 and one more spin fixed at 1, the cost is `constant + s.C.s`. Each spin
# squares to 1, so for any y it is also `constant - sum(y) + s.(C + diag(y)).s`. If that matrix has
# a Cholesky factor, the last term is a sum of squares. The factor is the whole proof: the search
# for a good y, by coordinate descent on a low-rank semidefinite programme, need not be trusted.
#
# Products x[j] * x[k] are never negative, so any multiple of them may be taken off first. For
# clusters that hold few of the items, these discounts tighten the bound a great deal.

RANK = 12  # a multiple of four
LANES = 16  # rows are padded with zeros to a multiple of this, so that loops vectorise whole


class Workspace(NamedTuple):
    """Over the free groups of one node. Single precision where nothing is trusted."""

    weights: Any
    discount: Any
    least_discount: Any  # zero, or no limit for a pair that is apart
    vectors: Any  # rank by groups: (fixed spin + the group's spin) / 2
    gain: Floats
    lengths: Floats  # y
    field: Any
    factor: Floats  # upper triangular, with its rows and columns in `order`
    order: Ints
    free: Ints
    members: Ints  # of the cluster that is being listed
    # While listing, by the number of free groups that have joined:
    joined: Ints  # the last one's row
    used: Floats  # the squares and discounts, if it had stayed out
    rows: Floats  # each row's value if no more join
    owed: Floats  # each group's discounts with those that have


def workspace(n: int) -> Workspace:
    padded = -(-(n + 1) // LANES) * LANES
    return Workspace(
        weights=np.zeros((padded, padded), np.float32),
        discount=np.zeros((padded, padded), np.float32),
        least_discount=np.zeros((padded, padded), np.float32),
        vectors=np.zeros((RANK, padded), np.float32),
        gain=np.zeros(padded),
        lengths=np.zeros(padded),
        field=np.zeros(RANK, np.float32),
        factor=np.zeros((padded, padded)),
        order=np.zeros(padded, np.int64),
        free=np.empty(padded, np.int64),
        members=np.empty(padded, np.int64),
        joined=np.empty(padded, np.int64),
        used=np.empty(padded),
        rows=np.empty((n + 1, n)),
        owed=np.empty((n + 1, n)),
    )


@vector_kernel
def relax(space: Workspace, count: int, sweeps: int, step: float) -> None:
    """Turn each vector against its field, and discount the pairs with negative products."""
    vectors, field, rate = space.vectors, space.field, np.float32(step)
    width = np.uint64(-(-count // LANES) * LANES)
    for _ in range(sweeps):
        for j in range(count):
            weights, discount = space.weights[j], space.discount[j]
            for top in range(0, RANK, 4):
                v0, v1, v2, v3 = vectors[top], vectors[top + 1], vectors[top + 2], vectors[top + 3]
                f0 = f1 = f2 = f3 = np.float32(0)
                for k in range(width):
                    weight = weights[k] - discount[k]
                    f0, f1 = f0 + weight * v0[k], f1 + weight * v1[k]
                    f2, f3 = f2 + weight * v2[k], f3 + weight * v3[k]
                field[top], field[top + 1], field[top + 2], field[top + 3] = f0, f1, f2, f3
            field[0] += space.gain[j]
            square = np.float32(1e-20)
            for axis in range(RANK):
                square += field[axis] * field[axis]
            length = np.sqrt(min(square, np.float32(1e37)))
            space.lengths[j], shrink = length / 4, np.float32(-0.5) / length
            for axis in range(RANK):
                vectors[axis, j] = shrink * field[axis]
            vectors[0, j] += np.float32(0.5)
        for j in range(count if step > 0 else 0):
            discount, least = space.discount[j], space.least_discount[j]
            for top in range(0, RANK, 4):
                v0, v1, v2, v3 = vectors[top], vectors[top + 1], vectors[top + 2], vectors[top + 3]
                f0, f1, f2, f3 = rate * v0[j], rate * v1[j], rate * v2[j], rate * v3[j]
                for k in range(width):
                    discount[k] -= f0 * v0[k] + f1 * v1[k] + f2 * v2[k] + f3 * v3[k]
            for k in range(width):
                discount[k] = max(discount[k], least[k])
            discount[j] = 0


@inner_part
def pair_discount(space: Workspace, j: int, k: int) -> float:
    """One number for each pair, whatever rounding did to the symmetry."""
    return np.float64(space.discount[min(j, k), max(j, k)])


@vector_kernel
def factorise(space: Workspace, weights: Floats, free: Ints, count: int, shift: float) -> float:
    """Return the constant b for which the discounted cost is `b + |factor . spins|²`.

    The fixed spin is the last column. Returns minus infinity if `shift`, which is added to every
    y, is too small for a factor to exist.
    """
    factor, order, constant = space.factor, space.order, 0.0
    for a in range(count):
        j, row, total = order[a], factor[a], 0.0
        exact = weights[free[j]]
        for b in range(count):
            row[b] = (exact[free[order[b]]] - pair_discount(space, j, order[b])) / 8
            total += row[b]
        row[a], row[count] = space.lengths[j] + shift, space.gain[j] / 4 + total
        constant += space.gain[j] / 2 + total - row[a]
    for a in range(count):
        row = factor[a]
        if not row[a] > 0.1 * shift:
            return -np.inf
        scale = 1 / np.sqrt(row[a])
        for b in range(np.uint64(a), np.uint64(count + 1)):
            row[b] *= scale
        constant -= row[count] * row[count]
        for c in range(a + 1, count):
            lower, multiple = factor[c], row[c]
            for b in range(np.uint64(c), np.uint64(count + 1)):
                lower[b] -= multiple * row[b]
    return constant


# --------------------------------------------------------------------------------------------------
# The branch-and-bound that lists the clusters of low reduced cost under signed weights.
#
# A node writes its cost as a sum of squares. It then tries to list its clusters outright, by fixing
# one spin after another until the squares pass the threshold. That is a thousand times cheaper a
# step than a new bound, so the node branches only if the listing runs long.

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


# --------------------------------------------------------------------------------------------------
# Cut a long signed search into pieces, for the workers and the checkpoint.
#
# Each frame of its stack is a search of its own, so a piece is some of a stack's frames.

CALLS_PER_TURN = 2  # of the kernel, for one piece
NAME = "pieces of a signed search"


def search_to_the_end(
    task: Task, frames: Frames, found: Found, enough: float, context: Context
) -> bool:
    """False if it stopped early: with no time or room, or at a reduced cost below `enough`."""
    first = int(found.filled[0])
    search(task, frames, workspace(len(task.gain)), found)  # most end here
    waiting, out = deque(_pieces(frames, splits=False)), dict[int, Frames]()

    def goes_on() -> bool:
        return bool(waiting or out) and not found.is_full and found.least(0.0) >= enough

    def hand_out() -> Frames | None:
        if not waiting:
            return None
        piece = waiting.popleft()
        if context.workers.size > 1 and len(waiting) < BACKLOG * context.workers.size:
            piece, *rest = _pieces(piece, splits=True)
            waiting.extend(rest)
        out[id(piece)] = piece
        return piece

    def take(piece: Frames, outcome: tuple[list[Frames], Bits, Floats]) -> bool:
        context.count(NAME)
        del out[id(piece)]
        waiting.extend(outcome[0])
        found.extend(*outcome[1:])
        context.save_if_due()
        return goes_on()

    def state() -> tuple[Any, ...]:
        own = slice(first, found.filled[0])
        return digest(task), [*out.values(), *waiting], found.rows[own], found.reduced[own]

    if goes_on():
        # The last pricing is kept too, since a listing comes after it.
        key = "signed pricing" if task.threshold < 0 else "signed listing"
        if (saved := context.keep(key, state)) and saved[0] == digest(task):
            waiting, found.filled[0] = deque(saved[1]), first
            found.extend(*saved[2:])
        if goes_on():
            job = Job(_advance, (task, len(found.rows)), is_compiled=True)
            work_through(job, hand_out, take, context)
        if found.is_full or (task.threshold >= 0 and context.budget.remains()):
            context.keep(key, None)
    return not (waiting or out or found.is_full)


def _advance(
    shared_data: tuple[Task, int], piece: Frames, context: Context
) -> tuple[list[Frames], Bits, Floats]:
    """What is left of the piece after a while, and the clusters that it gave."""
    task, room = shared_data
    frames, space = new_frames(n := len(task.gain)), workspace(n)
    for whole, part in zip(frames, piece, strict=True):
        whole[: len(part)] = part
    found = room_for(room, n)
    for _ in range(CALLS_PER_TURN):
        search(task, frames, space, found)
    return _pieces(frames, splits=False), found.clusters, found.reduced[: found.filled[0]]


def _pieces(frames: Frames, splits: bool) -> list[Frames]:
    """The frames that are left. The lowest has the most work, so it is the one to split off."""
    top, bottom = frames.depth
    spans = [(bottom, bottom), (top, bottom + 1)] if splits else [(top, bottom)]
    return [
        Frames._make((*(each[: top + 1].copy() for each in frames[:-1]), np.array([top, bottom])))
        for top, bottom in spans
        if top >= bottom
    ]


# --------------------------------------------------------------------------------------------------
# Heuristic pricing for signed weights: a tabu search that adds and drops members.


@vector_kernel
def tabu_search(
    groups: Groups,
    allowed: Allowed,
    gain: Floats,
    size_reward: Floats,
    starts: Bits,
    moves: int,
    seed: int,
    found: Found,
) -> None:
    """Record the best allowed cluster near each start, if its reduced cost is negative.

    `size_reward` holds the reward for a cluster too, and is minus infinity for a forbidden size.
    """
    n, largest, smallest = len(gain), len(size_reward) - 1, 1
    while size_reward[smallest] == -np.inf:
        smallest += 1
    members, best_members = np.empty(n, np.int64), np.empty(n, np.int64)
    change, way = np.empty(n, np.float64), np.empty(n, np.float64)  # way: 1 to add, -1 to drop
    frozen_until, conflicts = np.empty(n, np.int64), np.empty(n, np.int64)
    for start in starts:
        for group in range(n):
            change[group], way[group], frozen_until[group], conflicts[group] = (
                gain[group],
                1.0,
                0,
                0,
            )
        seed = advance(seed)
        tenure = 2 + below(seed, 4 + n // 8)
        given = list_bits(start, members)
        value, size, best, best_count = 0.0, 0, -1e-6, 0
        for move in range(-given, moves):
            chosen, least = -1, np.inf
            room, spare = largest - size, size - max(1, smallest - 1)
            if move < 0:
                chosen = members[move + given]
                if conflicts[chosen] or groups.size[chosen] > room:
                    continue
            else:
                for group in range(n):
                    step = way[group] * change[group]
                    if step < least and frozen_until[group] <= move and conflicts[group] == 0:
                        fits = groups.size[group] <= room if way[group] > 0 else spare > 0
                        if fits:
                            chosen, least = group, step
                if chosen < 0:
                    continue
                seed = advance(seed)
                frozen_until[chosen] = move + 2 + below(seed, tenure)
            sign, row, apart = way[chosen], groups.weights[chosen], groups.apart[chosen]
            value += sign * change[chosen]
            size, way[chosen] = size + int(sign) * groups.size[chosen], -sign
            for group in range(n):
                change[group] += sign * row[group]
                conflicts[group] += int(sign) * apart[group]
            if move >= 0 and value - size_reward[size] < best:
                count = 0
                for group in range(n):
                    members[count] = group
                    count += way[group] < 0
                if admits(allowed, members, count):
                    best, best_count = value - size_reward[size], count
                    members, best_members = best_members, members
        if best_count:
            record(found, best_members, best_count, best)


# --------------------------------------------------------------------------------------------------
# Pricing for the clique criterion with clusters of any size.

MAX_GROUPS = 300
TABU_MOVES = (20, 300)  # a longer search runs only if the shorter ones find nothing
ENOUGH_COLUMNS = 200
LISTING_EFFORT = 12.0  # listing then takes about as long as the node's bound did
WORK_PER_CALL = 10 * WORK_PER_POLL  # its loops are vectorised


class SignedPricer:
    name = "signed pricer"
    takes_cuts = False
    lists = True

    @staticmethod
    def serves(problem: Problem) -> bool:
        return problem.is_clique and problem.n <= MAX_GROUPS

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.groups, self.rules = groups, problem.rules
        self.allowances = allowances(problem.rules, group_of)
        self.members_may_leave = problem.rules.are_local
        self.noise = 0.0 if problem.integral else RESOLUTION * problem.n * problem.largest_weight
        self.rng = np.random.default_rng(len(groups.size))

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        n = len(self.groups.size)
        starts = np.concatenate((seeds, pack(np.eye(n, dtype=np.bool_))))
        gain, found = (
            self.groups.inner - duals.item,
            room_for(len(starts) * len(self.allowances), n),
        )
        for moves in TABU_MOVES:
            for allowed in (
                self.allowances if not len(found.clusters) and context.budget.remains() else ()
            ):
                rewards, seed = self._size_reward(duals, allowed), new_seed(self.rng)
                tabu_search(self.groups, allowed, gain, rewards, starts, moves, seed, found)
        return found.clusters

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        """A cheapest cluster of least size has no member whose leaving would cost nothing."""
        needed_pull = duals.item - self.groups.inner
        priced = self._list(duals, -tolerance, needed_pull, ENOUGH_COLUMNS, context)
        return priced._replace(complete=False)

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Priced:
        """A member that the rest does not attract can leave to be alone, at no cost."""
        # To a certificate's exact checker, a pull that rounds to zero may be negative.
        noise = self.noise if context.certifying else 0.0
        return self._list(duals, threshold, np.full(len(duals.item), noise), limit, context)

    def _list(
        self, duals: Duals, threshold: float, needed_pull: Floats, limit: int, context: Context
    ) -> Priced:
        found = room_for(limit, len(self.groups.size))
        if not self.members_may_leave:
            needed_pull = np.full(len(needed_pull), np.inf)
        ended = all(
            self._search(duals, allowed, threshold, needed_pull, found, context)
            for allowed in self.allowances
        )
        return Priced(found.clusters, found.least(threshold) if ended else -np.inf, ended)

    def _size_reward(self, duals: Duals, allowed: Allowed) -> Floats:
        return allowed.size_reward(duals, self.rules) + duals.cluster

    def _search(
        self,
        duals: Duals,
        allowed: Allowed,
        threshold: float,
        needed_pull: Floats,
        found: Found,
        context: Context,
    ) -> bool:
        """Whether the search ran to its end."""
        groups, n, rewards = self.groups, len(self.groups.size), self._size_reward(duals, allowed)
        typical = float(np.sqrt(np.square(groups.weights).mean())) or 1.0
        gain = groups.inner - duals.item
        task = Task(
            groups, allowed, gain, rewards, rewards.max(), threshold, needed_pull, typical,
            LISTING_EFFORT, WORK_PER_CALL,
        )  # fmt: skip
        frames = new_frames(n)
        frames.vectors[0], frames.discount[0] = self.rng.normal(0, 0.1, (RANK, n)), 0.0
        # A cluster this cheap will move the duals, so the floor is not worth waiting for.
        enough = 2 * threshold - 1e-3 * typical if threshold < 0 else -np.inf
        return context.budget.remains() and search_to_the_end(task, frames, found, enough, context)
