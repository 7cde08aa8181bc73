"""The LP on edges: `x[i, j]` is 1 when i and j share a cluster."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.jit import kernel
from cpp_solver.core.rows import Rows, no_rows
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.edges.inequalities.family import RowForm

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
