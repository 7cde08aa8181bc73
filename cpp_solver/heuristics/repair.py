"""Searches that each mend one kind of broken rule: apart pairs, tight totals and unmet wishes."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.heuristics.cooling import EXPONENTIAL
from cpp_solver.heuristics.slots import (
    NOBODY,
    Adjacency,
    Change,
    Loads,
    PairRules,
    Slots,
    is_unmet,
    misfit_rise,
    relabel,
    reload,
    reseat,
)
from cpp_solver.model.run import Run

# --------------------------------------------------------------------------------------------------
# Part the apart pairs: a greedy colouring, then TabuCol (Hertz and de Werra, 1987).

# A move may not be undone for up to so many steps, and this many more for each group in conflict.
TENURE, TENURE_PER_CONFLICT = 10, 0.6
SWEEPS_PER_POLL = 25  # at least: a step reads every group, so a large problem's sweeps are cut


class Coloring(NamedTuple):
    apart: Adjacency
    slot_of: Ints
    conflicts: Any  # groups by slots: how many there the group must be apart from
    tabu_until: Any  # groups by slots


def recolored(run: Run, apart: Adjacency, slot_of: Ints, slots: int, sweeps: int) -> Ints:
    """Leave few conflicts or none, and the other groups in their slots. Sizes are ignored."""
    n = len(slot_of)
    coloring = Coloring(apart, np.full(n, NOBODY), *np.zeros((2, n, slots), np.int32))
    _color_greedily(coloring, slot_of, np.empty(n, np.int64))
    stride = 1 + WORK_PER_POLL // (n * (1 + slots // 8))
    steps = sweeps * min(n, 1 + stride // SWEEPS_PER_POLL)
    for step in range(0, steps, stride):
        last = min(steps, step + stride)
        if not run.budget.remains() or _search(coloring, step, last, new_seed(run.rng)):
            break
    return coloring.slot_of


@inner_part
def _paint(coloring: Coloring, group: int, slot: int) -> None:
    apart, old = coloring.apart, coloring.slot_of[group]
    coloring.slot_of[group] = slot
    for entry in range(apart.start[group], apart.start[group + 1]):
        coloring.conflicts[apart.entries[entry], slot] += 1
        coloring.conflicts[apart.entries[entry], old] -= old >= 0


@inner_kernel
def _color_greedily(coloring: Coloring, wanted: Ints, queue: Ints) -> None:
    """In breadth-first order, which never fails where two colours are enough."""
    apart, slot_of, conflicts, _ = coloring
    queued, slots, head, tail = NOBODY - 1, conflicts.shape[1], 0, 0
    for root in range(len(wanted)):
        if slot_of[root] == NOBODY:
            queue[tail], tail = root, tail + 1
        while head < tail:
            group, head = queue[head], head + 1
            best = wanted[group]
            for turn in range(slots):
                slot = (wanted[group] + turn) % slots
                best = slot if conflicts[group, slot] < conflicts[group, best] else best
            slot_of[group] = NOBODY
            _paint(coloring, group, best)
            for other in apart.entries[apart.start[group] : apart.start[group + 1]]:
                if slot_of[other] == NOBODY:
                    slot_of[other], queue[tail], tail = queued, other, tail + 1


@inner_kernel
def _search(coloring: Coloring, first_step: int, last_step: int, seed: int) -> bool:
    """Make the best move that is not tabu, in each step. Say whether no conflict is left."""
    _, slot_of, conflicts, tabu_until = coloring
    for step in range(first_step, last_step):
        least, mover, target, pair_rules, in_conflict = len(slot_of), NOBODY, NOBODY, 0, 0
        for group, own in enumerate(slot_of):
            if conflicts[group, own] == 0:
                continue
            in_conflict += 1
            for slot in range(conflicts.shape[1]):
                rise = conflicts[group, slot] - conflicts[group, own]
                if rise <= least and slot != own and tabu_until[group, slot] <= step:
                    least, pair_rules, seed = (
                        rise,
                        pair_rules + 1 if rise == least else 1,
                        advance(seed),
                    )
                    if below(seed, pair_rules) == 0:
                        mover, target = group, slot
        if in_conflict == 0:
            return True
        if mover != NOBODY:
            seed = advance(seed)
            tenure = 1 + below(seed, TENURE) + int(TENURE_PER_CONFLICT * in_conflict)
            tabu_until[mover, slot_of[mover]] = step + tenure
            _paint(coloring, mover, target)
    return False


# --------------------------------------------------------------------------------------------------
# Meet tight bounds on a resource by exchanging whole sets of groups between two slots.
#
# Single moves and swaps seldom hit a narrow window. The set is a subset sum, found by meeting in
# the middle (Horowitz and Sahni, 1974), so the magnitude of the weights does not matter.

MOVERS = (14, 24)  # groups that may take part in an exchange: a quick try, and a thorough one
TRIES_PER_SLOT = 4
CHANCE = 0.3  # how far the choice of a partner is blurred, in shares of the best one's room


def rebalanced(run: Run, loads: Loads, weights: Floats, slot_of: Ints, free: Flags) -> Ints:
    """Only `free` groups move, and those that the `weights` between groups bind least."""
    slot_of, usage = slot_of.copy(), loads.usage[:-1]
    total = np.zeros_like(loads.low)
    np.add.at(total, slot_of, usage)
    in_use = (total[:, :1] > 0) | (np.arange(len(total)) < loads.required)[:, None]
    low, high = loads.low * in_use, loads.high * in_use
    for _ in range(TRIES_PER_SLOT * len(total)):
        misfit = (np.maximum(low - total, total - high) * loads.scale).clip(0)
        if not (misfit.any() and run.budget.remains()):
            break
        slot, resource = np.unravel_index(
            (misfit * run.rng.random(misfit.shape)).argmax(), low.shape
        )
        least, most = (bound[:, resource] - total[:, resource] for bound in (low, high))
        partner = _partner(run, int(slot), least, most)
        # What the slot should gain: so much that both fit, or else as near to that as it fits.
        window = np.clip((-most[partner], -least[partner]), least[slot], most[slot])
        movers = np.flatnonzero(free & ((slot_of == slot) | (slot_of == partner)))
        gives = np.where(slot_of[movers] == slot, -1, 1)
        nearer = _mean_weights(weights, movers, slot_of == slot)
        regret = gives * (nearer - _mean_weights(weights, movers, slot_of == partner))
        # With a large random factor, the other resources must cancel for a sum to be small.
        factor = run.rng.integers(1 << 50, 1 << 56, len(loads.scale))
        factor[resource] = 1
        gain, order = gives * (usage[movers] @ factor), np.argsort(regret)
        for pick in (order[:count] for count in MOVERS):
            if (chosen := _cheapest_subset(gain[pick], regret[pick], *window)) is not None:
                moved = pick[chosen]
                slot_of[movers[moved]] = np.where(gives[moved] > 0, slot, partner)
                total[[slot, partner]] += np.outer((1, -1), gives[moved] @ usage[movers[moved]])
                break
    return slot_of


def _partner(run: Run, slot: int, least: Ints, most: Ints) -> int:
    """A slot with much room to make up for this one, given what each may gain."""
    room = (most if most[slot] < 0 else -least).astype(float)
    room += CHANCE * (room.max() + 1) * run.rng.exponential(size=len(room))
    room[slot] = -np.inf
    return int(room.argmax())


def _mean_weights(weights: Floats, groups: Ints, members: Flags) -> Floats:
    return weights[np.ix_(groups, members)].sum(axis=1) / max(1, members.sum())


def _cheapest_subset(value: Ints, cost: Floats, low: int, high: int) -> Flags | None:
    """A cheap one among those whose values add up to between `low` and `high`."""
    half = len(value) // 2
    sums, costs = _subset_sums(value[:half]), _subset_sums(cost[:half])
    other_sums, other_costs = _subset_sums(value[half:]), _subset_sums(cost[half:])
    order = np.lexsort((other_costs, other_sums))
    match = order[np.searchsorted(other_sums[order], low - sums).clip(max=len(order) - 1)]
    sums += other_sums[match]
    costs = np.where((low <= sums) & (sums <= high), costs + other_costs[match], np.inf)
    best = int(costs.argmin())
    if costs[best] == np.inf:
        return None
    return (best | int(match[best]) << half) >> np.arange(len(value)) & 1 > 0


def _subset_sums(values: np.ndarray) -> np.ndarray:
    """Indexed by the subset's bits."""
    sums = np.zeros(1 << len(values), values.dtype)
    for bit, value in enumerate(values):
        sums[1 << bit : 2 << bit] = sums[: 1 << bit] + value
    return sums


# --------------------------------------------------------------------------------------------------
# Grant the wishes that annealing leaves unmet, by a search that looks at nothing else.
#
# Among thousands of items, a random move all but never grants the last few wishes. So each step
# here draws one unmet wish, as focused Metropolis search does for satisfiability. It tries every
# way to bring the owner and a wanted group together, alone or in a swap, and draws one of them by
# the heat-bath rule. A move mostly leaves another wish unmet, so the fault wanders until it finds a
# gap.

# In unmet wishes. From about 0.37 on, the faults breed faster than they vanish.
TEMPERATURE = 0.3
GUMBEL = -np.log(EXPONENTIAL)  # the least of rises that are each lowered by such a draw is a sample
PATIENCE = 200  # steps without progress, for each wish
SWAP_WORK = 100


class Unmet(NamedTuple):
    """The unmet wishes, and some that have been met since they were listed."""

    wishes: Ints
    is_listed: Flags


def grant_wishes(run: Run, slots: Slots, loads: Loads, pair_rules: PairRules) -> None:
    """Change the partition in `slots` until each wish is met, or for long no more are."""
    count = fewest = len(pair_rules.penalty_weight)
    unmet = Unmet(np.arange(count), np.ones(count, np.bool_))
    waited, patience = 0, PATIENCE * count
    swaps_per_step = 2 * len(pair_rules.wishes.wanted) / count * slots.length.max()
    steps = 1 + int(min(count, WORK_PER_POLL / SWAP_WORK / swaps_per_step))
    while count and waited < patience and run.budget.remains():
        count = _take_steps(slots, loads, pair_rules, unmet, count, steps, new_seed(run.rng))
        waited = 0 if count < fewest else waited + steps
        fewest = min(fewest, count)


@inner_kernel
def _take_steps(
    slots: Slots,
    loads: Loads,
    pair_rules: PairRules,
    unmet: Unmet,
    count: int,
    steps: int,
    seed: int,
) -> int:
    """`count` is the length of the list of unmet wishes. Return its new length."""
    wishes, slot_of = pair_rules.wishes, slots.slot_of
    while count and steps:
        seed = advance(seed)
        place = below(seed, count)
        wish = unmet.wishes[place]
        if not is_unmet(wishes, slot_of, wish):
            count -= 1
            unmet.wishes[place], unmet.is_listed[wish] = unmet.wishes[count], False
            continue
        steps -= 1
        least, group, target, mate = 0.0, NOBODY, NOBODY, NOBODY
        for wanted in wishes.wanted[wishes.start[wish] : wishes.start[wish + 1]]:
            for guest, host in ((wishes.owner[wish], wanted), (wanted, wishes.owner[wish])):
                rise, leaving, seed = _draw_mate(slots, loads, pair_rules, guest, host, seed)
                if rise < least:
                    least, group, target, mate = rise, guest, slot_of[host], leaving
        if group != NOBODY:
            _exchange(slots, loads, Change(slot_of[group], group, mate), target)
            count = _list_unmet(pair_rules, slot_of, unmet, count, group)
            count = _list_unmet(pair_rules, slot_of, unmet, count, mate)
    return count


@inner_part
def _draw_mate(
    slots: Slots, loads: Loads, pair_rules: PairRules, guest: int, host: int, seed: int
) -> tuple[float, int, int]:
    """Draw who makes way for the guest beside its host, if anyone.

    Return the rise in violation less its random allowance, that mate, and the next seed.
    """
    slot_of = slots.slot_of
    source, target = slot_of[guest], slot_of[host]
    length, least, best = slots.length[target], np.inf, NOBODY
    may_move_alone = slots.length[source] > 1 and length + 2 < slots.members.shape[1]
    own_rise = relabel(pair_rules, slot_of, guest, target)[1]
    for place in range(length + may_move_alone):
        mate = int(slots.members[target, place]) if place < length else NOBODY
        misfit = misfit_rise(loads, Change(source, guest, mate))
        misfit += misfit_rise(loads, Change(target, mate, guest))
        if mate == host or misfit > 0:
            continue
        seed = advance(seed)
        rise = own_rise + misfit + relabel(pair_rules, slot_of, mate, source)[1]
        rise -= TEMPERATURE * GUMBEL[below(seed, len(GUMBEL))]
        if mate != NOBODY:
            slot_of[mate] = target
        if rise < least:
            least, best = rise, mate
    slot_of[guest] = source
    return least, best, seed


@inner_part
def _exchange(slots: Slots, loads: Loads, change: Change, target: int) -> None:
    source, group, mate = change
    for each in (change, Change(target, mate, group)):
        reload(loads, each)
        reseat(slots, each)
    slots.slot_of[group] = target
    if mate != NOBODY:
        slots.slot_of[mate] = source


@inner_part
def _list_unmet(pair_rules: PairRules, slot_of: Ints, unmet: Unmet, count: int, moved: int) -> int:
    """Add to the list the wishes that this group's move has left unmet."""
    if moved != NOBODY:
        for wish in pair_rules.stakes.entries[
            pair_rules.stakes.start[moved] : pair_rules.stakes.start[moved + 1]
        ]:
            if not unmet.is_listed[wish] and is_unmet(pair_rules.wishes, slot_of, wish):
                unmet.wishes[count], unmet.is_listed[wish] = wish, True
                count += 1
    return count
