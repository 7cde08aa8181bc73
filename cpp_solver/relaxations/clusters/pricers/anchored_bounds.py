"""The most reward that a cluster's candidates can still add, and the candidate to branch on."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_part
from cpp_solver.relaxations.clusters.pricers.anchors import CappedLoads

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
