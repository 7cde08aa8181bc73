"""Branch-and-price on the LP on clusters (Mehrotra and Trick, 1998)."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch, complete
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import NO_BOUND, Run, needs_clusters
from cpp_solver.model.subproblems import relaxation
from cpp_solver.model.support import CASES, DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.model.trace import PricingRound
from cpp_solver.solvers.columns.generation import Enumerated, Generated, PricingStep, generate
from cpp_solver.solvers.columns.master import (
    IN_USE,
    Columns,
    Master,
    MasterSolution,
    PricedDuals,
    best_pair,
    dual_box,
    make_columns,
    obeying,
    reduced_costs,
)
from cpp_solver.solvers.columns.pricer_choice import pricer_for
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.solver import RootBound, Solver
from cpp_solver.solvers.stall import Stall
from cpp_solver.tree.pairs import ROOT, Branching, RyanFoster, Subproblem, subproblem_of
from cpp_solver.tree.parallel import explore_in_parallel
from cpp_solver.tree.snapshots import snapshotting

# --------------------------------------------------------------------------------------------------
# Dive for a partition: fix the heaviest fractional column, cut, and solve the LP again.
#
# Where the root's gap is too wide to enumerate, it is mostly the partition that is poor.

NAME = "diving"
GAP_SHARES = (1 / 4, 1 / 16, 1 / 64)  # the first whose columns are few enough is searched
MAX_COLUMNS = 30_000
DIVES = 3
NOISE = 0.1  # on the weights, so that the dives differ


def dive(master: Master, source: Generated, root: PricingStep, run: Run) -> None:
    for share in GAP_SHARES:
        gap = share * (run.cutoff - root.bound.value)
        columns = source.enumerate_columns(root.solution.duals, gap, MAX_COLUMNS, run.context)
        if columns is not None:
            for _ in range(DIVES):
                if run.goes_on():
                    _descend(deepcopy(master, {id(master.problem): master.problem}), columns, run)
            return


def _descend(master: Master, columns: Columns, run: Run) -> None:
    run.context.count(NAME)
    trial = Run(master.problem, run.context, run.rng)
    trial.pool.cap(run.cutoff)
    while solution := _solved(master, columns, trial):
        if master.add_violated_cuts(solution, run):
            solution = _solved(master, columns, trial)
        if solution is None:
            return
        weight, clusters = solution.weight, master.columns.clusters
        fractional = np.flatnonzero((weight > IN_USE) & (weight < 1 - IN_USE))
        if not len(fractional):
            if not solution.missed.any():
                run.offer(unpack(clusters[weight > IN_USE], master.problem.n).argmax(axis=0))
            return
        appeal = weight[fractional] * (1 + NOISE * run.rng.random(len(fractional)))
        fixed = clusters[fractional[appeal.argmax()]]
        is_left = _agree(clusters, fixed)
        if is_left[fractional].all():  # they differ in type alone
            return
        master.allow(master.allowed & is_left)
        columns = columns.select(_agree(columns.clusters, fixed))


def _solved(master: Master, columns: Columns, trial: Run) -> MasterSolution | None:
    """None once the dive cannot beat the best partition."""
    last = deque(generate(master, Enumerated(master.problem, columns), trial), 1)
    is_hopeful = last and last[0].converged and not trial.closes(last[0].solution.value)
    return last[0].solution if is_hopeful else None


def _agree(clusters: Bits, fixed: Bits) -> Flags:
    return ~(clusters & fixed).any(axis=1) | (clusters == fixed).all(axis=1)


# --------------------------------------------------------------------------------------------------
# Bound the nodes of the tree with the LP on clusters.

MAX_LP_ITEMS = 3000  # with more, the entropic master gives the bound alone
# From so many items it goes first, for an early bound and a good start; sooner for large clusters.
MANY_ITEMS, MANY_IN_LARGE_CLUSTERS = 800, 90
MANY_UNDER_RULES, MANY_SEATS = 300, 3100  # items, and items times the greatest size
MAX_TOTAL_SIZE = 100_000  # the cuts have a table by size
MAX_ENUMERATED = 4_000_000
MAX_ENUMERATED_WITH_CUTS = 100_000  # a pricer that takes cuts gains less from a list
ROOT_STALL = (3, 0.02)
NODE_STALL = (1, 0.3)
CHECKERS_ROUNDING = 1e-11

Source = Generated | Enumerated


class ClusterRelaxation:
    """All nodes share one master. A node's memory is its enumerated columns, once it has them."""

    name = "clusters"

    @staticmethod
    def serves(problem: Problem) -> bool:
        fits = problem.rules.total_size <= MAX_TOTAL_SIZE
        return fits and not problem.worst and pricer_for(problem) is not None

    def __init__(self, run: Run, complete: Callable[[Run, Ints], None] | None = None) -> None:
        """`complete` makes a partition from labels in which -1 means no cluster yet."""
        pricer = pricer_for(run.problem, run.labels, run.context.off)
        assert pricer is not None
        self.problem, self.pricer, self.complete = run.problem, pricer, complete
        self.hopeless_gap = math.inf  # at which there were too many columns to enumerate
        self._start_master(dual_box(run), run)

    def _start_master(self, box: tuple[Floats, Floats, float], run: Run) -> None:
        self.master = Master(self.problem, *box)
        if (labels := run.labels) is not None:
            clusters = pack(np.arange(labels.max() + 1)[:, None] == labels)
            self._add(make_columns(self.problem, clusters), run)

    def _add(self, columns: Columns, run: Run) -> None:
        self.master.add_columns(columns)
        run.context.count("columns", len(columns.cost))

    def state(self) -> tuple[Any, ...]:
        return (self.master.state(), self.hopeless_gap)

    def restore(self, state: tuple[Any, ...]) -> None:
        self.master.restore(state[0])
        self.hopeless_gap = state[1]

    def warm_up(self, run: Run) -> None:
        """On many items, bound the root with the entropic master, and start the LP from there."""
        problem, root = self.problem, subproblem_of(self.problem, ROOT)
        many = MANY_ITEMS if self.pricer.takes_cuts else MANY_IN_LARGE_CLUSTERS
        if problem.rules.bind_clusters:
            many = min(many, max(MANY_UNDER_RULES, MANY_SEATS // problem.rules.max_size))
        if not (problem.criterion.additive or problem.rules.bind_clusters):
            return  # a few outliers have all the prices, which suits the simplex method
        if (
            run.labels is None
            or root is None
            or problem.n < many
            or not run.context.is_on("entropic master")
        ):
            return
        from cpp_solver.solvers.columns.entropic import NAME, EntropicMaster

        source, entropic = self.enter(root, run), EntropicMaster(problem, run.labels)
        assert isinstance(source, Generated)
        with snapshotting(run, NAME, entropic.state) as saved:
            entropic.columns, entropic.duals, entropic.temperature = saved or entropic.state()
            entropic.cool(source, run)
        cheapest = entropic.cheapest(2 * problem.n)
        if run.goes_on():
            self._round(cheapest, run, completes=True)
        if run.goes_on():
            prices, reach = entropic.duals.item, entropic.temperature
            self._start_master((prices - reach, prices + reach, entropic.scale), run)
            self._add(self.master.unseen(cheapest), run)

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        """Generate columns, add violated cuts, and repeat while the bound rises."""
        master, source, is_root = self.master, self.enter(subproblem, run), subproblem.is_root
        run.memory = lambda: source.memory
        stall = Stall(*(ROOT_STALL if is_root else NODE_STALL))
        while (step := self.converge(source, run)) is not None:
            solution = step.solution
            used = np.argsort(-solution.weight, kind="stable")[: np.sum(solution.weight > IN_USE)]
            self._round(
                self.master.columns.select(used), run, completes=is_root and not stall.bounds
            )
            if run.finished:
                break
            lemma, gap = self._gap(step, run)
            source = self._narrowed(source, solution, gap, run, is_root)
            if isinstance(source, Enumerated):
                run.note(lemma)
            stalled = stall.after(step.bound.value, run.cutoff)
            if stalled or not (source.takes_cuts and master.add_violated_cuts(solution, run)):
                if is_root and isinstance(source, Generated) and self._suits_diving(run):
                    dive(master, source, step, run)
                    source = self._narrowed(source, solution, self._gap(step, run)[1], run, is_root)
                return Branching(best_pair(run, master, solution), source.memory)
            if is_root and isinstance(source, Enumerated):
                self._drop_dear_columns(solution, gap)
        return Branching(None, source.memory)

    def enter(self, subproblem: Subproblem, run: Run) -> Source:
        problem, master, memory = self.problem, self.master, subproblem.memory
        decisions = [np.array(pairs, np.int64).reshape(-1, 2) for pairs in subproblem.decisions]
        master.allow(obeying(master.columns.clusters, *decisions))
        if memory is not None:
            return Enumerated(problem, memory.select(obeying(memory.clusters, *decisions)))
        pricer = self.pricer(problem, subproblem.group_of, subproblem.groups)
        source = Generated(problem, pricer, subproblem.group_of, run.context.certifying)
        if not source.takes_cuts:
            master.keep_cuts(master.idle < 0)
        return source

    def converge(self, source: Source, run: Run) -> PricingStep | None:
        """Solve the LP over all columns. None if the run ends first."""
        for step in generate(self.master, source, run):
            run.raise_lower(*step.bound)
            if run.journal.keeps_steps and (step.columns or step.bound.value > -math.inf):
                run.journal.trace.append(self._told(step))
            if step.converged and run.goes_on():
                return step
        return None

    def _gap(self, step: PricingStep, run: Run) -> tuple[PricedDuals, float]:
        """The greatest reduced cost within the cutoff, and why.

        A certificate's checker rounds in its own way, and must keep no column that is dropped here.
        """
        problem, (value, reason), margin = self.problem, step.bound, 0.0
        assert isinstance(reason, PricedDuals)
        if run.context.certifying:
            scale = problem.n * problem.largest_weight + np.abs(reason.duals.item).mean()
            margin = CHECKERS_ROUNDING * float(scale)
        gap = (run.cutoff - value) * (1 + 1e-9) + 1e-9 + 2 * margin * problem.rules.max_clusters
        return reason._replace(floor=min(reason.floor, 0.0) - margin), gap

    def _narrowed(
        self, source: Source, solution: MasterSolution, gap: float, run: Run, is_root: bool
    ) -> Source:
        """Column enumeration: a cluster whose reduced cost exceeds the gap is of no interest."""
        if isinstance(source, Enumerated):
            return Enumerated(self.problem, source.within(gap))
        worth_a_try = self.pricer.lists and gap < 0.7 * self.hopeless_gap
        if not (
            worth_a_try
            and run.pool.past_cutoff < math.inf
            and run.context.is_on("column enumeration")
        ):
            return source
        limit = MAX_ENUMERATED_WITH_CUTS if source.takes_cuts else MAX_ENUMERATED
        columns = source.enumerate_columns(
            solution.duals, gap, limit // (1 if is_root else 4), run.context
        )
        if columns is None:
            self.hopeless_gap = gap
            return source
        run.context.count("column enumeration")
        return Enumerated(self.problem, columns)

    def _suits_diving(self, run: Run) -> bool:
        """A certificate has no place for an enumeration after the dives."""
        is_too_wide = self.hopeless_gap < math.inf and self.pricer.takes_cuts
        return is_too_wide and not run.context.certifying and run.context.is_on(NAME)

    def _drop_dear_columns(self, solution: MasterSolution, gap: float) -> None:
        reduced = reduced_costs(self.master.columns, solution.duals, self.problem.rules.size)
        self.master.keep_columns(reduced <= gap + 1e-6)

    def _round(self, heaviest: Columns, run: Run, completes: bool) -> None:
        """Take the first clusters that do not overlap. Local search places the rest."""
        labels, taken = np.full(self.problem.n, -1), 0
        for members in unpack(heaviest.clusters, self.problem.n):
            if labels[members].max() < 0:
                labels[members], taken = taken, taken + 1
        if labels.min() >= 0:
            run.offer(labels)
        elif completes and self.complete is not None:
            self.complete(run, labels)

    def _told(self, step: PricingStep) -> PricingRound:
        def listed(columns: Columns, numbers: np.ndarray) -> list[tuple[list[int], float]]:
            rows = map(np.flatnonzero, unpack(columns.clusters, self.problem.n))
            return [
                (row.tolist(), number) for row, number in zip(rows, numbers.tolist(), strict=True)
            ]

        (value, weight, duals, *_), new = step.solution, step.columns
        used = listed(self.master.columns.select(weight > IN_USE), weight[weight > IN_USE])
        found = listed(new, reduced_costs(new, duals, self.problem.rules.size))
        return PricingRound(value, step.bound.value, duals.item, duals.cluster, used, found)


# --------------------------------------------------------------------------------------------------
# Branch-and-price on the LP on clusters (Mehrotra and Trick, 1998).

ITEMS_PER_ATTEMPT = 120  # the longer the proof will take, the more a good partition is worth
PACE = 5000  # nodes times items in a second, where the rules keep pricing quick
MAX_ATTEMPTS = 4  # later ones breed whole populations


def serves(problem: Problem) -> bool:
    return _on_caps().serves(problem) if problem.worst else ClusterRelaxation.serves(problem)


def solve(run: Run, search: LocalSearch, max_nodes: float = math.inf) -> None:
    run.journal.methods.append("branch-and-price")
    if run.bound is NO_BOUND:
        raise_combinatorial_bound(run)
    # A tree that is kept this small finds its partition sooner than a local search is compiled.
    is_small = max_nodes < math.inf and run.problem.is_clique and run.problem.rules.are_plain
    attempts = min(2 + run.problem.n // ITEMS_PER_ATTEMPT, MAX_ATTEMPTS - search.attempts)
    with run.budget.share(SETUP_SHARE):
        search.improve(0 if is_small else attempts)
    if not (run.goes_on() and serves(problem := run.problem)):
        return
    if problem.worst:
        solver = _on_caps()(problem)
        explore_in_parallel(run, solver, solver.root, search.improve, max_nodes)
        return
    clusters = ClusterRelaxation(run, None if is_small else complete)
    with snapshotting(run, clusters.name, clusters.state) as saved:
        if saved is None:
            clusters.warm_up(run)
        else:
            clusters.restore(saved)
        if problem.n <= MAX_LP_ITEMS:
            pace = PACE if problem.rules.bind_clusters else None
            explore_in_parallel(run, RyanFoster(clusters), ROOT, search.improve, max_nodes, pace)


def _on_caps() -> Any:
    """Imported on demand, since setting up its pricer's kernels takes time."""
    from cpp_solver.solvers.columns.worst import CenterBranching

    return CenterBranching


def root_bounds(trial: Run) -> Iterator[RootBound]:
    if not trial.problem.worst:
        yield RootBound("cluster LP", lambda: _cluster_lp(trial))


def _cluster_lp(trial: Run) -> tuple[float, bool]:
    if (root := subproblem_of(trial.problem, ROOT)) is None:
        return math.inf, True
    # With no partition to beat, the loop runs to the LP's own optimum.
    run, clusters = relaxation(trial, trial.problem, warm=False), ClusterRelaxation(trial)
    complete = clusters.converge(clusters.enter(root, run), run) is not None or run.finished
    return run.bound.value, complete


SOLVER = Solver(
    "branch-and-price",
    Support(SUM | WORST | DEMAND | RULES | SITES, relaxes=CASES, when=serves),
    solve,
    certifies=lambda problem: problem.is_clique or needs_clusters(problem),
    root_bounds=root_bounds,
)
