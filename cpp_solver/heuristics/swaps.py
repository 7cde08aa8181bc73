"""The kernel that anneals any criterion under any rules, by moving and swapping groups.

Breaking a rule is allowed at a price, which rises while the violation is above an allowance and
falls otherwise (strategic oscillation).
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.random import advance, below
from cpp_solver.heuristics.cooling import Stage, tolerated
from cpp_solver.heuristics.proposals import (
    Guide,
    choose_mate,
    choose_target,
    next_needy,
    wants_swap,
)
from cpp_solver.heuristics.scanning import scan
from cpp_solver.heuristics.slot_costs import Costs, cost_after, update_reaches, update_sums
from cpp_solver.heuristics.slots import NOBODY, Change, Slots, reseat
from cpp_solver.heuristics.violations import Loads, Ties, misfit_rise, press, relabel, reload
from cpp_solver.model.rules import misfit

FEWEST_STEPS = 64  # between two looks at the price; otherwise half a sweep, which it takes to act
SCANS_PER_DRAW = 16
PRICE_UP, PRICE_DOWN = 1.1, 0.95
FIRST_PRICE = 3  # temperatures
PRESSING, PRESSING_IN_REPAIR = 0.01, 0.002  # the rate at which urgencies change
STRICT_FROM = 0.7  # the progress at which the allowance has fallen to nothing
# With the aggregate worst, a cluster counts in full above a ceiling this far below the best value,
# and by this share beneath it.
CEILING_DROP, SLACK_SHARE = 0.1, 0.05

GAUGES = np.dtype(
    [
        ("worst", np.bool_),  # the aggregate
        ("repairs", np.bool_),  # costs count for nothing, and the first valid partition ends it
        ("scans", np.bool_),  # see `scanning.py`
        ("min_clusters", np.int64),
        ("max_clusters", np.int64),
        ("leniency", np.float64),  # the allowance, for each unit of progress to `STRICT_FROM`
        ("least_price", np.float64),
        ("top_price", np.float64),
        ("price", np.float64),
        ("clusters", np.int64),  # slots in use
        ("broken", np.int64),  # conflicts, unmet wishes, and clusters too many or too few
        ("violation", np.float64),  # that and the slots' misfits, at the last look
        ("best", np.float64),  # the value of `Walk.best`
        ("ceiling", np.float64),
    ],
    align=True,
)


class Walk(NamedTuple):
    slots: Slots
    costs: Costs
    loads: Loads
    ties: Ties
    guide: Guide
    gauges: Any  # a record of `GAUGES`
    best: Ints  # each group's slot in the best valid partition so far


@inner_kernel
def fill(walk: Walk, slot_of: Ints) -> None:
    """Place every group. The slots must be empty, and their tallies zero."""
    slots, costs, gauges = walk.slots, walk.costs, walk.gauges
    gauges.broken = len(walk.ties.apart.entries) // 2  # as all groups are together, in no slot
    for group, slot in enumerate(slot_of):
        gauges.broken += relabel(walk.ties, slots.slot_of, group, slot)[0]
        _apply(walk, Change(slot, NOBODY, group))
    gauges.clusters = 0
    for slot in range(len(slots.length)):
        reload(walk.loads, Change(slot, NOBODY, NOBODY))
        if not gauges.repairs:
            costs.of_slot[slot] = cost_after(costs, slots, Change(slot, NOBODY, NOBODY))
            update_reaches(costs.reaches, slots, slot)
        gauges.clusters += slots.length[slot] > 0
    gauges.broken += misfit(gauges.clusters, gauges.min_clusters, gauges.max_clusters)


@inner_kernel
def take_steps(walk: Walk, stage: Stage, seed: int) -> int:
    """Try a move of each group in turn, and count the uphill moves taken."""
    slots, gauges, count = walk.slots, walk.gauges, len(walk.best)
    group, needy, uphill, temperature = below(seed, count), NOBODY, 0, stage.temperature
    has_fallen, next_look = False, 0
    if stage.progress == 0:
        gauges.price = FIRST_PRICE * temperature
    for step in range(stage.steps + 1):
        if has_fallen or step in (next_look, stage.steps):
            has_fallen = False
            _take_stock(walk)
            if step == stage.steps or (gauges.repairs and gauges.violation == 0):
                break
        if step == next_look:
            next_look += max(FEWEST_STEPS, count // 2)
            is_too_far = _steer(walk, stage.progress + step * stage.pace)
            needy = next_needy(walk.loads, needy) if is_too_far else NOBODY
        temperature *= stage.cooling
        group = group + 1 if group + 1 < count else 0
        threshold, seed = tolerated(temperature, advance(seed)), advance(advance(seed))
        if gauges.scans and below(seed, SCANS_PER_DRAW if gauges.violation == 0 else 2):
            seed = advance(seed)
            target, mate = scan(
                walk.guide, walk.costs.sums, slots, walk.loads, group, threshold, gauges.price, seed
            )
        else:
            target, mate, seed = _draw(walk, group, needy, advance(seed))
        if target != NOBODY and slots.length[target] + 1 < slots.members.shape[1]:
            changes = Change(slots.slot_of[group], group, mate), Change(target, mate, group)
            rise = _try(walk, changes, threshold)
            uphill += rise > 0
            has_fallen = rise < 0 and gauges.scans  # such steps are long enough to bear a look
    return uphill


@inner_part
def _draw(walk: Walk, group: int, needy: int, seed: int) -> tuple[int, int, int]:
    """A random target and mate, and the next seed."""
    slots, source = walk.slots, walk.slots.slot_of[group]
    target = choose_target(walk.guide, slots, group, needy, seed)
    mate, seed = NOBODY, advance(advance(seed))
    if target == source:
        return NOBODY, NOBODY, seed
    if wants_swap(walk.loads, group, source, target, seed):
        surcharge, seed = walk.gauges.price * below(advance(seed), 2), advance(advance(seed))
        mate = choose_mate(walk.guide, walk.costs.sums, slots, group, target, surcharge, seed)
    return target, mate, seed


@inner_part
def _try(walk: Walk, changes: tuple[Change, Change], threshold: float) -> float:
    """Make the move if the energy rises by no more than this. Return the rise made."""
    slots, costs, loads, gauges = walk.slots, walk.costs, walk.loads, walk.gauges
    (source, group, mate), target = changes[0], changes[1].slot
    rise = source_cost = target_cost = 0.0
    clusters = gauges.clusters
    for change in changes:
        before = slots.length[change.slot]
        after = before + (change.joining != NOBODY) - (change.leaving != NOBODY)
        clusters += int(after > 0) - int(before > 0)
        if not gauges.repairs:
            source_cost, target_cost = target_cost, cost_after(costs, slots, change)
            rise += _energy(gauges, target_cost, after)
            rise -= _energy(gauges, costs.of_slot[change.slot], before)
    if rise > threshold and gauges.broken + loads.misfit[source] + loads.misfit[target] == 0:
        return 0.0  # it can mend nothing
    broken = misfit(clusters, gauges.min_clusters, gauges.max_clusters)
    broken -= misfit(gauges.clusters, gauges.min_clusters, gauges.max_clusters)
    violation = float(broken)
    for change in changes:
        count, weighted = relabel(walk.ties, slots.slot_of, change.joining, change.slot)
        broken, violation = broken + count, violation + weighted + misfit_rise(loads, change)
    rise += gauges.price * violation
    if rise > threshold:
        slots.slot_of[group] = source
        if mate != NOBODY:
            slots.slot_of[mate] = target
        return 0.0
    for change in changes:
        _apply(walk, change)
        update_reaches(costs.reaches, slots, change.slot)
    costs.of_slot[source], costs.of_slot[target] = source_cost, target_cost
    gauges.clusters, gauges.broken = clusters, gauges.broken + broken
    return rise


@inner_part
def _apply(walk: Walk, change: Change) -> None:
    if not (walk.costs.formula.address or walk.gauges.repairs):
        update_sums(walk.costs.sums, walk.slots, change)
    reload(walk.loads, change)
    reseat(walk.slots, change)


@inner_part
def _energy(gauges: Any, cost: float, members: int) -> float:
    if not gauges.worst:
        return cost
    excess = cost - gauges.ceiling if members else 0.0
    return max(excess, SLACK_SHARE * excess)


@inner_part
def _steer(walk: Walk, progress: float) -> bool:
    """Adjust the price and the urgencies, and say whether the violation is above its allowance."""
    gauges = walk.gauges
    is_too_far = gauges.violation > gauges.leniency * max(0.0, STRICT_FROM - progress)
    price = gauges.price * (PRICE_UP if is_too_far else PRICE_DOWN)
    gauges.price = min(gauges.top_price, max(gauges.least_price, price))
    if is_too_far:
        rate = PRESSING_IN_REPAIR if gauges.repairs else PRESSING
        press(walk.loads, walk.ties, walk.slots.slot_of, rate)
    return is_too_far


@inner_part
def _take_stock(walk: Walk) -> None:
    """Keep a valid partition if it is the best."""
    gauges, violation = walk.gauges, float(walk.gauges.broken)
    for slot in range(len(walk.loads.misfit)):
        violation += walk.loads.misfit[slot]
    gauges.violation = violation
    if violation > 0:
        return
    value = -np.inf if gauges.worst else 0.0
    for slot, cost in enumerate(walk.costs.of_slot):
        if walk.slots.length[slot]:
            value = max(value, cost) if gauges.worst else value + cost
    if value < gauges.best:
        gauges.best, gauges.ceiling = value, value - CEILING_DROP * abs(value)
        for group, slot in enumerate(walk.slots.slot_of):
            walk.best[group] = slot
