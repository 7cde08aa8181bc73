"""Annealing under rules, for any criterion: how its attempts follow one another."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.siting import NO_SITING
from cpp_solver.heuristics.cooling import SLOW_TO_COOL, Calibration, anneal, quench
from cpp_solver.heuristics.swap_walker import SwapWalker
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run

# Each is the lower of two temperatures: that at which this share of the uphill moves of a molten
# state is still taken, and this multiple of an item's share of the cost.
HOT, WARM, COLD = (0.7, 2.5), (0.2, 0.5), (0.025, 0.08)
FIRST_SWEEPS = 250
LENIENCY = (0.02, 0.2)  # the violation put up with at the start, for each group
GENTLE = (0.25, 0.03)  # temperatures that keep a start's outline, in an item's share of the cost
MAX_SWEEPS = 64_000
SLOW_TO_SCORE = 100  # items


def serves(problem: Problem) -> bool:
    return True


def attempts(run: Run) -> Iterator[float]:
    problem = run.problem
    is_slow = problem.worst or not problem.criterion.additive
    if problem.n > SLOW_TO_SCORE and is_slow and not problem.criterion.has_masses:
        # Compact clusters suit every criterion, and the summed clique is far quicker to anneal.
        clique = replace(problem, criterion=criterion_named("clique"), worst=False)
        compact = run.beside(replace(clique, weights=problem.distances, siting=NO_SITING))
        with run.budget.share(SETUP_SHARE):
            for _ in zip(range(2), attempts(compact), strict=False):
                pass
        if compact.labels is not None:
            run.offer(compact.labels)
    walker, budget, rules = SwapWalker(run), run.budget, run.problem.rules
    most = walker.slots
    start = walker.repaired(walker.dealt(most), FIRST_SWEEPS)
    if run.labels is None:
        run.offer(start[problem.group_of])
    while not walker.find_neighbours():
        yield math.inf
    if walker.n > SLOW_TO_COOL or not run.problem.criterion.additive:
        walker.start(start if run.labels is None else walker.slots_of(run.labels))
        quench(walker, budget)
        walker.harvest()
    heat = None
    while heat is None or heat.cut_short:
        walker.start(start)
        heat = Calibration(walker, walker.molten, 8, budget)
        yield walker.harvest()
    share = float(np.abs(walker.state.costs.of_slot).sum()) / walker.n
    hot, warm, cold = (
        max(min(measured := heat.temperature(rate), most_heat * share), measured / 20)
        for rate, most_heat in (HOT, WARM, COLD)
    )

    def cooled(heat: float, sweeps: int) -> float:
        anneal(walker, heat, cold, sweeps, budget)
        value = walker.harvest()
        if walker.state.gauges.violation > 0:
            walker.start(walker.mended(sweeps // 8))
            anneal(walker, cold, cold, sweeps / 8, budget)
        return min(value, walker.harvest())

    for attempt in count():
        sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 2**attempt)
        best = math.inf
        # Strict walks suit very many clusters. Lenient ones pass items round in cycles, and can
        # change the number of clusters.
        slots = most if attempt % 2 == 0 else int(run.rng.integers(rules.min_clusters, most + 1))
        for open_slots, leniency in ((most, 0.0), (slots, LENIENCY[attempt % 2])):
            if run.goes_on():
                start = walker.dealt(open_slots)
                walker.start(start if leniency else walker.repaired(start, sweeps), leniency)
                best = min(best, cooled(hot, sweeps))
        if run.labels is not None and run.goes_on():
            walker.start(walker.slots_of(run.labels), LENIENCY[0])
            cooled(warm, sweeps)
        yield best


def complete(run: Run, labels: Ints) -> None:
    """Deal the items labelled -1 to the spare slots, and anneal gently."""
    walker, problem = SwapWalker(run), run.problem
    slots, taken = walker.slots, int(labels.max()) + 1
    if run.labels is None or problem.rules.typed or taken >= slots or not walker.find_neighbours():
        return
    slot_of = np.empty(walker.n, np.int64)
    slot_of[problem.group_of] = labels
    loose = np.flatnonzero(slot_of < 0)
    spare = min(
        slots - taken, max(1, int(walker.groups.size[loose].sum()) // problem.rules.min_size)
    )
    slot_of[loose] = taken + np.arange(len(loose)) % spare
    if np.bincount(slot_of).max() >= walker.state.slots.members.shape[1]:
        return
    share = abs(run.upper) / problem.n or 1.0
    walker.start(slot_of, LENIENCY[0])
    anneal(walker, GENTLE[0] * share, GENTLE[1] * share, 2 * FIRST_SWEEPS, run.budget)
    walker.harvest()
