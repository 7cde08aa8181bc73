"""The kernel that anneals any criterion under any rules, by moving and swapping groups.

Breaking a rule is allowed at a price, which rises while the violation is above an allowance and
falls otherwise (strategic oscillation).
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.jit import inner_kernel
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
from cpp_solver.heuristics.violations import Loads, Ties, misfit_after, relabel, reload
from cpp_solver.model.rules import misfit

CHECK_EVERY = 64  # steps between looks at the whole partition
SCANS_PER_DRAW = 16
PRICE_UP, PRICE_DOWN = 1.1, 0.95
STRICT_FROM = 0.7  # the progress at which the allowance has fallen to nothing
# With the aggregate worst, a cluster counts in full above a ceiling this far below the best value,
# and by this share beneath it.
CEILING_DROP, SLACK_SHARE = 0.1, 0.05

GAUGES = np.dtype(
    [
        ("worst", np.bool_),  # the aggregate
        ("repairs", np.bool_),  # costs count for nothing, and the first valid partition ends it
        ("scans", np.bool_),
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
        gauges.broken += relabel(walk.ties, slots.slot_of, group, slot)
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
    has_fallen = False
    for step in range(stage.steps + 1):
        is_check = step % CHECK_EVERY == 0 or step == stage.steps
        if is_check or has_fallen:
            _take_stock(walk)
            has_fallen = False
        if is_check:
            progress = stage.progress + step * stage.pace
            allowance = gauges.leniency * max(0.0, STRICT_FROM - progress)
            price = gauges.price * (PRICE_UP if gauges.violation > allowance else PRICE_DOWN)
            gauges.price = min(gauges.top_price, max(gauges.least_price, price))
            needy = next_needy(walk.loads, needy) if gauges.violation > allowance else NOBODY
            if step == stage.steps or (gauges.repairs and gauges.violation == 0):
                break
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
            has_fallen = rise < 0 and gauges.scans
    return uphill


@inner_kernel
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


@inner_kernel
def _try(walk: Walk, changes: tuple[Change, Change], threshold: float) -> float:
    """Make the move if the energy rises by no more than this. Return the rise made."""
    slots, costs, loads, gauges = walk.slots, walk.costs, walk.loads, walk.gauges
    (source, group, mate), target = changes[0], changes[1].slot
    rise = source_cost = target_cost = 0.0
    clusters = gauges.clusters
    for change in changes:
        before = slots.length[change.slot]
        after = before + (change.joining != NOBODY) - (change.leaving != NOBODY)
        clusters += (after > 0) - (before > 0)
        if not gauges.repairs:
            source_cost, target_cost = target_cost, cost_after(costs, slots, change)
            rise += _energy(gauges, target_cost, after)
            rise -= _energy(gauges, costs.of_slot[change.slot], before)
    violation = -loads.misfit[source] - loads.misfit[target]
    if rise + gauges.price * (violation - gauges.broken) > threshold:
        return 0.0  # mending all that it could would not pay for it
    broken = misfit(clusters, gauges.min_clusters, gauges.max_clusters)
    broken -= misfit(gauges.clusters, gauges.min_clusters, gauges.max_clusters)
    for change in changes:
        violation += misfit_after(loads, change)
        broken += relabel(walk.ties, slots.slot_of, change.joining, change.slot)
    rise += gauges.price * (violation + broken)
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


@inner_kernel
def _apply(walk: Walk, change: Change) -> None:
    if not (walk.costs.formula.address or walk.gauges.repairs):
        update_sums(walk.costs.sums, walk.slots, change)
    reload(walk.loads, change)
    reseat(walk.slots, change)


@inner_kernel
def _energy(gauges: Any, cost: float, members: int) -> float:
    if not gauges.worst:
        return cost
    excess = cost - gauges.ceiling if members else 0.0
    return max(excess, SLACK_SHARE * excess)


@inner_kernel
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
