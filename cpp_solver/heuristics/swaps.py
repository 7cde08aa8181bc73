"""The kernel that anneals any criterion under any rules, by moving and swapping groups.

Clusters live in slots. Breaking a rule is allowed, at a price that follows the need.
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel, vector_kernel
from cpp_solver.core.random import advance, below, fraction
from cpp_solver.criteria.costs import Cost, additive_cost, cluster_cost
from cpp_solver.model.groups import Groups

NOBODY = -1
TOURNAMENT = 32
CHECK_EVERY = 64  # steps between looks at the whole partition
PRICE_UP, PRICE_DOWN = 1.1, 0.95
SLACK_SHARE = 0.05  # with the worst aggregate, how much the other clusters count
BEST, PRICE, VIOLATION, CEILING = range(4)  # the entries of `Slots.gauges`


class Setting(NamedTuple):
    cost: Cost
    additive: bool
    worst: bool
    weights: Floats  # between items
    group_of: Ints
    groups: Groups
    degree: Floats  # of each group: its items' rows, summed
    foes_start: Ints  # the groups apart from g are `foes[foes_start[g]:foes_start[g + 1]]`
    foes: Any
    near: Ints  # each group's nearest groups; no columns if clusters are large
    low: Ints  # each slot's bounds on size
    high: Ints
    required: int  # the slots from this one on may be empty


class Slots(NamedTuple):
    slot_of: Ints
    place: Ints  # of each group in its slot's `members`
    members: Any
    length: Ints
    size: Ints
    items: Ints
    within: Floats
    degree: Floats
    cost: Floats
    pull: Floats  # slots by groups: the weight between them; no rows if clusters are small
    best: Ints
    gauges: Floats
    scratch: Ints


@inner_kernel
def _misfit(setting: Setting, slot: int, size: int) -> int:
    short = setting.low[slot] - size
    if slot >= setting.required:
        short = min(short, size)
    return max(0, short, size - setting.high[slot])


@inner_kernel
def _foes_in(setting: Setting, slots: Slots, group: int, slot: int) -> int:
    found = 0
    for entry in range(setting.foes_start[group], setting.foes_start[group + 1]):
        found += slots.slot_of[setting.foes[entry]] == slot
    return found


@inner_kernel
def _pull(setting: Setting, slots: Slots, group: int, slot: int) -> float:
    if len(slots.pull):
        return slots.pull[slot, group] + setting.groups.inner[group]
    total = setting.groups.inner[group]
    for place in range(slots.length[slot]):
        total += setting.groups.weights[group, np.uint32(slots.members[slot, place])]
    return total


@inner_kernel
def _trial(
    setting: Setting, slots: Slots, slot: int, leaving: int, joining: int
) -> tuple[float, int]:
    """The slot's cost, and the change in its violation, if these groups left and joined."""
    groups = setting.groups
    within, degree = slots.within[slot], slots.degree[slot]
    items, size, foes = slots.items[slot], slots.size[slot], 0
    for group, sign in ((leaving, -1), (joining, 1)):
        if group != NOBODY:
            within += sign * _pull(setting, slots, group, slot)
            degree += sign * setting.degree[group]
            items += sign * groups.items[group]
            size += sign * groups.size[group]
            foes += sign * _foes_in(setting, slots, group, slot)
    if leaving != NOBODY and joining != NOBODY:
        within -= groups.weights[leaving, joining]
        if len(setting.foes):
            foes -= groups.apart[leaving, joining]
    violation = foes + _misfit(setting, slot, size) - _misfit(setting, slot, slots.size[slot])
    if setting.worst and items == 0:
        return -np.inf, violation
    if setting.additive:
        return additive_cost(setting.cost, within, degree, items, len(setting.weights)), violation
    return _listed_cost(setting, slots, slot, leaving, joining), violation


@vector_kernel
def _listed_cost(setting: Setting, slots: Slots, slot: int, leaving: int, joining: int) -> float:
    count = 0
    for item, group in enumerate(setting.group_of):
        if group == joining or (slots.slot_of[group] == slot and group != leaving):
            slots.scratch[count] = item
            count += 1
    return cluster_cost(setting.cost, setting.weights, slots.scratch[:count])


@vector_kernel
def transfer(setting: Setting, slots: Slots, group: int, target: int) -> None:
    """Keep every tally up to date, but for the costs. A group in no slot just joins."""
    groups, source = setting.groups, slots.slot_of[group]
    for slot, sign in ((source, -1), (target, 1)):
        if slot == NOBODY:
            continue
        slots.within[slot] += sign * _pull(setting, slots, group, slot)
        before = _misfit(setting, slot, slots.size[slot])
        slots.size[slot] += sign * groups.size[group]
        slots.gauges[VIOLATION] += _misfit(setting, slot, slots.size[slot]) - before
        slots.gauges[VIOLATION] += sign * _foes_in(setting, slots, group, slot)
        slots.degree[slot] += sign * setting.degree[group]
        slots.items[slot] += sign * groups.items[group]
        slots.length[slot] += sign
        if sign < 0:
            last = slots.members[slot, slots.length[slot]]
            slots.members[slot, slots.place[group]], slots.place[last] = last, slots.place[group]
        else:
            slots.slot_of[group], slots.place[group] = slot, slots.length[slot] - 1
            slots.members[slot, slots.place[group]] = group
        if len(slots.pull):
            pull, row = slots.pull[slot], groups.weights[group]
            for other in range(len(row)):
                pull[other] += sign * row[other]


@vector_kernel
def fill(setting: Setting, slots: Slots, slot_of: Ints) -> None:
    """Place every group in empty slots."""
    for slot in range(len(slots.size)):
        slots.gauges[VIOLATION] += _misfit(setting, slot, 0)
    for group, slot in enumerate(slot_of):
        transfer(setting, slots, group, slot)
    for slot in range(len(slots.size)):
        slots.cost[slot] = _trial(setting, slots, slot, NOBODY, NOBODY)[0]


@inner_kernel
def _energy(setting: Setting, slots: Slots, cost: float) -> float:
    if not setting.worst:
        return cost
    excess = cost - slots.gauges[CEILING] if cost > -np.inf else 0.0
    return max(excess, SLACK_SHARE * excess)


@vector_kernel
def _take_stock(setting: Setting, slots: Slots, allowance: float, top_price: float) -> None:
    """Keep a valid partition if it is the best, and steer the price of breaking a rule."""
    gauges = slots.gauges
    factor = PRICE_UP if gauges[VIOLATION] > allowance else PRICE_DOWN
    gauges[PRICE] = min(top_price, max(1e-9 * top_price, gauges[PRICE] * factor))
    if gauges[VIOLATION] > 0:
        return
    value = -np.inf if setting.worst else 0.0
    for slot, cost in enumerate(slots.cost):
        if slots.length[slot]:
            value = max(value, cost) if setting.worst else value + cost
    if value < gauges[BEST]:
        gauges[BEST], gauges[CEILING] = value, value - 0.1 * abs(value)
        for group, slot in enumerate(slots.slot_of):
            slots.best[group] = slot


@inner_kernel
def _next_too_small(setting: Setting, slots: Slots, slot: int) -> int:
    for _ in range(len(slots.size)):
        slot = slot + 1 if slot + 1 < len(slots.size) else 0
        if slots.size[slot] < setting.low[slot] and _misfit(setting, slot, slots.size[slot]):
            break
    return slot


@inner_kernel
def _mate(setting: Setting, slots: Slots, group: int, target: int, seed: int) -> int:
    """A member of the target to swap with: with a table, the best of a random run of them."""
    length = slots.length[target]
    place = below(seed, length)
    mate, least = slots.members[target, place], np.inf
    if len(slots.pull):
        here, there = slots.pull[slots.slot_of[group]], slots.pull[target]
        row = setting.groups.weights[group]
        for _ in range(min(length // 2, TOURNAMENT)):
            other = np.uint32(slots.members[target, place])
            rise = here[other] - there[other] - 2 * row[other]
            if rise < least:
                mate, least = other, rise
            place = place + 1 if place + 1 < length else 0
    return mate


@vector_kernel
def walk(
    setting: Setting,
    slots: Slots,
    temperature: float,
    allowance: float,
    top_price: float,
    steps: int,
    seed: int,
) -> int:
    """Count the uphill steps taken. About `allowance` of violation is put up with."""
    slot_of, size = slots.slot_of, setting.groups.size
    count, reach = setting.near.shape
    group, uphill, needy = below(seed, count), 0, below(advance(seed), len(slots.size))
    for step in range(steps):
        if step % CHECK_EVERY == 0:
            _take_stock(setting, slots, allowance, top_price)
            if slots.gauges[VIOLATION] > 0:
                needy = _next_too_small(setting, slots, needy)
        group = group + 1 if group + 1 < count else 0
        kind, seed = below(advance(seed), 16), advance(advance(seed))
        source = slot_of[group]
        if reach and kind > 1:
            target = slot_of[setting.near[group, below(seed, reach)]]
        elif kind % 2:
            target = slot_of[below(seed, count)]
        elif slots.gauges[VIOLATION] > max(0.0, allowance) and below(advance(seed), 2):
            target = needy
        else:
            target = below(seed, len(slots.size))
        if target == source or slots.length[target] + 1 >= slots.members.shape[1]:
            continue
        fits = slots.size[source] - size[group] >= setting.low[source]
        fits |= slots.size[target] + size[group] <= setting.low[target]
        fits &= slots.size[target] + size[group] <= setting.high[target]
        mate, seed = NOBODY, advance(seed)
        if slots.length[target] and below(seed, 8) < (3 if fits else 7):
            seed = advance(seed)
            mate = _mate(setting, slots, group, target, seed)
        source_cost, source_change = _trial(setting, slots, source, group, mate)
        target_cost, target_change = _trial(setting, slots, target, mate, group)
        rise = _energy(setting, slots, source_cost) - _energy(setting, slots, slots.cost[source])
        rise += _energy(setting, slots, target_cost) - _energy(setting, slots, slots.cost[target])
        rise += slots.gauges[PRICE] * (source_change + target_change)
        if rise > 0:
            seed = advance(seed)
            if rise > 12 * temperature or fraction(seed) > np.exp(-rise / temperature):
                continue
            uphill += 1
        transfer(setting, slots, group, target)
        if mate != NOBODY:
            transfer(setting, slots, mate, source)
        slots.cost[source], slots.cost[target] = source_cost, target_cost
    _take_stock(setting, slots, allowance, top_price)
    return uphill
