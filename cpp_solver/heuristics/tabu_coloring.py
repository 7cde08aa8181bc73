"""Part the apart pairs: a greedy colouring, then TabuCol (Hertz and de Werra, 1987)."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.heuristics.slots import NOBODY, Adjacency
from cpp_solver.model.run import Run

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
        least, mover, target, ties, in_conflict = len(slot_of), NOBODY, NOBODY, 0, 0
        for group, own in enumerate(slot_of):
            if conflicts[group, own] == 0:
                continue
            in_conflict += 1
            for slot in range(conflicts.shape[1]):
                rise = conflicts[group, slot] - conflicts[group, own]
                if rise <= least and slot != own and tabu_until[group, slot] <= step:
                    least, ties, seed = rise, ties + 1 if rise == least else 1, advance(seed)
                    if below(seed, ties) == 0:
                        mover, target = group, slot
        if in_conflict == 0:
            return True
        if mover != NOBODY:
            seed = advance(seed)
            tenure = 1 + below(seed, TENURE) + int(TENURE_PER_CONFLICT * in_conflict)
            tabu_until[mover, slot_of[mover]] = step + tenure
            _paint(coloring, mover, target)
    return False
