"""Branch-and-bound for the best cluster of each anchor: a candidate is in, and then it is out."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import list_bits
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.rules import SIZE
from cpp_solver.relaxations.clusters.pricers.anchored_bounds import (
    SOLVED,
    PackingScratch,
    pack_greedily,
    pack_under_cap,
)
from cpp_solver.relaxations.clusters.pricers.anchors import PricingLayout
from cpp_solver.relaxations.clusters.pricers.found import Found, record

READS_PER_CANDIDATE = 20
TIE = 1e-10  # a share of a reduced cost that is not worth searching for


class Packing(NamedTuple):
    """The pricing problem for one type of cluster."""

    layout: PricingLayout
    groups: Bits  # of each piece
    widest: Floats  # each piece's greatest span
    usage: Ints  # pieces by resources
    low: Ints
    high: Ints
    ceiling: Ints  # past which no pieces of negative usage can bring a total back
    viable: Flags  # by anchor; the search clears it where no duals could give a cluster
    cost: Floats  # by anchor: the reduced cost, but for the members' rewards
    cap: float  # on the load
    reward: Floats  # rows by pieces, or one row for all
    order: Ints  # for each of those rows the pieces, by falling reward for their size
    threshold: float
    keeps_best: bool  # find only the best cluster of each row
    patience: int  # nodes for each anchor
    stride: int  # from one anchor to the next; past 1 the floor means nothing


class Trail(NamedTuple):
    """The arrays have one entry, or row, for each depth; `at` and `marks` say where it stands."""

    chosen: Ints
    candidates: Ints
    length: Ints  # of the list of candidates; -1 once the node is closed
    adds: Floats  # what each candidate adds to the load
    totals: Ints
    value: Floats  # the reduced cost so far
    spare: Floats  # load
    left: Ints  # items, if the anchor counts them
    members: Ints
    at: Ints
    marks: Floats


ANCHOR, DEPTH, NODES, ROW = range(4)  # in `at`
# In `marks`: the reduced cost to beat, the least that is not ruled out, the bound on this anchor,
# and the most reward that is within reach of the later anchors of this row.
TO_BEAT, FLOOR, ROOT_BOUND, IN_REACH = range(4)


def new_trail(pieces: int, resources: int, threshold: float, before: int) -> Trail:
    depths = pieces + 2
    return Trail(
        chosen=np.empty(depths, np.int64),
        candidates=np.empty((depths, pieces), np.int64),
        length=np.empty(depths, np.int64),
        adds=np.empty((depths, pieces)),
        totals=np.zeros((depths, resources), np.int64),
        value=np.empty(depths),
        spare=np.empty(depths),
        left=np.empty(depths, np.int64),
        members=np.empty(pieces, np.int64),
        at=np.array([before, -1, 0, -1]),
        marks=np.full(4, threshold),
    )


@inner_part
def _prices(task: Packing, anchor: int) -> int:
    return min(task.layout.anchors.row[anchor], len(task.reward) - 1)


@inner_part
def _start(task: Packing, trail: Trail, anchor: int) -> bool:
    """List the anchor's candidates, unless their rewards are plainly too small."""
    anchors, marks = task.layout.anchors, trail.marks
    row, level, count = anchors.row[anchor], anchors.level[anchor], anchors.items[anchor]
    if row != trail.at[ROW]:
        trail.at[ROW], marks[TO_BEAT], marks[IN_REACH] = row, task.threshold, np.inf
    if not task.viable[anchor] or task.cost[anchor] - marks[IN_REACH] > marks[TO_BEAT]:
        return False
    room = task.high[SIZE]
    length, in_reach, reward = 0, 0.0, task.reward[_prices(task, anchor)]
    for piece in task.order[_prices(task, anchor)]:
        if task.layout.reach[row, piece] <= level:
            trail.candidates[0, length] = piece
            if count:
                trail.adds[0, length] = task.layout.loads.own[anchors.tariff[anchor], piece]
            length += 1
            if room > 0 and reward[piece] > 0:
                in_reach, room = in_reach + reward[piece], room - task.usage[piece, SIZE]
    trail.length[0], trail.value[0], trail.spare[0] = length, task.cost[anchor], task.cap
    trail.left[0], trail.at[NODES], marks[IN_REACH] = count, 0, in_reach
    return task.cost[anchor] - in_reach <= marks[TO_BEAT]


@inner_part
def _fits(task: Packing, totals: Ints, piece: int) -> bool:
    fits = True
    for resource in range(len(totals)):
        fits &= totals[resource] + task.usage[piece, resource] <= task.ceiling[resource]
    return fits


@inner_part
def _include(task: Packing, trail: Trail, anchor: int, depth: int, piece: int) -> bool:
    """Move the piece from this node's candidates into a child. False if it cannot join."""
    anchors, loads, below = task.layout.anchors, task.layout.loads, depth + 1
    candidates, adds, level = trail.candidates[depth], trail.adds[depth], anchors.level[anchor]
    counts, joins = anchors.items[anchor] > 0, _fits(task, trail.totals[depth], piece)
    factor = loads.factor[anchors.tariff[anchor]] if counts else 0.0
    left = trail.left[below] = trail.left[depth] - (loads.items[piece] if counts else 0)
    for resource in range(len(task.low)):
        trail.totals[below, resource] = trail.totals[depth, resource] + task.usage[piece, resource]
    trail.chosen[depth] = piece
    trail.value[below] = trail.value[depth] - task.reward[_prices(task, anchor), piece]
    stay = kept = 0
    for place in range(trail.length[depth]):
        other, load = candidates[place], adds[place]
        if other == piece:
            trail.spare[below] = trail.spare[depth] - load
            continue
        candidates[stay], adds[stay], stay = other, load, stay + 1
        if task.layout.span[piece, other] <= level and _fits(task, trail.totals[below], other):
            trail.candidates[below, kept], trail.adds[below, kept] = other, load
            if factor:  # without it, a weight may be infinite
                trail.adds[below, kept] += factor * loads.weights[piece, other]
            kept += not counts or loads.items[other] <= left
    joins &= stay < trail.length[depth] and left >= 0
    trail.length[depth], trail.length[below] = stay, kept
    return joins


@inner_part
def _can_fill(task: Packing, totals: Ints, candidates: Ints) -> bool:
    """Whether the candidates could bring each total within its bounds."""
    for resource in range(len(totals)):
        lack, excess = task.low[resource] - totals[resource], totals[resource] - task.high[resource]
        for piece in candidates[: len(candidates) if max(lack, excess) > 0 else 0]:
            lack -= max(0, task.usage[piece, resource])
            excess += min(0, task.usage[piece, resource])
        if max(lack, excess) > 0:
            return False
    return True


@inner_part
def _remedy(task: Packing, totals: Ints, candidates: Ints, taken: Ints) -> int:
    """A candidate that uses a resource whose bounds these pieces would break, if there is any."""
    for resource in range(SIZE + 1, len(totals)):
        total = totals[resource]
        for piece in taken:
            total += task.usage[piece, resource]
        if not task.low[resource] <= total <= task.high[resource]:
            for piece in candidates:
                if task.usage[piece, resource]:
                    return piece
    return SOLVED


@inner_part
def _bound(
    task: Packing, trail: Trail, anchor: int, depth: int, scratch: PackingScratch
) -> tuple[float, int, int]:
    """The node's least reduced cost, and the piece to branch on or else how many are taken."""
    layout, totals, value = task.layout, trail.totals[depth], trail.value[depth]
    candidates = trail.candidates[depth, : trail.length[depth]]
    reward = task.reward[_prices(task, anchor)]
    if not _can_fill(task, totals, candidates):
        return np.inf, SOLVED, 0
    if layout.anchors.items[anchor]:
        factor = layout.loads.factor[layout.anchors.tariff[anchor]]
        gain, branch, trail.length[depth] = pack_under_cap(
            layout.loads, factor, candidates, trail.adds[depth], reward,
            trail.left[depth], trail.spare[depth], value - trail.marks[TO_BEAT], scratch,
        )  # fmt: skip
        return value - gain, branch, 0
    gain, branch, taken = pack_greedily(
        candidates, reward, task.usage[:, SIZE], layout.span, task.widest,
        layout.anchors.level[anchor], task.low[SIZE] - totals[SIZE],
        task.high[SIZE] - totals[SIZE], scratch,
    )  # fmt: skip
    if branch == SOLVED:
        branch = _remedy(task, totals, candidates, scratch.taken[:taken])
    if branch == SOLVED and len(candidates) and not task.keeps_best:
        branch = candidates[0]
    return value - gain, branch, taken


@inner_part
def _keep(
    task: Packing, trail: Trail, depth: int, taken: Ints, reduced: float, found: Found
) -> None:
    count = 0
    for place in range(depth + len(taken)):
        piece = trail.chosen[place] if place < depth else taken[place - depth]
        count += list_bits(task.groups[piece], trail.members[count:])
    if task.keeps_best:
        found.filled[0] -= trail.marks[TO_BEAT] < task.threshold
        trail.marks[TO_BEAT] = np.nextafter(reduced - TIE * abs(reduced), -np.inf)
    trail.marks[FLOOR] = min(trail.marks[FLOOR], reduced, trail.marks[TO_BEAT])
    record(found, trail.members, count, reduced)


@inner_kernel
def advance(task: Packing, trail: Trail, scratch: PackingScratch, found: Found) -> bool:
    """Search on for a while. True at the end."""
    anchors, marks = task.layout.anchors, trail.marks
    anchor, depth, work = trail.at[ANCHOR], trail.at[DEPTH], 0
    while work < WORK_PER_POLL // READS_PER_CANDIDATE:
        work += 1
        if depth < 0:
            anchor += task.stride
            if anchor >= len(task.cost):
                return True
            depth += _start(task, trail, anchor)
            continue
        if trail.length[depth] < 0:
            depth -= 1
            continue
        work += trail.length[depth]
        is_forced = depth < 1 + (anchors.first[anchor] != anchors.second[anchor])
        if is_forced:
            piece = anchors.second[anchor] if depth else anchors.first[anchor]
        else:
            bound, piece, taken = _bound(task, trail, anchor, depth, scratch)
            if trail.at[NODES] == 0:
                marks[ROOT_BOUND], task.viable[anchor] = bound, bound < np.inf
            trail.at[NODES] += 1
            if bound > marks[TO_BEAT] or piece == SOLVED:
                if bound <= marks[TO_BEAT]:
                    _keep(task, trail, depth, scratch.taken[:taken], bound, found)
                depth -= 1
                continue
            if trail.at[NODES] > task.patience:
                marks[FLOOR], depth = min(marks[FLOOR], marks[ROOT_BOUND]), -1
                continue
        joins = _include(task, trail, anchor, depth, piece)
        if is_forced:
            trail.length[depth] = -1
        depth += joins
    trail.at[ANCHOR], trail.at[DEPTH] = anchor, depth
    return False
