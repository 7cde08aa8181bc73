"""Annealing under rules: where it starts, and how its attempts follow one another."""

import heapq
import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.effort import BLOCK_CELLS, WORK_PER_POLL
from cpp_solver.core.random import new_seed
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.heuristics import swaps
from cpp_solver.heuristics.cooling import SLOW_TO_COOL, Thermometer, anneal, quench
from cpp_solver.heuristics.cycles import pass_round
from cpp_solver.model.groups import degrees, merge
from cpp_solver.model.problem import renumbered
from cpp_solver.model.rules import SIZE
from cpp_solver.model.run import Run

# Each is the lower of two temperatures: that at which this share of the uphill moves of a molten
# state is still taken, and this multiple of an item's share of the cost.
HOT, WARM, COLD = (0.7, 2.5), (0.2, 0.5), (0.025, 0.08)
FIRST_SWEEPS = 250
LENIENCY = (0.02, 0.2)  # the violation put up with at the start, for each group
GENTLE = (0.25, 0.03)  # temperatures that keep a start's outline, in an item's share of the cost
MAX_SWEEPS = 64_000
SMALL_CLUSTER = 16  # up to here, adding up a cluster's weights beats keeping a table


class SwapWalker:
    def __init__(self, run: Run) -> None:
        problem, rules = run.problem, run.problem.rules
        self.run, self.groups = run, merge(problem, problem.group_of)
        self.n = n = len(self.groups.size)
        types, required = rules.slot_types()
        types, criterion = (
            types[: n if rules.typed else min(n, rules.max_clusters)],
            problem.criterion,
        )
        slots, low, high = len(types), rules.low[types, SIZE], rules.high[types, SIZE]
        typical = n / slots if rules.min_size > 1 else n / rules.min_clusters
        self.tabled = typical > SMALL_CLUSTER and slots * n <= 50 * BLOCK_CELLS
        owner, foes = self.groups.apart.nonzero() if problem.has_apart else (np.empty(0, int),) * 2
        self.setting = swaps.Setting(
            criterion.cost,
            criterion.additive,
            problem.worst,
            problem.weights,
            problem.group_of,
            self.groups,
            degrees(problem, problem.group_of),
            np.searchsorted(owner, np.arange(n + 1)),
            foes.astype(np.int32),
            np.empty((n, 0), np.int64),
            low,
            high,
            required,
        )
        self.reach = min(n - 1, 6 + min(2 * n // slots, 14))
        work = n if self.tabled or len(foes) > n * n / 8 else 50 + min(typical, rules.max_size)
        if not criterion.additive:
            work = problem.n * (2 + problem.n / slots / (1 if criterion.looks_outside else slots))
        self.stride = 1 + int(WORK_PER_POLL / work)
        self.members = np.empty((len(low), min(n, 3 * rules.max_size + 8) + 1), np.int32)
        largest = problem.largest_weight or 1.0
        self.top_price = 4 * largest * problem.n * int(self.groups.items.max())
        self.molten, self.leniency = largest, 0.0
        if criterion.additive:
            mates = max(2, problem.n // slots)
            unit = additive_cost(criterion.cost, 1.0, 0.0, min(mates, problem.n - 1), problem.n)
            self.molten *= (unit or 1.0) * mates

    def find_neighbours(self) -> bool:
        """Whether there was time."""
        near, height = np.empty((self.n, self.reach), np.int64), 1 + BLOCK_CELLS // self.n
        for top in range(0, self.n if self.reach else 0, height):
            if not self.run.budget.remains():
                return False
            block = self.groups.weights[top : top + height] / self.groups.items
            block[np.arange(len(block)), top + np.arange(len(block))] = np.inf
            near[top : top + height] = block.argpartition(self.reach - 1)[:, : self.reach]
        self.setting = self.setting._replace(near=near)
        return True

    def dealt(self, slots: int) -> Ints:
        """Heaviest group first, each to the slot that lacks most: valid unless rules are tight."""
        size, order = self.groups.size, self.run.rng.permutation(self.n)
        room = [(-int(low), slot) for slot, low in enumerate(self.setting.low[:slots])]
        heapq.heapify(room)
        slot_of = np.empty(self.n, np.int64)
        for group in order[np.argsort(-size[order], kind="stable")].tolist():
            surplus, slot_of[group] = room[0]
            heapq.heapreplace(room, (surplus + int(size[group]), room[0][1]))
        return slot_of

    def slots_of(self, labels: Ints) -> Ints:
        """A valid partition, with its clusters in slots of their types."""
        rules = self.run.problem.rules
        types, slots = rules.types_of(labels), rules.slot_types()[0]
        assert types is not None
        rank = np.empty(len(types), np.int64)
        for each in np.unique(types):
            rank[types == each] = np.flatnonzero(slots == each)[: np.count_nonzero(types == each)]
        slot_of = np.empty(self.n, np.int64)
        slot_of[self.run.problem.group_of] = rank[labels]
        return slot_of

    def start(self, slot_of: Ints) -> None:
        n, slots = self.n, len(self.setting.low)
        self.slots = swaps.Slots(
            slot_of=np.full(n, swaps.NOBODY),
            place=np.empty(n, np.int64),
            members=self.members,
            length=np.zeros(slots, np.int64),
            size=np.zeros(slots, np.int64),
            items=np.zeros(slots, np.int64),
            within=np.zeros(slots),
            degree=np.zeros(slots),
            cost=np.zeros(slots),
            pull=np.zeros((slots if self.tabled else 0, n)),
            best=slot_of.copy(),
            gauges=np.array([np.inf, self.molten, 0.0, 0.0]),
            scratch=np.empty(self.run.problem.n, np.int64),
        )
        swaps.fill(self.setting, self.slots, slot_of)

    def walk(self, temperature: float, steps: int, progress: float) -> int:
        allowance, seed = self.leniency * max(0.0, 0.7 - progress), new_seed(self.run.rng)
        if not self.leniency:  # among many clusters, a broken rule is slow to mend
            allowance, self.slots.gauges[swaps.PRICE] = -1.0, self.top_price
        return swaps.walk(
            self.setting, self.slots, temperature, allowance, self.top_price, steps, seed
        )

    def harvest(self) -> float:
        problem, size = self.run.problem, self.groups.size
        plain = problem.is_clique and not problem.has_apart and size.min() == size.max()
        if self.tabled and plain and problem.rules.bind_clusters and self.run.budget.remains():
            pass_round(self.setting, self.slots)
            self.walk(0.0, 0, 1.0)  # which takes stock
        value = float(self.slots.gauges[swaps.BEST])
        if value < math.inf:
            self.run.offer(renumbered(self.slots.best)[self.run.problem.group_of])
        return value


def anneal_under_rules(run: Run) -> Iterator[float]:
    """Yield the best value of each independent attempt. Each is longer than the last."""
    walker, budget, rules = SwapWalker(run), run.budget, run.problem.rules
    most = len(walker.setting.low)
    start = walker.dealt(most)
    if run.labels is None:
        run.offer(start[run.problem.group_of])
    while not walker.find_neighbours():
        yield math.inf
    if walker.n > SLOW_TO_COOL or not run.problem.criterion.additive:
        walker.start(start if run.labels is None else walker.slots_of(run.labels))
        quench(walker, budget)
        walker.harvest()
    heat = None
    while heat is None or heat.cut_short:
        walker.start(start)
        heat = Thermometer(walker, walker.molten, 8, budget)
        yield walker.harvest()
    share = float(np.abs(walker.slots.cost[walker.slots.length > 0]).sum()) / walker.n
    hot, warm, cold = (
        max(
            min(measured := heat.temperature(rate * heat.hottest_rate), most_heat * share),
            measured / 20,
        )
        for rate, most_heat in (HOT, WARM, COLD)
    )
    for attempt in count():
        sweeps = min(MAX_SWEEPS, FIRST_SWEEPS * 2**attempt)
        best = math.inf
        # Strict walks suit very many clusters. Lenient ones pass items round in cycles, and can
        # change the number of clusters.
        slots = most if attempt % 2 == 0 else int(run.rng.integers(rules.min_clusters, most + 1))
        for open_slots, leniency in ((most, 0.0), (slots, LENIENCY[attempt % 2])):
            if run.goes_on():
                walker.leniency = leniency * walker.n
                walker.start(walker.dealt(open_slots))
                anneal(walker, hot, cold, sweeps, budget)
                best = min(best, walker.harvest())
        if run.labels is not None and run.goes_on():
            walker.leniency = LENIENCY[0] * walker.n
            walker.start(walker.slots_of(run.labels))
            anneal(walker, warm, cold, sweeps, budget)
            walker.harvest()
        yield best


def complete(run: Run, labels: Ints) -> None:
    """Deal the items labelled -1 to the spare slots, and anneal gently."""
    walker, problem = SwapWalker(run), run.problem
    slots, taken = len(walker.setting.low), int(labels.max()) + 1
    if run.labels is None or problem.rules.typed or taken >= slots or not walker.find_neighbours():
        return
    slot_of = np.empty(walker.n, np.int64)
    slot_of[problem.group_of] = labels
    loose = np.flatnonzero(slot_of < 0)
    spare = min(
        slots - taken, max(1, int(walker.groups.size[loose].sum()) // problem.rules.min_size)
    )
    slot_of[loose] = taken + np.arange(len(loose)) % spare
    if np.bincount(slot_of).max() >= walker.members.shape[1]:
        return
    share = abs(run.upper) / problem.n or 1.0
    walker.leniency = LENIENCY[0] * walker.n
    walker.start(slot_of)
    anneal(walker, GENTLE[0] * share, GENTLE[1] * share, 2 * FIRST_SWEEPS, run.budget)
    walker.harvest()
