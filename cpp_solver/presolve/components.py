"""Solve the components of a clique problem one by one, and add up what they show."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.techniques import is_on, tally
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.costs import members_by_cluster
from cpp_solver.io.instance import MAX_DENSE_ITEMS, PairList
from cpp_solver.model.evidence import Summed, certifying
from cpp_solver.model.groups import components
from cpp_solver.model.pool import Pool
from cpp_solver.model.precision import tolerance
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.presolve.step import LARGE

MIN_SECONDS = 0.05  # for a component's first turn
REPORT_SECONDS = 0.1
SMALL_NETWORK = 300  # items, up to which a component of a pair list gets a matrix at once
# The share of its own tolerance that a component may use: at first, and if those add up to more
# than the whole may.
TOLERANCE_SHARES = (1 / 8, 1e-4)
NAME = "components"

Piece = TypeVar("Piece", bound=Problem)


class Parts(NamedTuple):
    component_of: Ints
    floor: Floats  # each component's attracting weights, summed: a bound
    whole: Flags  # nothing in it repels or is apart, so one cluster reaches that bound
    piece: Callable[[int, Ints], Problem]  # from a component's number and members


def parts_of(problem: Problem) -> Parts | None:
    """Splitting a cluster between the components of the attracting pairs costs nothing."""
    if isinstance(problem, SparseProblem):
        is_one_network = _stays_sparse(problem) and not problem.component_of.any()
        return None if is_one_network else sparse_parts(problem)
    if not (problem.is_clique and problem.rules.are_local and is_on(NAME)):
        return None
    linked = (problem.weights < 0) & ~problem.apart
    if problem.has_groups:
        linked |= np.equal.outer(problem.group_of, problem.group_of)
    component_of = components(linked)
    if np.bincount(component_of).max() > min(problem.n - 1, max(LARGE, problem.n // 2)):
        return None
    return dense_parts(problem, component_of)


def _stays_sparse(problem: Problem) -> bool:
    return problem.n > MAX_DENSE_ITEMS or (problem.n > SMALL_NETWORK and is_on("sparse networks"))


def dense_parts(problem: Problem, component_of: Ints) -> Parts:
    def piece(_: int, members: Ints) -> Problem:
        block = members[:, None], members
        return _on(problem, members, weights=problem.weights[block], apart=problem.apart[block])

    single = np.bincount(component_of) == 1
    attracts = (problem.weights < 0) & ~problem.apart
    floor = np.bincount(component_of, problem.weights.sum(axis=1, where=attracts) / 2)
    return Parts(component_of, np.where(single, 0.0, floor), single, piece)


def sparse_parts(problem: SparseProblem) -> Parts:
    component_of = problem.component_of
    start, members = members_by_cluster(component_of)
    count, counts = len(start) - 1, np.diff(start)
    place = np.empty(problem.n, np.int64)
    place[members] = np.arange(problem.n) - start[component_of[members]]

    def by_component(first: Ints, second: Ints) -> tuple[Ints, Ints]:
        inside = np.flatnonzero(component_of[first] == component_of[second])
        inside = inside[np.argsort(component_of[first[inside]], kind="stable")]
        return np.searchsorted(component_of[first[inside]], np.arange(count + 1)), inside

    first, second, weight = problem.pairs
    pair_start, pair_order = by_component(first, second)
    apart_start, apart_order = by_component(*problem.apart_pairs.T)

    def piece(component: int, members: Ints) -> Problem:
        own = pair_order[pair_start[component] : pair_start[component + 1]]
        pairs = PairList(place[first[own]], place[second[own]], weight[own])
        apart = problem.apart_pairs[
            apart_order[apart_start[component] : apart_start[component + 1]]
        ]
        if (model := problem.null_model) is not None:
            model = model._replace(out=model.out[members], into=model.into[members])
        part = _on(problem, members, pairs=pairs, apart_pairs=place[apart], null_model=model)
        return part if _stays_sparse(part) else part.dense()

    owner = component_of[first[pair_order]]
    complete = (np.diff(pair_start) == counts * (counts - 1) // 2) | (
        problem.missing == 0 and not problem.null_model
    )
    repelling = np.bincount(owner, weight[pair_order] > 0, count) + np.diff(apart_start)
    floor = np.bincount(owner, np.minimum(weight[pair_order], 0), count).astype(float)
    return Parts(component_of, floor, complete & (repelling == 0), piece)


def solve_parts(run: Run, parts: Parts, solve: Callable[[Run], None]) -> None:
    """Smallest first, each with its share of the time. Those that ran out get another turn."""
    tally(NAME)
    ledger = Ledger(run, parts)
    try:
        ledger.report()
        for tolerance_share in TOLERANCE_SHARES:
            waiting = sorted(ledger.open_parts(), key=ledger.counts.__getitem__)
            while waiting and run.goes_on():
                waiting = _take_turns(ledger, waiting, tolerance_share, solve)
    finally:
        ledger.report()
    if ledger.finished.all():
        run.conclude(ledger.bound, ledger.reason, ledger.is_proved)


class Ledger:
    """What is known of each component, and so of the whole."""

    def __init__(self, run: Run, parts: Parts) -> None:
        problem, component_of = run.problem, parts.component_of
        self.run, self.parts, self._reported = run, parts, -math.inf
        self._start, self._members = members_by_cluster(component_of)
        self.counts, self._seed = np.diff(self._start), int(run.rng.integers(2**62))
        fits = np.bincount(component_of, problem.rules.size) <= problem.rules.max_size
        self.finished = parts.whole & fits
        self.reason = Summed(component_of, {})
        self._lower, self._upper = parts.floor.copy(), np.where(self.finished, parts.floor, np.inf)
        self._slack = np.where(self.finished, 0.0, np.inf)  # by how much each may be beaten
        self._fallback = problem.group_of if run.labels is None else run.labels
        labels = np.where(self.finished[component_of], 0, self._fallback + 1)
        # A solved component numbers its clusters from the place of its first member.
        self._labels = np.unique(labels + component_of * (problem.n + 1), return_inverse=True)[1]
        self._labels += problem.n

    @property
    def bound(self) -> float:
        size, total = float(np.abs(self._lower).sum()), float(self._lower.sum())
        return (
            total if total == math.inf or self.run.pool.is_exact(size) else total - ROUNDING * size
        )

    @property
    def is_proved(self) -> bool:
        labels, slack = self.run.labels, self._slack.sum()
        return labels is not None and (slack == 0 or slack <= self.run.pool.tolerance(labels))

    def open_parts(self) -> list[int]:
        if self.finished.all() and self.is_proved:
            return []
        return np.flatnonzero(self._slack > 0).tolist()

    def report(self) -> None:
        self.run.offer(self._labels, wins_ties=bool(self.finished.all()))
        self.run.raise_lower(self.bound, self.reason, for_all=True)
        self._reported = self.run.budget.elapsed()

    def run_on(self, component: int, tolerance_share: float) -> Run:
        """A run on one component, whose findings are entered here."""
        whole, first = self.run, self._start[component]
        own = self._members[first : self._start[component + 1]]
        piece = self.parts.piece(component, own)
        pool = Pool(
            piece, 1, lambda labels: tolerance_share * tolerance(piece, labels), whole.pool.hidden
        )
        rng = np.random.default_rng(self._seed + component)
        part = Run(piece, whole.budget, rng, whole.journal, pool)

        def enter(_: Run) -> None:
            # A turn that ends in a proof decides ties too, so that a finished run repeats.
            if part.labels is not None and (part.upper < self._upper[component] or part.finished):
                self._labels[own], self._upper[component] = first + part.labels, part.upper
            if part.lower > self._lower[component] and certifying():
                self.reason.runs[component] = part
            self._lower[component] = max(self._lower[component], part.lower)
            self.finished[component] = part.finished
            if part.labels is not None and part.proved:
                self._slack[component] = 0.0 if piece.integral else pool.tolerance(part.labels)
            if whole.budget.elapsed() > self._reported + REPORT_SECONDS:
                self.report()

        part.offer(_restricted(self._fallback, own))
        part.on_change = enter
        enter(part)
        return part


def _take_turns(
    ledger: Ledger, waiting: list[int], tolerance_share: float, solve: Callable[[Run], None]
) -> list[int]:
    """Give each component one turn, and return those that ran out of time."""
    run, counts = ledger.run, ledger.counts
    items_left, again = int(counts[waiting].sum()), []
    for component in waiting:
        if not run.goes_on():
            break
        share = max(counts[component] / items_left, MIN_SECONDS / (run.budget.left() + 1e-9))
        items_left -= counts[component]
        with run.budget.share(share):
            solve(part := ledger.run_on(component, tolerance_share))
            if not part.finished and not run.budget.remains():
                again.append(component)
    ledger.report()
    return again


def _on(problem: Piece, members: Ints, **fields: Any) -> Piece:
    size, group_of = problem.rules.size[members], _restricted(problem.group_of, members)
    rules = Rules.on_size(size, 1, min(problem.rules.max_size, int(size.sum())), 1, len(members))
    return replace(problem, group_of=group_of, rules=rules, points=None, **fields)


def _restricted(labels: Ints, members: Ints) -> Ints:
    number: dict[int, int] = {}
    return np.array([number.setdefault(label, len(number)) for label in labels[members].tolist()])
