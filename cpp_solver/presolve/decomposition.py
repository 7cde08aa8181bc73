"""Decompose a clique problem into its components, solve each, and add up what they show."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.core.effort import MAX_COPIED_ITEMS
from cpp_solver.core.tolerances import ROUNDING, VALUE_NOISE
from cpp_solver.criteria.costs import members_by_cluster
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.io.instance import MAX_DENSE_ITEMS, PairList
from cpp_solver.model.groups import components
from cpp_solver.model.pool import Pool, tolerance_of
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Journal, Run, Summed
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.model.subproblems import follow
from cpp_solver.model.support import LINKS, PAIR_LIST, SIZES, SUM, Support
from cpp_solver.tree.dispatch import Job, work_through

# --------------------------------------------------------------------------------------------------
# The components of a clique problem, each a problem of its own.

SMALL_NETWORK = 300  # items, up to which a component of a pair list gets a matrix at once
NAME = "components"
SUPPORT = Support(
    SUM | SIZES | LINKS | PAIR_LIST,
    when=lambda problem: problem.is_clique and problem.rules.are_local,
)

Piece = TypeVar("Piece", bound=Problem)


class Parts(NamedTuple):
    component_of: Ints
    floor: Floats  # each component's attracting weights, summed: a bound
    whole: Flags  # nothing in it repels or is apart, so one cluster reaches that bound
    piece: Callable[[int, Ints], Problem]  # from a component's number and members


def parts_of(problem: Problem, context: Context) -> Parts | None:
    """Splitting a cluster between the components of the attracting pairs costs nothing."""
    if not SUPPORT.covers(problem):
        return None
    if isinstance(problem, SparseProblem):
        is_one_network = _stays_sparse(problem, context) and not problem.component_of.any()
        return None if is_one_network else sparse_parts(problem, context)
    if not context.is_on(NAME):
        return None
    linked = (problem.weights < 0) & ~problem.apart
    if problem.has_groups:
        linked |= np.equal.outer(problem.group_of, problem.group_of)
    component_of = components(linked)
    if np.bincount(component_of).max() > min(problem.n - 1, max(MAX_COPIED_ITEMS, problem.n // 2)):
        return None
    return dense_parts(problem, component_of)


def _stays_sparse(problem: Problem, context: Context) -> bool:
    return problem.n > MAX_DENSE_ITEMS or (
        problem.n > SMALL_NETWORK and context.is_on("sparse networks")
    )


def dense_parts(problem: Problem, component_of: Ints) -> Parts:
    def piece(_: int, members: Ints) -> Problem:
        block = members[:, None], members
        return _on(problem, members, weights=problem.weights[block], apart=problem.apart[block])

    single = np.bincount(component_of) == 1
    attracts = (problem.weights < 0) & ~problem.apart
    floor = np.bincount(component_of, problem.weights.sum(axis=1, where=attracts) / 2)
    return Parts(component_of, np.where(single, 0.0, floor), single, piece)


def sparse_parts(problem: SparseProblem, context: Context) -> Parts:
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
        return part if _stays_sparse(part, context) else part.dense()

    owner = component_of[first[pair_order]]
    complete = (np.diff(pair_start) == counts * (counts - 1) // 2) | (
        problem.missing == 0 and not problem.null_model
    )
    repelling = np.bincount(owner, weight[pair_order] > 0, count) + np.diff(apart_start)
    floor = np.bincount(owner, np.minimum(weight[pair_order], 0), count).astype(float)
    return Parts(component_of, floor, complete & (repelling == 0), piece)


def _on(problem: Piece, members: Ints, **fields: Any) -> Piece:
    size, group_of = problem.rules.size[members], restricted(problem.group_of, members)
    rules = Rules.on_size(size, 1, min(problem.rules.max_size, int(size.sum())), 1, len(members))
    return replace(problem, group_of=group_of, rules=rules, points=None, **fields)


def restricted(labels: Ints, members: Ints) -> Ints:
    number: dict[int, int] = {}
    return np.array([number.setdefault(label, len(number)) for label in labels[members].tolist()])


# --------------------------------------------------------------------------------------------------
# Give each component its turn, and add up what they show.

MIN_SECONDS = 0.05  # for a component's first turn
REPORT_SECONDS, PAUSE_PER_REPORT = 0.1, 20  # or so many times what the last report took
# The share of its own tolerance that a component may use: at first, and if those add up to more
# than the whole may.
TOLERANCE_SHARES = (1 / 8, 1e-4)
LARGE_COMPONENT = 30  # items; a smaller one is proved too soon for a worker or a search to pay
FIRST_ATTEMPTS = 3  # of local search on a large one
SHARED = "shared components"

Solve = Callable[[Run], None]


def solve_parts(run: Run, parts: Parts, solve: Solve) -> None:
    """Find a good partition of every component, and only then prove them, smallest first.

    Each has its share of the time. Those that ran out get another turn.
    """
    run.context.count(NAME)
    decomposition = Decomposition(run, parts)
    try:
        decomposition.report()
        _partition_all(decomposition)
        for tolerance_share in TOLERANCE_SHARES:
            waiting = sorted(decomposition.open_parts(), key=decomposition.counts.__getitem__)
            while waiting and run.goes_on():
                waiting = _take_turns(decomposition, waiting, tolerance_share, solve)
    finally:
        decomposition.report()
    if decomposition.finished.all():
        run.conclude(decomposition.bound, decomposition.reason, decomposition.is_proved)


def _partition_all(decomposition: "Decomposition") -> None:
    """Search locally, so that a stop leaves no component that has not had a turn unpartitioned.

    One quick search of the whole serves any number of small components. A large one gains from
    longer searches, at temperatures of its own.
    """
    run, waiting = decomposition.run, decomposition.open_parts()
    if len(waiting) < 2 or not run.goes_on():  # a turn begins with a local search too
        return
    LocalSearch(run).improve()
    decomposition.start_from(run.labels)
    large = [
        component for component in waiting if decomposition.counts[component] >= LARGE_COMPONENT
    ]
    if len(large) < 2:
        return
    for place, component in enumerate(takewhile(lambda _: run.goes_on(), large)):
        with run.budget.share(1 / (len(large) - place)):
            LocalSearch(decomposition.run_on(component, TOLERANCE_SHARES[0])[1]).improve(
                FIRST_ATTEMPTS
            )
    decomposition.report()
    decomposition.start_from(run.labels)


class ComponentTask(NamedTuple):
    """All that a component's turn begins with."""

    piece: Problem
    labels: Ints
    tolerance_share: float
    hidden: float
    seed: int

    def run(self, context: Context, journal: Journal) -> Run:
        piece, share = self.piece, self.tolerance_share
        pool = Pool(piece, 1, lambda labels: share * tolerance_of(piece, labels), self.hidden)
        part = Run(piece, context, np.random.default_rng(self.seed), journal, pool)
        part.offer(self.labels)
        return part


class ComponentResult(NamedTuple):
    labels: Ints | None
    bound: float
    finished: bool
    proved: bool
    ran_out: bool  # of time
    methods: list[str]


class Decomposition:
    """What is known of each component, and so of the whole."""

    def __init__(self, run: Run, parts: Parts) -> None:
        problem, component_of = run.problem, parts.component_of
        self.run, self.parts, self._next_report = run, parts, -math.inf
        self._start, self._members = members_by_cluster(component_of)
        self.counts, self._seed = np.diff(self._start), int(run.rng.integers(2**62))
        fits = np.bincount(component_of, problem.rules.size) <= problem.rules.max_size
        self.finished = parts.whole & fits
        self.reason = Summed(component_of, {})
        self._lower, self._upper = parts.floor.copy(), np.where(self.finished, parts.floor, np.inf)
        self._slack = np.where(self.finished, 0.0, np.inf)  # by how much each may be beaten
        self._is_whole = self.finished.copy()
        self.start_from(run.labels)

    def start_from(self, labels: Ints | None) -> None:
        """Begin every component's turns from this partition. No turn may have been taken yet."""
        problem, component_of = self.run.problem, self.parts.component_of
        self._fallback = problem.group_of if labels is None else labels
        own = np.where(self._is_whole[component_of], 0, self._fallback + 1)
        # A solved component numbers its clusters from the place of its first member.
        self._labels = np.unique(own + component_of * (problem.n + 1), return_inverse=True)[1]
        self._labels += problem.n

    @property
    def bound(self) -> float:
        size, total = float(np.abs(self._lower).sum()), float(self._lower.sum())
        return (
            total if total == math.inf or self.run.pool.is_exact(size) else total - ROUNDING * size
        )

    @property
    def is_proved(self) -> bool:
        labels, pool = self.run.labels, self.run.pool
        # The components were told apart by signs, which what is hidden may have turned.
        slack = self._slack.sum() + VALUE_NOISE * pool.hidden
        return labels is not None and (slack == 0 or slack <= pool.tolerance(labels))

    def open_parts(self) -> list[int]:
        if self.finished.all() and self.is_proved:
            return []
        return np.flatnonzero(self._slack > 0).tolist()

    def report(self) -> None:
        began = self.run.budget.elapsed()
        self.run.offer(self._labels, wins_ties=bool(self.finished.all()))
        self.run.raise_lower(self.bound, self.reason, for_all=True)
        now = self.run.budget.elapsed()
        self._next_report = now + max(REPORT_SECONDS, PAUSE_PER_REPORT * (now - began))

    def run_on(self, component: int, tolerance_share: float) -> tuple[ComponentTask, Run]:
        """A run on one component, whose findings are entered here."""
        whole, first = self.run, self._start[component]
        own = self._members[first : self._start[component + 1]]
        piece, seed = self.parts.piece(component, own), self._seed + component
        start = ComponentTask(
            piece, restricted(self._fallback, own), tolerance_share, whole.pool.hidden, seed
        )
        part = start.run(whole.context, whole.journal)

        def enter() -> None:
            # A turn that ends in a proof decides ties too, so that a finished run repeats.
            if part.labels is not None and (part.upper < self._upper[component] or part.finished):
                self._labels[own], self._upper[component] = first + part.labels, part.upper
            if part.lower > self._lower[component] and whole.context.certifying:
                self.reason.runs[component] = part
            self._lower[component] = max(self._lower[component], part.lower)
            self.finished[component] = part.finished
            if part.labels is not None and part.proved:
                self._slack[component] = 0.0 if piece.integral else part.pool.tolerance(part.labels)
            if whole.budget.elapsed() > self._next_report:
                self.report()

        return start, follow(part, take_bound=enter)


def _take_turns(
    decomposition: Decomposition, waiting: list[int], tolerance_share: float, solve: Solve
) -> list[int]:
    """Give each component one turn, and return those that ran out of time."""
    run, counts, again = decomposition.run, decomposition.counts, list[int]()
    items_left, out = int(counts[waiting].sum()), dict[int, tuple[int, Run]]()

    def share_of(component: int) -> float:
        nonlocal items_left
        share, items_left = counts[component] / items_left, items_left - counts[component]
        return max(share, MIN_SECONDS / (run.budget.left() + 1e-9))

    def one_by_one(components: list[int]) -> None:
        for component in takewhile(lambda _: run.goes_on(), components):
            part = decomposition.run_on(component, tolerance_share)[1]
            if _turn(solve, part, share_of(component)).ran_out:
                again.append(component)

    def hand_out() -> tuple[ComponentTask, float] | None:
        if not shared:
            return None
        start, part = decomposition.run_on(component := shared.popleft(), tolerance_share)
        out[start.seed] = component, part
        return start, run.context.workers.size * share_of(component)

    def take(task: tuple[ComponentTask, float], outcome: ComponentResult) -> bool:
        component, part = out.pop(task[0].seed)
        _adopt(part, outcome)
        again.extend([component] * outcome.ran_out)
        return not run.finished

    # The largest goes last and alone, so that its own tree can have the workers.
    large = [component for component in waiting[:-1] if counts[component] >= LARGE_COMPONENT]
    shared = deque(large if _are_worth_sharing(large, run) else [])
    one_by_one(waiting[: len(waiting) - 1 - len(shared)])
    if shared and run.goes_on():
        of_shared, of_last = int(counts[list(shared)].sum()), int(counts[waiting[-1]])
        items_left = of_shared
        with run.budget.share(of_shared / (of_shared + of_last)):
            work_through(Job(_turn_apart, solve), hand_out, take, run.context)
        again += [*(component for component, _ in out.values()), *shared]
        items_left = of_last
    one_by_one(waiting[-1:])
    decomposition.report()
    return again


def _are_worth_sharing(components: list[int], run: Run) -> bool:
    """What a worker does inside a component is not on record."""
    is_recorded = (
        run.context.certifying or run.context.checkpoint is not None or run.journal.keeps_steps
    )
    return (
        len(components) > 2 and not is_recorded and len(components) > run.context.workers.size > 1
    )


def _turn(solve: Solve, part: Run, share: float) -> ComponentResult:
    with part.budget.share(share):
        solve(part)
        ran_out = not part.finished and not part.budget.remains()
    return ComponentResult(
        part.labels, part.lower, part.finished, part.proved, ran_out, part.journal.methods
    )


def _turn_apart(
    solve: Solve, task: tuple[ComponentTask, float], context: Context
) -> ComponentResult:
    return _turn(solve, task[0].run(context, Journal()), task[1])


def _adopt(part: Run, outcome: ComponentResult) -> None:
    part.context.count(SHARED)
    part.journal.methods += outcome.methods
    if outcome.labels is not None:
        part.offer(outcome.labels, wins_ties=True)
    if outcome.finished:
        part.conclude(outcome.bound, "a worker's search", outcome.proved)
    else:
        part.raise_lower(outcome.bound, "a worker's search", for_all=True)
