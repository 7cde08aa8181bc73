"""Branch-and-cut on the LP on edges (Grötschel and Wakabayashi, 1989)."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import MAIN_SHARE, ROOT_SHARE, SETUP_SHARE
from cpp_solver.core.rows import Rows, rows_of
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import components
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import relaxation
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, RULES, SUM, Support
from cpp_solver.model.trace import NodePoint
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.edges.cuts import forests, odd_wheels, pigeons, triangles, two_partitions
from cpp_solver.solvers.edges.dual_ascent import DualAscent
from cpp_solver.solvers.edges.lp import EdgeLP, Family, Point, Simplex, tighten
from cpp_solver.solvers.edges.size_rows import size_rows
from cpp_solver.solvers.solver import RootBound, Solver
from cpp_solver.solvers.stall import Stall
from cpp_solver.tree.pairs import ROOT, Branching, RyanFoster, Subproblem
from cpp_solver.tree.parallel import explore_in_parallel
from cpp_solver.tree.snapshots import snapshotting

# --------------------------------------------------------------------------------------------------
# Bound the nodes of the tree with the LP on edges.

MAX_ITEMS = 2000  # past this, one round takes longer than a poll may
MAX_ITEMS_WITH_SIZE_ROWS = 400
MAX_SIMPLEX_ROWS = 60_000
TRIANGLES_PER_EDGE = 3
TRIANGLES_PER_ROUND = 200_000
# A loop stops once its last rounds have closed less than this share of the gap.
SLOW_ASCENT = (5, 0.2)
STUCK_ASCENT = (12, 0.1)
LAST_ASCENT = (100, 0.03)  # with so many rows that the simplex method would take minutes
SLOW_SIMPLEX_ROWS = 5000
ROOT_STALL = (5, 0.02)
NODE_STALL = (2, 0.1)
MAX_IDLE_SOLVES = 4
# Gaps within which the ascent is worth waiting for, and past which it is not worth going on.
NEAR, FAR = 0.01, 0.2
SMALL = 60  # items, for which columns are quick in any case
OF_ROWS = ("rows", "keys", "serials", "forms", "added", "duals", "idle")  # in the LP


def all_families(run: Run) -> list[Family]:
    """List the families of cuts that apply to the run's problem, cheapest first."""
    rules, n, rng = run.problem.rules, run.problem.n, run.rng
    families = [triangles(rng, TRIANGLES_PER_EDGE, min(TRIANGLES_PER_ROUND, n * n))]
    if rules.max_clusters < n:
        families.append(pigeons(rng, rules.max_clusters))
    if rules.min_clusters > 1:
        families.append(forests(rules.min_clusters))
    families += [two_partitions(rng, 4), odd_wheels()]
    return families[:1] + [
        family for family in families[1:] if run.context.is_on(f"{family.name} cuts")
    ]


def gap_is_within(run: Run, share: float) -> bool:
    return run.cutoff - run.lower < share * abs(run.lower)


class EdgeRelaxation:
    """All nodes share one LP."""

    name = "edges"

    @staticmethod
    def serves(problem: Problem) -> bool:
        return problem.is_clique and problem.n <= EdgeRelaxation.most_items(problem)

    @staticmethod
    def most_items(problem: Problem) -> int:
        return MAX_ITEMS_WITH_SIZE_ROWS if problem.rules.bind_clusters else MAX_ITEMS

    def __init__(self, problem: Problem, labels: Ints | None) -> None:
        self.problem, weights = problem, problem.weights
        typical = sum(problem.pulls) * 2 / max(1, int(np.count_nonzero(weights))) or 1.0
        anchor = weights < 0 if labels is None else labels[:, None] == labels
        self.lp = EdgeLP(problem, DualAscent(anchor.astype(float), typical))
        if problem.rules.bind_clusters:
            self.lp.add(size_rows(problem))
        self.kept_rows = self.lp.added
        self.root = self.lp.lower, self.lp.upper

    def state(self) -> tuple[dict[str, Any], Floats | None]:
        """The rows, and the ascent's point unless the simplex method has taken over."""
        rows = {name: getattr(self.lp, name) for name in OF_ROWS}
        return rows, getattr(self.lp.engine, "anchor", None)

    def restore(self, rows: dict[str, Any], anchor: Floats | None) -> None:
        vars(self.lp).update(rows)
        if anchor is None:
            self.lp.engine = Simplex(self.lp.n, self.problem.largest_weight)
        else:
            vars(self.lp.engine).update(anchor=anchor)

    @property
    def is_ascending(self) -> bool:
        return isinstance(self.lp.engine, DualAscent)

    def ascend(self, run: Run, improve: Callable[[], None], patient: bool) -> None:
        """Bound the root without the simplex method. On structured data this is the proof."""
        lp, every = self.lp, all_families(run)
        for families in (every[:1], every):
            slow, stuck, last = Stall(*SLOW_ASCENT), Stall(*STUCK_ASCENT), Stall(*LAST_ASCENT)
            asked = [*run.context.user_cuts, *families]
            for point, _, _ in tighten(lp, asked, run.context, run.cutoff, lp.n**2):
                run.raise_lower(point.bound, point.reason, for_all=True)
                if run.finished:
                    return
                self._drop_idle_rows(1)
                is_near = lp.n > SMALL and gap_is_within(run, NEAR)
                hopeful = len(families) > 1 and (patient or is_near)
                is_last_hope = len(lp.duals) > SLOW_SIMPLEX_ROWS and gap_is_within(run, 3 * NEAR)
                stall = (last if is_last_hope else stuck) if hopeful else slow
                if stall.after(point.bound, run.cutoff):
                    run.offer(components(point.x > 0.5))
                    break
            improve()
            if not (run.goes_on() and (patient or gap_is_within(run, FAR))):
                return

    @property
    def fits_simplex(self) -> bool:
        return len(self.lp.duals) <= MAX_SIMPLEX_ROWS

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        lp, point = self.lp, None
        self._enter(subproblem)
        stall = Stall(*(ROOT_STALL if subproblem.is_root else NODE_STALL))
        families = [*run.context.user_cuts, *all_families(run)]
        for point, family, _ in tighten(lp, families, run.context, run.cutoff, lp.n):
            if point.converged:
                run.offer(components(point.x > 0.5))
            run.raise_lower(
                point.bound, point.reason.binding() if run.context.certifying else point.reason
            )
            stalled = stall.after(point.bound, run.cutoff)
            gives_up = stalled and not (family and point.is_integral)
            if run.finished or gives_up or not point.converged:
                break
            if not stalled:  # or the same rows could come and go for ever
                self._drop_idle_rows(MAX_IDLE_SOLVES)
        if run.journal.keeps_steps and point is not None:
            run.journal.trace.append(NodePoint(point.x, point.bound))
        pair = None if point is None else self._branching_pair(point)
        return Branching(pair)

    def _enter(self, subproblem: Subproblem) -> None:
        lp, group_of, (lower, upper) = self.lp, subproblem.group_of, self.root
        if self.is_ascending:
            lp.engine = Simplex(lp.n, self.problem.largest_weight)
        lp.lower = lower | np.triu(group_of[:, None] == group_of, 1).ravel()
        lp.upper = upper & ~subproblem.groups.apart[group_of[:, None], group_of].ravel()

    def _drop_idle_rows(self, patience: int) -> None:
        self.lp.keep((self.lp.idle < patience) | (self.lp.serials < self.kept_rows))

    def _branching_pair(self, point: Point) -> tuple[int, int]:
        """The most fractional edge between two items that have many fractional edges."""
        doubt = point.x * (1 - point.x)
        unrest = (doubt * (np.abs(self.problem.weights) + 1e-3)).sum(axis=1)
        return divmod(int((doubt**2 * unrest * unrest[:, None]).argmax()), self.lp.n)


# --------------------------------------------------------------------------------------------------
# Branch-and-cut on the LP on edges (Grötschel and Wakabayashi, 1989).

LARGE, WIDE = 150, 0.1  # items, and a gap

serves = EdgeRelaxation.serves


def solve(
    run: Run,
    search: LocalSearch,
    patient: bool = True,
    hands_over: Callable[[Run], bool] = lambda run: False,
    max_nodes: float = math.inf,
) -> None:
    """Bound the root by dual ascent, and then branch, unless another method is to go on."""
    run.journal.methods.append("branch-and-cut")
    raise_combinatorial_bound(run)
    search.improve(3 if run.problem.rules.bind_clusters else 1)
    if not (run.goes_on() and serves(run.problem)):
        return
    edges = EdgeRelaxation(run.problem, run.labels)
    with snapshotting(run, edges.name, edges.state) as saved:
        if saved is not None:
            edges.restore(*saved)
        if edges.is_ascending:
            if run.context.is_on("dual ascent"):
                with run.budget.share(ROOT_SHARE):
                    edges.ascend(run, search.improve, patient)
            if not run.goes_on() or hands_over(run) or not edges.fits_simplex:
                return
        with run.budget.share(MAIN_SHARE):
            if run.problem.n > LARGE and not gap_is_within(run, WIDE):
                search.settle()  # no proof is in sight, so the partition matters most
            search.improve(2)
        explore_in_parallel(run, RyanFoster(edges), ROOT, search.improve, max_nodes)


def root_bounds(trial: Run) -> Iterator[RootBound]:
    """Yield the LP on edges with ever more families of cuts."""
    ladder, (triangles, *others) = _Ladder(trial), all_families(trial)
    yield RootBound("size rows", lambda: ladder.climb([]))
    yield RootBound("triangles", lambda: ladder.climb([triangles]))
    if yours := trial.context.user_cuts:  # on a ladder of their own, as no other row may trust them
        own = _Ladder(trial.beside(trial.problem))
        yield RootBound("your cuts", lambda: own.climb([triangles, *yours]))
    yield RootBound("2-partitions", lambda: ladder.climb([triangles, STARS]))
    every, batch = [triangles, *others, STARS], trial.problem.n**2
    yield RootBound("all cuts", lambda: ladder.climb(every, batch))


def _violated_stars(x: Floats) -> Rows:
    from cpp_solver.textbook import seminar  # which brings PuLP and networkx

    return rows_of(seminar.violated_two_partitions(x), len(x))


STARS = Family("2-partition", _violated_stars)


class _Ladder:
    """One LP on edges. Each rung keeps the cuts of the rungs below, and adds more families."""

    def __init__(self, trial: Run) -> None:
        self.trial, problem = trial, trial.problem
        self.lp = EdgeLP(problem, Simplex(problem.n, problem.largest_weight))
        self.lp.add(size_rows(problem))
        self.bound = -math.inf

    def climb(self, families: list[Family], batch: int = 1) -> tuple[float, bool]:
        """With a large `batch` of cuts, every family is asked in each round."""
        budget, complete = self.trial.budget, False
        for point, _, cuts in tighten(self.lp, families, self.trial.context, batch=batch):
            self.bound = max(self.bound, point.bound)
            self.trial.raise_lower(point.bound, point.reason, for_all=True)
            complete = self.bound == math.inf or (point.converged and not cuts and budget.remains())
            if not point.converged:
                break
        return self.bound, complete


SOLVER = Solver(
    "branch-and-cut",
    Support(SUM | RULES, relaxes=CASES, when=serves),
    solve,
    certifies=lambda problem: True,
    root_bounds=root_bounds,
)


# --------------------------------------------------------------------------------------------------
# Signed weights under rules: the LP on edges is far quicker without them, and still a bound.
#
# Where the weights alone make clusters of about the right sizes, little is lost.


def is_signed_under_rules(problem: Problem) -> bool:
    is_signed = problem.is_clique and problem.rules.bind_clusters and min(problem.pulls) > 0
    return is_signed and serves(_freed(problem))


def bound_without_rules(run: Run, search: LocalSearch) -> None:
    search.improve()
    free = relaxation(run, _freed(run.problem))
    with run.budget.share(SETUP_SHARE):
        solve(free, LocalSearch(free), patient=False, hands_over=lambda run: True)


def _freed(problem: Problem) -> Problem:
    rules = problem.rules
    return replace(problem, rules=Rules.on_size(rules.size, 1, rules.total_size, 1, problem.n))


WITHOUT_RULES = Solver(
    "bound without rules",
    Support(SUM | LINKS, NUMBER | CLUSTER_RULES, is_signed_under_rules),
    bound_without_rules,
)
