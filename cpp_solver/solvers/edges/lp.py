"""The LP on edges, and the cutting-plane loop that tightens it."""

import math
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.jit import kernel
from cpp_solver.core.rows import Rows, no_rows
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.problem import Problem
from cpp_solver.solvers.highs import Highs, Outcome

# --------------------------------------------------------------------------------------------------
# What the cutting-plane loop asks of a family of inequalities on edges.

VIOLATION = 1e-3  # a cut that is violated by less moves no bound


class RowForm(IntEnum):
    """How a row is laid out, so that a certificate can say which inequality it is."""

    SIGNED = 0  # by `signed_rows`
    WHEEL = 1
    FOREST = 2
    OTHER = 3


class Family(NamedTuple):
    name: str
    separate: Callable[[Floats], Rows]  # valid inequalities that the point violates
    form: RowForm = RowForm.SIGNED


@kernel
def signed_rows(signs: Ints, limits: Floats) -> Rows:
    """For each row b of `signs`, the inequality `-sum(b[i] * b[j] * x[i, j]) <= limit`."""
    count, n = signs.shape
    start = np.zeros(count + 1, np.int64)
    for row in range(count):
        used = 0
        for sign in signs[row]:
            used += sign != 0
        start[row + 1] = start[row] + used * (used - 1) // 2
    edge, coefficient = np.empty(start[count], np.int64), np.empty(start[count], np.float64)
    members = np.empty(n, np.int64)
    entry = 0
    for row in range(count):
        used = 0
        for j in range(n):
            if signs[row, j] != 0:
                for i in members[:used]:
                    edge[entry], coefficient[entry] = i * n + j, -signs[row, i] * signs[row, j]
                    entry += 1
                members[used] = j
                used += 1
    return Rows(start, edge, coefficient, limits)


# --------------------------------------------------------------------------------------------------
# The LP on edges: `x[i, j]` is 1 when i and j share a cluster.

INTEGRALITY = 1e-6
HASHED_STEPS = 1_000_003  # in a coefficient of 1


class Answer(NamedTuple):
    """What an engine returns. None of it is trusted."""

    edges: Ints
    values: Floats  # of those edges; any other edge sits at its cheaper bound
    duals: Floats  # one for each row, non-negative at best
    converged: bool
    is_ray: bool = False  # the duals are meant to prove the rows infeasible


class Engine(Protocol):
    def solve(self, lp: "EdgeLP", cutoff: float, budget: Budget) -> Answer: ...


class RowMultipliers(NamedTuple):
    """The reason for a bound on edges."""

    rows: Rows
    duals: Floats
    is_ray: bool  # they show that no point meets the rows
    forms: Ints
    serials: Ints  # the size rows come first

    def binding(self) -> "RowMultipliers":
        """Without the rows that have no price, since a certificate keeps every node's reason."""
        used = self.duals > 0
        fields = self.duals[used], self.is_ray, self.forms[used], self.serials[used]
        return RowMultipliers(self.rows.select(used), *fields)


class Point(NamedTuple):
    x: Floats  # symmetric, zero on the diagonal
    bound: float  # true, whatever the engine did
    converged: bool  # x solves the LP
    reason: RowMultipliers

    @property
    def is_integral(self) -> bool:
        return bool(np.abs(self.x - self.x.round()).max() < INTEGRALITY)


class EdgeLP:
    """The rows and bounds, apart from any engine, so that engines can take turns."""

    def __init__(self, problem: Problem, engine: Engine) -> None:
        self.n, self.engine = problem.n, engine
        self.cost = problem.weights.ravel()
        above_diagonal = np.less.outer(np.arange(self.n), np.arange(self.n))
        self.upper: Flags = (above_diagonal & ~problem.apart).ravel()
        same_group = np.equal.outer(problem.group_of, problem.group_of)
        self.lower: Flags = (above_diagonal & same_group).ravel()
        self.rows = no_rows()
        self.keys = np.empty(0, np.int64)  # a hash of each row
        self.serials = np.empty(0, np.int64)  # ascending, so that an engine sees what is new
        self.forms = np.empty(0, np.int64)
        self.added = 0
        self.duals = np.empty(0)
        self.idle = np.empty(0, np.int64)  # solves since each row last had a dual

    def add(self, rows: Rows, forms: Ints | RowForm = RowForm.OTHER) -> None:
        count = len(rows.limit)
        self.forms = np.concatenate((self.forms, np.full(count, forms, np.int64)))
        self.keys = np.concatenate((self.keys, _hashes(rows)))
        self.serials = np.concatenate((self.serials, np.arange(self.added, self.added + count)))
        self.added += count
        self.rows = self.rows.joined(rows)
        self.duals = np.concatenate((self.duals, np.zeros(count)))
        self.idle = np.concatenate((self.idle, np.zeros(count, np.int64)))

    def unseen(self, rows: Rows, besides: Rows | None = None) -> Rows:
        """These rows, without repeats, and without those that the LP or `besides` has."""
        if not rows:
            return rows
        known = np.concatenate((self.keys, _hashes(besides))) if besides else self.keys
        return rows.select(_first_sightings(known, _hashes(rows)))

    def keep(self, keep: Flags) -> None:
        self.rows, self.serials = self.rows.select(keep), self.serials[keep]
        self.forms = self.forms[keep]
        self.keys, self.duals, self.idle = self.keys[keep], self.duals[keep], self.idle[keep]

    def solve(self, budget: Budget, cutoff: float = math.inf) -> Point:
        answer = self.engine.solve(self, cutoff, budget)
        duals = np.maximum(answer.duals, 0.0)
        x = _full_point(self.cost, self.lower, self.upper, answer.edges, answer.values, self.n)
        reason = RowMultipliers(self.rows, duals, answer.is_ray, self.forms, self.serials)
        if answer.is_ray:  # with zero costs, only an empty set has a positive bound
            proof = self.lagrangian(np.zeros_like(self.cost), duals)
            return Point(x, math.inf if proof > 0 else -math.inf, False, reason)
        self.duals = duals
        self.idle = (self.idle + 1) * (duals == 0)
        return Point(x, self.lagrangian(self.cost, duals), answer.converged, reason)

    def lagrangian(self, cost: Floats, duals: Floats) -> float:
        """For duals y >= 0, any x with Ax <= b has c.x >= (c + yA).x - y.b.

        The right side is least with each edge at its cheaper bound.
        """
        terms, magnitude = _lagrangian(self.rows, duals, cost, self.lower, self.upper)
        return float(terms.sum()) - ROUNDING * magnitude


@kernel
def _lagrangian(
    rows: Rows, duals: Floats, cost: Floats, lower: Flags, upper: Flags
) -> tuple[Floats, float]:
    reduced = cost.copy()
    terms = np.empty(len(duals) + len(cost), np.float64)  # NumPy adds them up more precisely
    magnitude, count = 0.0, 0
    for row, dual in enumerate(duals):
        if dual != 0:
            terms[count] = -dual * rows.limit[row]
            magnitude += abs(terms[count])
            count += 1
            for entry in range(rows.start[row], rows.start[row + 1]):
                reduced[rows.edge[entry]] += dual * rows.coefficient[entry]
                magnitude += abs(dual * rows.coefficient[entry])
    for edge, value in enumerate(reduced):
        if upper[edge] if value < 0 else lower[edge]:
            terms[count] = value
            magnitude += abs(value)
            count += 1
    return terms[:count], magnitude


@kernel
def _full_point(
    cost: Floats, lower: Flags, upper: Flags, edges: Ints, values: Floats, n: int
) -> Floats:
    x = np.zeros((n, n), np.float64)
    for i in range(n):
        for j in range(i + 1, n):
            edge = i * n + j
            if upper[edge] if cost[edge] < 0 else lower[edge]:
                x[i, j] = x[j, i] = 1.0
    for position, edge in enumerate(edges):
        i = edge // n
        x[i, edge - i * n] = x[edge - i * n, i] = min(1.0, max(0.0, values[position]))
    return x


@kernel
def _hashes(rows: Rows) -> Ints:
    """Equal for rows with the same terms in any order. A collision only loses a cut."""
    keys = np.zeros(len(rows.limit), np.int64)
    for row in range(len(keys)):
        keys[row] = np.int64(rows.limit[row] * HASHED_STEPS) * 0x2545F4914F6CDD1D
        for entry in range(rows.start[row], rows.start[row + 1]):
            mixed = (rows.edge[entry] + 1) * 0x2545F4914F6CDD1D
            steps = np.int64(rows.coefficient[entry] * HASHED_STEPS)
            keys[row] += (mixed ^ (mixed >> 29)) * 0x1E3779B97F4A7C15 * steps
    return keys


@kernel
def _first_sightings(known: Ints, keys: Ints) -> Flags:
    slots = 64
    while slots < 2 * (len(known) + len(keys)):
        slots *= 2
    table = np.zeros(slots, np.int64)
    fresh = np.zeros(len(keys), np.bool_)
    for position in range(-len(known), len(keys)):
        key = (known[position] if position < 0 else keys[position]) | 1
        slot = (key >> 24) & (slots - 1)
        while table[slot] != 0 and table[slot] != key:
            slot = (slot + 1) & (slots - 1)
        if position >= 0:
            fresh[position] = table[slot] == 0
        table[slot] = key
    return fresh


# --------------------------------------------------------------------------------------------------
# The LP on edges, solved by HiGHS from its last basis.


class Simplex:
    """An edge gets a column only once a row mentions it."""

    def __init__(self, n: int, largest_cost: float) -> None:
        self.highs = Highs(largest_cost)
        self.column_of = np.full(n * n, -1, np.int32)
        self.edges = np.empty(0, np.int64)
        self.serials = np.empty(0, np.int64)

    def solve(self, lp: EdgeLP, cutoff: float, budget: Budget) -> Answer:
        self._follow(lp)
        lower, upper = lp.lower[self.edges].astype(float), lp.upper[self.edges].astype(float)
        self.highs.set_bounds(np.arange(len(self.edges)), lower, upper)
        at_one = np.where(lp.cost < 0, lp.upper, lp.lower) & (self.column_of < 0)
        inside = cutoff - lp.cost[at_one].sum()
        # The margin keeps the recomputed bound above the cutoff too.
        outcome = self.highs.solve(budget, cutoff=inside + 1e-3 + 1e-7 * abs(inside))
        values, duals = self.highs.solution()
        if outcome is Outcome.INFEASIBLE and (ray := self.highs.dual_ray()) is not None:
            return Answer(self.edges, values, -ray, converged=False, is_ray=True)
        return Answer(self.edges, values, -duals, outcome is Outcome.OPTIMAL)

    def _follow(self, lp: EdgeLP) -> None:
        """Make HiGHS's rows those of `lp`, which only drops rows and appends others."""
        self.highs.delete_rows(np.flatnonzero(~np.isin(self.serials, lp.serials)))
        new = lp.rows.select(lp.serials > self.serials.max(initial=-1))
        edges = np.unique(new.edge[self.column_of[new.edge] < 0])
        self.column_of[edges] = len(self.edges) + np.arange(len(edges))
        self.edges = np.concatenate((self.edges, edges))
        self.highs.add_columns(lp.cost[edges], np.ones(len(edges)))
        entries = new.start, self.column_of[new.edge].astype(np.int64), new.coefficient
        self.highs.add_rows(np.full(len(new.limit), -np.inf), new.limit, entries)
        self.serials = lp.serials


# --------------------------------------------------------------------------------------------------
# The cutting-plane loop of branch-and-cut, on any engine and any families of inequalities.


class CuttingStep(NamedTuple):
    point: Point
    family: str  # the first that gave cuts
    cuts: Rows


def tighten(
    lp: EdgeLP,
    families: Sequence[Family],
    context: Context,
    cutoff: float = math.inf,
    batch: int = 1,
) -> Iterator[CuttingStep]:
    """Solve, add violated inequalities, and repeat, until the caller has seen enough."""
    budget = context.budget
    while budget.remains():
        point = lp.solve(budget, cutoff)
        wanted = point.bound <= cutoff and budget.remains()
        step, forms = _separate(lp, point, families if wanted else (), batch, context)
        yield step
        if point.converged and not step.cuts:
            return
        lp.add(step.cuts, forms)


def _separate(
    lp: EdgeLP, point: Point, families: Sequence[Family], batch: int, context: Context
) -> tuple[CuttingStep, Ints]:
    """Ask the families, cheapest first, until there is a batch of cuts. Each has a form."""
    name, cuts, forms = "", no_rows(), np.empty(0, np.int64)
    for family in families:
        if found := lp.unseen(family.separate(point.x), besides=cuts):
            context.count(f"{family.name} cuts", len(found.limit))
            name, cuts = (name, cuts.joined(found)) if cuts else (family.name, found)
            forms = np.append(forms, np.full(len(found.limit), family.form))
        if len(cuts.limit) >= batch:
            break
    return CuttingStep(point, name, cuts), forms
