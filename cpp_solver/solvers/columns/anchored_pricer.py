"""Exact pricing where one distance is a cluster's cost, and for any criterion under a cap."""

import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import list_bits, pack
from cpp_solver.core.context import Context
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.groups import Groups, degrees
from cpp_solver.model.pool import magnitude
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules
from cpp_solver.solvers.columns.pricing import Duals, Found, Priced, record, room_for
from cpp_solver.solvers.location.split import spanning_tree

# --------------------------------------------------------------------------------------------------
# Split the pricing problem by what sets a cluster's cost.
#
# An anchor fixes that: the centre and its farthest member for a radius, the pair for a diameter or
# a dispersion, the shortest edge that is cut for a split, the centre for a p-median. What is left
# is to pack rewards into a cluster, within the rules and without conflicts. Under a cap, a cost
# that is a sum becomes a load, and the anchor fixes the number of members.


class Anchors(NamedTuple):
    """Those of one row are adjacent, by falling level."""

    row: Ints  # of `reach`
    first: Ints  # the two pieces that the cluster holds, which may be the same
    second: Ints
    level: Floats  # no less than the cluster's cost; if it has a load, minus infinity
    items: Ints  # how many it holds, if the cluster has a load; otherwise 0
    tariff: Ints  # the row of `CappedLoads` that then applies


class CappedLoads(NamedTuple):
    """A cluster's load is its members' `own`, plus `factor` times the weights between them."""

    own: Floats  # tariffs by pieces
    factor: Floats  # by tariff; never negative
    weights: Floats
    items: Ints  # in each piece
    mates: Ints  # for each piece all others, by rising weight for each item


NO_LOADS = CappedLoads(
    np.empty((0, 0)),
    np.empty(0),
    np.empty((0, 0)),
    np.empty(0, np.int64),
    np.empty((0, 0), np.int64),
)


class PricingLayout(NamedTuple):
    """Clusters are made of pieces: a node's groups, or for a split some unions of them."""

    holds: Flags  # pieces by groups
    reach: Floats  # rows by pieces: a piece may join if this is within the anchor's level
    span: Floats  # two pieces conflict if this is above the level
    anchors: Anchors
    loads: CappedLoads = NO_LOADS
    tolls: Floats = np.zeros((1, 1))  # rows by pieces: what each member adds to the anchor's cost


def layout_of(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    criterion = problem.criterion
    if criterion.one_pair == "outside":
        return _by_tree_edge(problem, group_of, groups)
    if criterion.one_pair == "inside":
        return _by_pair(problem, group_of, groups)
    if criterion.center is np.maximum:
        return _by_ball(problem, group_of, groups)
    return (_by_count if problem.worst else _by_median)(problem, group_of, groups)


def _by_median(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    tolls = _by_group(np.add, problem.weights, group_of)
    anchors = _levels(np.arange(problem.n), group_of, group_of, np.zeros(problem.n))
    reach = np.zeros(tolls.shape)
    return PricingLayout(_each_alone(groups), reach, _never(groups.apart), anchors, tolls=tolls)


def _by_ball(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    reach = _by_group(np.maximum, problem.weights, group_of)
    center, farthest = np.nonzero(reach >= reach[np.arange(problem.n), group_of, None])
    anchors = _levels(center, group_of[center], farthest, reach[center, farthest])
    return PricingLayout(_each_alone(groups), reach, _never(groups.apart), anchors)


def _by_pair(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    costs = problem.criterion.sign * problem.weights
    np.fill_diagonal(costs, -np.inf if problem.criterion.maximised else 0.0)
    span = _by_group(np.maximum, _by_group(np.maximum, costs, group_of).T, group_of)
    span[groups.apart] = np.inf
    widest = np.maximum.outer(span.diagonal(), span.diagonal())
    first, second = np.nonzero(np.triu((span >= widest) & np.isfinite(span)))
    anchors, span = _levels(first, first, second, span[first, second]), np.maximum(span, widest)
    return PricingLayout(_each_alone(groups), span, span, anchors)


def _by_tree_edge(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    """The pieces are the clusters of single linkage. A cluster's split is the length of the first
    merger that it does not follow: it holds one of those two pieces, and any others of that time.
    """
    count, tree = len(groups.size), spanning_tree(problem.weights, group_of)
    holds = np.eye(2 * count - 1, count, dtype=np.bool_)
    piece_of, parts = np.arange(count), np.empty((count - 1, 2), np.int64)
    others = np.zeros((count - 1, len(holds)), np.bool_)
    for merger, edge in enumerate(reversed(range(count - 1))):
        parts[merger] = piece_of[group_of[[tree.first[edge], tree.second[edge]]]]
        holds[count + merger] = holds[parts[merger]].any(axis=0)
        others[merger, piece_of[~holds[count + merger]]] = True
        piece_of[holds[count + merger]] = count + merger
    members = holds.astype(np.float32)
    apart = members @ groups.apart @ members.T > 0
    row, piece, joins = np.arange(parts.size), parts.ravel(), others.repeat(2, axis=0)
    joins[row, piece] = True
    anchors = _levels(row, piece, piece, -tree.length[: count - 1][::-1].repeat(2))
    return PricingLayout(holds, _never(~joins | apart.diagonal()), _never(apart), anchors)


def _by_count(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    """A row is the centre, if the cost has one, and otherwise the cluster's first group."""
    counts, linear = np.array(problem.rules.member_counts, np.int64), problem.criterion.linear
    leader = group_of if linear is None else np.arange(len(groups.size))
    row, which = np.divmod(np.arange(len(leader) * len(counts)), len(counts))
    if linear is None:
        own, factor = _by_group(np.add, problem.weights, group_of), np.zeros(problem.n)
        barred, tariff = np.zeros(own.shape, np.bool_), row
    else:
        factor = np.array([additive_cost(linear, 1.0, 0.0, m, problem.n) for m in counts])
        outward = np.array([additive_cost(linear, 0.0, 1.0, m, problem.n) for m in counts])
        own = np.outer(factor, groups.inner) + np.outer(outward, degrees(problem, group_of))
        barred, tariff = leader[:, None] > leader, which
    is_mate = ~(groups.apart | _each_alone(groups))
    weights = np.where(is_mate, groups.weights, np.inf)
    loads = CappedLoads(own, factor, weights, groups.items, np.argsort(weights / groups.items))
    level = np.full(len(row), -np.inf)
    anchors = Anchors(row, leader[row], leader[row], level, counts[which], tariff)
    return PricingLayout(_each_alone(groups), _never(barred), _never(groups.apart), anchors, loads)


def _by_group(combine: np.ufunc, matrix: Floats, group_of: Ints) -> Floats:
    """Each row, with the entries of each group combined."""
    order = np.argsort(group_of, kind="stable")
    starts = np.searchsorted(group_of[order], np.arange(group_of.max() + 1))
    return np.ascontiguousarray(combine.reduceat(matrix[:, order], starts, axis=1))


def _levels(row: Ints, first: Ints, second: Ints, level: Floats) -> Anchors:
    order, zeros = np.lexsort((-level, row)), np.zeros(len(row), np.int64)
    return Anchors(row[order], first[order], second[order], level[order], zeros, zeros)


def _each_alone(groups: Groups) -> Flags:
    return np.eye(len(groups.size), dtype=np.bool_)


def _never(barred: Flags) -> Floats:
    """Above every level where barred, and within every level elsewhere."""
    return np.where(barred, np.inf, -np.inf)


# --------------------------------------------------------------------------------------------------
# The most reward that a cluster's candidates can still add, and the candidate to branch on.

SOLVED = -1  # in place of a candidate: the relaxation's choice is a cluster
NEWTON_STEPS = 3


class PackingScratch(NamedTuple):
    taken: Ints  # pieces, or places in the list of candidates
    head: Ints  # of each clique of conflicts
    width: Ints  # the greatest size in each clique
    following: Ints  # by piece: the next of its clique, or -1
    is_candidate: Flags  # by piece; false between calls
    score: Floats  # by place: the least that a candidate adds to the load
    key: Floats


def new_scratch(n: int) -> PackingScratch:
    taken, head, width, following = np.empty((4, n), np.int64)
    return PackingScratch(
        taken, head, width, following, np.zeros(n, np.bool_), np.empty(n), np.empty(n)
    )


@inner_part
def pack_greedily(
    candidates: Ints,
    reward: Floats,
    size: Ints,
    span: Floats,
    widest: Floats,
    level: float,
    need: int,
    room: int,
    scratch: PackingScratch,
) -> tuple[float, int, int]:
    """Dantzig's bound for a knapsack, on candidates by falling reward for their size.

    A cluster holds at most one piece of a clique of conflicts, so a piece that joins a clique
    counts only with the size by which it exceeds the others. Returns the bound, the piece to
    branch on, and how many are `taken`.
    """
    total, branch, taken, cliques = 0.0, SOLVED, 0, 0
    for piece in candidates:
        if room == 0 or (reward[piece] < 0 and need <= 0):
            break
        amount, rival, home = size[piece], SOLVED, -1
        for clique in range(cliques if widest[piece] > level else 0):
            other = scratch.head[clique]
            while other >= 0 and span[piece, other] > level:
                other, rival = scratch.following[other], scratch.head[clique]
            if other < 0:
                home = clique
                break
        if home >= 0:
            amount = max(0, amount - scratch.width[home])
            scratch.width[home] += amount
            scratch.following[piece], scratch.following[rival] = scratch.following[rival], piece
        elif widest[piece] > level:
            scratch.head[cliques], scratch.width[cliques] = piece, amount
            scratch.following[piece], cliques = -1, cliques + 1
        if amount == 0:
            continue
        amount = min(amount, room if reward[piece] >= 0 else need)
        if branch == SOLVED:
            branch = piece if rival == SOLVED and amount < size[piece] else rival
        total += reward[piece] * amount / size[piece]
        scratch.taken[taken], taken = piece, taken + 1
        need, room = need - amount, room - amount
    return total if need <= 0 else -np.inf, branch, taken


@inner_part
def _score(
    loads: CappedLoads,
    factor: float,
    candidates: Ints,
    adds: Floats,
    left: int,
    scratch: PackingScratch,
) -> None:
    """A candidate adds its load so far, and half of its weights to the lightest mates."""
    for piece in candidates:
        scratch.is_candidate[piece] = True
    for place, piece in enumerate(candidates):
        wanted, lightest = left - loads.items[piece] if factor else 0, 0.0
        for mate in loads.mates[piece]:
            if wanted == 0:
                break
            if scratch.is_candidate[mate]:
                amount = min(wanted, loads.items[mate])
                lightest += loads.weights[piece, mate] * amount / loads.items[mate]
                wanted -= amount
        scratch.score[place] = np.inf if wanted else adds[place] + factor * lightest / 2
    for piece in candidates:
        scratch.is_candidate[piece] = False


@inner_part
def _choose(
    candidates: Ints, items: Ints, reward: Floats, price: float, left: int, scratch: PackingScratch
) -> tuple[float, float]:
    """The load and reward of the `left` best items, if a unit of load has this price."""
    key, best = scratch.key, scratch.taken
    held = 0
    for place, piece in enumerate(candidates):
        score = scratch.score[place]
        key[place] = score if max(price, score) == np.inf else price * score - reward[piece]
        key[place] /= items[piece]
        if held < left or key[place] < key[best[held - 1]]:
            held = min(held + 1, left)
            rank = held - 1
            while rank > 0 and key[best[rank - 1]] > key[place]:
                best[rank], rank = best[rank - 1], rank - 1
            best[rank] = place
    load = gain = 0.0
    for place in best[:held]:
        piece = candidates[place]
        amount = min(left, items[piece])
        load += scratch.score[place] * amount / items[piece]
        gain += reward[piece] * amount / items[piece]
        left -= amount
        if left == 0:
            _rule_by_excess(candidates, items, key, key[place])
            return load, gain
    return np.inf, gain


@inner_part
def _rule_by_excess(candidates: Ints, items: Ints, key: Floats, last: float) -> None:
    """Turn each key into the least that it costs to insist on that candidate."""
    for place, piece in enumerate(candidates):
        key[place] = (key[place] - last) * items[piece]


@inner_part
def _keep_within(candidates: Ints, adds: Floats, slack: float, scratch: PackingScratch) -> int:
    kept = 0
    for place in range(len(candidates)):
        if scratch.key[place] <= slack:
            candidates[kept], adds[kept] = candidates[place], adds[place]
            scratch.score[kept], kept = scratch.score[place], kept + 1
    return kept


@inner_part
def pack_under_cap(
    loads: CappedLoads,
    factor: float,
    candidates: Ints,
    adds: Floats,
    reward: Floats,
    left: int,
    spare: float,
    wanted: float,
    scratch: PackingScratch,
) -> tuple[float, int, int]:
    """The Lagrangian bound on `left` more items that add no more than `spare` to the load.

    The price of load comes from Newton's method, between a choice that fits and one that does
    not. Returns the bound, the piece to branch on, and how many candidates are left at the front
    of the list: the others cannot fit, or cannot earn the reward that is `wanted`.
    """
    if left == 0:
        return 0.0 if spare >= 0 else -np.inf, SOLVED, 0
    _score(loads, factor, candidates, adds, left, scratch)
    price, light, poor, heavy, rich = np.inf, 0.0, 0.0, 0.0, 0.0
    bound, branch = np.inf, SOLVED
    for step in range(2 + NEWTON_STEPS):
        load, gain = _choose(candidates, loads.items, reward, price, left, scratch)
        if step == 0 and load > spare:
            return -np.inf, SOLVED, 0
        here = gain + price * (spare - load) if step else np.inf
        if here < bound:
            bound, branch = here, candidates[scratch.taken[0]]
        if bound < wanted:
            break
        slack = here - wanted if step else spare - load
        candidates = candidates[: _keep_within(candidates, adds, slack, scratch)]
        if load > spare:
            heavy, rich = load, gain
        elif step == 1:
            break
        else:
            light, poor = load, gain
        price = max(0.0, (rich - poor) / (heavy - light)) if step else 0.0
    return bound, branch, len(candidates)


# --------------------------------------------------------------------------------------------------
# Branch-and-bound for the best cluster of each anchor: a candidate is in, and then it is out.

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


# --------------------------------------------------------------------------------------------------
# Exact pricing where one distance is a cluster's cost, and for any criterion under a cap.

MAX_ITEMS = 1000  # there is an anchor for each pair
FIRST_PATIENCE, PATIENCE_GROWTH = 40, 16  # nodes for each anchor
GUESS_WORK = WORK_PER_POLL // 20  # anchors times pieces
MAX_LISTED = 200_000  # most clusters of an anchor cost the same, so a longer list is slow to use
ENDLESS = 2**62
CLEARLY_NEGATIVE = -1e-6


class AnchoredPricer:
    """For the aggregate `worst`, clusters cost nothing, and those dearer than the cap are out."""

    name = "anchored pricer"
    takes_cuts = False
    lists = True

    @staticmethod
    def serves(problem: Problem) -> bool:
        criterion = problem.criterion
        has_anchor = criterion.one_pair is not None or criterion.center is not None
        return (has_anchor or (criterion.additive and problem.worst)) and problem.n <= MAX_ITEMS

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.problem, self.layout = problem, layout_of(problem, group_of, groups)
        self.usage, self.low, self.high = _resources(problem.rules, self.layout.holds[:, group_of])
        self.groups = pack(self.layout.holds)
        others = ~np.eye(len(self.usage), dtype=np.bool_)
        self.widest = self.layout.span.max(axis=1, where=others, initial=-np.inf)
        self.rng = np.random.default_rng(len(self.usage))
        self.limit_cost(math.inf)

    def limit_cost(self, cap: float) -> None:
        self.cap = cap + 10 * ROUNDING * magnitude(self.problem, cap)
        self.viable = np.tile(self.layout.anchors.level <= cap, (len(self.low), 1))

    def least_cost_above(self, cap: float) -> float:
        """Where one distance is the cost, there are only so many."""
        anchors = self.layout.anchors
        if anchors.items.any():
            return math.nextafter(cap, math.inf)
        return float(anchors.level.min(initial=math.inf, where=anchors.level > cap))

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        """Anchors of nearly the same level give nearly the same cluster, so skip most at first."""
        stride = 1 + int(self.viable.sum()) * len(self.usage) // GUESS_WORK
        while True:
            found = self._search(duals, CLEARLY_NEGATIVE, FIRST_PATIENCE, context, stride=stride)
            if len(found.clusters) or stride == 1:
                return found.clusters
            stride = max(1, stride // PATIENCE_GROWTH)

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        """The floor is exact only if no cluster is clearly worth adding."""
        patience = FIRST_PATIENCE
        while patience < ENDLESS and context.budget.remains():
            patience *= PATIENCE_GROWTH
            threshold = min(-tolerance, CLEARLY_NEGATIVE)
            priced = self._search(duals, threshold, patience, context)
            if len(priced.clusters):
                return priced
            if priced.floor >= threshold:
                if threshold == -tolerance:
                    return priced
                break
        return self._search(duals, -tolerance, ENDLESS, context)

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Priced:
        priced = self._search(duals, threshold, ENDLESS, context, min(limit, MAX_LISTED))
        return priced._replace(complete=priced.floor > -np.inf)

    def _search(
        self,
        duals: Duals,
        threshold: float,
        patience: int,
        context: Context,
        limit: int = 0,
        stride: int = 1,
    ) -> Priced:
        """With no `limit`, only the best cluster of each row and type."""
        layout, (pieces, resources) = self.layout, self.usage.shape
        found = room_for(limit or len(layout.reach) * len(self.low) + 1, len(duals.item))
        scratch, floor = new_scratch(pieces), threshold
        reward = layout.holds @ duals.item - layout.tolls
        relief = self.usage.sum(axis=0, where=self.usage < 0)
        order = np.argsort(-reward / self.usage[:, SIZE], kind="stable")
        level = np.zeros(len(layout.anchors.row)) if self.problem.worst else layout.anchors.level
        for low, high, viable, by_type in zip(
            self.low, self.high, self.viable, duals.by_type, strict=True
        ):
            task = Packing(
                layout, self.groups, self.widest, self.usage, low, high, high - relief, viable,
                level - (duals.cluster + by_type), self.cap, reward, order,
                float(threshold), not limit, patience, stride,
            )  # fmt: skip
            before = -1 - int(self.rng.integers(stride))
            trail, ended = new_trail(pieces, resources, float(threshold), before), False
            while not ended:
                ended = advance(task, trail, scratch, found)
                if found.is_full or not (ended or context.budget.remains()):
                    return Priced(found.clusters, -np.inf)
            floor = min(floor, float(trail.marks[FLOOR]))
        return Priced(found.clusters, floor)


def _resources(rules: Rules, members: Flags) -> tuple[Ints, Ints, Ints]:
    """The pieces' usage, and its bounds by type.

    A wish is one more resource, which its owner takes and those it names give: none may be lacking.
    """
    owner = rules.wishes.owner
    gives = (members @ rules.wanted.T).astype(np.int64)
    usage = np.hstack((members @ rules.usage, gives - members[:, owner]))
    extra = np.zeros((len(rules.low), len(owner)), np.int64)
    return usage, np.hstack((rules.low, extra)), np.hstack((rules.high, extra + rules.n))
