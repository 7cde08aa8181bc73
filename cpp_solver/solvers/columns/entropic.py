"""Column generation with no LP: the master is smoothed by entropy, and solved by scaling.

At the temperature t, a cluster of reduced cost r gets the weight exp(-r / t). Each item in turn
shifts its price until its clusters' weights add up to 1 (Sinkhorn's scaling). No weight then
exceeds 1, so no known cluster has a negative reduced cost, and the prices lie well inside the
dual polytope, where few unknown clusters have one either. So a true bound comes early, and it
nears the LP's as the temperature falls. A sweep costs one look at each entry.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.bits import list_bits, pack
from cpp_solver.core.jit import inner_part, vector_kernel
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.solvers.columns.generation import Generated
from cpp_solver.solvers.columns.master import Columns, make_columns, priced_bound, reduced_costs
from cpp_solver.solvers.columns.pricing import Duals

NAME = "entropic master"
HOT, COLD, COOLING = 0.1, 0.002, 0.5  # temperatures, as shares of a cluster's cost
SWEEPS = 15  # between two rounds of pricing
OVERSHOOT, GAIN = 1.4, 1.5
COLUMNS_PER_ITEM = 8
TINY_CLUSTER = 6  # up to this size, exact pricing costs no more than a guess
MAX_ROUNDS = 60  # at one temperature
# In temperatures: how far a price may move in a round; a mean move at which the prices have
# settled; a reduced cost that hardly counts as negative; and one that pricing still looks for.
STEP, SETTLED, SLIGHT, NEAR = 0.5, 0.15, 0.3, 1.0


class Incidence(NamedTuple):
    """Item i is in the columns `column[start[i]:start[i + 1]]`."""

    start: Ints
    column: np.ndarray


class EntropicMaster:
    """It drops the rules on the number of clusters of each type."""

    def __init__(self, problem: Problem, labels: Ints) -> None:
        self.problem, costs = problem, problem.costs(labels)
        self.scale = float(np.abs(costs).mean()) or problem.ordinary_weight
        self.temperature = HOT * self.scale
        self.columns = make_columns(problem, pack(np.arange(len(costs))[:, None] == labels))
        no_cuts = np.empty((problem.n, 0), np.int64), np.empty((0, 1))
        shares = (costs / np.bincount(labels))[labels]
        self._moves = np.zeros(problem.n + 1)
        self.duals = Duals(shares, 0.0, np.zeros(len(problem.rules.low)), *no_cuts)

    def state(self) -> tuple[Columns, Duals, float]:
        return self.columns, self.duals, self.temperature

    def cool(self, source: Generated, run: Run) -> None:
        """Raise the run's bound at ever lower temperatures."""
        run.context.count(NAME)
        while run.goes_on():
            self._settle(source, run)
            if self.temperature * COOLING < COLD * self.scale:
                return
            self.temperature *= COOLING

    def cheapest(self, count: int) -> Columns:
        """In order of reduced cost."""
        reduced = reduced_costs(self.columns, self.duals, self.problem.rules.size)
        return self.columns.select(np.argsort(reduced, kind="stable")[:count])

    def _settle(self, source: Generated, run: Run) -> None:
        """Scale and price, until exact pricing finds nothing much at this temperature."""
        problem, context, heat = self.problem, run.context, self.temperature
        for _ in range(MAX_ROUNDS):
            if not run.goes_on():
                return
            moved, duals = self._scale(), self.duals
            eager = duals._replace(cluster=duals.cluster + NEAR * heat)
            if problem.rules.max_size > TINY_CLUSTER:
                seeds = self.cheapest(problem.n // 2).clusters
                self._add(found := source.guess(eager, seeds, context))
                least = reduced_costs(found, duals, problem.rules.size).min(initial=0.0)
                if least < -SLIGHT * heat or moved > SETTLED:
                    continue
                eager = duals
            found, floor = source.cheapest(eager, heat / 50, context)
            floor += eager.cluster - duals.cluster
            run.raise_lower(*priced_bound(problem, duals, floor))
            self._add(found)
            if floor > -heat and moved < SETTLED:
                return

    def _add(self, new: Columns) -> None:
        columns = self.columns.joined(new)
        rows = columns.clusters.view(f"V{columns.clusters.shape[1] * 8}").ravel()
        self.columns = columns.select(np.unique(rows, return_index=True)[1])

    def _scale(self) -> float:
        """Return the prices' mean move."""
        rules, heat, n = self.problem.rules, self.temperature, self.problem.n
        self.columns = self.cheapest(COLUMNS_PER_ITEM * n)
        reduced = reduced_costs(self.columns, self.duals, rules.size) / heat
        weight, moves = np.exp(-reduced.clip(-300, 300)), np.zeros(n + 1)
        numbers = rules.min_clusters, rules.max_clusters, self.duals.cluster / heat
        _sweep(_incidence(self.columns.clusters, n), weight, moves, self._moves, *numbers)
        self._moves = moves
        item, cluster = self.duals.item + heat * moves[:n], self.duals.cluster + heat * moves[n]
        self.duals = self.duals._replace(item=item, cluster=float(cluster))
        return float(np.abs(moves[:n]).mean())


@vector_kernel
def _incidence(clusters: Bits, n: int) -> Incidence:
    start, members = np.zeros(n + 2, np.int64), np.empty(n, np.int64)
    for cluster in clusters:
        for item in members[: list_bits(cluster, members)]:
            start[item + 2] += 1
    for item in range(n):
        start[item + 2] += start[item + 1]
    column = np.empty(start[n + 1], np.uint32)
    for index, cluster in enumerate(clusters):
        for item in members[: list_bits(cluster, members)]:
            column[start[item + 1]] = index
            start[item + 1] += 1
    return Incidence(start[: n + 1], column)


@inner_part
def _within_reach(move: float, so_far: float, last: float) -> float:
    """Few clusters are known, so a price moves little in a round, unless it keeps its course."""
    return min(max(move, min(-STEP, GAIN * last) - so_far), max(STEP, GAIN * last) - so_far)


@vector_kernel
def _sweep(
    incidence: Incidence,
    weight: Floats,
    moves: Floats,
    last: Floats,
    fewest: int,
    most: int,
    of_cluster: float,
) -> None:
    """Move the items' prices, and a cluster's, which is 0 unless their number is at a limit."""
    (start, column), n = incidence, len(moves) - 1
    for sweep in range(SWEEPS):
        total = 1e-300
        for each in weight:
            total += each
        move = min(max(-of_cluster - moves[n], np.log(fewest / total)), np.log(most / total))
        move = _within_reach(move, moves[n], last[n])
        moves[n], factor = moves[n] + move, np.exp(move)
        for index in range(len(weight)):
            weight[index] *= factor
        for item in range(n):
            total = 1e-300
            for entry in range(np.uint64(start[item]), np.uint64(start[item + 1])):
                total += weight[column[entry]]
            move = -np.log(total) * (OVERSHOOT if sweep < SWEEPS - 1 else 1.0)
            move = _within_reach(move, moves[item], last[item])
            moves[item], factor = moves[item] + move, np.exp(move)
            for entry in range(np.uint64(start[item]), np.uint64(start[item + 1])):
                weight[column[entry]] *= factor
