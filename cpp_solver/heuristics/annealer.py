"""Annealings under rules: from a random start, from a partition, or from a cross of two."""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.heuristics.cooling import Calibration, anneal, quench
from cpp_solver.heuristics.population import Member, better
from cpp_solver.heuristics.recombination import best_of_both, grafted
from cpp_solver.heuristics.swap_walker import SwapWalker

# Each is the lower of two temperatures: that at which this share of the uphill moves of a molten
# state is still taken, and this multiple of an item's share of the cost.
HOT, WARM, COLD = (0.5, 2.5), (0.15, 0.5), (0.025, 0.08)
WARM_FOR_MANY = (0.25, 0.8)  # very many clusters have no outline to keep
MOST_LOWERING = 20  # of the first by the second
# The violation put up with at the start, for each group. Strict walks suit very many clusters.
# Lenient ones pass items round in cycles, and loose ones can change the number of clusters.
STRICT, LENIENT, LOOSE = 0.0, 0.02, 0.2
VERY_MANY = 200  # clusters
MAX_LEAD = 3  # of lenient walks over strict ones, or the reverse, in the trials so far
MENDING_SHARE = 8  # the sweeps of an annealing, over those of mending it


class Annealer:
    def __init__(self, walker: SwapWalker, heat: Calibration) -> None:
        self.walker, self.run = walker, walker.run
        are_many = walker.rules.min_clusters > VERY_MANY
        self.lead = -MAX_LEAD if are_many else 0
        share = float(np.abs(walker.state.costs.of_slot).sum()) / walker.n
        self.hot, self.warm, self.cold = (
            max(min(measured := heat.temperature(rate), most * share), measured / MOST_LOWERING)
            for rate, most in (HOT, WARM_FOR_MANY if are_many else WARM, COLD)
        )

    def trial(self, sweeps: int, is_loose: bool) -> float:
        """A strict and a lenient annealing. The kind that wins is used more from now on."""
        most, fewest = self.walker.slots, self.walker.rules.min_clusters
        strict = self._from_random(sweeps, STRICT, most).value
        slots = int(self.run.rng.integers(min(fewest, most), most + 1)) if is_loose else most
        lenient = self._from_random(sweeps, LOOSE if is_loose else LENIENT, slots).value
        self.lead = min(
            MAX_LEAD, max(-MAX_LEAD, self.lead + (lenient < strict) - (lenient > strict))
        )
        return min(strict, lenient)

    def founder(self, sweeps: int) -> Member:
        return self._from_random(sweeps, self._leniency(), self.walker.slots)

    def child_of(self, sweeps: int, mother: Ints, father: Ints) -> Member:
        walker = self.walker
        distance = walker.groups.weights[self.run.rng.integers(walker.n)]
        start = grafted(mother, father, walker.slots, distance)
        child = self._annealed(start, self._leniency(), self.warm, sweeps)
        return better(child, self._best_of_both(mother, child.labels))

    def polish(self, sweeps: int) -> bool:
        """Anneal the best partition from a warm state, and say whether that improved it."""
        run, before = self.run, self.run.upper
        if run.labels is not None and run.goes_on():
            best = self.walker.slots_of(run.labels)
            self._annealed(best, self._leniency(), self.warm, sweeps)
            self._best_of_both(best, self.walker.state.slots.slot_of)
        return run.upper < before

    def _leniency(self) -> float:
        is_lenient = self.run.rng.uniform(-MAX_LEAD - 1, MAX_LEAD + 1) < self.lead
        return LENIENT if is_lenient else STRICT

    def _from_random(self, sweeps: int, leniency: float, slots: int) -> Member:
        start = self.walker.dealt(slots)
        if leniency == STRICT:
            start = self.walker.repaired(start, sweeps)
        return self._annealed(start, leniency, self.hot, sweeps)

    def _annealed(self, start: Ints, leniency: float, heat: float, sweeps: int) -> Member:
        walker, budget = self.walker, self.run.budget
        walker.start(start, leniency)
        anneal(walker, heat, self.cold, sweeps, budget)
        found = walker.harvest()
        if walker.state.gauges.violation > 0 and budget.remains():
            walker.start(walker.mended(sweeps // MENDING_SHARE))
            anneal(walker, self.cold, self.cold, sweeps / MENDING_SHARE, budget)
            found = better(found, walker.harvest())
        return found

    def _best_of_both(self, one: Ints, other: Ints) -> Member:
        self.walker.start(best_of_both(self.run.problem, one, other, self.walker.slots))
        quench(self.walker, self.run.budget)
        return self.walker.harvest()
