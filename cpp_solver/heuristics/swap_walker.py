"""A problem laid out for the kernel in `swaps.py`, and the partitions that go in and come out."""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import BLOCK_CELLS, WORK_PER_POLL, row_blocks
from cpp_solver.core.random import new_seed
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.heuristics import starts, swaps
from cpp_solver.heuristics.cooling import Stage, anneal
from cpp_solver.heuristics.neighbours import find_nearest
from cpp_solver.heuristics.population import Member
from cpp_solver.heuristics.proposals import Guide
from cpp_solver.heuristics.rebalancing import rebalanced
from cpp_solver.heuristics.slot_costs import costs_of, groups_of, has_reaches, has_sums
from cpp_solver.heuristics.slots import NOBODY, empty_slots
from cpp_solver.heuristics.violations import loads_of, ties_of, without_wishes
from cpp_solver.model.groups import merge
from cpp_solver.model.run import Run

SMALL_CLUSTER = 16  # up to here, adding up a cluster's weights beats keeping a table of pulls
FEW_SLOTS = 64  # but with so few, scanning the table pays whatever their size
MAX_TABLE = 50 * BLOCK_CELLS
STEP_WORK = 50  # a step's own, beside that of its costs and rules
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 8, 20
PRICE_RANGE = 1e9  # of a lenient walk
REPAIR_HEAT = (0.2, 0.1)  # in the violation of one item, and of the finest resource's unit


class SwapWalker:
    def __init__(self, run: Run) -> None:
        problem = run.problem
        self.run, self.groups = run, groups_of(problem)
        self.rules = rules = problem.rules.merged(problem.group_of)
        self.n = n = rules.n
        self.types, required = starts.slot_types(rules)
        self.slots = slots = len(self.types)
        self.typical = n / (slots if rules.min_size > 1 else rules.min_clusters)  # members
        is_few = problem.is_clique and slots <= FEW_SLOTS
        tabled = (self.typical > SMALL_CLUSTER or is_few) and slots * n <= MAX_TABLE
        self.scans = tabled and problem.is_clique
        heaviest = self.groups.weights.max(axis=1) if self.scans else np.empty(0)
        self.state = swaps.Walk(
            empty_slots(n, slots, min(n, 3 * rules.max_size + 8) + 1),
            costs_of(problem, self.groups, slots, tabled and has_sums(problem)),
            loads_of(rules, self.types, required),
            ties_of(rules, self.groups.apart if problem.has_apart else None),
            Guide(np.empty((n, 0), np.int64), starts.kinds(rules), heaviest),
            np.zeros(1, swaps.GAUGES).view(np.recarray)[0],
            np.empty(n, np.int64),
        )
        self.stride = 1 + int(WORK_PER_POLL / self._work_per_step())
        self.molten = self._greatest_pull()
        gauges = self.state.gauges
        gauges.worst = problem.worst
        gauges.min_clusters, gauges.max_clusters = rules.min_clusters, rules.max_clusters
        # At this price the least violation outweighs any gain.
        most_gain = 4 * (problem.largest_weight or 1.0) * problem.n * self.groups.items.max()
        self._dearest = most_gain / self.state.loads.scale.min()
        self._cheapest = most_gain / PRICE_RANGE

    def _work_per_step(self) -> float:
        problem, ties = self.run.problem, self.state.ties
        rules = (len(ties.apart.entries) + 8 * len(ties.stakes.entries)) / self.n
        members = min(self.typical, self.rules.max_size)
        if has_sums(problem):
            costs = self.n if len(self.state.costs.sums.pull) else members
        elif has_reaches(problem):
            costs = 8 * members * problem.n / self.n
        else:
            costs = problem.n * (2 + problem.n / self.slots)
        return STEP_WORK + costs + rules + 4 * self.rules.usage.shape[1]

    def _greatest_pull(self) -> float:
        """About the most that one item adds to a cluster's cost. At that temperature all melts."""
        problem = self.run.problem
        largest, criterion = problem.largest_weight or 1.0, problem.criterion
        if not criterion.additive:
            return largest * problem.masses.max()
        mates = max(2, problem.n // self.slots)
        unit = additive_cost(criterion.cost, 1.0, 0.0, min(mates, problem.n - 1), problem.n)
        return largest * (unit or 1.0) * mates

    def find_neighbours(self) -> bool:
        """Whether there was time."""
        count = max(FEWEST_NEIGHBOURS, 3 * self.n // self.slots - 1)
        count = min(self.n - 1, count, MOST_NEIGHBOURS)
        near, problem = np.empty((self.n, count), np.int64), self.run.problem
        criterion, distances = problem.criterion, self.groups.weights
        if problem.siting:
            distances = merge(replace(problem, weights=problem.distances), problem.group_of).weights
        factor = (1 if criterion.looks_outside else criterion.sign) / self.groups.items
        for rows in row_blocks(self.n if count else 0):
            if not self.run.budget.remains():
                return False
            find_nearest(distances, factor, rows.start, near[rows], np.empty(count))
        self.state = self.state._replace(guide=self.state.guide._replace(near=near))
        return True

    def dealt(self, slots: int) -> Ints:
        """A random start in so many of the first slots."""
        quota = starts.quotas(self.rules, self.types[:slots])
        return starts.dealt(self.rules.size, self.state.guide.kind, quota, self.run.rng)

    def slots_of(self, labels: Ints) -> Ints:
        """A valid partition, with its clusters in slots of their types."""
        types = self.run.problem.rules.types_of(labels)
        assert types is not None
        rank = np.empty(len(types), np.int64)
        for each in np.unique(types):
            clusters = types == each
            rank[clusters] = np.flatnonzero(self.types == each)[: np.count_nonzero(clusters)]
        slot_of = np.empty(self.n, np.int64)
        slot_of[self.run.problem.group_of] = rank[labels]
        return slot_of

    def start(self, slot_of: Ints, leniency: float = 0.0) -> None:
        """`leniency` is the violation to put up with at first, for each group.

        With none, the price stays at its top: among many clusters a broken rule is slow to mend.
        """
        gauges = self.state.gauges
        gauges.repairs, gauges.scans, gauges.leniency = False, self.scans, leniency * self.n
        gauges.price = gauges.top_price = self._dearest
        gauges.least_price = self._cheapest if leniency else self._dearest
        self._fill(slot_of)

    def repaired(self, slot_of: Ints, sweeps: int) -> Ints:
        """Anneal the violation alone, until there is none or the sweeps are done."""
        gauges = self.state.gauges
        gauges.repairs, gauges.scans, gauges.leniency = True, False, 0.0
        gauges.least_price = gauges.price = gauges.top_price = 1.0
        self._fill(slot_of)
        self._fill(self._recolored(sweeps))
        hot, cold = REPAIR_HEAT[0], REPAIR_HEAT[1] * self.state.loads.scale.min()
        anneal(self, hot, cold, sweeps, self.run.budget)
        return self._rebalanced(self.state.slots.slot_of.copy())

    def mended(self, sweeps: int) -> Ints:
        """The present partition, with few changes that leave little violation or none."""
        return self._rebalanced(self._recolored(sweeps))

    def granted(self, slot_of: Ints, sweeps: int) -> Ints:
        """Search on for a first partition, if wishes may be what stands in its way.

        It repairs the other rules with no regard to wishes, and then grants those alone.
        """
        ties = self.state.ties
        if self.run.labels is not None or not len(ties.wishes.owner):
            return slot_of
        from cpp_solver.heuristics.granting import grant_wishes

        self.state = self.state._replace(ties=without_wishes(ties))
        slot_of = self.repaired(slot_of, sweeps)
        self.state = self.state._replace(ties=ties)
        self._fill(slot_of)
        grant_wishes(self.run, self.state.slots, self.state.loads, ties)
        self.run.offer(self.state.slots.slot_of[self.run.problem.group_of])
        return self.state.slots.slot_of.copy()

    def _recolored(self, sweeps: int) -> Ints:
        slot_of, apart = self.state.slots.slot_of.copy(), self.state.ties.apart
        if not (self.state.gauges.broken and len(apart.entries)):
            return slot_of
        from cpp_solver.heuristics.tabu_coloring import recolored

        return recolored(self.run, apart, slot_of, self.slots, sweeps)

    def _rebalanced(self, slot_of: Ints) -> Ints:
        loads, ties = self.state.loads, self.state.ties
        if loads.scale.min() == 1 or self.slots == 1:  # single moves can meet any bound on a count
            return slot_of
        free = np.diff(ties.apart.start + ties.stakes.start) == 0
        return rebalanced(self.run, loads, self.groups.weights, slot_of, free)

    def _fill(self, slot_of: Ints) -> None:
        room = int(np.bincount(slot_of).max()) + 1
        if room > self.state.slots.members.shape[1]:  # a start may be far from valid
            self.state = self.state._replace(slots=empty_slots(self.n, self.slots, room))
        slots, costs, loads, ties, _, gauges, best = self.state
        loads.urgency[:], ties.urgency[:] = 1.0, 1.0
        slots.slot_of.fill(NOBODY)
        for tally in slots.length, costs.sums.total, costs.sums.pull, loads.total:
            tally.fill(0)
        best[:] = slot_of
        gauges.best, gauges.ceiling = math.inf, 0.0
        swaps.fill(self.state, slot_of)

    def walk(self, stage: Stage) -> int:
        return swaps.take_steps(self.state, stage, new_seed(self.run.rng))

    def harvest(self) -> Member:
        """Offer the best valid partition since the start. With none, return the present one."""
        value, slot_of = float(self.state.gauges.best), self.state.best
        if value == math.inf:
            return Member(value, self.state.slots.slot_of.copy())
        self.run.offer(slot_of[self.run.problem.group_of])
        return Member(value, slot_of.copy())
