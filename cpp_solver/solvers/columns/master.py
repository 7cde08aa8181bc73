"""The master problem of column generation: its columns, its duals, and the pair to branch on."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import add_bit, has_bit, list_bits, pack, unpack, words_for
from cpp_solver.core.budget import Budget
from cpp_solver.core.effort import BLOCK_CELLS
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.costs import Cost, additive_cost, cluster_cost
from cpp_solver.model.pool import magnitude
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Bound, Run
from cpp_solver.solvers.columns.gomory_cuts import Cuts, no_cuts, separate
from cpp_solver.solvers.columns.pricing import Duals
from cpp_solver.solvers.highs import DUAL_SIMPLEX, PRIMAL_SIMPLEX, Highs, Outcome
from cpp_solver.tree.pairs import Pair

# --------------------------------------------------------------------------------------------------
# Clusters as columns: their costs, their reduced costs, and how they look from a node.


class Columns(NamedTuple):
    """Clusters of the problem's items."""

    clusters: Bits
    cost: Floats
    type: Ints

    def __bool__(self) -> bool:
        return len(self.cost) > 0

    def select(self, which: Flags | Ints | slice) -> "Columns":
        return Columns(self.clusters[which], self.cost[which], self.type[which])

    def joined(self, other: "Columns") -> "Columns":
        return Columns._make(map(np.concatenate, zip(self, other, strict=True)))


def make_columns(problem: Problem, clusters: Bits) -> Columns:
    """A column for each type that a cluster fits. They have the sizes that the rules allow."""
    types = np.zeros(len(clusters), np.int64)
    if not problem.rules.are_plain and len(clusters):
        blocks = np.array_split(clusters, 1 + len(clusters) * problem.n // BLOCK_CELLS)
        fits = [problem.rules.types_fitted(unpack(block, problem.n)) for block in blocks]
        which, types = np.argwhere(np.concatenate(fits)).T.copy()
        clusters = clusters[which]
    return Columns(clusters, column_costs(problem.criterion.cost, problem.weights, clusters), types)


@kernel
def column_costs(cost: Cost, weights: Floats, clusters: Bits) -> Floats:
    costs, members = np.empty(len(clusters), np.float64), np.empty(len(weights), np.int64)
    for column, cluster in enumerate(clusters):
        costs[column] = cluster_cost(cost, weights, members[: list_bits(cluster, members)])
    return costs


@vector_kernel
def reduced_costs(columns: Columns, duals: Duals, size: Ints) -> Floats:
    n, cuts = duals.cut_multipliers.shape
    reduced, members = np.empty(len(columns.cost), np.float64), np.empty(n, np.int64)
    tally, last = np.zeros(cuts, np.int64), duals.cut_rewards.shape[1] - 1
    start, cut_of = np.zeros(n + 1, np.int64), np.empty(n * cuts, np.uint32)  # each item's cuts
    for item in range(n):
        start[item + 1] = start[item]
        for cut in range(cuts):
            if duals.cut_multipliers[item, cut]:
                cut_of[start[item + 1]] = cut
                start[item + 1] += 1
    for column, cluster in enumerate(columns.clusters):
        value = columns.cost[column] - duals.cluster - duals.by_type[columns.type[column]]
        for member in members[: list_bits(cluster, members)]:
            value -= duals.item[member]
            for entry in range(np.uint64(start[member]), np.uint64(start[member + 1])):
                tally[cut_of[entry]] += size[member]
        for cut in range(cuts):
            value -= duals.cut_rewards[cut, np.uint64(min(tally[cut], last))]
            tally[cut] = 0
        reduced[column] = value
    return reduced


@kernel
def obeying(clusters: Bits, together: Ints, apart: Ints) -> Flags:
    """Which clusters hold both or neither of each together pair, and no apart pair."""
    obeys = np.empty(len(clusters), np.bool_)
    for column, cluster in enumerate(clusters):
        fine = True
        for pair in together:
            fine &= has_bit(cluster, pair[0]) == has_bit(cluster, pair[1])
        for pair in apart:
            fine &= not (has_bit(cluster, pair[0]) and has_bit(cluster, pair[1]))
        obeys[column] = fine
    return obeys


@kernel
def translated(clusters: Bits, source: Ints) -> Bits:
    """The same clusters over other elements: element e is in a cluster if `source[e]` was."""
    result = np.zeros((len(clusters), words_for(len(source))), np.uint64)
    for column, cluster in enumerate(clusters):
        for element, origin in enumerate(source):
            if has_bit(cluster, origin):
                add_bit(result[column], element)
    return result


# --------------------------------------------------------------------------------------------------
# The LP on clusters: choose clusters so that each item is in exactly one.
#
# Its rows are the items, the number of clusters, one for each type of cluster, and the cuts. Each
# row may be missed at a price. That keeps the LP feasible and holds the duals in a box, which
# widens until no row is missed.

IN_USE = 1e-7
CUTS_PER_ROUND = 60
MAX_IDLE_SOLVES = 3


class PricedCuts(NamedTuple):
    cuts: Cuts
    prices: Floats


class MasterSolution(NamedTuple):
    value: float  # of the LP on the columns at hand: an estimate, and no bound
    weight: Floats  # of each column
    duals: Duals
    missed: Flags  # which of the prices are paid
    solved: bool
    cuts: PricedCuts


class PricedDuals(NamedTuple):
    """The reason for a bound on clusters."""

    duals: Duals
    floor: float  # under every cluster's reduced cost
    cuts: PricedCuts | None


def priced_bound(
    problem: Problem, duals: Duals, floor: float, cuts: PricedCuts | None = None
) -> Bound:
    """A partition costs the duals' rewards plus its clusters' reduced costs, each over `floor`."""
    rules, each = problem.rules, duals.cluster + min(floor, 0.0)
    of_types = duals.by_type * np.where(duals.by_type > 0, rules.fewest, rules.most)
    of_clusters = each * (rules.min_clusters if each > 0 else rules.max_clusters)
    of_cuts = np.empty(0) if cuts is None else cuts.prices * cuts.cuts.least
    terms = np.concatenate((duals.item, of_types, of_cuts))
    size = np.abs(terms).sum() + abs(duals.cluster) * rules.max_clusters + magnitude(problem, 0.0)
    value = float(terms.sum() + of_clusters - 10 * ROUNDING * size)
    return Bound(value, PricedDuals(duals, floor, cuts))


def _sparse(matrix: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
    line, index = matrix.nonzero()
    return np.searchsorted(line, np.arange(len(matrix))), index, matrix[line, index].astype(float)


def _keys(columns: Columns) -> Iterator[tuple[bytes, int]]:
    return zip(map(np.ndarray.tobytes, columns.clusters), columns.type.tolist(), strict=True)


class Master:
    def __init__(self, problem: Problem, low: Floats, high: Floats, scale: float) -> None:
        """The items' duals start between `low` and `high`; a cluster costs about `scale`."""
        self.problem, n, rules = problem, problem.n, problem.rules
        self.types = np.arange(len(rules.low) if rules.typed else 0)  # those that need a row
        self.highs = Highs(scale)
        self.highs.set(dual_feasibility_tolerance=1e-9)
        self.highs.add_rows(
            np.concatenate((np.ones(n), [rules.min_clusters], rules.fewest[self.types])),
            np.concatenate((np.ones(n), [rules.max_clusters], rules.most[self.types])),
        )
        self.first_cut = rows = n + 1 + len(self.types)
        wide = np.full(rows - n, 10 * scale)
        # Missing a row from below, from above, and missing the cuts.
        self.price = np.concatenate((high, wide, -low, wide, [100 * scale]))
        self.top_price = 1e3 * (n * n * problem.largest_weight + scale)  # far past any cutoff
        width = np.concatenate((np.maximum(high - low, 1e-3 * scale), wide))
        self.widening = np.concatenate((width, width, self.price[-1:]))
        entries = np.arange(2 * rows + 1), np.tile(np.arange(rows), 2), np.repeat([1.0, -1.0], rows)
        self.highs.add_columns(self.price, np.full(len(self.price), np.inf), entries)
        self.columns = make_columns(problem, pack(np.empty((0, n), np.bool_)))
        self.allowed = np.empty(0, np.bool_)
        self.known: set[tuple[bytes, int]] = set()
        self.cuts = no_cuts(n, rules.max_size)
        self.idle = np.empty(0, np.int64)  # solves since each cut last had a dual
        self.simplex = DUAL_SIMPLEX
        self._last: MasterSolution | None = None
        self._is_resumed = False

    def state(self) -> tuple[Any, ...]:
        rest = self.price, self.widening, self.columns, self.allowed, self.cuts, self.idle
        return self.highs.__getstate__(), self._last, *rest

    def restore(self, state: tuple[Any, ...]) -> None:
        self.highs.__setstate__(state[0])
        self.price, self.widening, self.columns, self.allowed, self.cuts, self.idle = state[2:]
        self.known, self._last, self._is_resumed = set(_keys(self.columns)), state[1], True

    def unseen(self, columns: Columns) -> Columns:
        """These columns, without repeats and without those that the LP has."""
        first = {key: index for index, key in enumerate(_keys(columns)) if key not in self.known}
        return columns.select(np.array(list(first.values()), np.int64))

    def add_columns(self, new: Columns) -> None:
        count, members = len(new.cost), unpack(new.clusters, self.problem.n)
        blocks = [members, np.ones((count, 1), np.bool_), new.type[:, None] == self.types]
        if len(self.idle):
            blocks.append(self.cuts.of_clusters(members, self.problem.rules.size))
        self.highs.add_columns(new.cost, np.full(count, np.inf), _sparse(np.hstack(blocks)))
        self.known.update(_keys(new))
        self.columns = self.columns.joined(new)
        self.allowed = np.concatenate((self.allowed, np.ones(count, np.bool_)))
        self.simplex = PRIMAL_SIMPLEX

    def keep_columns(self, keep: Flags) -> None:
        self.highs.delete_columns(len(self.price) + np.flatnonzero(~keep))
        self.known.difference_update(_keys(self.columns.select(~keep)))
        self.columns, self.allowed = self.columns.select(keep), self.allowed[keep]

    def purged(self, solution: MasterSolution) -> MasterSolution:
        """Drop the dearest columns. Pricing brings back any that matter."""
        reduced = reduced_costs(self.columns, solution.duals, self.problem.rules.size)
        reduced[~self.allowed] = np.inf
        keep = self.allowed & (reduced <= max(1e-6, np.sort(reduced)[len(reduced) // 3]))
        self.keep_columns(keep)
        return solution._replace(weight=solution.weight[keep])

    def allow(self, allowed: Flags) -> None:
        changed = np.flatnonzero(allowed != self.allowed)
        upper = np.where(allowed[changed], np.inf, 0.0)
        self.highs.set_bounds(len(self.price) + changed, np.zeros(len(changed)), upper)
        self.allowed, self.simplex = allowed, DUAL_SIMPLEX

    def add_violated_cuts(self, solution: MasterSolution, run: Run) -> bool:
        """If there are any, they take the place of the idle ones."""
        if not run.context.is_on("Gomory cuts"):
            return False
        n, rules, used = self.problem.n, self.problem.rules, solution.weight > IN_USE
        members, sizes = unpack(self.columns.clusters[used], n), (rules.min_size, rules.max_size)
        most = max(CUTS_PER_ROUND, n // 10)
        if cuts := separate(members, solution.weight[used], rules.size, *sizes, most, run.rng):
            self.keep_cuts(self.idle < MAX_IDLE_SOLVES)
            self.add_cuts(cuts)
            run.context.count("Gomory cuts", len(cuts.least))
        return bool(cuts)

    def add_cuts(self, cuts: Cuts) -> None:
        count, members = len(cuts.least), unpack(self.columns.clusters, self.problem.n)
        matrix = np.hstack(
            (np.ones((count, 1)), cuts.of_clusters(members, self.problem.rules.size).T)
        )
        start, column, value = _sparse(matrix)
        entries = start, column + len(self.price) - 1, value
        self.highs.add_rows(cuts.least, np.full(count, np.inf), entries)
        self.cuts = self.cuts.joined(cuts)
        self.idle = np.concatenate((self.idle, np.zeros(count, np.int64)))
        self.simplex = DUAL_SIMPLEX

    def keep_cuts(self, keep: Flags) -> None:
        self.highs.delete_rows(self.first_cut + np.flatnonzero(~keep))
        self.cuts, self.idle = self.cuts.select(keep), self.idle[keep]

    def can_widen(self, missed: Flags) -> bool:
        return bool((self.price[missed] < self.top_price).any())

    def widen(self, missed: Flags) -> None:
        missed = missed & (self.price < self.top_price)
        self.price[missed] += self.widening[missed]
        self.widening[missed] *= 2
        self.highs.set_costs(np.flatnonzero(missed), self.price[missed])
        self.simplex = PRIMAL_SIMPLEX

    def solve(self, budget: Budget) -> MasterSolution:
        rules, n = self.problem.rules, self.problem.n
        outcome = self.highs.solve(budget, simplex=self.simplex)
        every_row = np.ones(len(self.price), np.bool_)
        while outcome is Outcome.UNBOUNDED and self.can_widen(every_row):  # no duals fit the box
            self.widen(every_row)
            outcome = self.highs.solve(budget, simplex=self.simplex)
        values, duals = self.highs.solution()
        by_type = duals[n + 1 : self.first_cut] if rules.typed else np.zeros(1)
        active = duals[self.first_cut :] > 0
        self.idle = (self.idle + 1) * ~active
        cuts, prices = self.cuts.select(active), duals[self.first_cut :][active]
        multipliers = np.ascontiguousarray((cuts.inside * rules.size).T)
        solution = MasterSolution(
            self.highs.objective(),
            values[len(self.price) :],
            Duals(
                duals[:n], float(duals[n]), by_type, multipliers, prices[:, None] * cuts.coefficient
            ),
            values[: len(self.price)] > IN_USE,
            outcome is Outcome.OPTIMAL,
            PricedCuts(cuts, prices),
        )
        # A pricer can go on with its search only at the very same duals.
        last = self._last if self._is_resumed else None
        # Prices on cuts that were since dropped could reach a pricer that takes none.
        if last and not last.cuts.cuts and np.allclose(last.duals.item, duals[:n], 1e-9):
            solution = solution._replace(value=last.value, duals=last.duals, cuts=last.cuts)
        self._last, self._is_resumed = solution, False
        return solution

    def bound(self, solution: MasterSolution, floor: float) -> Bound:
        return priced_bound(self.problem, solution.duals, floor, solution.cuts)


# --------------------------------------------------------------------------------------------------
# Keep the master's duals from swinging.
#
# They start in a box around what the best partition suggests (Marsten, Hogan and Blankenship,
# 1975).


def dual_box(run: Run) -> tuple[Floats, Floats, float]:
    """Bounds on each item's dual, and about what a cluster costs."""
    problem, labels = run.problem, run.labels
    if not run.context.is_on("dual box"):  # so wide that it only keeps the LP feasible
        reach = 10.0 * problem.n * (problem.largest_weight + 1)
        return np.full(problem.n, -reach), np.full(problem.n, reach), reach
    if labels is None:
        reach = problem.largest_weight + 1
        return np.full(problem.n, -reach), np.full(problem.n, reach), reach
    costs = problem.costs(labels)
    scale = float(np.abs(costs).mean()) or problem.largest_weight or 1.0
    if problem.rules.bind_clusters or problem.has_groups or not problem.criterion.additive:
        share = (costs / np.bincount(labels))[labels]
        reach = np.abs(share).mean() or scale
        return share - reach / 2, share + reach / 2, scale
    saved, paid = _margins(problem.criterion.cost, problem.weights, labels, len(costs))
    if problem.rules.max_clusters >= problem.n:
        paid = np.minimum(paid, 0.0)
    return saved, np.clip(paid, saved, saved + scale), scale


@vector_kernel
def _margins(cost: Cost, weights: Floats, labels: Ints, clusters: int) -> tuple[Floats, Floats]:
    """What dropping each item saves, and the least that another cluster pays to take it.

    If the partition solves the LP, then every optimal dual lies between the two.
    """
    n = len(labels)
    pull, degree = np.zeros((n, clusters), np.float64), np.zeros(n, np.float64)
    within, outward = np.zeros(clusters, np.float64), np.zeros(clusters, np.float64)
    count = np.zeros(clusters, np.int64)
    for item, own in enumerate(labels):
        for other, label in enumerate(labels):
            pull[item, label] += weights[item, other]
            degree[item] += weights[item, other]
        within[own] += pull[item, own] / 2
        outward[own] += degree[item]
        count[own] += 1
    saved, paid = np.empty(n, np.float64), np.empty(n, np.float64)
    for item, own in enumerate(labels):
        paid[item] = np.inf
        for label in range(clusters):
            sign = -1 if label == own else 1
            sums = within[label] + sign * pull[item, label], outward[label] + sign * degree[item]
            change = additive_cost(cost, sums[0], sums[1], count[label] + sign, n)
            change -= additive_cost(cost, within[label], outward[label], count[label], n)
            if label == own:
                saved[item] = -change
            else:
                paid[item] = min(paid[item], change)
    return saved, paid


# --------------------------------------------------------------------------------------------------
# Choose the pair to branch on, by trying the most fractional ones on the columns at hand.

CANDIDATES = 6
PIVOTS = 30


def _fractional_pairs(master: Master, solution: MasterSolution, most: int) -> list[Pair]:
    fractional = (solution.weight > IN_USE) & (solution.weight < 1 - IN_USE)
    members = unpack(master.columns.clusters[fractional], master.problem.n)
    items = np.flatnonzero(members.any(axis=0))
    support = members[:, items]
    x = (support.T * solution.weight[fractional]) @ support
    doubt = np.triu(x * (1 - x), 1)
    # Parting two items that are mostly together moves the bound more than the reverse.
    doubt *= 0.5 + x
    pairs: list[Pair] = []
    while len(pairs) < most and doubt.max(initial=0) > 1e-6:
        a, b = divmod(int(doubt.argmax()), len(items))
        pairs.append((int(items[a]), int(items[b])))
        for side in (a, b):  # an item that is nearly always with this one would tell the same
            doubt *= np.outer(1 - 0.9 * x[side] ** 2, 1 - 0.9 * x[side] ** 2)
        doubt[a, b] = 0
    return pairs


def best_pair(run: Run, master: Master, solution: MasterSolution) -> Pair | None:
    pairs = _fractional_pairs(master, solution, CANDIDATES)
    if len(pairs) < 2 or not run.context.is_on("strong branching"):
        return pairs[0] if pairs else None
    run.context.count("strong branching")
    members = unpack(master.columns.clusters, run.problem.n)
    allowed, basis, scores = master.allowed, master.highs.basis(), []
    gap = run.cutoff - solution.value
    for a, b in pairs:
        score = 1.0
        for broken in (members[:, a] != members[:, b], members[:, a] & members[:, b]):
            master.allow(allowed & ~broken)
            master.highs.solve(run.budget, pivots=PIVOTS)
            score *= min(max(master.highs.objective() - solution.value, 1e-4 * gap), gap)
            master.highs.restore(basis)
        scores.append(score)
        if not run.budget.remains():
            break
    master.allow(allowed)
    return pairs[int(np.argmax(scores))]
