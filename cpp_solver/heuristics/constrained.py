"""The search for any criterion under any rules: how its attempts follow one another."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.siting import NO_SITING
from cpp_solver.heuristics.annealer import LENIENT, Annealer
from cpp_solver.heuristics.cooling import SLOW_TO_COOL, Calibration, anneal, quench
from cpp_solver.heuristics.population import evolve
from cpp_solver.heuristics.swap_walker import SwapWalker
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import restriction
from cpp_solver.model.support import CASES, DEMAND, RULES, SITES, SUM, WORST, Support

CALIBRATION_SWEEPS, FIRST_POLISH, FIRST_SWEEPS, MAX_SWEEPS = 8, 16, 250, 8000
TRIALS = 3  # attempts with single annealings, before those with a population
FIRST_POPULATION, MAX_POPULATION = 4, 10
POLISH_PATIENCE = 2  # failures in a row
GENTLE = (0.25, 0.03)  # temperatures that keep a start's outline, in an item's share of the cost
LEAST_GAIN = 1e-3  # of the value, for a descent to go on
SLOW_TO_SCORE = 100  # items
SUPPORT = Support(SUM | WORST | DEMAND | RULES | SITES, relaxes=CASES)


def attempts(run: Run) -> Iterator[float]:
    _start_compact(run)
    walker = SwapWalker(run)
    start = walker.repaired(walker.dealt(walker.slots), FIRST_SWEEPS)
    if run.labels is None:
        run.offer(start[run.problem.group_of])
    while not walker.find_neighbours():
        yield math.inf
    is_large = walker.n > SLOW_TO_COOL
    if is_large or not run.problem.criterion.additive:
        walker.start(start if run.labels is None else walker.slots_of(run.labels))
        _descend(walker)
    if is_large:
        yield run.upper
    heat = None
    while heat is None or heat.cut_short:
        walker.start(start)
        heat = Calibration(walker, walker.molten, CALIBRATION_SWEEPS, run.budget)
        yield walker.harvest().value
    annealer = Annealer(walker, heat)
    if is_large:
        yield from _while_polishing_pays(annealer, FIRST_POLISH, growth=4)
    for attempt in count():
        sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 2**attempt)
        start = walker.granted(start, sweeps)
        if attempt < TRIALS or run.labels is None:
            value = annealer.trial(sweeps, is_loose=attempt % 2 == 1)
        else:
            value = _evolve(annealer, attempt - TRIALS)
        has_paid = annealer.polish(sweeps)
        yield value
        if has_paid and attempt >= TRIALS - 1:
            yield from _while_polishing_pays(annealer, sweeps)


def _descend(walker: SwapWalker) -> None:
    before, run = math.inf, walker.run
    while run.budget.remains():
        quench(walker, run.budget)
        value = walker.harvest().value
        if not value < before - LEAST_GAIN * abs(value):
            return
        before = value


def _while_polishing_pays(annealer: Annealer, sweeps: int, growth: int = 2) -> Iterator[float]:
    """With many clusters it pays for long, and a fresh start would be far behind."""
    failures = 0
    while failures < POLISH_PATIENCE:
        failures = 0 if annealer.polish(sweeps) else failures + 1
        sweeps = min(MAX_SWEEPS, growth * sweeps)
        if not failures:
            yield annealer.run.upper


def _evolve(annealer: Annealer, generation: int) -> float:
    sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 2**generation)
    size = min(MAX_POPULATION, FIRST_POPULATION + 2 * generation)
    founder, child_of = partial(annealer.founder, sweeps), partial(annealer.child_of, sweeps // 2)
    return evolve(annealer.run, size, founder, child_of)


def _start_compact(run: Run) -> None:
    """Compact clusters suit most criteria, and the summed clique is far quicker to anneal."""
    problem, criterion = run.problem, run.problem.criterion
    is_slow = problem.worst or not (criterion.additive or criterion.has_masses)
    is_spread_out = criterion.maximised and not criterion.looks_outside
    if problem.n > SLOW_TO_SCORE and is_slow and not is_spread_out:
        clique = replace(problem, criterion=criterion_named("clique"), worst=False)
        compact = restriction(run, replace(clique, weights=problem.distances, siting=NO_SITING))
        with run.budget.share(SETUP_SHARE):
            list(islice(attempts(compact), 2))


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
    share = abs(run.upper) / problem.n or 1.0
    walker.start(slot_of, LENIENT)
    anneal(walker, GENTLE[0] * share, GENTLE[1] * share, 2 * FIRST_SWEEPS, run.budget)
    walker.harvest()
