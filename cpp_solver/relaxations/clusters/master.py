"""The LP on clusters: choose clusters so that each item is in exactly one.

Its rows are the items, the number of clusters, one for each type of cluster, and the cuts. Each row
may be missed at a price. That keeps the LP feasible and holds the duals in a box, which widens
until no row is missed.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.budget import Budget
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.precision import magnitude
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Bound, Run
from cpp_solver.relaxations.clusters.columns import Columns, make_columns, reduced_costs
from cpp_solver.relaxations.clusters.gomory_cuts import Cuts, no_cuts, separate
from cpp_solver.relaxations.clusters.pricers.protocol import Duals
from cpp_solver.relaxations.highs import DUAL_SIMPLEX, PRIMAL_SIMPLEX, Highs, Outcome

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
