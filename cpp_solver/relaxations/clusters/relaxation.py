"""Bound the nodes of the tree with the LP on clusters."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.bits import pack, unpack
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.trace import PricingRound
from cpp_solver.relaxations.clusters import diving
from cpp_solver.relaxations.clusters.column_generation import PricingStep, generate
from cpp_solver.relaxations.clusters.columns import Columns, make_columns, obeying, reduced_costs
from cpp_solver.relaxations.clusters.master import IN_USE, Master, MasterSolution, PricedDuals
from cpp_solver.relaxations.clusters.pricers.choice import pricer_for
from cpp_solver.relaxations.clusters.sources import Enumerated, Generated
from cpp_solver.relaxations.clusters.stabilisation import dual_box
from cpp_solver.relaxations.clusters.strong_branching import best_pair
from cpp_solver.relaxations.stall import Stall
from cpp_solver.tree.keeping import keeping
from cpp_solver.tree.pairs import ROOT, Branching, Subproblem, subproblem_of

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
        from cpp_solver.relaxations.clusters.entropic import NAME, EntropicMaster

        source, entropic = self.enter(root, run), EntropicMaster(problem, run.labels)
        assert isinstance(source, Generated)
        with keeping(run, NAME, entropic.state) as saved:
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
                    diving.dive(master, source, step, run)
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
        columns = source.list_all(solution.duals, gap, limit // (1 if is_root else 4), run.context)
        if columns is None:
            self.hopeless_gap = gap
            return source
        run.context.count("column enumeration")
        return Enumerated(self.problem, columns)

    def _suits_diving(self, run: Run) -> bool:
        """A certificate has no place for an enumeration after the dives."""
        is_too_wide = self.hopeless_gap < math.inf and self.pricer.takes_cuts
        return is_too_wide and not run.context.certifying and run.context.is_on(diving.NAME)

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
